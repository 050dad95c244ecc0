"""The pointer network and its search, on a small random encoder."""

from math import exp

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from convline.rewriting.edits import apply_edits, edits_from_pointers, restored_spans
from convline.rewriting.encoding import END, NOTHING, UNUSABLE, UTTERANCE, collate, encode
from convline.rewriting.model import Memory, PointerNetwork, allowed
from convline.rewriting.search import search
from convline.runtime.pieces import WordPieces
from convline.words import split_words

GLUE = ["'s", "of"]
CPU = torch.device("cpu")
texts = st.text(st.sampled_from("ab C's  ,?\n他多İé👍🏽\u200d"), max_size=20) | st.text(max_size=12)


@pytest.fixture(scope="module")
def pieces(tiny_bert):
    return WordPieces(tiny_bert.tokenizer())


@pytest.fixture(scope="module")
def network(tiny_bert):
    torch.manual_seed(0)
    return PointerNetwork(tiny_bert.model(), len(GLUE), width=8).eval().requires_grad_(False)


def test_equation_5_is_a_softmax_over_w_dot_x(tiny_bert):
    network = PointerNetwork(tiny_bert.model(), 0, width=4).requires_grad_(False)
    network.queries[0].weight.zero_()
    network.queries[0].bias.copy_(torch.tensor([2.0, -4.0, 0, 0]))  # w is (1, −2) after scaling by √4
    x = torch.tensor([[0.5, 0, 0, 0], [9, 0, 0, 0], [1, 1, 0, 0], [3, 0.5, 0, 0]])
    network.keys[2].weight.copy_(torch.eye(16, 8))  # the first pointer's keys are x itself
    memory = Memory(x[None], x.repeat(1, 2)[None], torch.tensor([[UNUSABLE, 1, UTTERANCE, END]]))
    found = network.point(memory, torch.zeros(1, 1, 4), torch.zeros(1, 1, 0, dtype=torch.long)).exp()
    weights = [exp(0.5), 0, exp(1 - 2), exp(3 - 1)]  # an edit cannot go in the history
    assert found.flatten().tolist() == pytest.approx([weight / sum(weights) for weight in weights])


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ([], [0, 5, 6, 7]),  # stop, or a place in the utterance
        ([6], [0, 6]),  # replace nothing, or words from there on
        ([6, 0], [1, 2, 3, 4]),  # an insertion must copy something
        ([5, 5], [0, 1, 2, 3, 4]),  # a replacement may just delete
        ([5, 5, 2], [2, 3]),  # a copy stays within its turn
        ([5, 5, 1], [1]),  # glue is one word
        ([5, 5, 2, 3], [0, 6, 7]),  # the next edit lies further right
        ([0, 0], [0]),
    ],
)
def test_only_valid_pointers_are_allowed(path, expected):
    regions = torch.tensor([[UNUSABLE, -2, 2, 2, 1, UTTERANCE, UTTERANCE, END]])
    mask = allowed(regions, torch.tensor([[path]], dtype=torch.long))
    assert mask.flatten().nonzero().flatten().tolist() == expected


def test_search_and_training_agree_on_a_paths_probability(network, pieces):
    batch = collate([encode("is it good", ["Dune", "A classic."], pieces, GLUE)], CPU)
    [beam] = search(network, batch, max_edits=2)
    assert network(batch, torch.tensor([[NOTHING]])).neg().exp().item() == pytest.approx(
        beam.unchanged, rel=1e-4
    )
    for pointers, probability in beam.edited:
        expected = network(batch, torch.tensor([pointers])).neg().exp().item()
        assert probability * (1 - beam.unchanged) == pytest.approx(expected, rel=1e-3)


@given(texts.filter(split_words), st.lists(texts, min_size=1, max_size=12), st.integers(1, 4))
def test_any_search_result_edits_whole_words_and_nothing_else(network, pieces, utterance, history, max_edits):
    encoding = encode(utterance, history, pieces, GLUE)
    boundaries = {edge for word in split_words(utterance) for edge in word[1:]}
    for pointers, _ in search(network, collate([encoding], CPU), max_edits)[0].edited:
        edits = edits_from_pointers(encoding, pointers)
        rewrite = apply_edits(utterance, edits)
        assert 1 <= len(edits) <= max_edits
        assert {edge for edit in edits for edge in (edit.start, edit.end)} <= boundaries
        for edit, (start, end) in reversed(list(zip(edits, restored_spans(edits), strict=True))):
            assert rewrite[start:end] == edit.text
            rewrite = rewrite[:start] + utterance[edit.start : edit.end] + rewrite[end:]
        assert rewrite == utterance
