import pytest

from convline import Entity, Reply
from convline.evaluation.analysis import entity_scores, topic_scores
from convline.evaluation.chat import blind_sheet, chat_scores
from convline.evaluation.rewriting import RewriteRow, rewriting_scores
from convline.request import Request


def test_rewriting():
    rows = [
        RewriteRow("who wrote it", (), "who wrote Jane Eyre"),
        RewriteRow("is it good?", (), "is Dune good?"),
        RewriteRow("thanks", (), "thanks"),
    ]
    scores = rewriting_scores(rows, ["who wrote Jane", "is dune good", "thanks Dune"])
    assert scores["exact_match"] == 0
    assert scores["word_match"] == pytest.approx(100 / 3)
    assert scores["rouge_1"] == scores["rouge_l"] == pytest.approx(100 * (6 / 7 + 1 + 2 / 3) / 3)
    assert scores["rouge_2"] == pytest.approx(100 * (4 / 5 + 1 + 0) / 3)
    assert scores["restoration_f1"] == pytest.approx(100 * 4 / 6)
    assert (scores["phrase_restored"], scores["needless_rewrites"]) == (50, 100)


def test_entities():
    gold = [[Entity("a", 0, 1, "PER"), Entity("b", 2, 3, "LOC")], [Entity("c", 0, 1, "ORG")]]
    found = [[Entity("a", 0, 1, "PER"), Entity("b", 2, 3, "ORG")], []]
    assert entity_scores(gold, found) == pytest.approx(
        {"span_f1": 80, "f1": 40, "precision": 50, "recall": 100 / 3}
    )


def test_topics():
    assert topic_scores([*"aaab"], [*"aabb"]) == pytest.approx(
        {"accuracy": 75, "macro_f1": 50 * (4 / 5 + 2 / 3)}
    )


def test_chat():
    requests = [Request("x", convlines=("jazz", "bees")), Request("x"), Request("x", convlines=("rude",))]
    replies = [
        Reply("I like jazz.", ("jazz", "bees"), "", (), ""),
        Reply("I like tea too.", ("tea",), "", (), ""),
        Reply("No.", (), "", (), "", "unsafe_plan"),
    ]
    assert chat_scores(requests, replies) == pytest.approx(
        {
            "typed_plan_adherence": 100 / 3,
            "own_plan_adherence": 100,
            "repetition": 0,
            "fallback_rate": 100 / 3,
            "distinct_2": 400 / 7,
            "words": 3.5,
        }
    )


def test_the_sheet_is_shuffled_and_only_the_key_tells_the_sides():
    requests = [Request(str(i)) for i in range(20)]
    sheet, key = blind_sheet(requests, [f"ours {i}" for i in range(20)], ["theirs"] * 20, seed=0)
    assert {entry["convline"] for entry in key} == {"A", "B"}
    assert [entry["row"] for entry in key] != list(range(1, 21))
    for row, entry in zip(sheet, key, strict=True):
        assert list(row) == ["id", "history", "utterance", "A", "B"]
        assert row[entry["convline"]] == f"ours {entry['row'] - 1}"
