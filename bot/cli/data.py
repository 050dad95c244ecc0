"""`convline data`."""

import argparse
from pathlib import Path
from typing import Any

from convline.corpora.catalogue import CORPORA
from convline.corpora.corpus import Corpus
from convline.corpora.folder import check_folder, split_path, write_folder
from convline.corpora.originals import Original, from_download, from_path
from convline.errors import InputError


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "data",
        help="list, download or import public corpora",
        description="Convert a public corpus to JSON Lines. With no NAME, list the corpora and licences.",
    )
    add = parser.add_argument
    add("name", nargs="?", type=str.lower, choices=list(CORPORA), metavar="NAME", help=", ".join(CORPORA))
    add("--out", type=Path, metavar="DIR", help="write the splits and SOURCE here")
    add(
        "--from",
        dest="paths",
        type=Path,
        nargs="+",
        action="extend",
        metavar="PATH",
        help="import these official files, archives or folders instead of downloading",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if not (options.name or options.out or options.paths):
        print("\n\n".join(map(_notice, CORPORA.values())))
        return 0
    if not (options.name and options.out):
        raise InputError(f"give a corpus ({', '.join(CORPORA)}) and a folder: convline data NAME --out DIR")
    corpus = CORPORA[options.name]
    check_folder(options.out, corpus.source)
    print(_notice(corpus), flush=True)
    files = _imported(corpus, options.paths) if options.paths else _downloaded(corpus)
    splits = {split: rows for split, rows in corpus.read(files).items() if rows}
    if not splits:
        raise InputError(f"no split's dialogues are in {', '.join(file.origin for file in files)}")
    write_folder(options.out, corpus.source, splits)
    for split, rows in splits.items():
        print(f"{split_path(options.out, split)}: {len(rows):,} rows ({', '.join(rows[0])})")
    return 0


def _notice(corpus: Corpus) -> str:
    return f"{corpus.name}\n  {corpus.credit}\n  Licence: {corpus.licence}"


def _imported(corpus: Corpus, paths: list[Path]) -> list[Original]:
    return [file for path in paths for file in from_path(path, corpus.patterns)]


def _downloaded(corpus: Corpus) -> list[Original]:
    from convline.corpora.download import download

    return [file for url in corpus.urls for file in from_download(url, download(url), corpus.patterns)]
