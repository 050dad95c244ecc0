"""What each person says, and the reply that is due.

A person asks about one book, so the reply to a follow-up shows whose history was read. The three questions
come in rotation, so no two replies in a row are the same.
"""

import random
from dataclasses import dataclass, replace
from itertools import cycle

import yaml
from drill.cluster import ROOT

BURST = 4  # messages sent without waiting for a reply

_OPEN_SHARE, _REPEATED_SHARE = 0.15, 0.1
_QUESTIONS = {
    "utter_stock": ("do you have {}?", "is it in stock?"),
    "utter_price": ("how much is {}?", "how much is it?"),
    "utter_author": ("who wrote {}?", "who wrote it?"),
}
_SMALL_TALK = (
    "I spent the weekend listening to old jazz records.",
    "My sister and I went hiking in the mountains.",
    "I had a long day at work.",
    "We adopted a puppy last week.",
    "I have been learning to bake bread.",
)
_RESPONSES = yaml.safe_load((ROOT / "domain.yml").read_bytes())["responses"]
_REPLIES = {
    (name, variant["condition"][0]["value"]): variant["text"]
    for name in _QUESTIONS
    for variant in _RESPONSES[name]
    if "condition" in variant
}


@dataclass(frozen=True)
class Message:
    text: str
    reply: str | None = None  # None in open chat
    repeated: bool = False  # whether the platform delivers it twice


class Script:
    def __init__(self, book):
        self.book, self.messages = book, []
        self._questions = cycle(_QUESTIONS)

    def question(self, follow_up=True):
        name = next(self._questions)
        return Message(_QUESTIONS[name][follow_up].format(self.book), _REPLIES[name, self.book])

    def bursts(self):
        return [self.messages[start : start + BURST] for start in range(0, len(self.messages), BURST)]


def scripts(conversations, messages):
    """A burst may open with small talk. Its first question names the book, and the rest are follow-ups."""
    rng, books = random.Random(0), cycle(dict.fromkeys(book for _, book in _REPLIES))
    people = [Script(next(books)) for _ in range(conversations)]
    places = [divmod(number, conversations) for number in range(messages)]  # a turn, and whose it is
    openings = [(turn, person) for turn, person in places if turn % BURST == 0]
    chatty = rng.sample(openings, round(_OPEN_SHARE * messages))
    repeated = rng.sample(places, round(_REPEATED_SHARE * messages))
    for place in places:
        turn, person = place
        if place in chatty:
            message = Message(rng.choice(_SMALL_TALK))
        else:
            message = people[person].question(place not in openings and (turn - 1, person) not in chatty)
        people[person].messages.append(replace(message, repeated=place in repeated))
    return people
