"""Slack, by Socket Mode or by the Events API."""
