"""Tokens: one plain line when they are wrong, and never in a log."""

import os

import pytest
from channels.mocks import slack, telegram
from channels.server import TESTS
from processes import free_port
from rasa.core.run import create_http_input_channels
from rasa.shared.exceptions import RasaException


@pytest.fixture
def load(monkeypatch, mock_telegram, mock_slack):
    """Builds a channel as `make telegram` or `make slack` would, from these variables."""
    for name in list(os.environ):
        if name.startswith(("TELEGRAM_", "SLACK_")):
            monkeypatch.delenv(name)

    def load(channel, **variables):
        addresses = {"TELEGRAM_API_URL": mock_telegram.url, "SLACK_API_URL": mock_slack.url}
        for name, value in (addresses | variables).items():
            monkeypatch.setenv(name, value)
        return create_http_input_channels(None, str(TESTS.parent / "deploy" / f"{channel}.yml"))[0]

    return load


def test_the_shipped_credentials_need_only_tokens(load):
    assert load("telegram", TELEGRAM_TOKEN=f"{telegram.TOKEN}\n").name() == "telegram"
    assert load("slack", SLACK_BOT_TOKEN=slack.BOT_TOKEN, SLACK_APP_TOKEN=slack.APP_TOKEN).name() == "slack"


@pytest.mark.parametrize(
    ("channel", "variables", "expected"),
    [
        ("telegram", {}, "missing; set TELEGRAM_TOKEN"),
        ("telegram", {"TELEGRAM_TOKEN": "hush"}, "malformed; set TELEGRAM_TOKEN"),
        ("telegram", {"TELEGRAM_TOKEN": "1:hush"}, "Unauthorized; check TELEGRAM_TOKEN"),
        ("telegram", {"TELEGRAM_TOKEN": "1:hush", "TELEGRAM_WEBHOOK_SECRET": "hush"}, "TELEGRAM_WEBHOOK_URL"),
        ("slack", {}, "missing; set SLACK_BOT_TOKEN"),
        ("slack", {"SLACK_BOT_TOKEN": "xapp-hush"}, "malformed; set SLACK_BOT_TOKEN"),
        ("slack", {"SLACK_BOT_TOKEN": "xoxb-hush"}, "set SLACK_APP_TOKEN"),
        ("slack", {"SLACK_BOT_TOKEN": "xoxb-hush", "SLACK_APP_TOKEN": "xapp-hush"}, "check SLACK_BOT_TOKEN"),
        (
            "slack",
            {"SLACK_BOT_TOKEN": slack.BOT_TOKEN, "SLACK_APP_TOKEN": "xapp-hush"},
            "check SLACK_APP_TOKEN",
        ),
    ],
)
def test_a_missing_or_wrong_token_gives_one_line(load, channel, variables, expected):
    with pytest.raises(
        RasaException, match=expected
    ) as raised:  # the kind that Rasa prints without a traceback
        load(channel, **variables)
    assert "\n" not in str(raised.value)
    assert "hush" not in str(raised.value)


def test_an_unreachable_platform_gives_one_line(load):
    with pytest.raises(RasaException, match="Cannot connect"):
        load("telegram", TELEGRAM_TOKEN="1:hush", TELEGRAM_API_URL=f"http://127.0.0.1:{free_port()}")


def test_no_secret_reaches_the_debug_log(server, served):
    chats = {platform: platform.new_chat() for platform in served.values()}
    for platform, chat in chats.items():
        platform.faults[str(chat)] = [500, 403]
        platform.say(chat, "refused")
        platform.say(chat, "accepted")
    for platform, chat in chats.items():
        platform.shown(chat, 1)
    log = server.log.read_text()
    assert "DEBUG" in log
    assert "sendMessage failed" in log
    secrets = (
        telegram.TOKEN.partition(":")[2],
        telegram.SECRET,
        slack.BOT_TOKEN,
        slack.APP_TOKEN,
        slack.SECRET,
    )
    assert [secret for secret in (*secrets, slack.TICKET) if secret.lower() in log.lower()] == []
