"""The policy that hands a turn to open chat. It only decides: a policy runs on the event loop."""

from itertools import takewhile
from typing import Any, Optional

from rasa.core.policies.policy import Policy, PolicyPrediction, SupportedData
from rasa.engine.graph import ExecutionContext
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.engine.storage.resource import Resource
from rasa.engine.storage.storage import ModelStorage
from rasa.shared.core.constants import (
    ACTION_DEFAULT_FALLBACK_NAME,
    ACTION_LISTEN_NAME,
    ACTION_UNLIKELY_INTENT_NAME,
    IS_EXTERNAL,
)
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, BotUttered, Event, SlotSet, UserUttered
from rasa.shared.core.generator import TrackerWithCachedStates
from rasa.shared.core.trackers import DialogueStateTracker

from convline.components.bridge import reported_by
from convline.dialogue.names import CHAT_ACTION, CHAT_RESPONSE
from convline.dialogue.steering import parse_steering
from convline.errors import InputError
from convline.settings import reject_unknown

# At equal confidence: above TED (1) and UnexpecTED (2), below memorised stories (3) and rules (6).
_PRIORITY = 2.5
_ABOVE_RULES = 7


@DefaultV1Recipe.register(DefaultV1Recipe.ComponentType.POLICY_WITHOUT_END_TO_END_SUPPORT, is_trainable=True)
class ConvlinePolicy(Policy):
    """Chats when the intent is one of `intents`, or when no other policy is more sure than `confidence`."""

    @staticmethod
    def get_default_config() -> dict[str, Any]:
        # 0.35 is just above RulePolicy's fallback.
        return {"priority": _PRIORITY, "confidence": 0.35, "intents": ["nlu_fallback", "out_of_scope"]}

    @staticmethod
    def supported_data() -> SupportedData:
        return SupportedData.ML_AND_RULE_DATA

    @classmethod
    def load(
        cls,
        config: dict[str, Any],
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
        **kwargs: Any,
    ) -> Policy:
        return cls(config, model_storage, resource, execution_context)

    def train(
        self, training_trackers: list[TrackerWithCachedStates], domain: Domain, **kwargs: Any
    ) -> Resource:
        """There is nothing to learn, but this is the time to find mistakes."""
        with reported_by(type(self).__name__):
            reject_unknown(self.config, self.get_default_config())
            confidence, intents = self.config["confidence"], self.config["intents"]
            if not isinstance(confidence, int | float) or not 0 <= confidence <= 1:
                raise InputError("the setting 'confidence' must be a number from 0 to 1")
            if not isinstance(intents, list):
                raise InputError("the setting 'intents' must be a list")
            reject_unknown(intents, {*domain.intents, *self.get_default_config()["intents"]}, "intent")
            if not {CHAT_ACTION, CHAT_RESPONSE} & {*domain.action_names_or_texts}:
                raise InputError(
                    f"add the response {CHAT_RESPONSE} or the action {CHAT_ACTION} to the domain"
                )
        return self._resource

    def predict_action_probabilities(
        self,
        tracker: DialogueStateTracker,
        domain: Domain,
        rule_only_data: Optional[dict[str, Any]] = None,  # noqa: UP045 (the form that Rasa's validator reads)
        **kwargs: Any,
    ) -> PolicyPrediction:
        message = tracker.latest_message
        since = list(takewhile(lambda event: not isinstance(event, UserUttered), reversed(tracker.events)))
        actions = [event.action_name for event in since if isinstance(event, ActionExecuted)]
        chat = CHAT_ACTION if CHAT_ACTION in domain.action_names_or_texts else CHAT_RESPONSE

        if {*actions} <= {ACTION_UNLIKELY_INTENT_NAME} and len(since) < len(tracker.events):
            if parse_steering(message.text):
                return self._predict(domain, chat, overrule=True, events=_slots_before(tracker, since))
            if not message.metadata.get(IS_EXTERNAL):
                meant = message.intent_name in self.config["intents"]
                return self._predict(domain, chat, 1.0 if meant else self.config["confidence"])
        elif tracker.latest_action_name in (CHAT_ACTION, CHAT_RESPONSE):  # also after a fallback's rewind
            # A test story's messages have no id, and its actions never speak.
            silent = message.message_id and not any(isinstance(event, BotUttered) for event in since)
            if silent and actions[:1] == [CHAT_ACTION]:  # the action server is down
                known = CHAT_RESPONSE in domain.action_names_or_texts
                return self._predict(
                    domain, CHAT_RESPONSE if known else ACTION_DEFAULT_FALLBACK_NAME, overrule=True
                )
            return self._predict(domain, tracker.active_loop_name or ACTION_LISTEN_NAME)
        return self._prediction(self._default_predictions(domain))

    def _predict(
        self,
        domain: Domain,
        action: str,
        confidence: float = 1.0,
        overrule: bool = False,
        events: list[Event] | None = None,
    ) -> PolicyPrediction:
        probabilities = self._default_predictions(domain)
        probabilities[domain.index_for_action(action)] = confidence
        return PolicyPrediction(
            probabilities,
            type(self).__name__,
            _ABOVE_RULES if overrule else self.priority,
            optional_events=events,
            is_no_user_prediction=overrule,  # the only kind that can win against an active form
            hide_rule_turn=True,  # so that a story goes on after small talk as if there had been none
        )


def _slots_before(tracker: DialogueStateTracker, since: list[Event]) -> list[Event]:
    """Events that undo the slots which Rasa filled from a steering command, before any policy was asked."""
    changed = {event.key for event in since if isinstance(event, SlotSet)}
    if not changed:
        return []
    earlier = tracker.init_copy()
    for event in list(tracker.events)[: -len(since)]:
        earlier.update(event)
    return [SlotSet(name, earlier.get_slot(name)) for name in sorted(changed)]
