"""How the example bot routes messages, and what the rewriter adds to its NLU."""

import argparse
import asyncio
import json
from pathlib import Path
from statistics import fmean
from typing import Any

from rasa.core.agent import Agent
from rasa.core.channels import UserMessage
from rasa.shared.core.events import BotUttered, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.utils.log_utils import configure_structlog

from convline.dialogue.names import CHAT_RESPONSE
from convline.records import Record, read_records

HELD_OUT = Path(__file__).parent.parent / "tests" / "heldout"


async def parse(agent: Agent, utterance: str, history: list[str]) -> dict[str, Any]:
    events = [BotUttered(text) if index % 2 else UserUttered(text) for index, text in enumerate(history)]
    return await agent.processor.parse_message(
        UserMessage(utterance), DialogueStateTracker.from_events("follow-up", events)
    )


async def reaches_chat(agent: Agent, sender: str, row: Record) -> bool:
    await agent.handle_text(row["utterance"], sender_id=sender)
    tracker = await agent.tracker_store.retrieve(sender)
    return any(getattr(event, "action_name", None) == CHAT_RESPONSE for event in tracker.events)


async def measure(model: Path, small_talk: Path | None) -> dict[str, list[bool]]:
    agent = Agent.load(model)  # without the NLG: only the choice of action matters here
    results: dict[str, list[bool]] = {}
    if small_talk:
        rows = read_records(small_talk, dict)
        results["small talk reaches chat"] = [
            await reaches_chat(agent, str(i), r) for i, r in enumerate(rows)
        ]
    results["paraphrases reach their task"] = [
        (await parse(agent, row["utterance"], []))["intent"]["name"] == row["intent"]
        for row in read_records(HELD_OUT / "paraphrases.jsonl", dict)
    ]
    for row in read_records(HELD_OUT / "follow_ups.jsonl", dict):
        for setting, history in (("with", row["history"]), ("without", [])):
            found = await parse(agent, row["utterance"], history)
            books = {entity["value"] for entity in found["entities"] if entity["entity"] == "book"}
            checks = {"intent": found["intent"]["name"] == row["intent"], "book": books == {row["book"]}}
            for name, passed in checks.items():
                results.setdefault(f"follow-up's {name}, {setting} the rewriter", []).append(passed)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "small_talk", nargs="?", type=Path, help="JSON Lines of utterances that are not tasks"
    )
    parser.add_argument("--model", type=Path, default=Path("models/bookshop.tar.gz"))
    options = parser.parse_args()
    configure_structlog()
    results = asyncio.run(measure(options.model, options.small_talk))
    print(json.dumps({name: round(100 * fmean(values), 1) for name, values in results.items()}, indent=2))


if __name__ == "__main__":
    main()
