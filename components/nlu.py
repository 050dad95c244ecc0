"""The NLU components. Each adds its findings to the message's parse data, under `convline`."""

import logging
from dataclasses import asdict
from typing import Any, ClassVar, Optional

from rasa.engine.graph import ExecutionContext, GraphComponent
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.nlu.constants import ENTITIES, TEXT
from rasa.shared.nlu.training_data.message import Message
from rasa.shared.nlu.training_data.training_data import TrainingData

from convline.components.bridge import reported_by, transcript_of
from convline.dialogue.steering import parse_steering
from convline.dialogue.transcript import KEY
from convline.errors import InputError
from convline.request import Request
from convline.rewriting.edits import Edit, restored_spans
from convline.settings import Settings, reject_unknown
from convline.understanding import WARM_UP, Turn, Understander, mark_restored

logger = logging.getLogger(__name__)

# An extractor may change a message without Rasa running it on the training data. Being "trainable" only
# makes `rasa train` build the component, so that a mistake in its configuration is found then.
_register = DefaultV1Recipe.register(DefaultV1Recipe.ComponentType.ENTITY_EXTRACTOR, is_trainable=True)


class _Component(GraphComponent):
    setting: ClassVar[str]  # the engine setting that the option `model` fills

    @staticmethod
    def get_default_config() -> dict[str, Any]:
        return {"languages": ["en"], "device": "auto", "precision": "auto", "model": None}

    def __init__(self, config: dict[str, Any], resource: Resource, context: ExecutionContext) -> None:
        reject_unknown(config, self.get_default_config())
        shared = {name: value for name, value in config.items() if name not in ("model", "export")}
        self.understander = Understander(Settings.from_mapping({**shared, self.setting: config["model"]}))
        self._resource = resource

    @classmethod
    def create(
        cls,
        config: dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
    ) -> GraphComponent:
        with reported_by(cls.__name__):
            return cls(config, resource, execution_context)

    @classmethod
    def load(
        cls,
        config: dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
        **kwargs: Any,
    ) -> GraphComponent:
        with reported_by(cls.__name__):
            component = cls(config, resource, execution_context)
            for language in config["languages"]:  # load the models now, not during the first message
                component.annotate(Message(), WARM_UP[language], {})
            return component

    def train(self, training_data: TrainingData) -> Resource:
        return self._resource

    def process(
        self,
        messages: list[Message],
        tracker: Optional[DialogueStateTracker] = None,  # noqa: UP045 (the form that Rasa's validator reads)
    ) -> list[Message]:
        transcript = transcript_of(tracker)
        for message in messages:
            text = message.get(TEXT) or ""
            if parse_steering(text):
                continue
            history = [] if transcript.offers(text) else transcript.history()  # a button's value stands alone
            try:
                turn = Request.parse({"utterance": text, "history": history}).turn
                found = message.get(KEY, {})
                message.set(KEY, {**found, **self.annotate(message, turn, found)}, add_to_output=True)
            except InputError as error:
                logger.debug("%s passes the message on untouched: %s", type(self).__name__, error)
            except Exception:  # raising would lose the message; the bot can still answer it as typed
                logger.exception("%s failed, and passes the message on untouched.", type(self).__name__)
        return messages

    def annotate(self, message: Message, turn: Turn, found: dict[str, Any]) -> dict[str, Any]:
        """This component's findings. `found` holds those of the components before it."""
        raise NotImplementedError


@_register
class ConvlineRewriter(_Component):
    """Replaces a follow-up's text with its rewrite, for every later component."""

    setting = "rewriter"

    @staticmethod
    def get_default_config() -> dict[str, Any]:
        return {**_Component.get_default_config(), "threshold": None}

    def __init__(self, config: dict[str, Any], resource: Resource, context: ExecutionContext) -> None:
        super().__init__(config, resource, context)
        nodes = context.graph_schema.nodes
        node = nodes.get(context.node_name)
        while node and (node := nodes.get(node.needs.get("messages") or node.needs.get("training_data"))):
            if hasattr(node.uses, "tokenize") or node.uses is ConvlineEntities:
                raise InputError(f"move it above {node.uses.__name__}, as it changes the text")

    def annotate(self, message: Message, turn: Turn, found: dict[str, Any]) -> dict[str, Any]:
        [result] = self.understander.rewrite([turn])
        # Some of Rasa's featurizers skip an empty text, and its linear classifiers then crash.
        message.set(TEXT, result.rewrite or " ")
        return {**asdict(result), "edits": [asdict(edit) for edit in result.edits]}


@_register
class ConvlineEntities(_Component):
    """Finds names. They become Rasa entities, which can fill slots, only for the labels in `export`."""

    setting = "entities"

    @staticmethod
    def get_default_config() -> dict[str, Any]:
        return {**_Component.get_default_config(), "export": None}

    def __init__(self, config: dict[str, Any], resource: Resource, context: ExecutionContext) -> None:
        super().__init__(config, resource, context)
        export = self.export = config["export"] or {}
        if not isinstance(export, dict) or not all(isinstance(name, str) for name in export.values()):
            raise InputError("the setting 'export' must map labels to entity names, such as {PER: person}")

    def annotate(self, message: Message, turn: Turn, found: dict[str, Any]) -> dict[str, Any]:
        spans = restored_spans([Edit(**edit) for edit in found.get("edits", ())])
        entities = mark_restored(self.understander.entities([turn])[0], spans)
        exported = [
            {
                "entity": name,
                "value": item.text,
                "start": item.start,
                "end": item.end,
                "restored": item.restored,
                "extractor": type(self).__name__,
            }
            for item in entities
            if (name := self.export.get(item.label))
        ]
        message.set(ENTITIES, [*message.get(ENTITIES, []), *exported], add_to_output=True)
        return {"entities": [asdict(entity) for entity in entities]}


@_register
class ConvlineTopics(_Component):
    """Finds the message's topic."""

    setting = "topics"

    def annotate(self, message: Message, turn: Turn, found: dict[str, Any]) -> dict[str, Any]:
        [topics] = self.understander.topics([turn])
        return {
            "topic": next(iter(topics)),
            "topics": {name: round(score, 4) for name, score in topics.items()},
        }
