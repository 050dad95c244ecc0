"""The cache against a decoder whose state at each token is a checksum of everything that it can see."""

from contextlib import ExitStack
from itertools import accumulate

import torch
from hypothesis import given
from hypothesis import strategies as st

from convline.runtime.key_values import KeyValues


class Summing:
    width = 1

    def __init__(self):
        self.pairs, self.work = torch.zeros(1, 2, 0, 1, 0, 1), 0

    def use(self, pairs):
        self.pairs = pairs

    def run(self, slots, lengths, tokens):
        self.work += tokens.numel()
        rows = []
        for slot, length, new in zip(slots, lengths, tokens, strict=True):
            seen = self.pairs[0, 0, slot, 0, : length + len(new)]
            seen[length:, 0] = new
            rows.append(seen.cumsum(0)[length:])
        return torch.stack(rows)


def turn(cache, prompt):
    with cache.slot(prompt, len(prompt)) as slot:
        cache.extend({slot: [*cache.rewind(slot, prompt), 9]})


prompts = st.lists(st.sampled_from([[1], [2], [3] * 150]), min_size=1, max_size=4).map(
    lambda parts: [token for part in parts for token in part]
)


@given(st.lists(st.lists(st.tuples(prompts, st.booleans()), min_size=1, max_size=5)), st.integers(0, 9000))
def test_a_slot_holds_its_own_prompt_and_nothing_else(rounds, budget):
    cache = KeyValues(Summing(), budget)
    for streams in rounds:
        with ExitStack() as stack:
            slots = [stack.enter_context(cache.slot(prompt, len(prompt))) for prompt, _ in streams]
            active = {slot: prompt for slot, (prompt, steps) in zip(slots, streams, strict=True) if steps}
            if active:
                cache.extend({slot: cache.rewind(slot, prompt) for slot, prompt in active.items()})
            for slot, prompt in active.items():
                assert cache.states[slot, : len(prompt), 0].tolist() == list(accumulate(prompt))
        assert sum(part.nbytes for parts in cache._pool.values() for part in parts) <= budget


def test_conversations_that_take_turns_each_reuse_their_own_history():
    cache = KeyValues(decoder := Summing())
    persona = [7] * 20
    for length in range(1, 11):
        for speaker in (1, 2, 3):
            turn(cache, persona + [speaker] * 10 * length)
    assert decoder.work == len(persona) + 3 * 10 * (10 + 1)
    assert len(cache._pool) == 2
