"""Reading an owner's folder of notes into passages short enough for the model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from convline.errors import InputError
from convline.words import plain_punctuation, sentences, split_words

MAX_BYTES = 2 * 2**20
_SUFFIXES = (".md", ".markdown", ".txt")
_PASSAGE_WORDS = 80
_HEADING_CHARACTERS = 200
_HEADING = re.compile(r"^ {0,3}(#{1,6}[^\S\n].*)$|^(\S.*\n(?:=+|-{3,})) *$", re.MULTILINE)
_TABLE = re.compile(r"^ *\|.*\n *\|[ :|-]+\n(?: *\|.*\n?)+", re.MULTILINE)
_LIST_ITEM = re.compile(r"^\s*(?:[-*+•>]|\d+[.)])\s+", re.MULTILINE)


@dataclass(frozen=True)
class Passage:
    """`source` names the file and heading that it came from."""

    text: str
    source: str
    sentences: tuple[str, ...]  # of `text`, without the headings


def read_passages(folder: Path) -> list[Passage]:
    if not folder.is_dir():
        raise InputError(f"the notes folder {folder} does not exist")
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    if sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise InputError(f"the notes in {folder} exceed the limit of {MAX_BYTES // 2**20} MB")
    passages = [p for path in files for p in split_passages(_read(path), path.relative_to(folder).as_posix())]
    if not passages:
        raise InputError(f"{folder} has no text in {', '.join(_SUFFIXES)} files")
    return passages


def split_passages(text: str, name: str) -> Iterator[Passage]:
    """A passage for each paragraph, or part of a long one, led by the headings above it."""
    parts = _HEADING.split("\n".join(map(plain_punctuation, text.splitlines())))
    headings = [_heading(a or b) for a, b in zip(parts[1::3], parts[2::3], strict=True)]
    levels = [level for level, _ in headings]
    above: dict[int, str] = {}
    for index, section in enumerate(parts[::3]):
        if index:
            level, title = headings[index - 1]
            above = {key: value for key, value in above.items() if key < level}
            if not section.strip() and levels[index : index + 1] <= [level]:
                section = title  # a heading with nothing under it is itself the note
            else:
                above[level] = title
        path = ", ".join(above.values())
        # A line that ends in a colon stays with the list that it introduces.
        for paragraph in re.split(r"(?<![:\s])[ \t]*\n\s*\n", _TABLE.sub(_table_as_list, section)):
            for lines in _chunks(paragraph):
                text = " ".join(lines)
                yield Passage(f"{path}: {text}" if path else text, f"{name}: {path}" if path else name, lines)


def _table_as_list(table: re.Match[str]) -> str:
    """Each row with its column names, so that it can be read alone."""
    header, _, *rows = (re.split(r"\s*\|\s*", line.strip("| \t")) for line in table[0].splitlines())
    cells = (
        ", ".join(f"{name} {cell}" for name, cell in zip(header[1:], row[1:], strict=False)) for row in rows
    )
    return "".join(f"- {row[0]}: {rest}.\n" for row, rest in zip(rows, cells, strict=True))


def _heading(markup: str) -> tuple[int, str]:
    title, _, underline = markup.partition("\n")
    level = (1 if "=" in underline else 2) if underline else len(title) - len(title.lstrip("#"))
    return level, " ".join(title.split()).strip("# ")[:_HEADING_CHARACTERS]


def _read(path: Path) -> str:
    content = path.read_bytes()
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error


def _chunks(paragraph: str) -> Iterator[tuple[str, ...]]:
    plain = re.sub(r"\[([^\[\]]+)\]\(([^()\s]+)\)", r"\1 (\2)", re.sub(r"\*\*|`", "", paragraph))
    items = [" ".join(item.split()) for item in _LIST_ITEM.split(plain)]
    items = [item for item in items if any(character.isalnum() for character in item)]
    closed = [item if item is items[-1] or item[-1] in ".!?:;。" else f"{item};" for item in items]
    chunk: list[str] = []
    size = 0
    for piece in (piece for item in closed for sentence in sentences(item) for piece in _cut(sentence)):
        words = len(split_words(piece))
        if chunk and size + words > _PASSAGE_WORDS:
            yield tuple(chunk)
            chunk, size = [], 0
        chunk.append(piece)
        size += words
    if chunk:
        yield tuple(chunk)


def _cut(sentence: str) -> list[str]:
    starts = [word.start for word in split_words(sentence)[:: 2 * _PASSAGE_WORDS]]
    return [sentence[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=False)]
