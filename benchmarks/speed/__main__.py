"""Each part runs in a process of its own, so that none inherits another's threads or memory."""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from speed import bot, engine, peers, quality, report


def alone(part: Any, *arguments: Any) -> Any:
    print(part.__name__, *(item for item in arguments if isinstance(item, str)), flush=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(part, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=Path, default=Path(__file__).with_name("conversations.jsonl"))
    parser.add_argument("--threads", type=int, default=min(8, os.cpu_count() or 1))
    parser.add_argument("--soak", type=int, default=2000, help="turns to watch memory over (default: 2000)")
    parser.add_argument("--out", type=Path, default=Path("results/speed"))
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    options.out.mkdir(parents=True, exist_ok=True)
    conversations = [json.loads(line)["messages"] for line in options.conversations.read_text().splitlines()]

    turns = alone(bot.through_rasa, conversations[:8])
    figures = {
        "turns": turns,
        "peers": {name: alone(peers.run, name, turns, options.out) for name in peers.PEERS},
    }
    figures |= alone(engine.generation, conversations, turns)
    figures |= alone(engine.understanding, turns)
    figures |= alone(quality.quality)
    figures |= bot.start_up()
    if options.soak:
        figures |= alone(engine.soak, conversations, options.soak)
    (options.out / "figures.json").write_text(json.dumps(figures, indent=1))
    (options.out / "table.md").write_text(table := report.table(figures))
    report.chart(figures, options.out / "speed.png")
    print(table)


if __name__ == "__main__":
    main()
