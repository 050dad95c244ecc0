"""The `convline` command. Each subcommand imports its libraries only when it runs, so `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence

from convline.cli import data, download, evaluate, filters, serve, stories, train
from convline.errors import ConvlineError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="convline", description="Follow-up understanding and steerable open chat for Rasa."
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for module in (filters, serve, stories, train, evaluate, data, download):
        module.register(commands)
    options = parser.parse_args(arguments)
    try:
        return options.run(options)
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        sys.stdout = None
        return 141
    except (ConvlineError, OSError) as error:
        print(f"convline: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
