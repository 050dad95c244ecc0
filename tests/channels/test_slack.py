import json

import pytest
from channels.mocks.platform import post
from channels.mocks.slack import TICKET
from channels.server import TESTS
from channels.waiting import until
from ruamel.yaml import YAML


@pytest.fixture(params=["slack", "slack_events"])
def platform(request, served):
    return served[request.param]


@pytest.fixture
def public(chat):
    return chat.replace("D", "C")


def test_the_mention_does_not_reach_rasa_and_the_reply_starts_a_thread(platform, public):
    reply = platform.ask(public, "<@UBOT> hi &amp; bye", ts="1.1")
    assert (reply.text, reply.arguments["thread_ts"]) == ("hi & bye", "1.1")


def test_a_mention_cannot_hide_a_command(platform, public):
    assert platform.ask(public, "<@UBOT> /affirm").text == "affirm"


def test_threads_and_direct_chats_keep_separate_histories(platform, chat, public):
    platform.ask(chat, "in private")
    platform.ask(public, "<@UBOT> first thread", ts="1.1")
    platform.ask(public, "<@UBOT> second thread", ts="2.2")
    reply = platform.ask(public, "<@UBOT> history", thread_ts="1.1")
    assert (reply.text, reply.arguments["thread_ts"]) == ("history: first thread", "1.1")
    reply = platform.ask(chat, "history")
    assert (reply.text, reply.arguments.get("thread_ts")) == ("history: in private", None)


def test_a_button_answers_in_its_thread(platform, public):
    data = platform.ask(public, "<@UBOT> menu", ts="1.1").buttons["Yes"]
    platform.press(public, data, thread_ts="1.1")
    reply = platform.shown(public, 2)[1]
    assert (reply.text, reply.arguments["thread_ts"]) == ("Confirmed as guest.", "1.1")


def test_the_bot_answers_only_people_who_address_it(platform, public):
    platform.say(public, "just chatting", type="message", channel_type="channel")
    platform.say(public, "<@UBOT> from a bot", bot_id="B1")
    platform.say(public, "<@UBOT> edited", edited={"ts": "2.2"})
    platform.say(public, "", type="member_joined_channel")
    platform.say(public, "<@UBOT>", type="message", channel_type="channel")
    assert platform.ask(public, "<@UBOT> hi").text == "hi"


def test_the_webhook_checks_the_signature_and_its_age(served):
    platform = served["slack_events"]
    chat = platform.new_chat()
    forged = platform.message(chat, "forged")
    assert platform.push(forged, secret="wrong")[0] == 401
    assert platform.push(forged, age=301)[0] == 401
    assert post(platform.webhook, json.dumps(forged).encode(), {})[0] == 401
    assert platform.ask(chat, "genuine").text == "genuine"


def test_the_request_url_can_be_verified(served):
    status, body = served["slack_events"].push({"type": "url_verification", "challenge": "abc"})
    assert (status, json.loads(body)) == (200, {"challenge": "abc"})


def test_socket_mode_has_no_open_webhook(server):
    assert post(f"{server.url}/webhooks/slack/webhook", b"{}", {})[0] == 401


@pytest.mark.parametrize("politely", [True, False])
def test_socket_mode_reconnects(server, served, politely):
    platform = served["slack"]
    platform.ask(platform.new_chat(), "connected")
    old = platform.socket
    if politely:
        platform.run(old.send_json({"type": "disconnect", "reason": "refresh_requested"}))
    else:
        platform.failed_handshakes = 1
        platform.run(old.close())
    until(lambda: platform.socket is not None and platform.socket is not old)
    assert platform.ask(platform.new_chat(), "again").text == "again"
    assert TICKET not in server.log.read_text()


def test_the_manifest_asks_for_what_the_channel_uses():
    manifest = YAML(typ="safe").load(TESTS.parent / "deploy" / "slack-manifest.yml")
    assert manifest["oauth_config"]["scopes"]["bot"] == ["app_mentions:read", "chat:write", "im:history"]
    assert manifest["settings"]["event_subscriptions"]["bot_events"] == ["app_mention", "message.im"]
    assert manifest["settings"]["interactivity"]["is_enabled"]
