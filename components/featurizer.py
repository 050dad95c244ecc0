"""Sentence vectors as features, so that an intent classifier knows paraphrases it has not seen."""

from typing import Any

import numpy as np
from rasa.engine.graph import ExecutionContext, GraphComponent
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.nlu.featurizers.dense_featurizer.dense_featurizer import DenseFeaturizer
from rasa.shared.nlu.constants import FEATURE_TYPE_SENTENCE, TEXT
from rasa.shared.nlu.training_data.features import Features
from rasa.shared.nlu.training_data.message import Message
from rasa.shared.nlu.training_data.training_data import TrainingData

from convline.analysis.sentences import SENTENCE_MODELS, sentence_encoder
from convline.components.bridge import reported_by
from convline.request import readable
from convline.runtime.target import Target
from convline.settings import Settings, reject_unknown

_LENGTH = 8.0  # about that of a vector of n-gram counts, so that a linear classifier weighs the two alike


@DefaultV1Recipe.register(DefaultV1Recipe.ComponentType.MESSAGE_FEATURIZER, is_trainable=False)
class ConvlineFeaturizer(DenseFeaturizer, GraphComponent):
    """One vector for the whole message, from the encoder that also finds notes."""

    @staticmethod
    def get_default_config() -> dict[str, Any]:
        return {
            **DenseFeaturizer.get_default_config(),
            "languages": ["en"],
            "device": "auto",
            "precision": "auto",
        }

    @classmethod
    def validate_config(cls, config: dict[str, Any]) -> None:
        reject_unknown(config, cls.get_default_config())

    @classmethod
    def create(
        cls,
        config: dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
    ) -> GraphComponent:
        with reported_by(cls.__name__):
            return cls(execution_context.node_name, config)

    def __init__(self, name: str, config: dict[str, Any]) -> None:
        super().__init__(name, config)
        settings = Settings(
            languages=config["languages"], device=config["device"], precision=config["precision"]
        )
        base = SENTENCE_MODELS["zh" if "zh" in settings.languages else "en"]
        self._target = Target.of(settings)
        self._encoder = sentence_encoder(base, self._target)

    def process(self, messages: list[Message]) -> list[Message]:
        if spoken := [message for message in messages if message.get(TEXT)]:
            with self._target.running():
                vectors = self._encoder.unit_vectors([readable(item.get(TEXT)) for item in spoken]) * _LENGTH
            for message, vector in zip(spoken, vectors.tolist(), strict=True):
                message.add_features(
                    Features(np.array([vector]), FEATURE_TYPE_SENTENCE, TEXT, self._identifier)
                )
        return messages

    def process_training_data(self, training_data: TrainingData) -> TrainingData:
        self.process(training_data.training_examples)
        return training_data
