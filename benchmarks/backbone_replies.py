"""What an owner would deploy without Convline: the bare backbone behind a system prompt.

Reads `reply` requests and writes one {"reply": ...} line for each, for `convline evaluate chat --against`.
"""

import argparse
import json
from pathlib import Path

import torch
import transformers

from convline.generation.generator import Draft
from convline.generation.guards import whole_sentences
from convline.records import read_records
from convline.request import Request
from convline.runtime.batching import map_batched
from convline.runtime.checkpoint import SHIPPED, read_manifest
from convline.runtime.devices import cast_for_decoding, pick_device

SYSTEM_PROMPTS = {
    "plain": "You are a friendly chatbot. Keep your replies short.",
    "rules": (
        "You are a warm, attentive chatbot having a casual conversation. Respond directly to what the user "
        "just said, in one to three short sentences. Be specific, and sometimes ask a follow-up question. "
        "You have no body or personal life. Never make up facts or numbers, and never write lists."
    ),
    "examples": (
        "You are a warm, friendly chatbot. Reply to the user's last message in one or two short sentences, "
        "like these examples.\n"
        "User: my boss yelled at me today\nYou: That sounds rough. What set it off?\n"
        "User: did you know octopuses have three hearts?\nYou: They're such strange animals! Do you have a "
        "favourite sea creature?\n"
        "User: do you watch football?\nYou: I'm a bot, so I can't, but I like talking about it. "
        "Who's your team?"
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--prompt", choices=SYSTEM_PROMPTS, default="plain")
    options = parser.parse_args()
    base, device = read_manifest(SHIPPED / "generator-en").base, pick_device()
    model = base.model(transformers.AutoModelForCausalLM)
    cast_for_decoding(model, device)
    model.to(device)
    tokenizer = base.tokenizer()

    def prompt(request: Request) -> str:
        newest_first = enumerate(reversed([*request.history, request.utterance]))
        turns = [{"role": "assistant" if i % 2 else "user", "content": text} for i, text in newest_first]
        messages = [{"role": "system", "content": SYSTEM_PROMPTS[options.prompt]}, *reversed(turns)]
        return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)

    @torch.inference_mode()
    def generate(prompts: list[str]) -> list[str]:
        inputs = tokenizer(prompts, return_tensors="pt", padding=True, padding_side="left").to(device)
        tokens = model.generate(**inputs, max_new_tokens=72, do_sample=False, repetition_penalty=1.1)
        return tokenizer.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

    prompts = [prompt(request) for request in read_records(options.file, Request.parse)]
    for text in map_batched(generate, prompts, len, budget=20_000):
        # As in Convline, a sentence that the length limit cut short is dropped.
        print(json.dumps({"reply": whole_sentences(Draft((), text.strip(), False)).text}, ensure_ascii=False))


if __name__ == "__main__":
    main()
