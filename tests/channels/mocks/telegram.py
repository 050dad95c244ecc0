"""Telegram's Bot API, as far as its documentation describes the parts that the channel uses."""

import asyncio
import json
import time

from aiohttp import web
from channels.mocks.platform import MockPlatform, Shown, numbers, post
from channels.waiting import until

BOT = {"id": 4242, "is_bot": True, "username": "shop_bot"}
TOKEN = "4242:Mock-Telegram-Token"
SECRET = "mock-webhook-secret"


class MockTelegram(MockPlatform):
    def __init__(self, channel):
        self.registered = {"url": "https://example.invalid/left-by-an-earlier-run"}
        self.poll_faults = []  # HTTP statuses for the next polls; 0 drops the connection
        self._updates, self._sent_at = [], []
        super().__init__(channel, [web.post("/bot{token}/{method}", self._handle)])

    def credentials(self):
        webhook = {"webhook_url": self.webhook, "webhook_secret": SECRET} if self.webhook else {}
        return {"token": TOKEN, "api_url": self.url, **webhook}

    def new_chat(self):
        return next(numbers)

    def message(self, chat, text, user=7, **fields):
        message = {
            "message_id": next(numbers),
            "chat": {"id": chat, "type": "private" if chat > 0 else "supergroup"},
            "from": {"id": chat if chat > 0 else user, "is_bot": False},
            **({"text": text} if text else {}),
        }
        return {"update_id": next(numbers), "message": message | fields}

    def photo(self, chat):
        return self.message(chat, None, photo=[{"file_id": "a"}])

    def edit_of(self, update):
        return {"update_id": next(numbers), "edited_message": update["message"] | {"text": "edited"}}

    def press(self, chat, data):
        message = self.message(chat, "a post with buttons")["message"]
        query = {"id": str(next(numbers)), "from": message["from"], "message": message | {"from": BOT}}
        update = {"update_id": next(numbers), "callback_query": query | {"data": data}}
        self.deliver(update)
        until(lambda: {"callback_query_id": query["id"]} in self.called("answerCallbackQuery"))
        return update

    def deliver(self, update, retry=0):
        if self.webhook:
            assert self.push(update, until(lambda: self.registered.get("secret_token"))) == 200
        else:
            self._updates.append([update, False])
            until(lambda: not self._updates)

    def push(self, update, secret):
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
        return post(self.webhook, json.dumps(update).encode(), headers)[0]

    async def _handle(self, request):
        if request.match_info["token"] != TOKEN:
            return _error(401, "Unauthorized")
        method, arguments = request.match_info["method"], dict(await request.post())
        self.calls.append((method, arguments))
        match method:
            case "getMe":
                return _result(BOT)
            case "getUpdates":
                return await self._poll(request, int(arguments.get("offset", 0)), int(arguments["timeout"]))
            case "sendMessage" | "sendPhoto":
                return self._send(arguments)
            case "setWebhook" | "deleteWebhook":
                self.registered = arguments
                return _result(True)
            case "sendChatAction" | "answerCallbackQuery":
                return _result(True)
        return _error(404, "Not Found")

    async def _poll(self, request, offset, seconds):
        if self.registered:
            self.violations.append("polled while a webhook was set")
            return _error(409, "Conflict: can't use getUpdates method while webhook is active")
        # An update is confirmed only after it has been served, so that a test can serve an old one again.
        self._updates = [item for item in self._updates if not (item[1] and item[0]["update_id"] < offset)]
        deadline = time.monotonic() + seconds
        while not (self._updates or self.poll_faults) and request.transport and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        if self.poll_faults and request.transport:
            if not (status := self.poll_faults.pop(0)):
                request.transport.abort()
            return _error(status or 500, "Bad Gateway")
        for item in self._updates:
            item[1] = True
        return _result([update for update, _ in self._updates])

    def _send(self, arguments):
        chat, text = arguments["chat_id"], arguments.get("text") or arguments.get("photo", "")
        rows = json.loads(arguments.get("reply_markup", "{}")).get("inline_keyboard", [])
        buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
        broken = {
            "message text is empty": not text.strip(),
            "message is too long": len(text.encode("utf-16-le")) > 2 * 4096,
            "can't parse entities": "parse_mode" in arguments,
            "BUTTON_DATA_INVALID": any(not 1 <= len(data.encode()) <= 64 for data in buttons.values()),
        }
        if problems := [problem for problem, found in broken.items() if found]:
            self.violations += problems
            return _error(400, f"Bad Request: {problems[0]}")
        if sum(time.monotonic() - moment < 1 for moment in self._sent_at) >= 30:
            return _error(429, "Too Many Requests", parameters={"retry_after": 1})
        self._sent_at.append(time.monotonic())
        status, seconds = self.accept(chat, Shown(text, buttons, arguments), 3 if int(chat) < 0 else 1)
        if status == 429:
            return _error(429, "Too Many Requests", parameters={"retry_after": seconds})
        # A proxy's error page may well quote the address, which holds the token.
        return _result({}) if status == 200 else _error(status, f"Cannot serve /bot{TOKEN}/sendMessage")


def _result(result):
    return web.json_response({"ok": True, "result": result})


def _error(status, description, **fields):
    body = {"ok": False, "error_code": status, "description": description, **fields}
    return web.json_response(body, status=status)
