"""A real Rasa server, in a process of its own, whose channels talk to the mocks."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from channels.mocks.platform import numbers
from channels.waiting import until
from processes import free_port

TESTS = Path(__file__).parents[1]
RASA = [sys.executable, "-m", "rasa"]
CLASSES = {
    "telegram": "convline.components.channels.TelegramChannel",
    "telegram_webhook": "channels.bot.stub.TelegramWebhook",
    "slack": "convline.components.channels.SlackChannel",
    "slack_events": "channels.bot.stub.SlackEvents",
}
STUB = {"nlg": {"type": "channels.bot.stub.StubNLG"}}


def environment():
    """Without any real token that the developer has exported."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("TELEGRAM_", "SLACK_"))
    }
    return inherited | {
        "RASA_TELEMETRY_ENABLED": "false",
        "PYTHONPATH": str(TESTS),
        "TICKET_LOCK_LIFETIME": "10",  # how long Rasa's lock outlives a killed process
    }


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Gate:
    """Holds the stub generator in the middle of a turn."""

    def __init__(self, folder):
        self._path = folder / f"gate{next(numbers)}"
        self.command = f"wait {self._path.name}"

    def reached(self):
        until(self._path.with_suffix(".reached").exists)

    def open(self):
        self._path.with_suffix(".open").touch()


class RasaServer:
    def __init__(self, model, folder, platforms, endpoints=STUB):
        self.folder, self._platforms = folder, platforms
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.log = folder / f"{self._port}.log"
        self.starts = 0
        self.take_webhooks()
        credentials = {CLASSES[mock.channel]: mock.credentials() for mock in platforms}
        self._command = [*RASA, "run", "--debug", "--enable-api", "--model", str(model)]
        self._command += ["--interface", "127.0.0.1", "--port", str(self._port)]
        for name, content in (("credentials", credentials), ("endpoints", endpoints)):
            path = folder / f"{self._port}-{name}.yml"
            path.write_text(json.dumps(content))
            self._command += [f"--{name}", str(path)]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def take_webhooks(self):
        """The platforms that push events now push them here."""
        for mock in self._platforms:
            if mock.channel in ("telegram_webhook", "slack_events"):
                mock.webhook = f"{self.url}/webhooks/{mock.channel}/webhook"

    def start(self):
        self.starts += 1
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=environment(), stdout=log, stderr=subprocess.STDOUT
            )

    def ready(self):
        until(lambda: listening(self._port) or self.process.poll() is not None, seconds=600)
        assert self.process.poll() is None, self.log.read_text()[-3000:]
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
