"""Serving the page and its one endpoint. A visitor is known only by a random cookie."""

import asyncio
import hashlib
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from rasa.core.channels.channel import CollectingOutputChannel, InputChannel, UserMessage
from sanic import Blueprint, response
from sanic.request import Request
from sanic.response import HTTPResponse

from convline.components.bridge import reported_by
from convline.components.channels.typed import harmless
from convline.components.channels.web.view import own_buttons, shown_exchanges, view
from convline.dialogue.steering import parse_steering
from convline.dialogue.transcript import Exchange, details
from convline.errors import InputError
from convline.records import parse_record, text_field

_STATIC = Path(__file__).parent / "static"
_FILES = {
    "": ("index.html", "text/html"),
    "app.js": ("app.js", "text/javascript"),
    "app.css": ("app.css", "text/css"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_COOKIE = "convline"
_COOKIE_DAYS = 30
_MAX_BODY_BYTES = 2**16


class WebChannel(InputChannel):
    def __init__(self) -> None:
        self._busy: set[str] = set()

    @classmethod
    def name(cls) -> str:
        return "web"

    @classmethod
    def from_credentials(cls, credentials: dict[str, Any] | None) -> "WebChannel":
        with reported_by(cls.__name__):
            if credentials:
                raise InputError(f"unknown setting '{next(iter(credentials))}'; this channel has none")
        return cls()

    def blueprint(self, on_new_message: Callable[[UserMessage], Awaitable[Any]]) -> Blueprint:
        self._on_new_message = on_new_message
        blueprint = Blueprint("convline_web")

        async def static(request: Request) -> HTTPResponse:
            name, kind = _FILES.get(request.path.rsplit("/", 1)[1], _FILES[""])
            content = (_STATIC / name).read_bytes()
            return response.raw(content, headers=dict(_HEADERS), content_type=f"{kind}; charset=utf-8")

        for path in _FILES:
            blueprint.add_route(static, f"/{path}", name=f"static_{path.replace('.', '_')}")

        @blueprint.get("/conversation")
        async def conversation(request: Request) -> HTTPResponse:
            token = request.cookies.get(_COOKIE) or secrets.token_urlsafe(32)
            answer = _json({"turns": [*map(view, await _exchanges(request, _sender(token)))]})
            answer.cookies[_COOKIE] = token
            for name, value in {
                "httponly": True,
                "samesite": "Strict",
                "max-age": _COOKIE_DAYS * 86400,
            }.items():
                answer.cookies[_COOKIE][name] = value
            return answer

        @blueprint.post("/conversation")
        async def send(request: Request) -> HTTPResponse:
            # Another site can post a form here, but neither JSON nor, being Strict, the cookie.
            if not request.cookies.get(_COOKIE) or not request.content_type.startswith("application/json"):
                return _json({"error": "This page needs its cookie. Please reload it."}, 403)
            if len(request.body) > _MAX_BODY_BYTES:
                return _json({"error": "That message is too long."}, 413)
            sender = _sender(request.cookies[_COOKIE])
            if sender in self._busy:
                return _json({"error": "Your last message is still being answered."}, 429)
            self._busy.add(sender)
            turn = asyncio.create_task(self._turn(request, sender))
            turn.add_done_callback(lambda _: self._busy.discard(sender))
            return await asyncio.shield(turn)  # closing the tab must not lose the message

        return blueprint

    async def _turn(self, request: Request, sender: str) -> HTTPResponse:
        try:
            text = await _message(request, sender)
        except InputError as error:
            return _json({"error": f"That could not be sent: {error}."}, 400)
        output = CollectingOutputChannel()
        await self._on_new_message(UserMessage(text, output, sender, input_channel=self.name()))
        exchanges = await _exchanges(request, sender)
        # A command's answer is no part of the conversation unless it is a redone reply.
        said = output.messages[0].get("text") if output.messages else None
        redone = any(details(event) and event["text"] == said for e in exchanges[-1:] for event in e.replies)
        notice = said if parse_steering(text) and not redone else None
        return _json({"turns": [*map(view, exchanges)], "notice": notice})


async def _message(request: Request, sender: str) -> str:
    record = parse_record(request.body)
    if "button" not in record:
        if text := harmless(text_field(record, "text")):
            return text
        raise InputError("it has no text")
    offered = [button for exchange in await _exchanges(request, sender) for button in own_buttons(exchange)]
    for button in offered:
        if button.key == record["button"]:
            return button.payload
    raise InputError("the bot has offered no such button")


async def _exchanges(request: Request, sender: str) -> list[Exchange]:
    tracker = await request.app.ctx.agent.tracker_store.retrieve_full_tracker(sender)
    return shown_exchanges(event.as_dict() for event in (tracker.events if tracker else ()))


def _sender(token: str) -> str:
    """Hashed, so that an id seen in a log or the tracker store does not open the conversation."""
    return f"web:{hashlib.sha256(token.encode(errors='replace')).hexdigest()[:32]}"


def _json(body: dict[str, Any], status: int = 200) -> HTTPResponse:
    return response.json(body, status, dict(_HEADERS))
