"""The base model and schedule that each model is trained with, unless flags say otherwise."""

from collections.abc import Callable
from functools import partial

from convline.analysis.sentences import SENTENCE_MODELS
from convline.evaluation.cased_tagger import CASED
from convline.runtime.pretrained import Pretrained
from convline.training.entities import EntitiesRecipe
from convline.training.generator import GeneratorRecipe
from convline.training.paper import PaperRecipe
from convline.training.rewriter import RewriterRecipe
from convline.training.scorers import ScorerRecipe
from convline.training.topics import TopicsRecipe
from convline.training.trainer import Recipe, Schedule

# By model and variant, as the shipped folders are named.
PRESETS: dict[tuple[str, str], tuple[Callable[..., Recipe], Pretrained, Schedule]] = {
    ("rewriter", "en"): (
        RewriterRecipe,
        Pretrained("deepset/tinyroberta-squad2", "12b287c9df677e28b07f0a023850dba68c997dbf"),
        Schedule(epochs=6, learning_rate=2e-4, batch_tokens=1536, rank=32),
    ),
    ("rewriter", "zh"): (
        RewriterRecipe,
        Pretrained("google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea"),
        Schedule(epochs=6, learning_rate=2e-4, batch_tokens=1024, rank=32),
    ),
    ("entities", "en"): (
        EntitiesRecipe,
        CASED,
        Schedule(epochs=3, learning_rate=2e-4, batch_tokens=768, rank=16),
    ),
    ("generator", "en"): (
        GeneratorRecipe,
        Pretrained("HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951"),
        Schedule(epochs=2, learning_rate=2e-4, batch_tokens=768, rank=16),
    ),
    ("generator", "paper"): (
        PaperRecipe,
        Pretrained("facebook/bart-base", "aadd2ab0ae0c8268c7c9693540e9904811f36177"),
        Schedule(epochs=1, learning_rate=2.5e-4, batch_tokens=2560, rank=32),
    ),
    ("relevance", "en"): (
        partial(ScorerRecipe, "relevance"),
        SENTENCE_MODELS["en"],
        Schedule(epochs=3, learning_rate=2e-4, batch_tokens=4096, rank=0),
    ),
    ("engagement", "en"): (
        partial(ScorerRecipe, "engagement"),
        SENTENCE_MODELS["en"],
        Schedule(epochs=8, learning_rate=5e-4, batch_tokens=1024, rank=0),
    ),
    **{
        ("topics", language): (
            TopicsRecipe,
            base,
            Schedule(epochs=4, learning_rate=4e-4, batch_tokens=1024, rank=16),
        )
        for language, base in SENTENCE_MODELS.items()
    },
}
