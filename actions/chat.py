"""`action_convline_chat`."""

import os
from pathlib import Path
from typing import Any

from rasa_sdk import Action, Tracker
from rasa_sdk.executor import CollectingDispatcher

from convline.dialogue.names import CHAT_ACTION
from convline.dialogue.responder import Responder
from convline.dialogue.transcript import KEY, Transcript
from convline.settings import read_settings


class ActionConvlineChat(Action):
    """Its settings are the `convline` section of endpoints.yml, or of the file in CONVLINE_ENDPOINTS."""

    def __init__(self) -> None:
        path = Path(os.environ.get("CONVLINE_ENDPOINTS", "endpoints.yml"))
        wanted = "CONVLINE_ENDPOINTS" in os.environ or path.exists()
        self.responder = Responder.start(read_settings(path, KEY) if wanted else {})

    def name(self) -> str:
        return CHAT_ACTION

    async def run(
        self, dispatcher: CollectingDispatcher, tracker: Tracker, domain: Any
    ) -> list[dict[str, Any]]:
        dispatcher.utter_message(**await self.responder.respond(Transcript.read(reversed(tracker.events))))
        return []
