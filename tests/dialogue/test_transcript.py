from itertools import cycle

import pytest

from convline.dialogue.steering import Steering, parse_steering
from convline.dialogue.transcript import Transcript


def user(text, **found):
    return {"event": "user", "text": text, "parse_data": {"convline": found}}


def bot(text, **details):
    return {"event": "bot", "text": text, "metadata": {"convline": details} if details else {}}


def read(*events):
    return Transcript.read(reversed(events))


def test_turns_alternate_and_carry_their_rewrites():
    transcript = read(
        bot("Welcome."),
        user("Dune?"),
        bot("We have it."),
        bot(None),
        bot("Anything else?"),
        {"event": "slot"},
        user("how much is it", rewrite="how much is Dune"),
    )
    assert transcript.history() == [
        "",
        "Welcome.",
        "Dune?",
        "We have it. Anything else?",
        "how much is Dune",
        "",
    ]


def test_a_redone_reply_takes_the_old_ones_place():
    transcript = read(
        user("hi"),
        bot("Nice weather.", convlines=["weather"]),
        bot("How many copies?"),
        user("plan?"),
        bot("plan: weather", plan=["weather"]),
        bot("How many copies?"),
        user("plan: jazz"),
        bot("Like jazz?", convlines=["jazz"], redone=True),
        bot("How many copies?"),
        user("plan: something rude"),
        bot("I'd rather not.", fallback="unsafe_plan", redone=False),
    )
    assert transcript.history() == ["hi", "Like jazz? How many copies?"]
    assert transcript.last_plan() == ["jazz"]


def test_a_scripted_reply_is_not_redone_away():
    transcript = read(user("price?"), bot("$5."), user("plan: jazz"), bot("Jazz!", redone=True))
    assert transcript.history() == ["price?", "$5. Jazz!"]


@pytest.mark.parametrize("boundary", ["restart", "session_started"])
def test_nothing_is_read_past_a_restart(boundary):
    assert read(user("secret"), bot("Noted."), {"event": boundary}, user("hi")).history() == ["hi", ""]


def test_only_the_end_of_a_long_conversation_is_read():
    assert len(Transcript.read(cycle([bot("b"), user("u")])).history()) == 16


def test_buttons_are_known():
    transcript = read(
        user("hi"), {**bot("Which?"), "data": {"buttons": [{"title": "It", "payload": "that one"}]}}
    )
    assert transcript.offers("that one") and not transcript.offers("this one")


def test_a_pressed_button_is_read_as_its_title_and_not_its_intent():
    payload = '/inform{"book": "Dune"}'
    offer = {**bot("Which?"), "data": {"buttons": [{"title": "Dune", "payload": payload}]}}
    assert read(user("hi"), offer, user(payload)).history() == ["hi", "Which?", "Dune", ""]


def test_only_a_message_that_nobody_typed_has_no_words():
    reminder = {**user("EXTERNAL: remind"), "metadata": {"is_external": True}}
    assert read(reminder, user("EXTERNAL: a memo")).history() == ["", "", "EXTERNAL: a memo", ""]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("plan?", Steering(None)),
        (" Plan ？ ", Steering(None)),
        ("PLAN: a; b", Steering(" a; b")),
        ("plan：爵士", Steering("爵士")),
        ("what's the plan?", None),
        ("plan? I have none", None),
        ("planet: Mars", None),
    ],
)
def test_commands(text, expected):
    assert parse_steering(text) == expected
