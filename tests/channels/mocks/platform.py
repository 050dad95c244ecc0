"""What the mock platforms share: a server on loopback, a record of what was posted, and rate limits."""

import asyncio
import itertools
import math
import threading
import time
import urllib.error
import urllib.request
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web
from channels.waiting import until

numbers = itertools.count(1000)

_SLACK_IN_TIMERS = 0.05
_DIRECTLY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Shown:
    """A post, as a person would see it."""

    text: str
    buttons: dict[str, str]  # what each title sends back
    arguments: dict = field(repr=False)


def post(url, body, headers):
    """The status and the body of the answer."""
    request = urllib.request.Request(url, body, {"Content-Type": "application/json", **headers})
    try:
        with _DIRECTLY.open(request, timeout=120) as answer:
            return answer.status, answer.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


class MockPlatform:
    def __init__(self, channel, routes):
        self.channel = channel  # the name of the Rasa channel that talks to it
        self.webhook = ""  # where to deliver events, in the modes that push them
        self.calls = []  # the method and arguments of each
        self.violations = []  # the documented limits that the bot broke
        self.faults = defaultdict(list)  # by chat: HTTP statuses to answer the next posts with
        self._shown = defaultdict(list)
        self._free_at, self._banned_until = defaultdict(float), defaultdict(float)

        app = web.Application()
        app.add_routes(routes)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.run(self._runner.setup())
        self.run(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def close(self):
        self.run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def called(self, method):
        return [arguments for name, arguments in self.calls if name == method]

    def say(self, chat, text, **fields):
        """Returns the event, once the bot has acknowledged it."""
        event = self.message(chat, text, **fields)
        self.deliver(event)
        return event

    def shown(self, chat, count=0):
        """All the posts in a chat, once there are `count` or more."""
        until(lambda: len(self._shown[str(chat)]) >= count)
        return list(self._shown[str(chat)])

    def texts(self, chat, count=0):
        return [shown.text for shown in self.shown(chat, count)]

    def ask(self, chat, text, **fields):
        """The next post after saying `text`."""
        before = len(self.shown(chat))
        self.say(chat, text, **fields)
        return self.shown(chat, before + 1)[before]

    def accept(self, chat, shown, interval):
        """The status of the answer to a legal post, and the seconds to wait if that is 429."""
        now = time.monotonic()
        if now + _SLACK_IN_TIMERS < self._banned_until[chat]:
            self.violations.append(f"posted to {chat} before the time that a 429 gave")
        status = self.faults[chat].pop(0) if self.faults[chat] else 200
        if status == 429 or now + _SLACK_IN_TIMERS < self._free_at[chat]:
            seconds = math.ceil(self._free_at[chat] - now) if status == 200 else 2
            self._banned_until[chat] = now + seconds
            return 429, seconds
        if status == 200:
            self._free_at[chat] = now + interval
            self._shown[chat].append(shown)
        return status, 0
