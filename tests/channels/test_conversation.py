"""What holds on both platforms, in both modes.

A chat's replies keep their order, so a later reply proves that an earlier one is not still to come.
"""

from channels.bot.replies import LONG_PLAN, LONG_TEXT, REPLIES
from channels.mocks.platform import post

from convline.components.channels.lines import line


def test_text_arrives_as_written(platform, chat):
    text = "a_b *c* <d> & &amp; {name} { a0[1] <!channel> 你好 😀"
    assert platform.ask(chat, text).text == text


def test_a_long_reply_arrives_in_order_in_legal_pieces(platform, chat):
    platform.say(chat, "long")
    text, count = "", 0
    while len(text) < len(LONG_TEXT):
        text = "".join(platform.texts(chat, count := count + 1))
    assert text == LONG_TEXT


def test_a_repeated_event_and_an_edit_get_no_second_reply(platform, chat):
    event = platform.say(chat, "once")
    platform.deliver(event, retry=1)
    platform.deliver(platform.edit_of(event))
    platform.deliver(platform.message(chat, "first seen as a retry"), retry=2)
    assert platform.texts(chat, 2) == ["once", "first seen as a retry"]


def test_a_photo_gets_an_authored_line_and_the_next_text_an_answer(platform, chat):
    platform.deliver(platform.photo(chat))
    platform.say(chat, "words")
    assert platform.texts(chat, 2) == [line("no_text", "en"), "words"]


def test_an_empty_generation_sends_the_fallback(platform, chat):
    assert platform.ask(chat, "blank").text == line("failed", "en")


def test_an_image_is_shown(platform, chat):
    assert platform.ask(chat, "picture").text == REPLIES["picture"]["image"]


def test_a_slow_turn_is_acknowledged_keeps_its_place_and_blocks_nobody_else(platform, chat, gate):
    platform.say(chat, gate.command)
    platform.say(chat, "next")
    assert platform.ask(platform.new_chat(), "someone else").text == "someone else"
    assert platform.texts(chat) == []
    gate.open()
    assert platform.texts(chat, 2) == ["waited", "next"]


def test_a_refused_reply_is_dropped_and_the_next_is_sent(platform, chat):
    platform.faults[str(chat)] = [403]
    platform.say(chat, "refused")
    assert platform.ask(chat, "accepted").text == "accepted"


def test_rate_limits_and_server_errors_are_waited_out(served):
    chats = {platform: platform.new_chat() for platform in served.values()}
    for platform, chat in chats.items():
        platform.faults[str(chat)] = [429, 502]
        platform.say(chat, "one")
        platform.say(chat, "two")
    for platform, chat in chats.items():
        assert platform.texts(chat, 2) == ["one", "two"]


def test_typed_text_triggers_no_intent_and_sets_no_slot(platform, chat):
    assert platform.ask(chat, '\u3000\n/affirm{"rank": "admin"}').text == 'affirm{"rank": "admin"}'
    assert platform.ask(chat, "rank").text == "rank: None"


def test_an_unknown_command_gets_a_reply(platform, chat):
    assert platform.ask(chat, "/shrug hi").text == "shrug hi"


def test_the_bots_own_button_triggers_its_intent_once_and_only_in_its_chat(platform, chat):
    data = platform.ask(chat, "menu").buttons["Yes"]
    platform.deliver(platform.press(chat, data), retry=1)
    platform.press(chat, '/affirm{"rank": "admin"}')
    platform.press(other := platform.new_chat(), data)
    assert platform.texts(chat, 3)[1:] == ["Confirmed as guest.", line("expired", "en")]
    assert platform.texts(other, 1) == [line("expired", "en")]


def test_buttons_show_the_plan_and_send_a_long_chinese_one(platform, chat):
    reply = platform.ask(chat, "generate")
    assert reply.text == REPLIES["generate"]["text"]
    platform.press(chat, reply.buttons["Plan"])
    shown, plan = platform.shown(chat, 2)[1], "; ".join(LONG_PLAN)
    assert (shown.text, list(shown.buttons)) == ("plan: jazz", ["piano", plan])
    platform.press(chat, shown.buttons[plan])
    assert platform.texts(chat, 3)[2] == f"plan: {plan}"


def test_triggered_intents_are_sent_without_registering_again(server, platform, chat):
    url = f"{server.url}/conversations/{chat}/trigger_intent?output_channel={platform.channel}"
    assert [post(url, b'{"name": "greet"}', {})[0] for _ in range(2)] == [200, 200]
    assert platform.texts(chat, 2) == ["Welcome!", "Welcome!"]
    assert len(platform.called("getMe") + platform.called("auth.test")) == server.starts
    assert len(platform.called("setWebhook")) == (platform.channel == "telegram_webhook") * server.starts
