"""What differs between the two profiles when they write: the backbone, and how it is given a turn."""

from typing import Any

import torch

from convline.generation.model import ChatHead, PaperHead
from convline.generation.paper_prompt import PLANNED_PHRASES, PaperFormat
from convline.generation.prompt import ChatFormat, Prompt, Trunk
from convline.generation.search import Sampling
from convline.generation.streams import Opening
from convline.runtime.backbone import CAUSAL, SEQ2SEQ
from convline.runtime.checkpoint import Checkpoint
from convline.runtime.key_values import Decoder
from convline.runtime.target import Target

PLAN_SAMPLING = Sampling(top_k=5, temperature=0.7)  # DiSCoL's


class ChatProfile:
    beams, phrases, reads_notes = 1, 3, True
    # Its plan decides whether to decline or to say "I don't know", which must not be left to chance.
    planning = Sampling()

    def __init__(self, decoder: Decoder, head: ChatHead, tokenizer: Any) -> None:
        self.decoder, self.head, self.format = decoder, head, ChatFormat(tokenizer)

    def opening(self, prompt: Prompt) -> Opening:
        trunk = self.format.trunk(prompt.persona, prompt.turns)
        return Opening([*trunk.tokens, *self.format.brief(prompt.brief)], trunk, shifts=self.head.shifts)


class PaperProfile:
    beams, phrases, reads_notes = 4, PLANNED_PHRASES, False
    planning = PLAN_SAMPLING

    def __init__(self, encoder: Any, decoder: Decoder, head: PaperHead, tokenizer: Any) -> None:
        self.encoder, self.decoder, self.head, self.format = encoder, decoder, head, PaperFormat(tokenizer)

    @torch.inference_mode()
    def opening(self, prompt: Prompt) -> Opening:
        brief = None if prompt.plan == () else prompt.brief
        sources = [self.format.source(prompt.turns, brief, prompt.plan or ())]
        states, _ = self.head.encode(self.encoder, sources)
        return Opening([*self.format.start], Trunk([], []), memory=self.head.memory(states, sources)[0])


Profile = ChatProfile | PaperProfile


def load_profile(checkpoint: Checkpoint, target: Target) -> Profile:
    config, tokenizer = checkpoint.manifest.config, checkpoint.manifest.base.tokenizer()
    profile: Profile
    if config.get("profile") == "paper":
        encoder, decoder = target.encoder_and_decoder(checkpoint.backbone(SEQ2SEQ))
        profile = PaperProfile(encoder, decoder, PaperHead(decoder.width, config["difference"]), tokenizer)
    else:
        decoder = target.decoder(checkpoint.backbone(CAUSAL))
        profile = ChatProfile(decoder, ChatHead(decoder.width, config["difference"]), tokenizer)
    checkpoint.fill(profile.head)
    profile.head.to(target.device)
    return profile
