"""The example bot, with its real models, as `make telegram` and `make slack` run it."""

from contextlib import closing

import pytest
from channels.mocks.slack import MockSlack
from channels.mocks.telegram import MockTelegram
from channels.server import TESTS, RasaServer
from ruamel.yaml import YAML

ROOT = TESTS.parent
MODEL = ROOT / "models" / "bookshop.tar.gz"

pytestmark = pytest.mark.skipif(not MODEL.exists(), reason="`make setup` has not trained the example bot")


@pytest.fixture(scope="module")
def bookshop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bookshop")
    (folder / "data").symlink_to(ROOT / "data")
    endpoints = YAML(typ="safe").load(ROOT / "endpoints.yml")
    endpoints["nlg"]["deadline"] = 100  # a busy machine must not turn a reply into the fallback
    with (
        closing(MockTelegram("telegram")) as telegram,
        closing(MockSlack("slack")) as slack,
        RasaServer(MODEL, folder, [telegram, slack], endpoints) as server,
    ):
        server.ready()
        yield {"telegram": telegram, "slack": slack}
        assert not telegram.violations + slack.violations


@pytest.fixture(params=["telegram", "slack"])
def platform(request, bookshop):
    return bookshop[request.param]


def test_a_follow_up_resolves_from_its_own_conversation_only(platform):
    ann, bob, stranger = (platform.new_chat() for _ in range(3))
    platform.ask(ann, "who wrote Dune?")
    platform.ask(bob, "who wrote Emma?")
    assert platform.ask(ann, "how much is it?").text == "Dune costs $10.99."
    assert platform.ask(bob, "how much is it?").text == "Emma costs $7.50."
    assert "costs" not in platform.ask(stranger, "how much is it?").text


def test_buttons_show_the_plan_and_redo_the_reply_with_another(platform, chat):
    reply = platform.ask(chat, "I spent the weekend listening to old jazz records.")
    platform.press(chat, reply.buttons["Plan"])
    plan = platform.shown(chat, 2)[1]
    assert plan.text.startswith("plan: ")

    title, data = next(iter(plan.buttons.items()))
    platform.press(chat, data)
    redone = platform.shown(chat, 3)[2]
    platform.press(chat, redone.buttons["Plan"])
    assert platform.texts(chat, 4)[3].startswith(f"plan: {title.removesuffix('…')}")
