"""`convline evaluate`."""

import argparse
import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from convline.cli.arguments import add_engine_flags, build_engine
from convline.errors import InputError
from convline.records import read_records, text_field

_MODELS = {
    "rewriter": ("rewrite", "exact match, BLEU, ROUGE, restoration F1 and needless rewrites"),
    "entities": ("analyze", "span F1, against labels or the stock cased model"),
    "topics": ("analyze", "accuracy and macro-F1"),
    "chat": ("reply", "plan adherence, variety, length, repetition and fallbacks"),
}


def register(commands: Any) -> None:
    models = commands.add_parser("evaluate", help="score a model on a JSON Lines file").add_subparsers(
        title="models", dest="model", required=True, metavar="MODEL"
    )
    for name, (job, summary) in _MODELS.items():
        parser = models.add_parser(name, help=summary, description=f"Print {summary}, as JSON.")
        parser.set_defaults(run=run_chat if name == "chat" else run)
        add = parser.add_argument
        add("file", type=Path)
        add_engine_flags(parser, job)
        if name == "chat":
            add("--out", type=Path, metavar="DIR", help="write replies.jsonl here")
            add(
                "--against",
                type=Path,
                metavar="FILE",
                help="another system's replies: also write a blind sheet",
            )
        else:
            add("--errors", type=Path, metavar="FILE", help="write the rows that it got wrong here")
        if name == "entities":
            add("--lower-case", action="store_true", help="give the model the text in lower case")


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
    theirs = read_records(options.against, lambda row: text_field(row, "reply")) if options.against else None
    if theirs and (not options.out or len(theirs) != len(requests)):
        raise InputError(f"--against needs --out, and one reply for each of the {len(requests)} rows")
    replies = replies_to(build_engine(options), requests, options.seed or 0)
    _print(len(requests), chat_scores(requests, replies))
    if options.out:
        _write(options.out / "replies.jsonl", map(asdict, replies))
    if theirs:
        sheet, key = blind_sheet(requests, [reply.reply for reply in replies], theirs, options.seed or 0)
        _write(options.out / "sheet.jsonl", sheet)
        _write(options.out / "key.jsonl", key)
    return 0


def _print(rows: int, scores: dict[str, float]) -> None:
    print(json.dumps({"rows": rows, **{name: round(value, 2) for name, value in scores.items()}}, indent=2))


def _write(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
