"""`convline test`."""

import argparse
import asyncio
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from convline.errors import ConvlineError, InputError


def register(commands: Any) -> None:
    parser = commands.add_parser("test", help="run Rasa test stories through a live agent, with history")
    parser.add_argument("stories", nargs="*", type=Path, default=[Path("tests")], help="default: tests")
    parser.add_argument("--model", type=Path, default=Path("models"), help="default: the newest in models")
    parser.add_argument(
        "--endpoints", type=Path, help="for its NLG and action server (default: endpoints.yml)"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if not find_spec("rasa"):
        raise ConvlineError("this command needs Rasa: install rasa-convline[rasa] on Python 3.10")
    for path in filter(None, (*options.stories, options.model, options.endpoints)):
        if not path.exists():
            raise InputError(f"{path} does not exist")
    os.environ.setdefault("RASA_TELEMETRY_ENABLED", "false")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TQDM_DISABLE", "1")
    sys.path.insert(0, str(Path.cwd()))  # as `rasa` does, for the bot's own components
    from rasa.shared.exceptions import RasaException

    try:
        return asyncio.run(_play_all(options))
    except RasaException as error:
        raise ConvlineError(str(error)) from error


async def _play_all(options: argparse.Namespace) -> int:
    from rasa.core.agent import Agent
    from rasa.core.utils import AvailableEndpoints
    from rasa.utils.log_utils import configure_structlog

    from convline.components.stories import play, read_stories

    configure_structlog()
    path = options.endpoints or Path("endpoints.yml")
    endpoints = AvailableEndpoints.read_endpoints(str(path) if path.exists() else None)
    # The tracker store is left out, so that tests never write among real conversations.
    agent = Agent.load(options.model, generator=endpoints.nlg, action_endpoint=endpoints.action)
    stories = read_stories(options.stories, agent.domain)
    failed = 0
    for story in stories:
        diff = await play(story, agent)
        failed += bool(diff)
        print(f"{'FAIL' if diff else 'ok  '} {story.name}", *(f"     {line}" for line in diff), sep="\n")
    print(
        f"{len(stories) - failed} of {len(stories)} stories passed."
        + " (- expected, + actual)" * bool(failed)
    )
    return int(failed > 0)
