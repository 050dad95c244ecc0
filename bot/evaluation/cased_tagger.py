"""The stock cased tagger, which stands in for labels on text that has none."""

import torch
import transformers

from convline.analysis.entities import EntityTagger, TaggerNetwork
from convline.runtime.pieces import WordPieces
from convline.runtime.pretrained import Pretrained

CASED = Pretrained("dslim/bert-base-NER", "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc")


def stock_tagger(base: Pretrained = CASED) -> EntityTagger:
    """A token classifier from the Hub, as it was published."""
    stock = base.model(transformers.AutoModelForTokenClassification)
    tags = [stock.config.id2label[index] for index in range(stock.config.num_labels)]
    model = TaggerNetwork(stock.base_model, len(tags))
    with torch.no_grad():
        model.head.load_state_dict(stock.classifier.state_dict())
    return EntityTagger(model.eval().requires_grad_(False), WordPieces(base.tokenizer()), tags)
