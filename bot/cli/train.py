"""`convline train`."""

import argparse
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from convline.cli.arguments import add_device, add_profile, positive
from convline.errors import InputError

_MODELS = {
    "rewriter": "the pointer rewriter, on rows of history, utterance and rewrite",
    "entities": "the entity tagger, on utterances with or without entities",
    "topics": "the topic classifier, on labelled utterances or dialogues",
    "generator": "the planner and generator, on dialogues",
    "relevance": "the relevance scorer, on dialogues",
    "engagement": "the engagement scorer, on rated replies",
}
_NEEDLESS = "how many complete dev turns the threshold may let change (default: 2.5)"


def register(commands: Any) -> None:
    models = commands.add_parser("train", help="train a model on JSON Lines files").add_subparsers(
        title="models", dest="model", required=True, metavar="MODEL"
    )
    for name, summary in _MODELS.items():
        parser = models.add_parser(name, help=summary, description=f"Train {summary}.")
        parser.set_defaults(run=run, language="en")
        add = parser.add_argument
        add("files", nargs="+", type=Path, metavar="FILE", help="training data")
        add("--out", required=True, type=Path, help="checkpoint folder; an unfinished run there is resumed")
        add(
            "--dev",
            nargs="+",
            type=Path,
            default=[],
            metavar="FILE",
            help="default: 5%% of the training data",
        )
        add("--start-from", metavar="DIR", help="go on from a checkpoint, or from 'shipped'")
        add("--backbone", metavar="NAME", help="the base model: a Hub name or a folder")
        add("--layers", type=positive(int), help="keep only the base model's first layers")
        add("--minutes", type=positive(float), help="a time budget, which the schedule is fitted to")
        add("--epochs", type=positive(float))
        add("--learning-rate", type=positive(float))
        add("--batch-tokens", type=positive(int), help="at most; small data is cut into 16 batches")
        add("--batches-per-step", type=positive(int), help="in each process (default: 1)")
        add("--rank", type=positive(int), help="of the LoRA adapters")
        add("--evaluations", type=positive(int), help="how often the dev set is scored (default: 4)")
        add("--seed", type=int)
        add_device(parser)
        if name in ("rewriter", "topics"):
            add("--language", choices=["en", "zh"], help="chooses the default base model (default: en)")
        if name == "rewriter":
            add("--max-edits", type=positive(int), default=4, help="1 is the paper's model (default: 4)")
            add("--needless", type=positive(float), default=2.5, metavar="PERCENT", help=_NEEDLESS)
        if name == "generator":
            _add_generator_flags(parser)


def _add_generator_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_profile(parser)
    add("--difference", help="the operation of the paper's table 4, or none (default: concat-abs)")
    add("--order-weight", type=float, default=1.0, help="of the order loss; 0 turns it off (default: 1)")
    add("--similarity-weight", type=float, default=1.0, help="of the similarity loss, likewise")
    add(
        "--without-plans",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="paper profile: those of the training files whose replies are learnt with no plan",
    )


def _generator_options(options: argparse.Namespace) -> dict[str, Any]:
    from convline.generation.difference import LossWeights

    weights = LossWeights(options.order_weight, options.similarity_weight)
    extras = {"difference": options.difference or "concat-abs", "weights": weights}
    if not options.without_plans:
        return extras
    if options.profile != "paper" or not {*options.without_plans} <= {*options.files}:
        raise InputError("--without-plans needs --profile paper, and must name some of the training files")
    return {**extras, "unplanned": options.without_plans}


def run(options: argparse.Namespace) -> int:
    import torch

    from convline.evaluation.scorers import SCORERS
    from convline.generation.guesses import merge_habits
    from convline.progress import console
    from convline.runtime.checkpoint import SHIPPED, Checkpoint
    from convline.runtime.pretrained import Pretrained
    from convline.training.adapters import continue_from
    from convline.training.data import Files
    from convline.training.presets import PRESETS
    from convline.training.trainer import train

    variant = "paper" if getattr(options, "profile", None) == "paper" else options.language
    recipe, base, schedule = PRESETS[options.model, variant]
    given = {name: value for name, value in vars(options).items() if value is not None}
    if name := options.backbone:
        base = Pretrained(str(Path(name).resolve()) if Path(name).is_dir() else name)
    schedule = replace(schedule, **{f.name: given[f.name] for f in fields(schedule) if f.name in given})
    extras = _generator_options(options) if options.model == "generator" else {}
    extras |= {name: given[name] for name in ("max_edits", "needless") if name in given}
    start = None
    if options.start_from:
        if fixed := [name for name in ("backbone", "rank", "difference") if name in given]:
            raise InputError(f"--{fixed[0]} cannot be set with --start-from: the checkpoint decides it")
        shipped = SHIPPED / f"{options.model}-{variant}"
        folder = shipped if options.start_from == "shipped" else Path(options.start_from)
        start = Checkpoint.read(folder, "scorer" if options.model in SCORERS else options.model)
        if (start.manifest.config.get("profile") == "paper") != (variant == "paper"):
            raise InputError(f"{options.start_from} is of the other profile; give the same --profile")
        base, schedule = start.manifest.base, replace(schedule, rank=start.manifest.recipe["rank"])
        extras |= {
            name: value for name, value in start.manifest.config.items() if name in ("glue", "difference")
        }
    base = replace(base, layers=options.layers or base.layers)
    files = Files(options.files, options.dev)
    data = files.provenance()
    torch.manual_seed(schedule.seed)
    job = recipe(files, base, schedule, **extras)
    if start:
        data += continue_from(start, job.model)
        if hasattr(job, "habits"):
            job.habits = merge_habits(start.tensors["habits"], job.habits)
    manifest = train(job, schedule, options.out, data, options.device, (base, extras))
    console.print(f"{options.out} holds the model from step {manifest.steps}.")
    return 0
