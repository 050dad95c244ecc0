"""`convline download`."""

import argparse
from typing import Any

from convline.cli.arguments import add_device, add_languages, add_profile, build_engine


def register(commands: Any) -> None:
    parser = commands.add_parser("download", help="fetch and prepare the models now, to run offline later")
    add_languages(parser)
    add_profile(parser)
    add_device(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    build_engine(options).load()
    return 0
