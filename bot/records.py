"""Reading JSON Lines, with errors that name the file, the line and the cause."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from convline.errors import InputError

MAX_RECORD_BYTES = 2**20  # for a request, from a filter or over HTTP

Record = Mapping[str, Any]
T = TypeVar("T")


def numbered_lines(stream: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    return ((number, line) for number, line in enumerate(stream, 1) if line.strip())


def parse_record(line: bytes) -> Record:
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError("not UTF-8 text; save the file as UTF-8") from error
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg}: column {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
        raise InputError(f"not valid JSON ({cause}); each line must hold one whole object") from error
    if not isinstance(record, dict):
        raise InputError("expected a JSON object")
    return record


def read_records(path: Path, parse: Callable[[Record], T]) -> list[T]:
    """Every line of a `.jsonl` or `.jsonl.gz` file, passed through `parse`."""
    rows = []
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            for number, line in numbered_lines(stream):  # noqa: B007
                rows.append(parse(parse_record(line)))
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from error
    if not rows:
        raise InputError(f"{path} is empty")
    return rows


def text_field(record: Record, key: str) -> str:
    if key not in record:
        raise InputError(f"'{key}' is missing")
    if not isinstance(record[key], str):
        raise InputError(f"'{key}' must be a string")
    return record[key]


def texts_field(record: Record, key: str) -> tuple[str, ...]:
    """A list of strings that may be absent or null."""
    value = record.get(key)
    if value is None:
        return ()
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise InputError(f"'{key}' must be a list of strings")
    return tuple(value)
