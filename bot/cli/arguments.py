"""Argument types and flags that several subcommands share."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from convline.engine import Engine

Number = TypeVar("Number", int, float)

_MODELS = {
    "rewrite": ["rewriter"],
    "analyze": ["entities", "topics"],
    "reply": ["rewriter", "entities", "topics", "generator"],
}


def positive(kind: Callable[[str], Number]) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        value = kind(text)
        if not 0 < value < float("inf"):
            raise argparse.ArgumentTypeError(f"must be above zero, not {text}")
        return value

    return number


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, mps, cuda or cuda:N")


def add_engine_flags(parser: argparse.ArgumentParser, job: str) -> None:
    """The settings that bear on `job`: rewrite, analyze or reply."""
    add = parser.add_argument
    add_device(parser)
    add("--languages", type=lambda text: text.split(","), metavar="en,zh", help="default: en,zh")
    for name in _MODELS[job]:
        add(f"--{name}", metavar="DIR", help="your own checkpoint, for the first language")
    if job != "analyze":
        add("--threshold", type=float, help="the confidence that a rewrite needs (default: the checkpoint's)")
    if job == "reply":
        add("--profile", choices=["chat"], help="the kind of generator (default: chat)")
        add("--persona", metavar="TEXT")
        add("--notes", metavar="DIR", help="a folder of text or Markdown files to draw facts from")
        add("--seed", type=int, help="makes the replies repeatable")
        add(
            "--deadline",
            type=positive(float),
            default=600,
            metavar="SECONDS",
            help="for a reply (default: 600)",
        )
        add("--no-guards", dest="guards", action="store_false", help="for evaluation only")


def build_engine(options: argparse.Namespace) -> "Engine":
    from convline.engine import Engine
    from convline.settings import Settings

    names = {item.name for item in fields(Settings)}
    return Engine(
        **{name: value for name, value in vars(options).items() if name in names and value is not None}
    )
