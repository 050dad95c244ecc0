"""`convline evaluate`."""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from convline.cli.arguments import add_engine_flags, build_engine, positive
from convline.errors import InputError
from convline.records import read_records, text_field

_MODELS = {
    "rewriter": ("rewrite", "exact match, BLEU, ROUGE, restoration F1 and needless rewrites"),
    "entities": ("analyze", "span F1, against labels or the stock cased model"),
    "topics": ("analyze", "accuracy and macro-F1"),
    "chat": ("reply", "plan adherence, variety, length, repetition and fallbacks"),
    "generator": ("reply", "BLEU, NIST, entropy, variety, relevance and engagement, with intervals"),
    "relevance": ("score", "the relevance scorer's agreement with people's ratings"),
    "engagement": ("score", "the engagement scorer's agreement with people's ratings"),
}


def register(commands: Any) -> None:
    models = commands.add_parser("evaluate", help="score a model on a JSON Lines file").add_subparsers(
        title="models", dest="model", required=True, metavar="MODEL"
    )
    for name, (job, summary) in _MODELS.items():
        parser = models.add_parser(name, help=summary, description=f"Print {summary}, as JSON.")
        add = parser.add_argument
        add("file", type=Path)
        if job == "score":
            parser.set_defaults(run=run_scorer)
            add("--scorer", type=Path, metavar="DIR", help="your own checkpoint")
            continue
        add_engine_flags(parser, job)
        parser.set_defaults(run={"chat": run_chat, "generator": run_generator}.get(name, run))
        if job == "reply":
            add("--out", type=Path, metavar="DIR", help="write replies.jsonl here")
            add("--against", type=Path, metavar="FILE", help="another system's replies, to compare with")
        else:
            add("--errors", type=Path, metavar="FILE", help="write the rows that it got wrong here")
        if name == "entities":
            add("--lower-case", action="store_true", help="give the model the text in lower case")
        if name == "generator":
            add("--plans", choices=["none", "predicted", "true"], default="none", help="(default: none)")
            add("--sample", type=positive(int), metavar="N", help="score a fixed random N of the contexts")
            add("--trained-on", type=Path, metavar="FILE", help="also score the exchanges that are not in it")
            add("--replies", type=Path, metavar="FILE", help="score these, from an earlier run")


def run(options: argparse.Namespace) -> int:
    from convline.evaluation import reports

    engine = build_engine(options)
    if options.model == "entities":
        report = reports.entities_report(engine, options.file, options.lower_case)
    else:
        report = getattr(reports, f"{options.model}_report")(engine, options.file)
    _print(report.rows, report.scores)
    if options.errors:
        _write(options.errors, report.errors)
    return 0


def run_chat(options: argparse.Namespace) -> int:
    from convline.evaluation.chat import blind_sheet, chat_scores
    from convline.evaluation.reports import replies_to
    from convline.request import Request

    requests = read_records(options.file, Request.parse_for_reply)
    theirs = options.against and _replies(options.against, len(requests))
    if theirs and not options.out:
        raise InputError("--against needs --out, for the blind sheet")
    replies = replies_to(build_engine(options), requests, options.seed or 0)
    _print(len(requests), chat_scores(requests, replies))
    if options.out:
        _write(options.out / "replies.jsonl", map(asdict, replies))
    if theirs:
        sheet, key = blind_sheet(requests, [reply.reply for reply in replies], theirs, options.seed or 0)
        _write(options.out / "sheet.jsonl", sheet)
        _write(options.out / "key.jsonl", key)
    return 0


def run_generator(options: argparse.Namespace) -> int:
    from convline.evaluation.generator import exchanges, generator_scores, parse_contexts
    from convline.evaluation.reports import replies_to
    from convline.training.dialogues import turn_texts

    contexts = [context for own in read_records(options.file, parse_contexts) for context in own]
    if options.sample:
        contexts = random.Random(0).sample(contexts, min(options.sample, len(contexts)))
    known = read_records(options.trained_on, turn_texts) if options.trained_on else []
    others = {"echo": [context.turns[-1] for context in contexts]}
    if all(context.published is not None for context in contexts):
        others["discol"] = [context.published or "" for context in contexts]
    if options.against:
        others["against"] = _replies(options.against, len(contexts))
    engine = build_engine(options)
    fallbacks: Counter[str] = Counter()
    if options.replies:
        ours = _replies(options.replies, len(contexts))
    else:
        replies = replies_to(
            engine, [context.request(options.plans) for context in contexts], options.seed or 0
        )
        ours = [reply.reply for reply in replies]
        fallbacks = Counter(reply.fallback for reply in replies if reply.fallback)
        if options.out:
            _write(options.out / "replies.jsonl", map(asdict, replies))
    trained = {pair for turns in known for pair in exchanges(turns)}
    scores = generator_scores(contexts, {"convline": ours, **others}, trained, engine.understander.target)
    shown = {
        system: {name: f"{value:.2f} ± {margin:.2f}" for name, (value, margin) in own.items()}
        for system, own in scores.items()
    }
    print(json.dumps({"rows": len(contexts), "fallbacks": fallbacks, **shown}, indent=2, ensure_ascii=False))
    return 0


def run_scorer(options: argparse.Namespace) -> int:
    from convline.evaluation.reports import scorer_report

    report = scorer_report(options.model, options.scorer, options.file)
    _print(report.rows, report.scores)
    return 0


def _replies(path: Path, count: int) -> list[str]:
    replies = read_records(path, lambda row: text_field(row, "reply"))
    if len(replies) != count:
        raise InputError(f"{path} has {len(replies)} replies, where there are {count} to compare with")
    return replies


def _print(rows: int, scores: dict[str, float]) -> None:
    print(json.dumps({"rows": rows, **{name: round(value, 2) for name, value in scores.items()}}, indent=2))


def _write(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
