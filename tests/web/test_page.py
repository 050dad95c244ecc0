"""The web page in headless Chromium, on the example bot."""

import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from processes import BIN, free_port, serving

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def url(root, bookshop, endpoints, tmp_path_factory):
    port = free_port()
    command = [BIN / "rasa", "run", "--model", bookshop, "--endpoints", endpoints, "--interface", "127.0.0.1"]
    command += ["--port", port, "--credentials", root / "deploy" / "web.yml"]
    address = f"http://127.0.0.1:{port}/webhooks/web/"
    with serving(command, address, cwd=tmp_path_factory.mktemp("web")):
        yield address


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, url):
    def open_page(width=900):
        page = browser.new_context(viewport={"width": width, "height": 700}).new_page()
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(url)
        expect(page.locator("#welcome")).to_be_visible()
        return page

    requested, errors = [], []
    yield open_page
    assert not errors
    assert all(address.startswith(url) for address in requested)


def say(page, text):
    page.keyboard.insert_text(text)
    return submit(page)


def submit(page):
    with page.expect_response("**/conversation", timeout=120_000):
        page.keyboard.press("Enter")
    expect(page.locator(".pending")).to_have_count(0)
    return page.locator("#turns > li").last


def test_a_follow_up_is_shown_rewritten_and_stays_with_its_visitor(visit):
    page = visit()
    say(page, "do you have Dune?")
    turn = say(page, "👍🏽 how much is it?")
    expect(turn.locator("mark")).to_have_text("Dune")
    expect(turn.locator(".bot")).to_have_text("Dune costs $10.99.")
    page.reload()
    expect(page.locator("#turns > li")).to_have_count(2)
    expect(visit().locator("#turns > li")).to_have_count(0)


def test_a_plan_is_edited_by_keyboard_on_a_phone(visit):
    page = visit(width=360)
    turn = say(page, "I had a lovely walk this morning")
    for _ in range(turn.locator(".chip").count()):
        turn.get_by_label("Remove convline").first.press("Enter")
    page.keyboard.press("Enter")  # the focus has moved to "Add"
    expect(say(page, "jazz").locator(".bot")).to_contain_text("jazz", ignore_case=True)
    expect(page.locator("#turns > li")).to_have_count(1)
    expect(turn.locator(".chip input")).to_have_value("jazz")
    assert page.evaluate("document.querySelector('main').scrollWidth") <= 360


def test_markup_and_intents_stay_text(visit):
    page = visit()
    markup = "<img src=x onerror=alert(1)> <b>{name}</b> &amp;"
    expect(say(page, markup).locator(".user")).to_have_text(markup)
    expect(page.locator("#turns img, #turns b")).to_have_count(0)
    expect(say(page, '/ask_price{"book": "Emma"}').locator(".user")).to_have_text('ask_price{"book": "Emma"}')


def test_bad_posts_are_refused(url):
    with httpx.Client(base_url=url, trust_env=False) as client:
        assert client.post("conversation", json={"text": "hi"}).status_code == 403
        client.get("conversation")
        assert client.post("conversation", data={"text": "hi"}).status_code == 403
        assert client.post("conversation", json={"text": "a" * 100_000}).status_code == 413
        assert client.post("conversation", json={"button": "/order_book"}).status_code == 400
        assert client.get("conversation").json() == {"turns": []}
