"""Between Rasa's types and the engine's."""

from collections.abc import Iterator
from contextlib import contextmanager

from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.exceptions import InvalidConfigException

from convline.dialogue.transcript import Transcript
from convline.errors import ConvlineError


def transcript_of(tracker: DialogueStateTracker | None) -> Transcript:
    return Transcript.read(event.as_dict() for event in reversed(tracker.events if tracker else []))


@contextmanager
def reported_by(component: str) -> Iterator[None]:
    """Rasa prints its own exceptions as one line, and wraps any other in a long traceback."""
    try:
        yield
    except ConvlineError as error:
        raise InvalidConfigException(f"{component}: {error}") from error
