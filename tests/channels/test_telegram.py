import json

import pytest
from channels.mocks.platform import numbers, post
from channels.mocks.telegram import BOT, SECRET
from channels.waiting import until

from convline.components.channels.lines import line


@pytest.fixture(params=["telegram", "telegram_webhook"])
def platform(request, served):
    return served[request.param]


def test_start_greets(platform, chat):
    assert platform.ask(chat, "/start from-a-link").text == "Welcome!"


def test_updates_without_a_message_are_acknowledged(platform, chat):
    message = platform.message(chat, "news")["message"]
    for kind in ("my_chat_member", "channel_post", "invented_next_year"):
        platform.deliver({"update_id": next(numbers), kind: message})
    platform.deliver({"update_id": next(numbers), "message": {"text": "with no chat"}})
    platform.say(chat, None, pinned_message=message)
    assert platform.ask(chat, "words").text == "words"


def test_a_sticker_is_answered_in_the_persons_language(platform, chat):
    person = {"from": {"id": chat, "language_code": "zh-hans"}}
    assert platform.ask(chat, None, sticker={}, **person).text == line("no_text", "zh")


def test_an_album_gets_one_line(platform, chat):
    for _ in range(3):
        platform.say(chat, None, photo=[], media_group_id=str(chat))
    platform.say(chat, "words")
    assert platform.texts(chat, 2) == [line("no_text", "en"), "words"]


def test_typing_shows_during_a_turn(platform, chat, gate):
    platform.say(chat, gate.command)
    until(lambda: {"action": "typing", "chat_id": str(chat)} in platform.called("sendChatAction"))


def test_in_a_group_the_bot_speaks_only_when_addressed(platform, chat):
    group = -chat
    for text in ("just chatting", "/start@other_bot", "mail me@shop_bot.example", "@shop_bots"):
        platform.say(group, text)
    platform.say(group, None, sticker={})
    asked = platform.say(group, "😀 @Shop_Bot hi")["message"]
    [reply] = platform.shown(group, 1)
    assert reply.text == "😀 hi"
    assert json.loads(reply.arguments["reply_parameters"])["message_id"] == asked["message_id"]


def test_people_and_topics_in_a_group_keep_separate_histories(served):
    platform = served["telegram"]
    group, topic = -platform.new_chat(), {"is_topic_message": True, "message_thread_id": 5}
    platform.ask(group, "@shop_bot mine")
    assert platform.ask(group, "history", user=8, reply_to_message={"from": BOT}).text == "history: "
    reply = platform.ask(group, "/history@shop_bot", **topic)
    assert (reply.text, reply.arguments["message_thread_id"]) == ("history: ", "5")


def test_the_webhook_checks_the_secret(served):
    platform = served["telegram_webhook"]
    chat = platform.new_chat()
    for secret in ("", "wrong", "é"):
        assert platform.push(platform.message(chat, "forged"), secret) == 401
    assert post(platform.webhook, b"{", {"X-Telegram-Bot-Api-Secret-Token": SECRET})[0] == 400
    assert platform.ask(chat, "genuine").text == "genuine"


def test_a_polling_bot_has_no_open_webhook(server):
    assert post(f"{server.url}/webhooks/telegram/webhook", b'{"update_id": 1}', {})[0] == 401


def test_polling_resumes_after_failures(served):
    platform = served["telegram"]
    platform.poll_faults = [502, 0]
    assert platform.ask(platform.new_chat(), "still there?").text == "still there?"
