from collections import Counter
from itertools import pairwise
from math import exp, inf

import pytest
import torch

from convline.deadline import Deadline
from convline.generation import decoding
from convline.generation.decoding import Decoding, decode
from convline.generation.grid import GridSearch
from convline.generation.profiles import PLAN_SAMPLING
from convline.generation.search import BeamSearch, Sampling

STOP = 0


def run(preferences, *rules, seconds=inf):
    """Greedy decoding from a model that always has the same logits."""
    settings = Decoding(Sampling(), rules, {STOP}, max_tokens=20)
    return decode(
        lambda texts: [torch.tensor(preferences)], [9], settings, torch.Generator(), Deadline(seconds)
    )


def test_plans_are_sampled_from_the_top_5_at_temperature_0_7():
    logits = [2.0, 1.5, 1.0, 0.5, 0.4, 0.39, 0.38]
    rng = torch.Generator().manual_seed(0)
    counts = Counter(PLAN_SAMPLING.choose(torch.tensor(logits), rng) for _ in range(4000))
    weights = [exp(logit / 0.7) for logit in logits[:5]]
    assert set(counts) == {0, 1, 2, 3, 4}
    assert [counts[i] / 4000 for i in range(5)] == pytest.approx(
        [w / sum(weights) for w in weights], abs=0.02
    )


def test_a_token_can_be_banned_at_first():
    assert run([3.0, 2.0, 1.0], decoding.ban_tokens(torch.tensor([STOP]), first=2)) == [1, 1, STOP]


def test_a_phrase_is_banned_at_its_last_token():
    assert run([1.0, 3.0, 2.0], decoding.ban_phrases([[1, 1]]))[:4] == [1, 2, 1, 2]


def test_no_run_of_tokens_repeats():
    written = run([0.0, 3.0, 2.0, 1.0], decoding.ban_repeats(2))
    pairs = list(pairwise(written))
    assert len(pairs) == len(set(pairs))


def search_for_2_3(predict):
    def missing(written):
        return [] if [2, 3] in [written[i : i + 2] for i in range(len(written))] else [[[2, 3]]]

    return decode(predict, [], Decoding(GridSearch(missing), [], {STOP}, 20), None, Deadline())


def test_a_required_phrase_appears_however_unlikely():
    written = search_for_2_3(lambda texts: [torch.tensor([9.0, 9.0, -30.0, -inf]) for _ in texts])
    assert (2, 3) in pairwise(written) and written[-1] == STOP


def test_a_required_phrase_goes_where_it_is_likeliest():
    """The model would write 1 4 1; the phrase is far likelier after 4 than anywhere else."""
    following = {(): {1: 9}, (1,): {4: 9}, (1, 4): {1: 9, 2: 7}, (1, 4, 2): {3: 9}}

    def predict(texts):
        rows = [following.get(tuple(text), {STOP: 9}) for text in texts]
        return [torch.tensor([float(row.get(token, 0)) for token in range(5)]) for row in rows]

    assert search_for_2_3(predict) == [1, 4, 2, 3, STOP]


def test_beam_search_finds_the_text_that_greed_misses():
    chances = {(): [0, 0.6, 0.4], (1,): [0.4, 0.3, 0.3], (2,): [0.98, 0.01, 0.01]}

    def predict(texts):
        return [torch.tensor(chances.get(tuple(text), [0.4, 0.3, 0.3])).log() for text in texts]

    def best(search):
        return decode(predict, [], Decoding(search, [], {STOP}, 20), torch.Generator(), Deadline())

    assert best(Sampling()) == [1, STOP]
    assert best(BeamSearch(2, length=0)) == [2, STOP]
    assert len(best(BeamSearch(2, length=6))) == 6  # a token here costs 1.2 nats, and earns 1.4 until then


def test_the_deadline_stops_decoding():
    with pytest.raises(TimeoutError):
        run([0.0, 1.0], seconds=0)
