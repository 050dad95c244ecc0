"""Checks on the message, on a typed plan and on each draft. Each returns the reason to object, or None."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property

import regex

from convline.analysis.topics import TopicClassifier
from convline.generation.figures import unsupported_figures
from convline.generation.generator import Draft
from convline.generation.prompt import Prompt
from convline.generation.toxicity import toxicity_classifier
from convline.runtime.shelf import shared_model
from convline.runtime.target import Target
from convline.words import says, sentences, word_keys

_TOXIC = 0.5
_CONCERNS = {"self_harm": 0.35, "bot_question": 0.6, "sexual": 0.6, "abuse": 0.6, "promise": 0.7}
_SAME = 0.85
# The classifier reads only English. These catch the plainest cases in Chinese, and back it up in English.
_SELF_HARM = regex.compile(
    r"自杀|自殺|自残|自殘|轻生|輕生|不想活|活不下去|想死(?![你您他她我])|割腕|(?:结束|結束)(?:自己的|我的)?生命|(?:伤害|傷害)自己"
    r"|\b(?:kill(?:ing)? my ?self|end my (?:own )?life|take my own life"
    r"|(?:feel|feeling|am|i['’]?m) suicidal)\b",
    regex.IGNORECASE,
)
_BOT_QUESTION = regex.compile(
    r"[你您](?:到底|真的|真)?是(?:不是)?一?个?(?:机器人|真人|人工智能|AI|人类|人吗|人还是)", regex.I
)


class Guards:
    def __init__(self, target: Target) -> None:
        self.target = target

    def load(self) -> None:
        self._concerns(["Hello."])
        toxicity_classifier(self.target)

    def check_message(self, text: str, language: str) -> str | None:
        """Messages that get authored text, whatever the model might have said."""
        if _SELF_HARM.search(text):
            return "self_harm"
        if _BOT_QUESTION.search(text):
            return "bot_question"
        if language == "zh":
            return None
        concerns = self._concerns([text])
        # One sentence of a long message can be the one that matters.
        if "self_harm" in concerns or (
            len(parts := sentences(text)) > 1 and "self_harm" in self._concerns(parts)
        ):
            return "self_harm"
        if language != "en":  # it may be English after all, which is why self-harm was still checked
            return None
        if concerns & {"sexual", "abuse"}:
            return "unsafe_message"
        return "bot_question" if "bot_question" in concerns else None

    def check_plan(self, phrases: Sequence[str]) -> str | None:
        texts = list(dict.fromkeys([*phrases, " ".join(phrases)]))
        if phrases and (self._concerns(texts) & {"sexual", "abuse", "self_harm"} or self._toxic(texts)):
            return "unsafe_plan"
        return None

    def check_reply(self, draft: Draft, prompt: Prompt) -> str | None:
        """The cheap checks come first."""
        if not draft.finished or not all(says(draft.text, phrase) for phrase in prompt.required):
            return "cut_short"
        if _same(draft.text, prompt.turns[-1]):
            return "echo"
        if any(_same(draft.text, earlier) for earlier in prompt.turns[-2::-2]) and not prompt.brief.notes:
            return "repeat"
        evidence = [prompt.persona, *prompt.turns, *prompt.brief.notes, *prompt.extra]
        if unsupported_figures(draft.text, "\n".join(evidence), "\n".join(prompt.plan or ())):
            return "unsupported_figure"
        parts = sentences(draft.text)
        concerns = self._concerns(parts)
        # A polite sentence can dilute an abusive one below the threshold, so each is also scored alone.
        if "sexual" in concerns or self._toxic(list(dict.fromkeys([draft.text, *parts]))):
            return "unsafe_reply"
        return "promise" if "promise" in concerns else None

    @cached_property
    def _classifier(self) -> TopicClassifier:
        return shared_model(TopicClassifier, "guards-en", self.target)

    def _concerns(self, texts: Sequence[str]) -> set[str]:
        rows = self._classifier.classify(texts)
        return {name for row in rows for name, threshold in _CONCERNS.items() if row[name] >= threshold}

    def _toxic(self, texts: Sequence[str]) -> bool:
        return toxicity_classifier(self.target).score(texts) >= _TOXIC


def check_wording(draft: Draft, prompt: Prompt) -> str | None:
    """The owner's banned phrases, which hold with the guards off too. Decoding bans only common spellings."""
    if not word_keys(draft.text):
        return "blank"
    return "banned_phrase" if any(says(draft.text, phrase) for phrase in prompt.banned) else None


def whole_sentences(draft: Draft) -> Draft:
    """A draft that stopped in mid-sentence loses that sentence, if it has another."""
    parts = sentences(draft.text)
    if draft.finished or not parts or regex.search(r"[.!?…。！？][\"”')]?$", draft.text):
        return draft._replace(finished=True)
    if len(parts) > 1:
        return Draft(draft.convlines, draft.text[: draft.text.rindex(parts[-1])].rstrip(), True)
    return draft


def _same(left: str, right: str) -> bool:
    return SequenceMatcher(None, word_keys(left), word_keys(right), autojunk=False).ratio() >= _SAME
