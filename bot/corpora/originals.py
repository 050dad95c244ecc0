"""Files in a corpus's own format: found in folders and archives, and read with errors that name them."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from convline.errors import InputError

T = TypeVar("T")

_MAX_NESTING = 2  # DailyDialog is a zip of zips


@dataclass(frozen=True)
class Original:
    name: str  # without its folder or `.gz`
    origin: str  # its path or address, for messages
    content: bytes = field(repr=False)

    @contextmanager
    def blamed(self, place: str = "") -> Iterator[None]:
        """Reports a fault in the data that the block reads as this file's, at `place`."""
        where = f"{self.origin}, {place}" if place else self.origin
        try:
            yield
        except UnicodeDecodeError as error:
            raise InputError(f"{where}: not UTF-8 text") from error
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{where}: not valid JSON ({error})") from error
        except InputError as error:
            raise InputError(f"{where}: {error}") from error

    def lines(self, parse: Callable[[str], T]) -> list[T]:
        """Every line that is not blank, passed through `parse`."""
        rows = []
        for number, line in enumerate(self.content.splitlines(), 1):
            if line.strip():
                with self.blamed(f"line {number}"):
                    rows.append(parse(line.decode("utf-8-sig")))
        if not rows:
            raise InputError(f"{self.origin} is empty")
        return rows

    def json(self, kind: type[list[Any]] | type[dict[str, Any]]) -> Any:
        with self.blamed():
            value = json.loads(self.content.decode("utf-8-sig"))
            if not isinstance(value, kind) or not value:
                raise InputError(f"expected a JSON {'list' if kind is list else 'object'} that is not empty")
        return value


def named(files: Sequence[Original], *patterns: str) -> list[Original]:
    return [file for file in files if _matches(file.name, patterns)]


def single(files: Sequence[Original]) -> Original | None:
    """The one file among those that could play the same part, if there is any."""
    for other in files[1:]:
        if other.content != files[0].content:
            raise InputError(f"{files[0].origin} and {other.origin} are rivals for one split; give only one")
    return files[0] if files else None


def from_path(path: Path, patterns: Sequence[str]) -> list[Original]:
    """The wanted files in a file, an archive or a folder."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    paths = sorted(inner for inner in path.rglob("*") if inner.is_file()) if path.is_dir() else [path]
    files = [file for one in paths for file in _unpack(one.name, str(one), one.read_bytes, patterns)]
    return _some(files, str(path), patterns)


def from_download(url: str, content: bytes, patterns: Sequence[str]) -> list[Original]:
    return _some(list(_unpack(PurePosixPath(url).name, url, lambda: content, patterns)), url, patterns)


def _unpack(
    name: str, origin: str, read: Callable[[], bytes], patterns: Sequence[str], depth: int = 0
) -> Iterator[Original]:
    """Archives are opened in memory, so the paths inside them never reach the disk."""
    if name.startswith("."):  # such as the `._train.json` that macOS adds to a zip
        return
    plain = name.removesuffix(".gz")
    try:
        if name.endswith(".zip") and depth < _MAX_NESTING:
            with zipfile.ZipFile(io.BytesIO(read())) as archive:
                for member in archive.namelist():
                    inner, load = PurePosixPath(member).name, partial(archive.read, member)
                    yield from _unpack(inner, f"{origin}/{member}", load, patterns, depth + 1)
        elif _matches(plain, patterns):
            yield Original(plain, origin, read() if plain == name else gzip.decompress(read()))
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{origin}: cannot be unpacked ({error})") from error


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _some(files: list[Original], origin: str, patterns: Sequence[str]) -> list[Original]:
    if not files:
        raise InputError(f"{origin}: no file of this corpus; expected a name like {', '.join(patterns)}")
    return files
