"""For the tests' Rasa server: a generator that does as it is told, and a second name for each channel."""

import asyncio
from pathlib import Path

from channels.bot.replies import REPLIES
from rasa.core.nlg.response import TemplatedNaturalLanguageGenerator
from rasa.shared.core.events import UserUttered

from convline.components.channels import SlackChannel, TelegramChannel


class StubNLG(TemplatedNaturalLanguageGenerator):
    """Echoes, but for the keys of `REPLIES` and the commands below."""

    def __init__(self, endpoint_config, domain):
        super().__init__(domain.responses)

    async def generate(self, utter_action, tracker, output_channel, **kwargs):
        if utter_action != "utter_stub":
            return await super().generate(utter_action, tracker, output_channel, **kwargs)
        *earlier, text = [event.text for event in tracker.events if isinstance(event, UserUttered)]
        match text.split():
            case ["history"]:
                return {"text": f"history: {', '.join(earlier)}"}
            case ["rank"]:
                return {"text": f"rank: {tracker.get_slot('rank')}"}
            case ["wait", gate]:
                Path(f"{gate}.reached").touch()
                while not Path(f"{gate}.open").exists():
                    await asyncio.sleep(0.05)
                return {"text": "waited"}
        return dict(REPLIES.get(text, {"text": text}))


class TelegramWebhook(TelegramChannel):
    @classmethod
    def name(cls):
        return "telegram_webhook"


class SlackEvents(SlackChannel):
    @classmethod
    def name(cls):
        return "slack_events"
