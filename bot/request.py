"""One turn's input, checked against the limits that every interface shares."""

from dataclasses import dataclass

from convline.errors import InputError
from convline.generation.prompt import MAX_TURNS, parse_plan
from convline.records import Record, text_field, texts_field

MAX_CHARACTERS = 4096  # Telegram's limit too
MAX_NOTES = 64
MAX_CONVLINES = 20  # as many as DiSCoL takes from YAKE
MAX_CONVLINE_CHARACTERS = 60
MAX_PLAN_BYTES = 400  # a byte can be a token, and the plan and its reply must fit BART's 1,024 positions


@dataclass(frozen=True)
class Request:
    """`convlines` and `notes` are None where the engine is to choose them."""

    utterance: str
    history: tuple[str, ...] = ()
    convlines: tuple[str, ...] | None = None
    notes: tuple[str, ...] | None = None

    @classmethod
    def parse(cls, record: Record) -> "Request":
        """The utterance and history of `record`. Turns that no model would read are dropped here."""
        history = texts_field(record, "history")
        if len(history) > MAX_TURNS:
            history = (history[0], *history[1 - MAX_TURNS :])
        utterance = _checked(text_field(record, "utterance"), "the utterance", MAX_CHARACTERS)
        return cls(utterance, tuple(map(readable, history)))

    @classmethod
    def parse_for_reply(cls, record: Record) -> "Request":
        turn = cls.parse(record)
        convlines = _bounded(record, "convlines", MAX_CONVLINES, MAX_CONVLINE_CHARACTERS)
        plan = None if convlines is None else parse_plan(";".join(convlines))
        if plan and (len(plan) > MAX_CONVLINES or len("".join(plan).encode()) > MAX_PLAN_BYTES):
            raise InputError(f"the limit for a plan is {MAX_CONVLINES} phrases and {MAX_PLAN_BYTES} bytes")
        return cls(turn.utterance, turn.history, plan, _bounded(record, "notes", MAX_NOTES, MAX_CHARACTERS))

    @property
    def turn(self) -> tuple[str, tuple[str, ...]]:
        return self.utterance, self.history


def readable(text: str) -> str:
    """As much of `text` as a model may be given, for text that is context and must not be refused."""
    return text[:MAX_CHARACTERS].encode(errors="replace").decode()


def _bounded(record: Record, key: str, count: int, characters: int) -> tuple[str, ...] | None:
    if record.get(key) is None:
        return None
    texts = texts_field(record, key)
    if len(texts) > count:
        raise InputError(f"there are {len(texts)} {key}; the limit is {count}")
    return tuple(_checked(text, f"one of the {key}", characters) for text in texts)


def _checked(text: str, name: str, limit: int) -> str:
    if len(text) > limit:
        raise InputError(f"{name} has {len(text):,} characters; the limit is {limit:,}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} has half of a surrogate pair at character {error.start}") from error
    return text
