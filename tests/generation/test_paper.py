"""The paper profile on a small random BART, against transformers' own forward pass."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from convline.deadline import Deadline
from convline.errors import ModelError
from convline.generation.generator import Generator
from convline.generation.model import PaperHead
from convline.generation.paper_prompt import PaperFormat, closed_up
from convline.generation.profiles import PaperProfile
from convline.generation.prompt import Brief, Prompt
from convline.generation.search import BeamSearch
from convline.runtime.backbone import SEQ2SEQ, Backbone
from convline.runtime.memory import SOURCE_TOKENS
from convline.runtime.pretrained import Pretrained
from convline.runtime.target import Target

CONVERSATIONS = [("hello",), ("hi", "Hi!", "my secret is 4471"), ("hi", "Hi!", "what is it? " * 30)]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="CUDA graphs need a GPU")


@pytest.fixture(scope="module")
def paper(tiny_bart):
    return PaperFormat(tiny_bart.tokenizer())


def new_head():
    torch.manual_seed(0)
    head = PaperHead(32, "concat-abs")
    torch.nn.init.normal_(head.difference.gate)
    torch.nn.init.normal_(head.roles, std=0.2)
    return head.eval().requires_grad_(False)


def generator(base, device="cpu", exact=True):
    encoder, decoder = Target(torch.device(device), exact).encoder_and_decoder(Backbone(base, SEQ2SEQ))
    profile = PaperProfile(encoder, decoder, new_head().to(device), base.tokenizer())
    return Generator(profile, SimpleNamespace(guess=lambda tokens: [5, 9]))


@pytest.mark.parametrize(
    ("device", "exact", "error"),
    [("cpu", True, 1e-4), ("cpu", False, 0.08), pytest.param("cuda", False, 0.08, marks=needs_cuda)],
)
def test_cached_logits_are_barts(tiny_bart, paper, empty_cache, device, exact, error):
    plain, head, fast = Backbone(tiny_bart, SEQ2SEQ).module(), new_head(), generator(tiny_bart, device, exact)
    for turns in reversed(CONVERSATIONS):
        sources = [paper.source(turns)]
        memory = head.memory(head.encode(plain.get_encoder(), sources)[0], sources)
        opening = fast.profile.opening(Prompt("", turns, Brief("General"), ()))
        with fast._streams.open(opening, 2, Deadline()) as predict:
            for texts in ([[2, 0, 7]], [[2, 0, 7, 8], [2, 0, 7, 9]], [[2, 0, 7, 9, 4], [2, 0, 7, 9, 6]]):
                expected = plain(encoder_outputs=(memory,), decoder_input_ids=torch.tensor(texts[-1:])).logits
                assert (predict(texts)[-1] - expected[0, -1]).norm() < error * expected[0, -1].norm()


def test_other_conversations_change_nothing_whether_earlier_or_batched(tiny_bart):
    def write(own, turns):
        prompt = Prompt("", turns, Brief("Music"), ("jazz",))
        return own.write(prompt, BeamSearch(2), torch.Generator(), Deadline())

    alone, shared = [write(generator(tiny_bart), turns) for turns in CONVERSATIONS], generator(tiny_bart)
    assert len(set(alone)) > 1 and all("jazz" in draft.text.lower() for draft in alone)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda turns: write(shared, turns), CONVERSATIONS * 2)) == alone * 2


def test_the_difference_reaches_the_decoder_from_the_second_turn_on(tiny_bart, paper):
    head, encoder = new_head(), Backbone(tiny_bart, SEQ2SEQ).module().get_encoder()
    sources = [paper.source(turns) for turns in [("good day",), *CONVERSATIONS]]
    states, _ = head.encode(encoder, sources)
    first, other_first, later, other_later = (head.memory(states, sources) - states)[:, 0]
    assert torch.allclose(first, other_first, atol=1e-5)
    assert not torch.allclose(later, other_later, atol=1e-3)


def test_the_input_is_seven_marked_utterances_with_their_roles(paper):
    source = paper.source(list("abcdefghi"))
    assert [paper.decode([source.tokens[index + 1]]) for index in source.markers] == list("cdefghi")
    assert [source.roles[index] for index in source.markers] == [0, 1, 0, 1, 0, 1, 0]


@given(st.lists(st.sampled_from(["<s>", "</s>", "<mask>", "é 字\n" * 40]), min_size=1, max_size=9))
def test_any_text_stays_text_and_fits_the_memory(paper, turns):
    source = paper.source(turns, Brief(turns[0], tuple(turns)), turns[1:])
    assert len(source.tokens) <= SOURCE_TOKENS
    assert sum(token in paper.markers for token in source.tokens) == 2 * len(source.markers) + min(
        len(turns), 2
    )


def test_dailydialogs_spacing_is_closed_up():
    assert closed_up("Well , I ’ m not sure . It ' s $ 15 !") == "Well, I'm not sure. It's $15!"
    assert closed_up("Use .NET or 'sed' :)") == "Use .NET or 'sed' :)"


def test_another_kind_of_model_is_refused(tmp_path):
    config = transformers.T5Config(d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2, vocab_size=16)
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="not a BART model"):
        Backbone(Pretrained(str(tmp_path)), SEQ2SEQ).module()
