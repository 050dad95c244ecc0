"""`convline rewrite`, `analyze` and `reply`: one JSON line out for each line in."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

from convline.cli.arguments import add_engine_flags, build_engine
from convline.errors import InputError
from convline.records import MAX_RECORD_BYTES, Record, parse_record

_CHUNK_BYTES = 2**16

_SUMMARIES = {
    "rewrite": "make follow-ups stand alone",
    "analyze": "find the language, entities and topic",
    "reply": "plan and write replies",
}


def register(commands: Any) -> None:
    for name, summary in _SUMMARIES.items():
        parser = commands.add_parser(
            name,
            help=summary,
            description=f'{summary.capitalize()}. A line is {{"utterance": "...", "history": ["..."]}}.',
        )
        parser.set_defaults(run=run, command=name, seed=None)
        parser.add_argument("file", nargs="?", type=Path, help="JSON Lines (default: standard input)")
        add_engine_flags(parser, name)


def run(options: argparse.Namespace) -> int:
    from convline.progress import progress_bar
    from convline.request import Request

    piped = options.file in (None, Path("-"))
    with nullcontext(sys.stdin.buffer) if piped else options.file.open("rb") as stream:
        engine = build_engine(options)
        parse = Request.parse_for_reply if options.command == "reply" else Request.parse
        failures = 0
        with progress_bar(shown=not sys.stdout.isatty()) as bar:
            task = bar.add_task("Reading", total=None)
            done = 0
            for lines in _arrived_lines(cast(BufferedReader, stream)):
                requests = [_parse(line, parse) for line in lines if line.strip()]
                results = _results(engine, options, [item for item in requests if isinstance(item, Request)])
                for item in requests:
                    output = asdict(next(results)) if isinstance(item, Request) else {"error": str(item)}
                    failures += "error" in output
                    sys.stdout.buffer.write(json.dumps(output, ensure_ascii=False).encode() + b"\n")
                    sys.stdout.buffer.flush()
                    bar.update(task, description=f"{(done := done + 1):,} lines")
    if failures:
        print(f"convline: {failures} of {done} lines could not be read; see their 'error'", file=sys.stderr)
    return int(failures > 0)


def _results(engine: Any, options: argparse.Namespace, requests: Sequence[Any]) -> Iterator[Any]:
    from convline.engine import REPLIES_AT_ONCE

    if options.command != "reply":
        yield from getattr(engine.understander, options.command)([request.turn for request in requests])
        return
    # Batching changes the rounding, so a seeded run goes one at a time to be exactly repeatable.
    pool = ThreadPoolExecutor(REPLIES_AT_ONCE if options.seed is None else 1)
    try:
        yield from pool.map(lambda request: engine.answer(request, seed=options.seed), requests)
    finally:
        pool.shutdown(cancel_futures=True)


def _parse(line: bytes, parse: Callable[[Record], Any]) -> Any:
    try:
        if len(line) > MAX_RECORD_BYTES:
            raise InputError(f"the line is longer than the limit of {MAX_RECORD_BYTES:,} bytes")
        return parse(parse_record(line))
    except InputError as error:
        return error


def _arrived_lines(stream: BufferedReader) -> Iterator[list[bytes]]:
    """Whatever whole lines have arrived: a file is read in batches, and a typed line is answered at once."""
    partial = b""
    while chunk := stream.read1(_CHUNK_BYTES):
        *lines, partial = (partial + chunk).split(b"\n")
        partial = partial[: MAX_RECORD_BYTES + 1]
        yield lines
    yield [partial]
