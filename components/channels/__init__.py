"""Rasa channels for Telegram and Slack.

A message is stored in an inbox before it is acknowledged. A courier then takes each sender's messages
through Rasa, oldest first, and delivers the replies at the platform's pace.
"""

from convline.components.channels.slack.channel import SlackChannel
from convline.components.channels.telegram.channel import TelegramChannel

__all__ = ["SlackChannel", "TelegramChannel"]
