"""The output folder: a gzipped JSON Lines file for each split, and SOURCE."""

import gzip
import json
from collections.abc import Sequence
from pathlib import Path

from convline.corpora.corpus import Splits
from convline.errors import InputError
from convline.records import Record


def check_folder(folder: Path, source: str) -> None:
    """SOURCE speaks for every file beside it, so two corpora cannot share a folder."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    note = folder / "SOURCE"
    if note.is_file() and note.read_text("utf-8-sig", "replace").strip() != source:
        raise InputError(f"{note} credits other data; choose another folder")


def split_path(folder: Path, split: str) -> Path:
    return folder / f"{split}.jsonl.gz"


def write_folder(folder: Path, source: str, splits: Splits) -> None:
    """No file takes its name until all are written, and SOURCE goes first: data never lacks its credit."""
    contents = {folder / "SOURCE": f"{source}\n".encode()}
    contents |= {split_path(folder, split): _packed(rows) for split, rows in splits.items()}
    partials = {path: path.with_name(f".{path.name}.partial") for path in contents}
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for path, partial in partials.items():
            partial.write_bytes(contents[path])
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for partial in partials.values():
            if partial.is_file():
                partial.unlink()


def _packed(rows: Sequence[Record]) -> bytes:
    """Without a timestamp, so that the digest in a checkpoint's manifest can be reproduced."""
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return gzip.compress(text.encode(errors="backslashreplace"), compresslevel=6, mtime=0)
