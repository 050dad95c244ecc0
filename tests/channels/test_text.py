"""The functions that text passes through."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from convline.components.channels.buttons import Button, buttons_of
from convline.components.channels.posts import posts_of
from convline.components.channels.records import Post
from convline.components.channels.slack.blocks import message_of, split_text
from convline.components.channels.slack.markup import escape, plain_text
from convline.components.channels.splitting import split
from convline.components.channels.typed import harmless

SPACES = "".join(character for character in map(chr, range(0x3001)) if character.isspace())


@given(st.text(SPACES + "////"))
def test_no_prefix_leaves_a_slash_for_rasa(prefix):
    assert harmless(f"{prefix}/affirm a/b") == "affirm a/b"


@given(st.text("ab &<。.\n😀", max_size=200), st.integers(5, 40))
def test_pieces_fit_and_lose_nothing_but_blanks(text, limit):
    pieces = split_text(text, limit)
    assert all(piece.strip() and len(escape(piece)) <= limit for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_text_is_cut_at_the_end_of_a_sentence():
    assert split("One two three. Four five six.", 22) == ["One two three. ", "Four five six."]


@pytest.mark.parametrize(
    ("markup", "typed"),
    [
        ("<@UBOT>: hi &amp;lt; bye", "hi &lt; bye"),
        ("<mailto:ann@example.com|ann@example.com>", "ann@example.com"),
        ("<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"),
        ("ask <@UANN> in <#C1|books>, <!here>", "ask @UANN in #books, @here"),
    ],
)
def test_slack_markup_is_read_as_it_was_typed(markup, typed):
    assert plain_text(markup, "UBOT") == typed


def test_slack_buttons_fit_their_blocks():
    _, *rows = message_of(Post("Pick", (Button("&" * 80, "a"),) * 30))["blocks"]
    assert [len(row["elements"]) for row in rows] == [25, 5]
    assert len(rows[0]["elements"][0]["text"]["text"]) <= 75


@pytest.mark.parametrize("details", [{"convlines": []}, {"convlines": ["jazz"], "fallback": "deadline"}])
def test_only_a_planned_reply_has_a_plan_button(details):
    assert buttons_of({"text": "Hi.", "convline": details}) == ()


def test_every_part_of_a_bot_message_is_posted():
    message = {
        "text": "one two",
        "quick_replies": [{"title": "Yes", "payload": "/affirm"}],
        "custom": {"text": "raw"},
        "elements": [{"title": "Dune", "buttons": [{"title": "Buy"}]}],
    }
    assert list(posts_of(message, str.split)) == [
        Post("one"),
        Post("two", (Button("Yes", "/affirm"),)),
        Post(custom={"text": "raw"}),
        Post("Dune", (Button("Buy", "Buy"),)),
    ]
