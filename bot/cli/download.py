"""`convline download`."""

import argparse
from typing import Any


def register(commands: Any) -> None:
    parser = commands.add_parser("download", help="fetch the base models now, to run offline later")
    parser.add_argument("--languages", type=lambda text: text.split(","), default=["en"], metavar="en,zh")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from convline.generation.toxicity import TOXICITY
    from convline.progress import console
    from convline.runtime.checkpoint import SHIPPED, read_manifest
    from convline.settings import Settings

    languages = Settings(languages=options.languages).languages
    folders = [folder for language in languages for folder in sorted(SHIPPED.glob(f"*-{language}"))]
    for base in dict.fromkeys([*(read_manifest(folder).base for folder in folders), TOXICITY]):
        console.print(base.name)
        base.folder()
    return 0
