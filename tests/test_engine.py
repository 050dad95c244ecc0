"""Whole turns, on the shipped weights."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from convline import Engine, InputError, ModelError
from convline.generation.generator import Draft, Generator
from convline.runtime.checkpoint import SHIPPED
from convline.words import HAN, says

HISTORY = ["I just saw Alien for the first time", "A classic! Ridley Scott made it feel so claustrophobic."]


def test_a_turn_is_understood_planned_and_written(engine):
    reply = engine.reply("what else did he make?", HISTORY, seed=0)
    assert reply.rewrite == "what else did Ridley Scott make?"
    assert [(entity.text, entity.restored) for entity in reply.entities] == [("Ridley Scott", True)]
    assert reply.fallback is None and reply.convlines and reply.reply[-1] in ".!?"
    assert engine.reply("what else did he make?", HISTORY, seed=0) == reply


def test_a_typed_plan_is_said_and_an_empty_one_is_allowed(engine):
    steered = engine.reply("i had a long day", convlines=["volcanoes", "Iceland"], seed=0)
    assert steered.convlines == ("volcanoes", "Iceland")
    assert says(steered.reply, "volcanoes") and says(steered.reply, "Iceland")
    free = engine.reply("i had a long day", convlines=[], seed=0)
    assert (free.convlines, free.fallback) == ((), None)


def test_several_candidate_plans(engine):
    assert len(set(engine.plans("i had a long day", count=2, seed=0))) == 2


def test_notes_answer_a_question_and_are_named(root):
    engine = Engine(notes=root / "data" / "notes", deadline=600)
    reply = engine.reply("what is the shop's phone number?", seed=0)
    assert "555-0142" in reply.reply
    assert "visiting.md: Contact" in reply.notes


def test_the_owner_steers_toward_and_away():
    engine = Engine(steer_toward=["book club"], never_say=["sorry", "rough"], deadline=600)
    reply = engine.reply("i feel a bit lonely in this city", seed=0)
    assert says(reply.reply, "book club") and not says(reply.reply, "sorry")
    assert engine.reply("hello", convlines=["so sorry"]).fallback == "unsafe_plan"


@pytest.mark.parametrize(
    ("utterance", "reason"),
    [(" ", "empty"), ("are you a real human?", "bot_question"), ("сколько стоит книга", "language")],
)
def test_turns_that_get_authored_text(engine, utterance, reason):
    reply = engine.reply(utterance)
    assert reply.fallback == reason and reply.reply


def test_chinese_gets_chinese_without_a_chinese_generator(engine):
    reply = engine.reply("今天天气真好")
    assert reply.fallback == "language" and HAN.match(reply.reply)


def test_a_chinese_radical_is_a_message_like_any_other(engine):
    assert engine.reply("⼈").fallback == "language"


def test_the_paper_profile_replies_with_a_plan_and_without():
    engine = Engine(profile="paper", deadline=600)
    free = engine.reply("What would you like to drink?", ["Good evening.", "Good evening."], convlines=[])
    steered = engine.reply("Do you like music?", convlines=["Miles Davis", "trumpet"])
    planned = engine.reply("Do you watch much football?", seed=0)
    assert (free.fallback, steered.fallback, planned.fallback) == (None, None, None)
    assert says(steered.reply, "Miles Davis") and says(steered.reply, "trumpet") and planned.convlines
    with pytest.raises(InputError, match="reads no 'notes' or 'persona'"):
        Engine(profile="paper", persona="You are a pirate.").reply("hello")


def test_curly_quotes_and_full_width_marks_get_the_plain_texts_reply(engine):
    typed, plain = "I’m reading “Emma”，and it’s great！", "I'm reading \"Emma\", and it's great!"
    assert engine.analyze(typed).topics == engine.analyze(plain).topics
    assert engine.reply(typed, seed=0).reply == engine.reply(plain, seed=0).reply


def test_an_emoji_gets_a_generated_reply(engine):
    assert engine.reply("🎉🎉", seed=0).fallback is None


ODD = ["\x00", "\ufeff", "\u202e", "\u200d", "e\u0301", "İ", "ﬁ", "１２", "他", "👩‍👩‍👧", "{x}", "\r\n", "；"]
texts = st.lists(st.sampled_from([*ODD, "is it good? ", "I like "]) | st.text(max_size=3), max_size=5).map(
    "".join
)


@settings(max_examples=25)
@given(
    texts, st.lists(texts, max_size=3), st.none() | st.lists(texts, max_size=1), st.lists(texts, max_size=4)
)
def test_no_text_crashes_a_turn(engine, utterance, history, convlines, notes):
    reply = engine.reply(utterance, history, convlines=convlines, notes=notes, seed=0)
    assert reply.reply.strip() and reply.fallback != "error"
    assert all(reply.rewrite[entity.start : entity.end] == entity.text for entity in reply.entities)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"utterance": "a" * 100_000}, "100,000 characters; the limit is 4,096"),
        ({"utterance": "\ud83d"}, "surrogate"),
        ({"utterance": None}, "'utterance' must be a string"),
        ({"utterance": "hi", "history": "hello"}, "'history' must be a list"),
        ({"utterance": "hi", "convlines": [*"abcdefghijklmnopqrstu"]}, "the limit is 20"),
        ({"utterance": "hi", "convlines": [";".join("abcdefghijklmnopqrstu")]}, "20 phrases"),
        ({"utterance": "hi", "convlines": ["🎉" * 60, "🎈" * 60]}, "400 bytes"),
    ],
)
def test_bad_requests(engine, arguments, cause):
    with pytest.raises(InputError, match=cause):
        engine.reply(**arguments)


def test_missing_weights_are_an_error_not_a_fallback(tmp_path):
    shutil.copy(SHIPPED / "generator-en" / "manifest.json", tmp_path)
    with pytest.raises(ModelError, match=r"weights-\w+\.safetensors is missing"):
        Engine(generator=tmp_path).reply("hello")


def test_a_failure_gives_the_owners_fallback_and_a_logged_cause(monkeypatch, caplog):
    def broken(*arguments):
        raise RuntimeError("out of memory")

    monkeypatch.setattr(Generator, "write", broken)
    reply = Engine(messages={"fallback": "One moment."}).reply("hello")
    assert (reply.reply, reply.fallback) == ("One moment.", "error")
    assert "out of memory" in caplog.text


def test_a_missed_deadline_gives_authored_text():
    assert Engine(deadline=0.001).reply("hello").fallback == "deadline"


@pytest.mark.parametrize(
    ("drafts", "text", "fallback"),
    [
        (["It is $5.", "It is quite cheap."], "It is quite cheap.", None),
        (["It is $5."] * 3, "I'm not sure about that, and I'd rather not guess.", "unsupported_figure"),
    ],
)
def test_a_rejected_draft_is_tried_again_then_replaced(engine, monkeypatch, drafts, text, fallback):
    queue = iter(drafts)
    monkeypatch.setattr(Generator, "write", lambda *arguments: Draft((), next(queue), True))
    reply = engine.reply("how much is a coffee?")
    assert (reply.reply, reply.fallback) == (text, fallback)
