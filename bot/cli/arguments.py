"""Argument types and flags that several subcommands share."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from convline.engine import Engine

Number = TypeVar("Number", int, float)

_MODELS = {"rewrite": ["rewriter"], "analyze": ["entities", "topics"]}


def positive(kind: Callable[[str], Number]) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        value = kind(text)
        if not 0 < value < float("inf"):
            raise argparse.ArgumentTypeError(f"must be above zero, not {text}")
        return value

    return number


def _checkpoint(text: str) -> str | dict[str, str]:
    return {text[:2]: text[3:]} if text.startswith(("en=", "zh=")) else text


def add_device(parser: argparse.ArgumentParser, default: str | None = "auto") -> None:
    parser.add_argument("--device", default=default, help="auto (the default), cpu, mps, cuda or cuda:N")


def add_profile(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", choices=["chat", "paper"], help="a chat model (the default) or BART")


def add_languages(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--languages", type=lambda x: x.split(","), metavar="LIST", help="default: en,zh")


def add_engine_flags(parser: argparse.ArgumentParser, job: str) -> None:
    """The settings that bear on `job`: rewrite, analyze, reply or serve."""
    add = parser.add_argument
    add_device(parser, default=None)
    add("--precision", choices=["auto", "float32"], help="auto is int8 on a CPU, bfloat16 on CUDA")
    add_languages(parser)
    for name in _MODELS.get(job, ["rewriter", "entities", "topics", "generator"]):
        add(f"--{name}", type=_checkpoint, metavar="[zh=]DIR", help="your own checkpoint")
    if job != "analyze":
        add("--threshold", type=float, help="the confidence that a rewrite needs (default: the checkpoint's)")
    if job in ("reply", "serve"):
        add("--settings", type=Path, metavar="FILE", help="a YAML mapping of any settings; flags override it")
        add_profile(parser)
        add("--beams", type=positive(int), help="of the beam search (default: 1 for chat, 4 for paper)")
        add("--persona", metavar="TEXT")
        add("--notes", metavar="DIR", help="a folder of text or Markdown files to draw facts from")
        add("--deadline", type=positive(float), metavar="SECONDS", help="for each reply")
    if job == "reply":
        parser.set_defaults(unhurried=True)
        add("--seed", type=int, help="seeds the sampling")
        add("--no-guards", dest="guards", action="store_false", default=None, help="for evaluation only")


def build_engine(options: argparse.Namespace) -> "Engine":
    from convline.engine import Engine
    from convline.settings import Settings, read_settings

    given = {name: value for name, value in vars(options).items() if value is not None}
    defaults = {"deadline": 600} if "unhurried" in given else {}  # nobody is waiting in a chat window
    from_file = read_settings(given["settings"]) if "settings" in given else {}
    flags = {item.name: given[item.name] for item in fields(Settings) if item.name in given}
    return Engine(**{**defaults, **from_file, **flags})
