"""The shipped rewriters."""

import pytest

from convline import Engine

DUNE = ["do you have Dune?", "Yes, we have 7 copies of Dune."]


def test_a_chinese_pronoun(engine):
    assert engine.rewrite("他多大了", ["你喜欢周杰伦吗", "喜欢"]).rewrite == "周杰伦多大了"


def test_an_english_pronoun(engine):
    result = engine.rewrite("how much is it?", DUNE)
    assert result.rewrite == "how much is Dune?"
    assert [(edit.start, edit.end, edit.text) for edit in result.edits] == [(12, 14, "Dune")]
    assert 0.5 < result.confidence <= 1


def test_text_outside_the_edit_is_kept_exactly(engine):
    assert engine.rewrite("HOW  much is it? 🙏🏽", DUNE).rewrite == "HOW  much is Dune? 🙏🏽"


@pytest.mark.parametrize(
    "utterance",
    [
        "thanks!",
        "is it raining in Leeds?",
        "who wrote Emma?",
        "/ask_price",
        "¿Cuánto cuesta?",
        "いくらですか",
        "",
        "🙂",
    ],
)
def test_turns_that_are_left_alone(engine, utterance):
    result = engine.rewrite(utterance, DUNE)
    assert (result.rewrite, result.edits) == (utterance, ())


def test_the_threshold_can_be_raised():
    assert not Engine(threshold=1).rewrite("how much is it?", DUNE).edits


def test_a_language_that_is_not_set_up_loads_nothing(tmp_path):
    engine = Engine(languages=["en"], rewriter={"zh": tmp_path / "missing"})
    assert engine.rewrite("他多大了", ["你喜欢周杰伦吗", "喜欢"]).rewrite == "他多大了"


def test_a_batch_gives_each_turns_own_result(engine):
    turns = [
        ("who wrote it", DUNE),
        ("他多大了", ["你喜欢周杰伦吗", "喜欢"]),
        ("hi", []),
        ("is it any good", DUNE * 9),
    ]
    together = [result.rewrite for result in engine.understander.rewrite(turns)]
    assert together == [engine.rewrite(*turn).rewrite for turn in turns]
