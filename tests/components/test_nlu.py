"""The NLU components on their own, with no bot to train."""

from rasa.engine.graph import ExecutionContext, GraphSchema
from rasa.shared.core.events import BotUttered, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.nlu.training_data.message import Message

from convline.components import ConvlineEntities, ConvlineRewriter


def build(kind, **options):
    return kind({**kind.get_default_config(), **options}, None, ExecutionContext(GraphSchema({})))


def test_a_buttons_value_is_not_rewritten_but_its_entities_are_found():
    texts = ["how much is it?", "I live in Paris"]
    offer = BotUttered("Yes.", {"buttons": [{"title": "Pick", "payload": text} for text in texts]})
    tracker = DialogueStateTracker.from_events("ann", [UserUttered("do you have Dune?"), offer])
    messages = [Message({"text": text}) for text in texts]
    for component in (build(ConvlineRewriter), build(ConvlineEntities, export={"LOC": "city"})):
        component.process(messages, tracker)
    assert [message.get("text") for message in messages] == texts
    assert [(item["entity"], item["value"]) for item in messages[1].get("entities")] == [("city", "Paris")]
