"""Open chat inside the Rasa process, as a response generator."""

from typing import Any

from rasa.core.nlg.response import TemplatedNaturalLanguageGenerator
from rasa.shared.core.domain import Domain
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.utils.endpoints import EndpointConfig

from convline.components.bridge import reported_by, transcript_of
from convline.dialogue.names import CHAT_RESPONSE
from convline.dialogue.responder import Responder


class ConvlineNLG(TemplatedNaturalLanguageGenerator):
    """Writes `utter_convline_chat`, and leaves every other response to the domain's templates."""

    def __init__(self, endpoint_config: EndpointConfig, domain: Domain) -> None:
        super().__init__(domain.responses)
        with reported_by(type(self).__name__):
            remote = {name: value for name in ("url", "token") if (value := getattr(endpoint_config, name))}
            self.responder = Responder.start({**endpoint_config.kwargs, **remote})

    async def generate(
        self, utter_action: str, tracker: DialogueStateTracker, output_channel: str, **kwargs: Any
    ) -> dict[str, Any] | None:
        if utter_action == CHAT_RESPONSE:  # never interpolated, which would mangle braces
            return await self.responder.respond(transcript_of(tracker))
        return await super().generate(utter_action, tracker, output_channel, **kwargs)
