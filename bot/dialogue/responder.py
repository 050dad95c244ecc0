"""Answering from a transcript: what the NLG and the action have in common."""

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from convline.analysis.entity import Entity
from convline.analysis.language import detect_language
from convline.deadline import Deadline
from convline.dialogue.steering import parse_steering
from convline.dialogue.transcript import KEY, Exchange, Transcript, details
from convline.engine import REPLIES_AT_ONCE, Engine
from convline.errors import ConvlineError, InputError
from convline.generation.authored import message_for
from convline.generation.prompt import parse_plan
from convline.request import MAX_CHARACTERS, Request
from convline.server.client import RemoteEngine
from convline.understanding import Understanding

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 0.5  # the decoding loop normally notices the deadline first


class Responder:
    def __init__(self, engine: Engine | RemoteEngine) -> None:
        self.engine = engine
        self._threads = ThreadPoolExecutor(REPLIES_AT_ONCE, thread_name_prefix="convline")

    @classmethod
    def start(cls, settings: Mapping[str, Any]) -> "Responder":
        """With its models loaded. In a bot, a language other than English has to be asked for."""
        options = {"languages": ["en"], **{str(name): value for name, value in settings.items()}}
        if "url" in options:
            return cls(RemoteEngine(**options))
        engine = Engine(**options)
        engine.load()
        return cls(engine)

    async def respond(self, transcript: Transcript) -> dict[str, Any]:
        """A Rasa bot message. It is made off the event loop, and there is one whatever goes wrong."""
        seconds = self.engine.settings.deadline
        work = self._threads.submit(self._respond, transcript, Deadline(seconds))
        try:
            return await asyncio.wait_for(asyncio.wrap_future(work), seconds + _GRACE_SECONDS)
        except (asyncio.TimeoutError, TimeoutError):
            logger.warning("No reply within the deadline of %g s; sending authored text.", seconds)
            return self._authored("deadline", transcript)
        except ConvlineError as error:
            logger.warning("Cannot answer this message: %s.", error)
            return self._authored(
                "too_long" if len(transcript.latest) > MAX_CHARACTERS else "error", transcript
            )
        except Exception:
            logger.exception("Generation failed; sending authored text.")
            return self._authored("error", transcript)

    def _respond(self, transcript: Transcript, deadline: Deadline) -> dict[str, Any]:
        steering = parse_steering(transcript.latest)
        last = transcript.exchanges[-1] if transcript.exchanges else Exchange()
        history = transcript.history(before_last=True)
        if steering and steering.plan is None:
            return self._show_plan(transcript, last, history, deadline)
        if steering and not last.utterance:
            return self._authored("no_plan", transcript)
        fields = {"utterance": last.utterance, "history": history}
        try:
            request = Request.parse_for_reply(
                {**fields, "convlines": steering and parse_plan(steering.plan or "")}
            )
        except InputError:
            if not steering:
                raise
            return self._authored("long_plan", transcript)
        reply = asdict(self.engine.answer(request, _understood(last), deadline=deadline))
        return {
            "text": reply.pop("reply"),
            KEY: {**reply, "redone": bool(steering) and not reply["fallback"]},
        }

    def _show_plan(
        self, transcript: Transcript, last: Exchange, history: list[str], deadline: Deadline
    ) -> dict[str, Any]:
        """The answer to `plan?`, which is itself a command that can be copied and edited."""
        plan = transcript.last_plan()
        if plan is None:
            return self._authored("no_plan", transcript)
        others = []
        if any(details(event).get("convlines") for event in last.replies):
            with suppress(ConvlineError, TimeoutError):  # the plan itself is in the tracker
                others = self.engine.plans(last.utterance, history, deadline=deadline)
        alternatives = [list(other) for other in others if list(other) != list(plan)]
        return {"text": f"plan: {'; '.join(plan)}", KEY: {"plan": list(plan), "alternatives": alternatives}}

    def _authored(self, reason: str, transcript: Transcript) -> dict[str, Any]:
        spoken = [exchange.utterance[:MAX_CHARACTERS] for exchange in transcript.exchanges]
        text = self.engine.settings.message(message_for(reason), detect_language("", spoken))
        return {"text": text, KEY: {"fallback": reason}}


def _understood(exchange: Exchange) -> Understanding | None:
    """What the NLU components found, if the pipeline has all three."""
    parsed = exchange.parsed
    if not {"rewrite", "entities", "topic"} <= parsed.keys():
        return None
    entities = tuple(Entity(**entity) for entity in parsed["entities"])
    return Understanding(exchange.utterance, parsed["rewrite"], entities, parsed["topic"])
