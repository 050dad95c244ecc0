"""Playing test stories to a live agent, which sees each conversation's history as it would in use."""

import json
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rasa.core.agent import Agent
from rasa.shared.core.constants import ACTION_LISTEN_NAME, ACTION_UNLIKELY_INTENT_NAME
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import ActionExecuted, Event, SlotSet, UserUttered
from rasa.shared.core.generator import TrainingDataGenerator
from rasa.shared.core.training_data.story_reader.yaml_story_reader import (
    DEFAULT_VALUE_TEXT_SLOTS,
    YAMLStoryReader,
)
from rasa.shared.core.training_data.structures import StoryGraph
from rasa.shared.utils.io import read_yaml_file

from convline.dialogue.transcript import KEY
from convline.errors import InputError

_UNCHECKED = (ACTION_LISTEN_NAME, ACTION_UNLIKELY_INTENT_NAME)


@dataclass
class _Turn:
    message: UserUttered
    actions: list[str] = field(default_factory=list)
    slots: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Story:
    name: str
    turns: list[_Turn]
    rewrites: Mapping[str, str]


class _EveryStory(TrainingDataGenerator):
    """Rasa drops a story with the same intents and actions as another, though its words may differ."""

    def _remove_duplicate_story_end_trackers(self, trackers: list[Any]) -> list[Any]:
        return trackers


def read_stories(paths: Sequence[Path], domain: Domain) -> list[Story]:
    """The stories in `paths`, with checkpoints and `or` spelt out. Folders are searched for test_*.yml."""
    files = [
        file for path in paths for file in (sorted(path.rglob("test_*.y*ml")) if path.is_dir() else [path])
    ]
    steps = [step for file in files for step in YAMLStoryReader(domain, str(file)).read_from_file(file)]
    rewrites = {
        str(story["story"]): (story.get("metadata") or {}).get("rewrites") or {}
        for file in files
        for story in read_yaml_file(file).get("stories") or ()
    }
    generator = _EveryStory(
        StoryGraph(steps),
        domain,
        remove_duplicates=False,
        use_story_concatenation=False,
        augmentation_factor=0,
    )
    stories = []
    for tracker in generator.generate_story_trackers():
        name = tracker.sender_id
        own = {
            str(text): new
            for part in {name, *name.split(" > ")}
            for text, new in rewrites.get(part, {}).items()
        }
        stories.append(Story(name, _turns(_as_written(tracker.events, domain)), own))
    if not stories:
        raise InputError(f"no test stories in {', '.join(map(str, paths))}")
    said = {turn.message.text for story in stories for turn in story.turns}
    if stray := {text for story in stories for text in story.rewrites} - said:
        raise InputError(f"a story expects a rewrite of '{min(stray)}', which no user step says")
    return stories


async def play(story: Story, agent: Agent) -> list[str]:
    """The lines of a diff for the first turn that goes wrong; none if the story passes."""
    sender = uuid.uuid4().hex
    for turn in story.turns:
        entities = {entity["entity"]: entity["value"] for entity in turn.message.entities}
        text = turn.message.text or f"/{turn.message.intent_name}{json.dumps(entities) if entities else ''}"
        await agent.handle_text(text, sender_id=sender)
        tracker = await agent.tracker_store.retrieve_full_tracker(sender)
        lines = []
        for what, expected, actual in _comparisons(turn, _turns(tracker.events)[-1], tracker.slots, story):
            if expected != actual:
                lines += [f"- {what}: {expected}", f"+ {what}: {actual}"]
        if lines:
            return [f"  user: {text}", *lines]
    return []


def _comparisons(
    expected: _Turn, actual: _Turn, slots: Mapping[str, Any], story: Story
) -> Iterator[tuple[str, Any, Any]]:
    typed = expected.message.text
    rewrite = actual.message.parse_data.get(KEY, {}).get("rewrite", typed)
    if typed in story.rewrites:
        yield "rewrite", story.rewrites[typed], rewrite
    if expected.message.intent_name:
        yield "intent", expected.message.intent_name, actual.message.intent_name
    wanted, found = (
        {f"{e['entity']}={e['value']}" for e in turn.message.entities} for turn in (expected, actual)
    )
    # A restored entity cannot be marked in the typed text; `slot_was_set` checks those.
    yield "entities", sorted(wanted), sorted(found if rewrite == typed else found & wanted)
    yield "actions", expected.actions, actual.actions
    for name, value in expected.slots.items():
        held = actual.slots.get(name, slots[name].value if name in slots else None)
        yield f"slot {name}", value, value if value == DEFAULT_VALUE_TEXT_SLOTS and held is not None else held


def _as_written(events: Iterable[Event], domain: Domain) -> Iterator[Event]:
    """Without the slot that Rasa assumes for each entity, whatever the conditions on its mapping."""
    assumed = 0
    for event in events:
        if assumed:
            assumed -= 1
            continue
        yield event
        if isinstance(event, UserUttered):
            assumed = len(domain.slots_for_entities(event.entities))


def _turns(events: Iterable[Event]) -> list[_Turn]:
    turns: list[_Turn] = []
    for event in events:
        if isinstance(event, UserUttered):
            turns.append(_Turn(event))
        elif turns and isinstance(event, ActionExecuted) and event.action_name not in _UNCHECKED:
            turns[-1].actions.append(event.action_name or event.action_text)
        elif turns and isinstance(event, SlotSet):
            turns[-1].slots[event.key] = event.value
    return turns
