"""The part of the engine that a Rasa worker needs, served by `convline serve`."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import httpx

from convline.analysis.entity import Entity
from convline.deadline import Deadline
from convline.engine import Reply
from convline.errors import ConvlineError, InputError
from convline.request import Request
from convline.settings import Settings
from convline.understanding import Understanding

_OWN_SETTINGS = ("deadline", "languages", "messages")


class RemoteEngine:
    def __init__(self, url: str, token: str | None = None, **settings: Any) -> None:
        self.settings = Settings.from_mapping(settings)
        if stray := [name for name in settings if name not in _OWN_SETTINGS]:
            raise InputError(f"with a 'url', the setting '{stray[0]}' belongs to `convline serve --settings`")
        if not isinstance(url, str) or not url.startswith(("http://", "https://")):
            raise InputError("the setting 'url' must start with http:// or https://")
        # Stripped as the server's is. httpx refuses a line break, with an error that quotes the header.
        token = str(token or os.environ.get("CONVLINE_TOKEN", "")).strip()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        # A proxy that is set for reaching the internet must not be sent conversations.
        self._client = httpx.Client(base_url=url, headers=headers, trust_env=False)

    def answer(
        self, request: Request, understood: Understanding | None = None, *, deadline: Deadline
    ) -> Reply:
        """`understood` is not sent; the server works it out again."""
        reply = self._post("/reply", asdict(request), deadline)
        entities = tuple(Entity(**entity) for entity in reply["entities"])
        return Reply(**{**reply, "entities": entities})

    def plans(self, utterance: str, history: Sequence[str], *, deadline: Deadline) -> list[tuple[str, ...]]:
        answer = self._post("/plans", {"utterance": utterance, "history": history}, deadline)
        return [tuple(plan) for plan in answer["plans"]]

    def _post(self, path: str, body: dict[str, Any], deadline: Deadline) -> Any:
        deadline.check()
        try:
            answer = self._client.post(path, json=body, timeout=deadline.remaining)
        except httpx.TimeoutException as error:
            raise TimeoutError from error
        except httpx.HTTPError as error:
            raise ConvlineError(f"cannot reach the model server: {error}") from error
        if answer.is_error:
            raise ConvlineError(f"the model server answered {answer.status_code}: {answer.text[:200]}")
        return answer.json()
