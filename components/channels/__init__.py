"""Rasa channels for Telegram, Slack and a web page.

A Telegram or Slack message is stored in an inbox before it is acknowledged. A courier then takes each
sender's messages through Rasa, oldest first, and delivers the replies at the platform's pace.
"""

from convline.components.channels.slack.channel import SlackChannel
from convline.components.channels.telegram.channel import TelegramChannel
from convline.components.channels.web.channel import WebChannel

__all__ = ["SlackChannel", "TelegramChannel", "WebChannel"]
