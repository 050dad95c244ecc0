"""The engine alone, through the Python API."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any

import psutil
import torch

from convline import Engine
from convline.deadline import Deadline
from convline.generation.generator import Generator
from convline.generation.prompt import DEFAULT_PERSONA, Prompt
from convline.generation.search import Sampling
from convline.records import read_records
from convline.request import Request
from convline.runtime.backbone import CAUSAL
from convline.runtime.checkpoint import SHIPPED, Checkpoint
from convline.runtime.graphs.store import Graphs
from speed.bot import Turn

_FOLLOW_UPS = {language: Path(f"data/corpora/rewriting/{language}-test.jsonl") for language in ("en", "zh")}


def timed(job: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - started


def talk(engine: Engine, messages: Iterable[str]) -> list[float]:
    history: list[str] = []
    seconds = []
    for message in messages:
        started = time.perf_counter()
        history += [message, engine.reply(message, history).reply]
        seconds.append(time.perf_counter() - started)
    return seconds


def loaded() -> Engine:
    engine = Engine(languages=["en"], device="cpu", deadline=600)
    engine.load()
    return engine


def generation(conversations: list[list[str]], turns: list[Turn]) -> dict[str, float]:
    engine, count = loaded(), sum(map(len, conversations))
    alone = [talk(engine, messages) for messages in conversations]
    with ThreadPoolExecutor(16) as pool:
        # Backwards, so that no cache holds these conversations already.
        together = timed(list, pool.map(partial(talk, engine), (own[::-1] for own in conversations)))
    messages = [message for own in conversations for message in own]
    long = talk(engine, islice(cycle(messages), 115))
    return {
        "replies_alone": count / sum(map(sum, alone)),
        "replies_together": count / together,
        "turn_5": median(seconds for own in alone for seconds in own[3:5]),
        "turn_100": median(long[85:]),
        "tokens_per_second": _decoding_rate(engine, turns),
        "bandwidth_limit": _bandwidth_limit(),
    }


def understanding(turns: list[Turn]) -> dict[str, float]:
    figures = {}
    for language, path in _FOLLOW_UPS.items():
        rows = [request.turn for request in read_records(path, Request.parse)]
        for precision in ("auto", "float32"):
            understander = Engine(device="cpu", precision=precision).understander
            understander.rewrite(rows[:8])
            figures[f"bulk_{language}_{precision}"] = len(rows) / timed(understander.rewrite, rows)
            each = [timed(understander.rewrite, [row]) for row in rows[:100]]
            figures[f"rewrite_{language}_{precision}"] = median(each)
    understander = Engine(device="cpu").understander
    understander.understand([("Hello.", ("Hi.", "Hi."))])
    each = [timed(understander.understand, [(turn["utterance"], turn["history"])]) for turn in turns * 3]
    return {**figures, "understand_p95": quantiles(each, n=20)[-1]}


def soak(conversations: list[list[str]], turns: int) -> dict[str, list[int]]:
    """Resident memory after each round of conversations."""
    engine, sizes = loaded(), []
    with ThreadPoolExecutor(16) as pool:
        for _ in range(-(-turns // sum(map(len, conversations)))):
            list(pool.map(partial(talk, engine), conversations))
            sizes.append(psutil.Process().memory_info().rss)
    return {"soak_bytes": sizes}


def _decoding_rate(engine: Engine, turns: list[Turn]) -> float:
    """Tokens of plan and reply a second, once the prompt has been read, as for the peers."""
    generator, rng = engine.understander.model(Generator, "generator", "en"), torch.Generator()
    tokens, seconds = 0, 0.0
    for turn in turns:
        [understood] = engine.understander.understand([(turn["utterance"], turn["history"])])
        prompt = Prompt(DEFAULT_PERSONA, (*turn["history"], turn["utterance"]), understood.brief(()))
        with engine.understander.target.running():
            generator.plan(prompt, rng, Deadline())
            started = time.perf_counter()
            draft = generator.write(prompt, Sampling(), rng, Deadline())
            seconds += time.perf_counter() - started
        tokens += len(generator.format.plan(draft.convlines) + generator.format.reply(draft.text))
    return tokens / seconds


def _bandwidth_limit() -> float:
    """How many times a second this machine can read the generator's weights."""
    folder = Graphs(Checkpoint.read(SHIPPED / "generator-en", "generator").backbone(CAUSAL)).folder
    block = torch.ones(sum(path.stat().st_size for path in folder.glob("*.onnx*")) // 4)
    return 1 / fmean(sorted(timed(block.sum) for _ in range(20))[:5])
