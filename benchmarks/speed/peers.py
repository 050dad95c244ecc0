"""A bare reply from the same backbone on other runtimes: no rewrite, plan or guard.

Each gets our conversations, decodes greedily, and writes as many tokens as our reply had.
"""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import torch
import transformers
import yaml

from convline.runtime.checkpoint import SHIPPED, read_manifest
from speed.bot import Turn
from speed.gguf_file import write_gguf

BASE = read_manifest(SHIPPED / "generator-en").base

Write = Callable[[list[int], int], Iterator[int]]  # from a prompt and a length, tokens as they come


def with_transformers(folder: Path) -> Write:
    model = BASE.model(transformers.AutoModelForCausalLM)

    @torch.inference_mode()
    def write(prompt: list[int], length: int) -> Iterator[int]:
        tokens, cache = torch.tensor([prompt]), None
        while True:
            output = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
            tokens, cache = output.logits.argmax(-1), output.past_key_values
            yield int(tokens)

    return write


def with_ctranslate2(folder: Path) -> Write:
    import ctranslate2

    if not (path := folder / "ctranslate2").exists():
        ctranslate2.converters.TransformersConverter(str(BASE.folder())).convert(
            str(path), quantization="int8"
        )
    model = ctranslate2.Generator(str(path), compute_type="int8", intra_threads=torch.get_num_threads())
    names = BASE.tokenizer().convert_ids_to_tokens
    return lambda prompt, length: (
        step.token_id for step in model.generate_tokens(names(prompt), max_length=length, min_length=length)
    )


def with_llama_cpp(folder: Path) -> Write:
    """`generate` keeps the prefix that a prompt shares with the one before."""
    from llama_cpp import Llama

    if not (path := folder / "q8_0.gguf").exists():
        write_gguf(BASE.model(transformers.AutoModelForCausalLM), BASE.tokenizer(), path)
    threads = torch.get_num_threads()
    model = Llama(str(path), n_ctx=1024, n_threads=threads, n_threads_batch=threads, verbose=False)
    return lambda prompt, length: model.generate(prompt, temp=0)


PEERS = {
    "transformers float32": with_transformers,
    "CTranslate2 int8": with_ctranslate2,
    "llama.cpp Q8_0": with_llama_cpp,
}


def run(name: str, turns: list[Turn], folder: Path) -> dict[str, Any]:
    write, tokenizer = PEERS[name](folder), BASE.tokenizer()
    system = {
        "role": "system",
        "content": yaml.safe_load(Path("endpoints.yml").read_text())["nlg"]["persona"],
    }
    totals, tokens, decoding = [], 0, 0.0
    list(islice(write(tokenizer.encode("A warm-up."), 4), 4))
    for turn in turns:
        texts = enumerate([*turn["history"], turn["utterance"]])
        messages = [system, *({"role": "assistant" if i % 2 else "user", "content": x} for i, x in texts)]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        length = len(tokenizer.encode(turn["reply"])) + 1
        started = time.perf_counter()
        written = [(token, time.perf_counter()) for token in islice(write(prompt, length), length)]
        totals.append(written[-1][1] - started)
        tokens, decoding = tokens + len(written) - 1, decoding + written[-1][1] - written[0][1]
    sample = tokenizer.decode([token for token, _ in written])  # to see that the conversion kept the model
    return {"seconds": median(totals), "tokens_per_second": tokens / decoding, "sample": sample}
