"""What Convline knows about a public corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from convline.corpora.originals import Original
from convline.records import Record

Splits = dict[str, list[Record]]


@dataclass(frozen=True)
class Corpus:
    name: str
    credit: str
    licence: str
    urls: tuple[str, ...]
    patterns: tuple[str, ...]  # the names of the files that `read` uses, with wildcards
    read: Callable[[Sequence[Original]], Splits]

    @property
    def source(self) -> str:
        """The line of the SOURCE file, which training copies into the model card."""
        return f"{self.credit}; {self.licence}"
