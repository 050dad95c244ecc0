"""One person in one chat: sending their messages, and checking what came of them."""

import time
from itertools import groupby, zip_longest

from channels.waiting import until

from convline.dialogue.transcript import Transcript, details


class Conversation:
    def __init__(self, platform, script):
        self.platform, self.script, self.chat = platform, script, platform.new_chat()
        self.sent, self.acknowledgement_seconds = [], []

    @property
    def replies(self):
        return self.platform.texts(self.chat)

    def send(self, messages):
        """Returns once all are acknowledged."""
        events = [(message, self.platform.message(self.chat, message.text)) for message in messages]
        for message, event in events:
            self._deliver(event)
            self.sent.append(message)
        for message, event in events:
            if message.repeated:
                self._deliver(event, retry=1)

    def ask(self, messages):
        """Returns the seconds until all were answered."""
        started, due = time.monotonic(), len(self.replies) + len(messages)
        self.send(messages)
        self.platform.shown(self.chat, due)
        return time.monotonic() - started

    def fault(self, events, allow_repeats=False):
        """The first way in which the chat or its stored `events` are not as they should be, if any."""
        stored = [(exchange.utterance, exchange.reply) for exchange in exchanges(events)]
        shown = self.replies
        if allow_repeats:
            stored, shown = ([item for item, _ in groupby(items)] for items in (stored, shown))
        for number, (message, reply, turn) in enumerate(zip_longest(self.sent, shown, stored), 1):
            if not (message and reply and message.reply in (None, reply) and turn == (message.text, reply)):
                return f"chat {self.chat}, turn {number}: sent {message}, shown {reply!r}, stored {turn}"
        return None

    def _deliver(self, event, retry=0):
        """As a platform does, until it is acknowledged."""

        def acknowledged():
            try:
                self.platform.deliver(event, retry)
            except AssertionError:
                return time.sleep(1)
            return True

        started = time.monotonic()
        until(acknowledged)
        self.acknowledgement_seconds.append(time.monotonic() - started)


def exchanges(events):
    return Transcript.of(event for event in events if event["event"] in ("user", "bot")).exchanges


def outcomes(events):
    """For each turn of open chat, "generated" or the reason for its fallback."""
    return [
        found["fallback"] or "generated"
        for event in events
        if event["event"] == "bot" and (found := details(event))
    ]
