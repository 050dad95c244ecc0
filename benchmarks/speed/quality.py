"""What int8 costs, against the same weights in float32."""

from pathlib import Path

import torch

from convline import Engine
from convline.evaluation.reports import rewriter_report
from convline.generation.prompt import Brief, ChatFormat
from convline.records import read_records
from convline.runtime.backbone import CAUSAL
from convline.runtime.checkpoint import SHIPPED, Checkpoint
from convline.runtime.key_values import KeyValues
from convline.training.dialogues import parse_dialogue


def quality() -> dict[str, float]:
    figures = {}
    for precision in ("auto", "float32"):
        engine = Engine(device="cpu", precision=precision)
        figures[f"perplexity_{precision}"] = _perplexity(engine)
        report = rewriter_report(engine, Path("data/corpora/rewriting/en-test.jsonl"))
        figures[f"exact_match_{precision}"] = report.scores["exact_match"]
    return figures


@torch.inference_mode()
def _perplexity(engine: Engine) -> float:
    """Of the first plan and reply of each dev dialogue, without the difference module."""
    checkpoint = Checkpoint.read(SHIPPED / "generator-en", "generator")
    chat = ChatFormat(checkpoint.manifest.base.tokenizer())
    cache, losses = KeyValues(engine.understander.target.decoder(checkpoint.backbone(CAUSAL))), []
    for parts in read_records(Path("data/corpora/chat/dev.jsonl"), parse_dialogue):
        (message, turn), persona = parts[0].exchanges[0], parts[0].persona
        if turn.scripted:
            continue
        reply = [*chat.plan(turn.convlines or ()), *chat.reply(turn.text)]
        tokens = [
            *chat.trunk(persona, [message]).tokens,
            *chat.brief(Brief("General", notes=turn.notes)),
            *reply,
        ]
        with cache.slot(tokens, 0) as slot:
            cache.extend({slot: cache.rewind(slot, tokens)})
            logits = cache.decoder.logits(cache.states[slot, len(tokens) - len(reply) - 1 : len(tokens) - 1])
        losses.append(torch.nn.functional.cross_entropy(logits, torch.tensor(reply), reduction="none"))
    return torch.cat(losses).mean().exp().item()
