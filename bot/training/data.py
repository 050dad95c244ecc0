"""Training files: their provenance, the dev split, and shuffled batches."""

import hashlib
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from convline.errors import InputError
from convline.records import Record, read_records
from convline.runtime.batching import length_batches

T = TypeVar("T")

_DEV_SHARE = 0.05
_MIN_BATCHES, _MIN_TOKENS = 16, 64  # smaller batches, so that a few dozen rows still give enough steps


@dataclass(frozen=True)
class Files:
    """A file that is named twice counts twice."""

    train: Sequence[Path]
    dev: Sequence[Path] = ()

    def read(self, parse: Callable[[Record], T]) -> tuple[list[T], list[T]]:
        """The training and dev rows. Without dev files, every twentieth row is held out."""
        files = [read_records(path, parse) for path in self.train]
        if self.dev:
            dev = [row for path in self.dev for row in read_records(path, parse)]
            return [row for rows in files for row in rows], dev
        step = round(1 / _DEV_SHARE)
        train = [row for rows in files for index, row in enumerate(rows) if index % step]
        if not train:
            raise InputError("too little data: one row of each file is held out for the dev set")
        return train, [
            row for rows in dict(zip(self.train, files, strict=True)).values() for row in rows[::step]
        ]

    def provenance(self) -> list[dict[str, Any]]:
        """For the manifest. A one-line file named SOURCE beside the data gives its credit and licence."""
        entries = []
        for use, paths in (("training", self.train), ("dev", self.dev)):
            for path in dict.fromkeys(paths):
                note, times = path.parent / "SOURCE", paths.count(path)
                source = note.read_text("utf-8-sig", "replace") if note.is_file() else "not stated"
                entries.append(
                    {
                        "file": f"{path.absolute().parent.name}/{path.name}",
                        "use": use if times == 1 else f"{use}, {times} times an epoch",
                        "source": " ".join(source.split()),
                        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
                    }
                )
        return entries


def shuffled_batches(
    items: Sequence[T], length: Callable[[T], int], budget: int, rng: random.Random
) -> list[list[T]]:
    """Batches of similar length, in random order."""
    items = rng.sample(items, len(items))
    lengths = [length(item) for item in items]
    indices = length_batches(lengths, min(budget, max(_MIN_TOKENS, sum(lengths) // _MIN_BATCHES)))
    batches = [[items[index] for index in batch] for batch in indices]
    rng.shuffle(batches)
    return batches
