import json
from math import log

import pytest
import sacrebleu
from nltk.translate.nist_score import corpus_nist

from convline.cli import main
from convline.evaluation.generator import parse_contexts
from convline.evaluation.overlap import bootstrap, nltk_words, overlap_measure, variety
from convline.evaluation.ratings import agreement
from convline.evaluation.scorers import Scorer
from convline.runtime.shelf import shared_model


def test_text_is_tokenised_like_the_references_however_it_is_spaced():
    expected = "well , i do n't know . it 's $ 15 !".split()
    assert nltk_words("Well, I don’t know. It's $15!") == nltk_words("Well , I don ' t know . It ' s $ 15 !")
    assert nltk_words("Well, I don't know. It's $15!") == nltk_words(" ".join(expected)) == expected


def test_bleu_and_nist_are_the_libraries():
    replies = ["the cat sat on the mat", "i like green tea a lot"]
    references = [["the cat sat on a mat", "a cat is there"], ["i like black tea", "i like green tea too"]]
    scores = overlap_measure(replies, references)([0, 1])
    for n in (2, 3, 4):
        expected = sacrebleu.BLEU(max_ngram_order=n).corpus_score(
            replies, list(zip(*references, strict=True))
        )
        assert scores[f"bleu_{n}"] == pytest.approx(expected.score)
    words = [[text.split() for text in own] for own in references]
    assert scores["nist_4"] == pytest.approx(corpus_nist(words, [text.split() for text in replies], 4))


def test_variety():
    entropy = -(0.5 * log(0.5) + 2 * 0.25 * log(0.25))
    assert variety([list("aaaaa"), list("abcde")]) == pytest.approx(
        {"entropy": entropy, "lr_2": 50, "distinct_2": 50, "tokens": 5}
    )


@pytest.mark.parametrize("size", [400, 4000])
def test_the_interval_of_a_mean_is_its_standard_error(size):
    scores = bootstrap(lambda rows: {"odd": sum(row % 2 for row in rows) / len(rows)}, range(size), 500)
    assert scores["odd"] == pytest.approx((0.5, 1.96 * 0.5 / size**0.5), rel=0.1)


def test_agreement_ranks_ties_alike():
    assert agreement([1, 2, 2, 9], [0.1, 0.2, 0.2, 0.3])["spearman"] == pytest.approx(1)


def test_a_true_plan_does_not_give_away_its_order():
    [context] = parse_contexts({"turns": ["hi", "Zebras are at the zoo, and so is Miles Davis."]})
    assert context.request("true").convlines == ("Miles Davis", "Zebras", "zoo")
    assert (context.request("none").convlines, context.request("predicted").convlines) == ((), None)


def test_the_shipped_scorers_prefer_the_better_reply(engine):
    def score(name, *replies):
        scorer = shared_model(Scorer, f"{name}-en", engine.understander.target)
        return scorer.score(["Do you watch much football?"] * 2, replies)

    good = "Yes, I love football! Which team do you support?"
    relevant, stray = score("relevance", good, "The soup needs more salt.")
    lively, dull = score("engagement", good, "ok.")
    assert relevant > stray and lively > dull


def test_the_command_scores_every_system_and_the_unseen_part(jsonl, capsys):
    turns = ["how are you today ?", "I am very well , thank you .", "That is good to hear ."]
    test = jsonl([{"turns": turns, "discol_replies": ["", "fine", "good"]}], "test.jsonl")
    flags = {
        "--replies": jsonl([{"reply": turn} for turn in turns[1:]], "ours.jsonl"),
        "--against": jsonl([{"reply": "no idea at all"}] * 2, "theirs.jsonl"),
        "--trained-on": jsonl([{"turns": ["How are you today?", "I am very well, thank you."]}]),
    }
    assert main(["evaluate", "generator", str(test), *(str(x) for item in flags.items() for x in item)]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["convline"]["bleu_4"] == scores["lead"]["bleu_4"] == "100.00 ± 0.00"
    assert scores["echo"]["bleu_4"] == scores["discol"]["bleu_4"] == "0.00 ± 0.00"
    assert scores["convline_on_unseen"]["rows"].startswith("1.00")
