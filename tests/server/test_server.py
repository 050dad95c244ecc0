"""A real `convline serve`, on the shipped weights."""

import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from processes import BIN, free_port, serving

from convline.cli import main
from convline.dialogue.responder import Responder
from convline.dialogue.transcript import Transcript
from convline.errors import InputError
from convline.server.app import MAX_WAITING

TOKEN = "open-sesame"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings, port = tmp_path_factory.mktemp("server") / "settings.yml", free_port()
    settings.write_text("languages: [en]\ndeadline: 600\nmessages: {bot: Beep.}\n")
    url = f"http://127.0.0.1:{port}"
    command = [BIN / "convline", "serve", "--port", port, "--settings", settings]
    with serving(command, f"{url}/ready", env={**os.environ, "CONVLINE_TOKEN": TOKEN}) as process:
        process.url = url
        yield process


@pytest.fixture(scope="module")
def client(server):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=600, trust_env=False) as client:
        yield client


def wait_for_queue(client, length):
    for _ in range(3000):
        if f"convline_waiting {length}.0" in client.get("/metrics").text:
            return
        time.sleep(0.05)
    raise AssertionError(f"the queue never held {length}")


def respond(settings, text):
    return asyncio.run(Responder.start(settings).respond(Transcript.read([{"event": "user", "text": text}])))


def test_each_job(client):
    turn = {"utterance": "how much is it?", "history": ["do you have Dune?", "Yes."]}
    assert client.post("/rewrite", json=turn).json()["rewrite"] == "how much is Dune?"
    assert client.post("/analyze", json={"utterance": "who won the NBA finals"}).json()["topic"] == "Sports"
    assert (
        "jazz"
        in client.post("/reply", json={"utterance": "hi", "convlines": ["jazz"]}).json()["reply"].lower()
    )
    assert len(client.post("/plans", json={"utterance": "hi", "count": 1}).json()["plans"]) == 1
    assert 'convline_request_seconds_count{endpoint="reply",status="200"} 1.0' in client.get("/metrics").text


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b'{"utterance": 1}', 400),
        (b'{"utterance": "a", "seed": "b"}', 400),
        (b" " * (2**20 + 1), 413),
    ],
    ids=["empty", "type", "seed", "size"],
)
def test_bad_requests(client, body, status):
    answer = client.post("/reply", content=body)
    assert answer.status_code == status and answer.json()["error"]


def test_only_health_and_readiness_are_open_without_the_token(client):
    wrong = {"Authorization": "Bearer guess"}
    assert client.post("/reply", json={"utterance": "hi"}, headers=wrong).status_code == 401
    assert [client.get(path, headers=wrong).status_code for path in ("/metrics", "/health")] == [401, 200]


def test_a_public_address_needs_a_token(monkeypatch, capsys):
    monkeypatch.delenv("CONVLINE_TOKEN", raising=False)
    assert main(["serve", "--host", "0.0.0.0"]) == 2
    assert "CONVLINE_TOKEN" in capsys.readouterr().err


def test_overload_is_refused_and_abandoned_requests_are_dropped(server, client):
    async def crowd():
        async with httpx.AsyncClient(headers=client.headers, timeout=600, trust_env=False) as many:
            body = {"utterance": "tell me a long story"}
            posts = [
                asyncio.create_task(many.post(f"{server.url}/reply", json=body))
                for _ in range(MAX_WAITING + 1)
            ]
            first = await next(asyncio.as_completed(posts))
            for post in posts:
                post.cancel()
            return first

    refused = asyncio.run(crowd())
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    wait_for_queue(client, 0)


def test_a_rasa_worker_uses_the_server_and_falls_back_without_it(server, caplog):
    assert respond({"url": server.url, "token": TOKEN, "deadline": 600}, "are you a bot?")["text"] == "Beep."
    assert respond({"url": server.url, "token": "guess"}, "hi")["convline"] == {"fallback": "error"}
    assert respond({"url": f"http://127.0.0.1:{free_port()}"}, "hi")["convline"] == {"fallback": "error"}
    assert "401" in caplog.text and "cannot reach the model server" in caplog.text
    with pytest.raises(InputError, match="'persona' belongs to"):
        Responder.start({"url": server.url, "persona": "x"})


def test_a_stop_lets_a_running_request_finish(server, client):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            client.post, "/reply", json={"utterance": "hi", "convlines": ["bees", "tea", "Peru"]}
        )
        wait_for_queue(client, 1)
        server.terminate()
        assert running.result().json()["fallback"] not in ("deadline", "error")
    assert server.wait(120) == 0
