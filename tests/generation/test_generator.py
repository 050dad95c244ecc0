"""Caching and batching, on a small random model in float32."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from convline.deadline import Deadline
from convline.generation.decoding import Sampling
from convline.generation.generator import Generator, Prompt
from convline.generation.model import ChatNetwork
from convline.generation.prompt import Brief, ChatFormat, parse_plan
from convline.words import says

CONVERSATIONS = [
    ("hello",),
    ("hello", "Hi there!", "my secret is 4471"),
    ("hello", "Hi there!", "what is the secret?"),
    ("The bot spoke first.", "and then I did " * 30),
]


@pytest.fixture(scope="module")
def chat(tiny_llama):
    return ChatFormat(tiny_llama.tokenizer())


@pytest.fixture
def network(tiny_llama):
    def build():
        torch.manual_seed(0)
        model = ChatNetwork(tiny_llama.model(transformers.AutoModelForCausalLM), "concat-abs")
        torch.nn.init.normal_(model.difference.gate)
        return model.eval().requires_grad_(False)

    return build


def write(generator, turns, plan=()):
    return generator.write(
        Prompt("Be kind.", turns, Brief("General"), plan), Sampling(), torch.Generator(), Deadline()
    )


def test_cached_logits_are_the_plain_models(network, chat):
    prompt, plain = Prompt("Be kind.", CONVERSATIONS[1], Brief("Music", ("Miles Davis",))), network()
    with Generator(network(), chat)._stream(prompt) as (predict, tokens):
        for wanted in (tokens, [*tokens, 5], [*tokens, 5, 6, 7], [*tokens, 8]):
            states = plain.states(torch.tensor([wanted]))[0]
            shift = plain.shifts(states[chat.trunk(prompt.persona, prompt.turns).turn_ends])[-1]
            assert torch.allclose(predict(wanted), plain.logits(states[-1], shift), atol=1e-3)


def test_other_conversations_change_nothing_whether_cached_or_batched(network, chat):
    alone = [write(Generator(network(), chat), turns) for turns in CONVERSATIONS]
    shared = Generator(network(), chat)
    assert [write(shared, turns) for turns in CONVERSATIONS] == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda turns: write(shared, turns), CONVERSATIONS * 2)) == alone * 2


def test_even_a_random_model_is_made_to_say_a_typed_plan(network, chat):
    plan = ("Miles Davis", "volcanoes")
    draft = write(Generator(network(), chat), ("hello",), plan)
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
        return [token for token in tokens if token in chat.markers or token == chat.newline]

    assert structure("".join(parts)) == structure("plain")


def test_plans_are_split_on_either_semicolon():
    assert parse_plan(" jazz ;; Miles  Davis；爵士; ") == ("jazz", "Miles Davis", "爵士")
