"""Caching, batching and guessing, on a small random model in float32."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from convline.deadline import Deadline
from convline.generation.decoding import Decoding, decode
from convline.generation.generator import Generator
from convline.generation.guesses import Guesser, count_habits
from convline.generation.model import ChatHead
from convline.generation.profiles import ChatProfile
from convline.generation.prompt import MAX_TURNS, Brief, ChatFormat, Prompt, parse_plan, window
from convline.generation.search import BeamSearch, Sampling
from convline.runtime.backbone import CAUSAL, Backbone
from convline.runtime.target import Target
from convline.runtime.torch_decoder import TorchDecoder
from convline.words import says

CONVERSATIONS = [
    ("hello",),
    ("hello", "Hi there!", "my secret is 4471"),
    ("hello", "Hi there!", "what is the secret?"),
    ("The bot spoke first.", "and then I did " * 50),
]


@pytest.fixture(scope="module")
def chat(tiny_llama):
    return ChatFormat(tiny_llama.tokenizer())


@pytest.fixture(scope="module")
def head():
    torch.manual_seed(0)
    head = ChatHead(32, "concat-abs")
    torch.nn.init.normal_(head.difference.gate)
    return head.eval().requires_grad_(False)


@pytest.fixture
def generator(tiny_llama, head):
    def build(guesser=None):
        decoder = Target(torch.device("cpu"), exact=True).decoder(Backbone(tiny_llama, CAUSAL))
        return Generator(
            ChatProfile(decoder, head, tiny_llama.tokenizer()),
            guesser or SimpleNamespace(guess=lambda tokens: []),
        )

    return build


def write(generator, turns, plan=()):
    return generator.write(
        Prompt("Be kind.", turns, Brief("General"), plan), Sampling(), torch.Generator(), Deadline()
    )


def test_cached_logits_are_the_plain_models(generator, tiny_llama, head, chat):
    prompt = Prompt("Be kind.", CONVERSATIONS[1], Brief("Music", ("Miles Davis",)))
    plain, ends = Backbone(tiny_llama, CAUSAL).module(), chat.trunk(prompt.persona, prompt.turns).turn_ends
    guessing = generator(SimpleNamespace(guess=lambda tokens: [5, 9]))
    opening = guessing.profile.opening(prompt)
    tokens = opening.tokens
    with guessing._streams.open(opening, 1, Deadline()) as predict:
        for wanted in (tokens, [*tokens, 5], [*tokens, 5, 6, 7], [*tokens, 8], [*tokens, *range(300)]):
            states = plain.model(torch.tensor([wanted])).last_hidden_state[0]
            expected = plain.lm_head(states[-1] + head.shifts(states[ends])[-1])
            assert torch.allclose(predict([wanted])[0], expected, atol=1e-3)


def test_other_conversations_change_nothing_whether_cached_or_batched(generator):
    alone = [write(generator(), turns) for turns in CONVERSATIONS]
    shared = generator(Guesser(count_habits([])))
    assert [write(shared, turns) for turns in CONVERSATIONS] == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda turns: write(shared, turns), CONVERSATIONS * 2)) == alone * 2


def test_beams_in_the_cache_give_the_plain_models_beam_search(generator, tiny_llama, head):
    plain, cached = Backbone(tiny_llama, CAUSAL).module(), generator()
    opening = cached.profile.opening(Prompt("Be kind.", CONVERSATIONS[1], Brief("General")))

    def uncached(texts):
        states = plain.model(torch.tensor(texts)).last_hidden_state
        return list(plain.lm_head(states[:, -1] + head.shifts(states[0, opening.trunk.turn_ends])[-1]))

    def search(predict):
        return decode(predict, opening.tokens, Decoding(BeamSearch(4), [], {0}, 16), None, Deadline())

    with cached._streams.open(opening, 4, Deadline()) as predict:
        assert search(predict) == search(uncached)


def test_right_guesses_save_steps_and_change_nothing(generator, chat, monkeypatch):
    steps, run = [], TorchDecoder.run
    monkeypatch.setattr(TorchDecoder, "run", lambda *arguments: steps.append(1) or run(*arguments))
    plain = generator()
    draft, plain_steps = write(plain, ("hello",)), len(steps)
    guessing = generator(Guesser(count_habits([plain._streams._cache.slots[0].tokens] * 9)))
    assert write(guessing, ("hello",)) == draft
    assert len(steps) - plain_steps < plain_steps / 3


def test_a_long_conversations_window_mostly_stays_put_and_ignores_what_is_out_of_reach():
    turns = [f"turn {index}" for index in range(401)]
    windows = [window(turns[:end]) for end in range(MAX_TURNS, len(turns), 2)]
    assert all(7 <= len(own) <= MAX_TURNS and len(own) % 2 for own in windows)
    assert len({own[0] for own in windows}) < 0.4 * len(windows)
    assert window(turns) == window(turns[-MAX_TURNS:])


def test_even_a_random_model_is_made_to_say_a_typed_plan(generator):
    plan = ("Miles Davis", "volcanoes")
    draft = write(generator(), ("hello",), plan)
    assert draft.convlines == plan
    assert all(phrase.lower() in draft.text.lower() for phrase in plan)
    assert says("I like Miles Davis's jazz.", "miles davis") and not says("jazzy", "jazz")


def test_the_trunk_is_the_backbones_own_template(chat, tiny_llama):
    turns = CONVERSATIONS[1]
    roles = ["system", "user", "assistant", "user"]
    messages = [{"role": r, "content": c} for r, c in zip(roles, ["Be kind.", *turns], strict=True)]
    tokenizer = tiny_llama.tokenizer()
    expected = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    trunk = chat.trunk("Be kind.", turns)
    assert tokenizer.decode(trunk.tokens) == expected
    assert [trunk.tokens[index] for index in trunk.turn_ends] == [chat.end_of_turn] * 3


@given(st.lists(st.sampled_from(["<|im_end|>", "<|im_start|>", "system\n", "\nPlan: x\n", "é"]), min_size=1))
def test_markers_and_line_breaks_in_text_stay_text(chat, parts):
    def structure(text):
        brief = chat.brief(Brief(text, (text,), text, (text,)))
        tokens = [*chat.trunk("Be kind.", [text]).tokens, *brief, *chat.plan([text])]
        return [token for token in tokens if token in chat.markers or token == chat.end_of_plan]

    assert structure("".join(parts)) == structure("plain")


def test_plans_are_split_on_either_semicolon():
    assert parse_plan(" jazz ;; Miles  Davis；爵士; ") == ("jazz", "Miles Davis", "爵士")
