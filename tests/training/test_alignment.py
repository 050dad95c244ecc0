import pytest

from convline.rewriting.edits import apply_edits, edits_from_pointers
from convline.rewriting.encoding import encode
from convline.runtime.pieces import WordPieces
from convline.training.alignment import align


@pytest.fixture(scope="module")
def pieces(tiny_bert):
    return WordPieces(tiny_bert.tokenizer())


@pytest.mark.parametrize(
    ("history", "utterance", "rewrite", "edits"),
    [
        ("do you have The Hobbit?", "how much is it?", "how much is The Hobbit?", 1),
        ("I like Victor Hugo", "what is his best book", "what is Victor Hugo's best book", 2),
        ("I want Dune", "what's the price?", "what's the price of Dune?", 2),
        ("the weather in Rome", "in Paris?", "the weather in Paris?", 1),
        ("Ada met Charles", "did she like him", "did Ada like Charles", 2),
        ("I want Dune", "is that one good", "is Dune good", 1),
        ("I want Dune", "well who wrote it", "who wrote Dune", 2),
        ("你喜欢周杰伦吗", "他多大了", "周杰伦多大了", 1),
        ("看tfboys演唱会", "好看吗", "tfboys演唱会好看吗", 1),
        ("anything", "thanks!", "thanks!", 0),
    ],
)
def test_labels_reproduce_the_rewrite(pieces, history, utterance, rewrite, edits):
    encoding = encode(utterance, [history], pieces, ["'s", "of"])
    pointers, missing = align(encoding, rewrite)
    assert (len(pointers), missing) == (4 * edits, [])
    assert apply_edits(utterance, edits_from_pointers(encoding, pointers)) == rewrite


def test_words_from_nowhere_are_reported(pieces):
    encoding = encode("how much is it", ["I want Dune"], pieces, [])
    assert align(encoding, "how much is paperback Dune").missing == ["paperback"]
