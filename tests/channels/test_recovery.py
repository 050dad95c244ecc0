"""Processes that die, and replicas that share the work."""

from contextlib import closing

from channels.bot.replies import LONG_PLAN
from channels.mocks.slack import MockSlack
from channels.mocks.telegram import MockTelegram
from channels.server import STUB, TESTS, Gate, RasaServer
from ruamel.yaml import YAML

PLAN = "; ".join(LONG_PLAN)


def test_acknowledged_messages_and_buttons_survive_a_kill(server, served):
    chats = {platform: platform.new_chat() for platform in served.values()}
    gates, buttons, events = {platform: Gate(server.folder) for platform in chats}, {}, {}
    for platform, chat in chats.items():
        buttons[platform] = platform.ask(chat, "plan?").buttons[PLAN]
        platform.say(chat, gates[platform].command)
        events[platform] = platform.say(chat, "queued")
        gates[platform].reached()

    server.kill()
    for gate in gates.values():
        gate.open()
    server.start()
    server.ready()

    for platform, chat in chats.items():
        platform.deliver(events[platform], retry=1)
        platform.press(chat, buttons[platform])
    for platform, chat in chats.items():
        assert platform.texts(chat, 4) == ["plan: jazz", "waited", "queued", f"plan: {PLAN}"]


def test_a_conversation_survives_a_restart_on_the_default_tracker_store(stub_model, mock_telegram, tmp_path):
    shipped = YAML(typ="safe").load(TESTS.parent / "endpoints.yml")
    chat = mock_telegram.new_chat()
    with RasaServer(stub_model, tmp_path, [mock_telegram], shipped | STUB) as server:
        server.ready()
        mock_telegram.ask(chat, "remember me")
        server.process.terminate()
        server.process.wait()
        server.start()
        server.ready()
        assert mock_telegram.ask(chat, "history").text == "history: remember me"


def test_replicas_answer_once_in_order_and_take_over_from_the_dead(stub_model, redis_port, tmp_path):
    endpoints = STUB | {"lock_store": {"type": "redis", "url": "127.0.0.1", "port": redis_port}}
    with (
        closing(MockTelegram("telegram_webhook")) as telegram,
        closing(MockSlack("slack_events")) as slack,
        RasaServer(stub_model, tmp_path, [telegram, slack], endpoints) as first,
        RasaServer(stub_model, tmp_path, [telegram, slack], endpoints) as second,
    ):
        replicas = [first.ready(), second.ready()]
        chats = {platform: platform.new_chat() for platform in (telegram, slack)}
        for platform, chat in chats.items():
            for text in ("one", "two", "plan?"):
                event = platform.message(chat, text)
                for retry, replica in enumerate(replicas):
                    replica.take_webhooks()
                    platform.deliver(event, retry)
                replicas.reverse()
        for platform, chat in chats.items():
            assert platform.texts(chat, 3) == ["one", "two", "plan: jazz"]

        first.take_webhooks()
        chats = {platform: platform.new_chat() for platform in chats}
        gates, buttons = {platform: Gate(tmp_path) for platform in chats}, {}
        for platform, chat in chats.items():
            platform.say(chat, "plan?")
            platform.say(chat, gates[platform].command)
            buttons[platform] = platform.shown(chat, 1)[0].buttons[PLAN]
            gates[platform].reached()
        first.kill()
        second.take_webhooks()
        for platform, chat in chats.items():
            gates[platform].open()
            platform.press(chat, buttons[platform])
        for platform, chat in chats.items():
            assert platform.texts(chat, 3) == ["plan: jazz", "waited", f"plan: {PLAN}"]
            assert not platform.violations
        assert not list(tmp_path.glob("*.db"))
