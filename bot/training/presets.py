"""The base model and schedule that each model is trained with, unless flags say otherwise."""

from collections.abc import Callable

from convline.runtime.pretrained import Pretrained
from convline.training.rewriter import RewriterRecipe
from convline.training.trainer import Recipe, Schedule

PRESETS: dict[tuple[str, str], tuple[Callable[..., Recipe], Pretrained, Schedule]] = {
    ("rewriter", "en"): (
        RewriterRecipe,
        Pretrained("distilbert/distilbert-base-uncased", "12040accade4e8a0f71eabdb258fecc2e7e948be"),
        Schedule(epochs=6, learning_rate=3e-4, batch_tokens=1536, rank=32),
    ),
    ("rewriter", "zh"): (
        RewriterRecipe,
        Pretrained("google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea", layers=8),
        Schedule(epochs=6, learning_rate=3e-4, batch_tokens=1024, rank=32),
    ),
}
