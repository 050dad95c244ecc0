"""Slack's Web API, Socket Mode and Events API, as far as the channel uses them."""

import hashlib
import hmac
import html
import json
import re
import time
from urllib.parse import urlencode

from aiohttp import web
from channels.mocks.platform import MockPlatform, Shown, numbers, post
from channels.waiting import until

BOT_TOKEN = "xoxb-mock-bot-token"
APP_TOKEN = "xapp-mock-app-token"
SECRET = "mock-signing-secret"
TICKET = "mock-ticket"

_UNESCAPED = re.compile(r"[<>]|&(?!amp;|lt;|gt;)")


class MockSlack(MockPlatform):
    def __init__(self, channel):
        self.socket = None
        self.failed_handshakes = 0  # how many of the next ones fail
        self._tickets, self._acknowledged = set(), set()
        super().__init__(channel, [web.post("/{method}", self._handle), web.get("/link", self._link)])

    def credentials(self):
        mode = {"signing_secret": SECRET} if self.webhook else {"app_token": APP_TOKEN}
        return {"bot_token": BOT_TOKEN, "api_url": self.url, **mode}

    def new_chat(self):
        return f"D{next(numbers)}"

    def message(self, chat, text, user="UANN", **fields):
        """Outside direct chats, `text` is taken to be markup already."""
        event = {
            "type": "app_mention",
            "channel": chat,
            "user": user,
            "text": text,
            "ts": f"{next(numbers)}.01",
        }
        if chat.startswith("D"):
            event |= {"type": "message", "channel_type": "im", "text": html.escape(text, quote=False)}
        return {"type": "event_callback", "event_id": f"Ev{next(numbers)}", "event": event | fields}

    def photo(self, chat):
        return self.message(chat, "", subtype="file_share", files=[{"id": "F1"}])

    def edit_of(self, payload):
        old = payload["event"]
        return self.message(old["channel"], "", subtype="message_changed", message=old | {"text": "edited"})

    def press(self, chat, data, **message):
        payload = {
            "type": "block_actions",
            "user": {"id": "UANN"},
            "channel": {"id": chat},
            "message": {"ts": f"{next(numbers)}.01", **message},
            "actions": [{"type": "button", "value": data, "action_ts": f"{next(numbers)}.01"}],
        }
        self.deliver(payload)
        return payload

    def deliver(self, payload, retry=0):
        if self.webhook:
            assert self.push(payload, retry=retry)[0] == 200
            return
        kind = "interactive" if payload["type"] == "block_actions" else "events_api"
        envelope = {
            "type": kind,
            "envelope_id": str(next(numbers)),
            "payload": payload,
            "retry_attempt": retry,
        }
        self.run(until(lambda: self.socket is not None and [self.socket])[0].send_json(envelope))
        until(lambda: envelope["envelope_id"] in self._acknowledged)

    def push(self, payload, secret=SECRET, age=0, retry=0):
        body, headers = json.dumps(payload), {}
        if payload["type"] == "block_actions":
            body, headers = (
                urlencode({"payload": body}),
                {"Content-Type": "application/x-www-form-urlencoded"},
            )
        if retry:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_error"}
        timestamp = str(int(time.time() - age))
        signature = hmac.new(secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256).hexdigest()
        headers |= {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={signature}"}
        return post(self.webhook, body.encode(), headers)

    async def _link(self, request):
        valid = request.query["ticket"] in self._tickets
        self._tickets.discard(request.query["ticket"])
        if valid and self.failed_handshakes:
            self.failed_handshakes -= 1
            return web.Response(status=503)
        if not valid:
            return web.Response(status=401)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.socket = socket
        try:
            async for message in socket:
                self._acknowledged.add(message.json()["envelope_id"])
        finally:
            if self.socket is socket:
                self.socket = None
        return socket

    async def _handle(self, request):
        method = request.match_info["method"]
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if request.headers.get("Authorization") != f"Bearer {token}":
            return _error("invalid_auth")
        arguments = await request.json() if request.content_type == "application/json" else {}
        self.calls.append((method, arguments))
        match method:
            case "auth.test":
                return _result(user_id="UBOT")
            case "apps.connections.open":
                self._tickets.add(ticket := f"{TICKET}-{next(numbers)}")
                return _result(url=f"{self.url.replace('http', 'ws')}/link?ticket={ticket}")
            case "chat.postMessage":
                return self._send(arguments)
        return _error("unknown_method")

    def _send(self, arguments):
        blocks = arguments.get("blocks", [])
        sections = [block["text"] for block in blocks if block["type"] == "section"]
        buttons = [button for block in blocks for button in block.get("elements", [])]
        limits = [
            (arguments["text"], 4000),
            *((section["text"], 3000) for section in sections),
            *((button["text"]["text"], 75) for button in buttons),
            *((button["value"], 2000) for button in buttons),
        ]
        broken = {
            "no_text": any(not text.strip() for text, _ in limits),
            "msg_too_long": any(len(text) > limit for text, limit in limits),
            "unescaped": any(_UNESCAPED.search(text) for text, _ in limits),
            "formatted": any(section["type"] != "plain_text" for section in sections)
            or (not blocks and arguments.get("mrkdwn", True)),
            "invalid_blocks": len({button["action_id"] for button in buttons}) < len(buttons),
        }
        if problems := [problem for problem, found in broken.items() if found]:
            self.violations += problems
            return _error(problems[0])
        text = html.unescape(sections[0]["text"] if sections else arguments["text"])
        titles = {html.unescape(button["text"]["text"]): button["value"] for button in buttons}
        status, seconds = self.accept(arguments["channel"], Shown(text, titles, arguments), 1)
        if status == 429:
            return _error("ratelimited", status=429, headers={"Retry-After": str(seconds)})
        if status >= 500:
            return web.Response(status=status, text="<h1>Server error</h1>", content_type="text/html")
        return _result() if status == 200 else _error("channel_not_found")


def _result(**fields):
    return web.json_response({"ok": True, **fields})


def _error(code, **response):
    return web.json_response({"ok": False, "error": code}, **response)
