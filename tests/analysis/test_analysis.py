import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from convline.analysis.keywords import extract_convlines
from convline.analysis.language import detect_language


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("how much is it", "en"),
        ("ok", "en"),
        ("la la land?", "en"),
        ("im ready to die man", "en"),
        ("in Los Angeles", "en"),
        ("tell me about 周杰伦", "en"),
        ("他多大了", "zh"),
        ("iPhone 15 Pro Max呢", "zh"),
        ("我喜欢Lord of the Rings", "zh"),
        ("wie viel kostet das", "other"),
        ("je ne sais pas quoi lire", "other"),
        ("東京はどこですか", "other"),
        ("сколько стоит", "other"),
    ],
)
def test_languages(text, language):
    assert detect_language(text) == language


def test_a_message_without_letters_follows_the_conversation():
    assert [detect_language("👍", history) for history in ([], ["你好", "你好！"])] == ["en", "zh"]


@pytest.mark.parametrize("text", ["do you know tom brady?", "Do you know Tom Brady?"])
def test_entities_in_either_case(engine, text):
    assert [(e.text.lower(), e.label) for e in engine.analyze(text).entities] == [("tom brady", "PER")]


def test_chinese_entities_among_emoji_and_latin(engine):
    text = "👨‍👩‍👧 OK 我和周杰伦在北京看《七里香》"
    assert [text[e.start : e.end] for e in engine.analyze(text).entities] == ["周杰伦", "北京", "七里香"]


def test_an_entity_at_the_end_of_a_long_message(engine):
    assert engine.analyze("and so on, " * 350 + "I met Tom Brady.").entities[-1].text == "Tom Brady"


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(["Tom Brady", " ", "北京", "周杰伦", "👍🏽", "İ", "\r\n"]) | st.text(max_size=4))
)
def test_offsets_always_slice(engine, parts):
    text = "".join(parts)
    assert all(text[e.start : e.end] == e.text for e in engine.analyze(text).entities)


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("who won the super bowl", "Sports"),
        ("what novel should i read next", "Books"),
        ("hi, how are you today?", "General"),
        ("最近有什么好看的电影", "Movie"),
    ],
)
def test_topics(engine, text, topic):
    analysis = engine.analyze(text)
    assert analysis.topic == topic
    assert len(analysis.topics) == 9 and sum(analysis.topics.values()) == pytest.approx(1, abs=1e-3)


def test_convlines_are_phrases_of_the_text_that_do_not_overlap():
    text = "Yeah lol, Miles Davis changed modern jazz with that trumpet."
    convlines = extract_convlines(text)
    words = " ".join(convlines).split()
    assert "Davis" in words and len(words) == len(set(words)) and not {"Yeah", "lol"} & set(words)
    assert all(phrase in text for phrase in convlines)


def test_short_text_gives_keywords_or_an_empty_plan():
    assert "爵士乐" in extract_convlines("我喜欢爵士乐")
    assert extract_convlines("ok") == extract_convlines("") == ()
