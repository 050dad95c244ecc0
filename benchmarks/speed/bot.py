"""The example bot, as its owner runs it."""

import asyncio
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import yaml

MODEL = "models/bookshop.tar.gz"

Turn = dict[str, Any]  # `history`, `utterance`, our `reply` and the `seconds` that it took


def through_rasa(conversations: list[list[str]]) -> list[Turn]:
    """Whole turns: NLU, policies, the tracker store, plan, reply, guards and any retries."""
    from rasa.core.agent import load_agent
    from rasa.core.utils import AvailableEndpoints
    from rasa.utils.log_utils import configure_structlog

    async def talk(endpoints: Path) -> list[Turn]:
        agent = await load_agent(MODEL, endpoints=AvailableEndpoints.read_endpoints(str(endpoints)))
        await agent.handle_text("I had a quiet weekend at home", sender_id="warm-up")
        turns = []
        for sender, messages in enumerate(conversations):
            history: list[str] = []
            for message in messages:
                started = time.perf_counter()
                said = await agent.handle_text(message, sender_id=str(sender))
                seconds, reply = time.perf_counter() - started, " ".join(item["text"] for item in said)
                tracker = await agent.tracker_store.retrieve(str(sender))
                if tracker.latest_bot_utterance.metadata.get("convline", {}).get("convlines"):  # generated
                    turns.append(
                        {"history": history, "utterance": message, "reply": reply, "seconds": seconds}
                    )
                history = [*history, message, reply]
        return turns

    configure_structlog()
    with TemporaryDirectory() as folder:
        return asyncio.run(talk(_endpoints(Path(folder))))


def start_up() -> dict[str, float]:
    """`rasa shell`, to the line before its first prompt."""
    with TemporaryDirectory() as folder:
        flags = ["--model", MODEL, "--interface", "127.0.0.1", "--endpoints", _endpoints(Path(folder))]
        started = time.perf_counter()
        shell = subprocess.Popen(
            [sys.executable, "-u", "-m", "rasa", "shell", "--quiet", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        try:
            next(line for line in shell.stdout or () if "Bot loaded" in line)
            seconds = time.perf_counter() - started
            return {"start_seconds": seconds, "start_bytes": psutil.Process(shell.pid).memory_info().rss}
        finally:
            shell.kill()
            shell.wait()


def _endpoints(folder: Path) -> Path:
    values = yaml.safe_load(Path("endpoints.yml").read_text())
    values["tracker_store"]["db"] = str(folder / "conversations.db")
    (folder / "endpoints.yml").write_text(yaml.safe_dump(values))
    return folder / "endpoints.yml"
