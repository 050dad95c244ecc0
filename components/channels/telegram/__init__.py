"""Telegram, by long polling or by webhook."""
