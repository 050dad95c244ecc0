"""The example bot, through a real Rasa agent."""

import asyncio
import json
import os
import threading

import pytest
import yaml
from processes import BIN, free_port, serving
from rasa.core.agent import Agent
from rasa.utils.endpoints import EndpointConfig

from convline import Engine
from convline.cli import main
from convline.dialogue.transcript import Transcript
from convline.words import says


@pytest.fixture(scope="module")
def action_model(root, train_bot):
    config, domain = (yaml.safe_load((root / name).read_text()) for name in ("config.yml", "domain.yml"))
    data = [root / "data" / "nlu", root / "data" / "rules.yml"]
    return train_bot(config, {**domain, "actions": ["action_convline_chat"]}, data)


@pytest.fixture
def action_agent(action_model, endpoints):
    port = free_port()
    command = [BIN / "python", "-m", "rasa_sdk", "--actions", "convline.actions", "--port", port]
    environment = {**os.environ, "SANIC_HOST": "127.0.0.1", "CONVLINE_ENDPOINTS": str(endpoints)}
    with serving(command, f"http://127.0.0.1:{port}/health", env=environment):
        yield Agent.load(action_model, action_endpoint=EndpointConfig(f"http://127.0.0.1:{port}/webhook"))


@pytest.mark.parametrize("route", ["agent", "action_agent"])
def test_the_whole_conversation(request, chat_with, route):
    chat = chat_with(request.getfixturevalue(route))
    assert chat.say("do you have Dune?") == ["Yes, we have 7 copies of Dune."]
    assert chat.say("how much is it?") == ["Dune costs $10.99."]
    assert chat.tracker.latest_message.text == "how much is it?"
    assert chat.heard["convline"]["rewrite"] == "how much is Dune?"

    for line in (
        "I had a long day at work",
        "my sister is visiting this weekend",
        "we both love Taylor Swift",
    ):
        [reply] = chat.say(line)
        assert chat.generated["fallback"] is None and chat.generated["convlines"]
    assert chat.generated["topic"] == chat.heard["convline"]["topic"] == "Music"
    assert [entity["text"] for entity in chat.heard["convline"]["entities"]] == ["Taylor Swift"]

    plan = "; ".join(chat.generated["convlines"])
    assert chat.say("plan?") == [f"plan: {plan}"]
    [redone] = chat.say("plan: jazz")
    assert says(redone, "jazz") and redone != reply
    history = Transcript.read(event.as_dict() for event in reversed(chat.tracker.events)).history()
    assert history[-2:] == ["we both love Taylor Swift", redone]

    question = "How many copies of Emma would you like?"
    assert chat.say("I'd like to order Emma") == [question]
    _, again = chat.say("sorry, my cat just jumped on the keyboard")
    assert again == question and chat.generated["fallback"] is None
    assert chat.say("two") == ["What is your email address?"]
    assert chat.say("reader@example.com") == [
        "That's 2 × Emma, for reader@example.com. Shall I place the order?"
    ]
    assert chat.say("yes") == ["Thank you! I've noted your order of 2 × Emma."]
    assert chat.say("I want to order a book") == ["Which of our books would you like to order?"]


def test_an_action_server_that_is_down_gives_the_domains_text(action_model, chat_with):
    agent = Agent.load(
        action_model, action_endpoint=EndpointConfig(f"http://127.0.0.1:{free_port()}/webhook")
    )
    [reply] = chat_with(agent).say("lovely weather today")
    assert reply.startswith("Sorry, I can't chat just now")


def test_a_plan_typed_inside_a_form_fills_no_slot(agent, chat_with):
    chat = chat_with(agent)
    [question] = chat.say("I want to order a book")
    _, again = chat.say("plan: Dune")
    assert again == question
    assert chat.tracker.get_slot("title") is chat.tracker.get_slot("book") is None


def test_an_unknown_book_is_not_taken_for_the_last_one(agent, chat_with):
    chat = chat_with(agent)
    chat.say("do you have Dune?")
    assert chat.say("how much is Moby Dick?")[0].startswith("Which book do you mean?")


@pytest.mark.parametrize(
    ("text", "fallback"),
    [("", "empty"), ("🎉", None), ("plan?", "no_plan"), ("word " * 20_000, "too_long")],
    ids=["empty", "emoji", "early plan", "100,000 characters"],
)
def test_odd_messages_get_a_reply(agent, chat_with, text, fallback):
    chat = chat_with(agent)
    [reply] = chat.say(text)
    assert reply and chat.generated["fallback"] == fallback
    assert chat.say("who wrote Emma?") == ["Emma is by Jane Austen."]


def test_generation_is_off_the_event_loop_and_its_failure_is_not_silence(agent, monkeypatch, caplog):
    started, others_served = threading.Event(), threading.Event()

    def stuck_then_broken(*arguments, **options):
        started.set()
        assert others_served.wait(120)
        raise RuntimeError("the disk is gone")

    async def two_users():
        slow = asyncio.create_task(agent.handle_text("lovely weather today", sender_id="slow"))
        await asyncio.to_thread(started.wait, 120)
        quick = await agent.handle_text("who wrote Emma?", sender_id="quick")
        others_served.set()
        return quick, await slow

    monkeypatch.setattr(Engine, "answer", stuck_then_broken)
    [quick], [slow] = asyncio.run(two_users())
    assert quick["text"] == "Emma is by Jane Austen."
    assert slow["text"].startswith("Sorry, I don't have a good answer") and "the disk is gone" in caplog.text


def test_unseen_paraphrases_reach_their_task(agent, root):
    rows = [json.loads(line) for line in (root / "tests/heldout/paraphrases.jsonl").read_text().splitlines()]
    intents = [asyncio.run(agent.parse_message(row["utterance"]))["intent"]["name"] for row in rows]
    assert sum(intent == row["intent"] for intent, row in zip(intents, rows, strict=True)) >= 0.9 * len(rows)


def test_convline_test_plays_stories_with_history(root, bookshop, endpoints, tmp_path, capsys):
    stories = root / "tests" / "follow_ups" / "test_follow_ups.yml"
    (tmp_path / "test_wrong.yml").write_text(
        stories.read_text().replace("story: ", "story: wrongly, ").replace("much is Dune?", "much is Emma?")
    )
    assert (
        main(["test", str(stories), str(tmp_path), "--model", str(bookshop), "--endpoints", str(endpoints)])
        == 1
    )
    report = capsys.readouterr().out
    assert "- rewrite: how much is Emma?" in report and "+ rewrite: how much is Dune?" in report
    assert "3 of 4 stories passed" in report
