"""The paper profile's plan and reply, against two passes of the same BART in transformers, as DiSCoL runs it.

The peer reads the same context and writes as many tokens of plan and reply as Convline did.
"""

import argparse
import json
import time
from pathlib import Path
from statistics import median
from typing import Any

import torch

from convline import Engine
from convline.deadline import Deadline
from convline.generation.generator import Generator
from convline.generation.profiles import PLAN_SAMPLING
from convline.generation.prompt import Prompt
from convline.generation.search import BeamSearch, Sampling
from convline.records import read_records
from convline.request import Request
from convline.runtime.backbone import SEQ2SEQ
from convline.runtime.checkpoint import SHIPPED, Checkpoint


def one_pass(model: Any, source: list[int], length: int, **search: Any) -> None:
    model.generate(torch.tensor([source]), min_new_tokens=length, max_new_tokens=length, **search)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, help="JSON Lines with history and utterance")
    parser.add_argument("--rows", type=int, default=30)
    options = parser.parse_args()
    understander = Engine(profile="paper", device="cpu").understander
    generator, rng = understander.model(Generator, "generator", "en"), torch.Generator().manual_seed(0)
    tokens: Any = generator.format
    peer = Checkpoint.read(SHIPPED / "generator-paper", "generator").backbone(SEQ2SEQ).module()
    planning = {"do_sample": True, "top_k": PLAN_SAMPLING.top_k, "temperature": PLAN_SAMPLING.temperature}
    turns = [request.turn for request in read_records(options.requests, Request.parse)][: options.rows]
    prompts = [
        Prompt("", (*history, utterance), understood.brief(()))
        for (utterance, history), understood in zip(turns, understander.understand(turns), strict=True)
    ]
    for search in (Sampling(), BeamSearch(4)):
        drafts, ours, theirs = [], [], []
        for prompt in prompts:
            started = time.perf_counter()
            with understander.target.running():
                drafts.append(generator.write(prompt, search, rng, Deadline()))
            ours.append(time.perf_counter() - started)
        for prompt, draft in zip(prompts, drafts, strict=True):
            source = tokens.source(prompt.turns, prompt.brief).tokens
            plan, reply = tokens.plan(draft.convlines), tokens.reply(draft.text)
            started = time.perf_counter()
            one_pass(peer, source, len(plan), num_beams=1, **planning)
            one_pass(peer, source + plan, len(reply), num_beams=search.beams)
            theirs.append(time.perf_counter() - started)
        times = {"convline_ms": round(1000 * median(ours)), "transformers_ms": round(1000 * median(theirs))}
        print(json.dumps({"beams": search.beams, **times, "ratio": round(median(theirs) / median(ours), 2)}))


if __name__ == "__main__":
    main()
