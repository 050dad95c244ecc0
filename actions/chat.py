"""`action_convline_chat`."""

import os
from pathlib import Path
from typing import Any

from rasa_sdk import Action, Tracker
from rasa_sdk.executor import CollectingDispatcher
from ruamel.yaml import YAML

from convline.dialogue.names import CHAT_ACTION
from convline.dialogue.responder import Responder
from convline.dialogue.transcript import KEY, Transcript
from convline.errors import InputError


class ActionConvlineChat(Action):
    """Its settings are the `convline` section of endpoints.yml, or of the file in CONVLINE_ENDPOINTS."""

    def __init__(self) -> None:
        path = Path(os.environ.get("CONVLINE_ENDPOINTS", "endpoints.yml"))
        named = "CONVLINE_ENDPOINTS" in os.environ
        endpoints = YAML(typ="safe").load(path) if named or path.exists() else None
        settings = (endpoints or {}).get(KEY) or {}
        if not isinstance(settings, dict):
            raise InputError(f"the section '{KEY}' of {path} must be a mapping of settings")
        self.responder = Responder.start(settings)

    def name(self) -> str:
        return CHAT_ACTION

    async def run(
        self, dispatcher: CollectingDispatcher, tracker: Tracker, domain: Any
    ) -> list[dict[str, Any]]:
        dispatcher.utter_message(**await self.responder.respond(Transcript.read(reversed(tracker.events))))
        return []
