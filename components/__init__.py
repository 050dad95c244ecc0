"""Convline's parts for Rasa: NLU components, a policy and a response generator."""

from convline.components.featurizer import ConvlineFeaturizer
from convline.components.nlg import ConvlineNLG
from convline.components.nlu import ConvlineEntities, ConvlineRewriter, ConvlineTopics
from convline.components.policy import ConvlinePolicy

__all__ = [
    "ConvlineEntities",
    "ConvlineFeaturizer",
    "ConvlineNLG",
    "ConvlinePolicy",
    "ConvlineRewriter",
    "ConvlineTopics",
]
