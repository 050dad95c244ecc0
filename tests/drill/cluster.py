"""The shipped configuration, with a loopback port for each machine and the mocks for platforms."""

import json
import secrets
from contextlib import ExitStack, closing, suppress
from string import Template

import httpx
import psycopg2
from channels.mocks import slack as mock_slack
from channels.mocks import telegram as mock_telegram
from channels.server import RASA, TESTS, environment
from channels.waiting import until
from drill import debian
from drill.service import Service
from processes import BIN, free_port
from redis import Redis

ROOT = TESTS.parent
SHIPPED = ROOT / "deploy" / "cluster"

_REPLICAS = ("REPLICA_1", "REPLICA_2")
_MODEL_SERVERS = ("MODEL_SERVER_1", "MODEL_SERVER_2")
_PORTS = ("REDIS", "POSTGRES", "WEBHOOKS_ADDRESS", "MODELS_ADDRESS", *_REPLICAS, *_MODEL_SERVERS)


class Cluster:
    def __init__(self, folder, telegram, slack):
        self._folder, self._running = folder, ExitStack()
        self._http = self._running.enter_context(httpx.Client(trust_env=False, timeout=60))
        self._ports = _distinct_ports(_PORTS)
        self._addresses = {name: f"127.0.0.1:{port}" for name, port in self._ports.items()}
        self._secret = secrets.token_urlsafe().strip("-")
        for mock in (telegram, slack):
            mock.webhook = f"http://{self._addresses['WEBHOOKS_ADDRESS']}/webhooks/{mock.channel}/webhook"
        self._environment = environment() | {
            "MODELS_ADDRESS": self._addresses["MODELS_ADDRESS"],
            "CONVLINE_TOKEN": self._secret,
            "REDIS_HOST": "127.0.0.1",
            "REDIS_PORT": str(self._ports["REDIS"]),
            "REDIS_PASSWORD": self._secret,
            "POSTGRES_HOST": "127.0.0.1",
            "POSTGRES_PORT": str(self._ports["POSTGRES"]),
            "POSTGRES_PASSWORD": self._secret,
            "TELEGRAM_API_URL": telegram.url,
            "TELEGRAM_TOKEN": mock_telegram.TOKEN,
            "TELEGRAM_WEBHOOK_URL": telegram.webhook,
            "TELEGRAM_WEBHOOK_SECRET": mock_telegram.SECRET,
            "SLACK_API_URL": slack.url,
            "SLACK_BOT_TOKEN": mock_slack.BOT_TOKEN,
            "SLACK_SIGNING_SECRET": mock_slack.SECRET,
            "no_proxy": "127.0.0.1",
        }
        del self._environment["TICKET_LOCK_LIFETIME"]  # Rasa's default, as a deployment has
        self._redis = Redis("127.0.0.1", self._ports["REDIS"], db=1, password=self._secret)
        self.replicas = [self._replica(name) for name in _REPLICAS]
        self.model_servers = [self._model_server(name) for name in _MODEL_SERVERS]

    def start(self):
        (self._folder / "data").symlink_to(ROOT / "data")
        site = Template((SHIPPED / "nginx.conf").read_text()).safe_substitute(self._addresses)
        plumbing = [
            debian.redis(self._folder, self._ports["REDIS"], self._secret),
            debian.postgres(self._folder, self._ports["POSTGRES"], self._secret),
            debian.nginx(self._folder, self._ports["WEBHOOKS_ADDRESS"], site),
        ]
        for together in (plumbing, self.model_servers + self.replicas):
            for service in together:
                service.start()
                self._running.callback(service.stop)
            for service in together:
                service.wait()

    def close(self):
        self._running.close()

    def request(self, method, name, path, **options):
        return self._http.request(method, f"http://{self._addresses[name]}{path}", **options)

    def is_writing(self, number):
        """Whether that model server has a request in hand."""
        headers = {"Authorization": f"Bearer {self._secret}"}
        metrics = self.request("GET", _MODEL_SERVERS[number], "/metrics", headers=headers)
        return "convline_waiting 0.0" not in metrics.raise_for_status().text

    def settle(self):
        """Waits for the inbox to be empty, after which no reply is still to come."""
        until(lambda: not self._redis.keys("convline:*:senders"), seconds=300)

    def stored(self, chat):
        """The conversation's events in PostgreSQL."""
        login = {"user": "rasa", "password": self._secret, "dbname": "rasa"}
        with closing(psycopg2.connect(host="127.0.0.1", port=self._ports["POSTGRES"], **login)) as database:
            rows = database.cursor()
            rows.execute("SELECT data FROM events WHERE sender_id = %s ORDER BY id", [str(chat)])
            return [json.loads(data) for (data,) in rows]

    def _replica(self, name):
        command = [*RASA, "run", "--model", ROOT / "models" / "bookshop.tar.gz", "--interface", "127.0.0.1"]
        command += ["--endpoints", SHIPPED / "endpoints.yml", "--credentials", SHIPPED / "credentials.yml"]
        return self._service(name, command, "/")

    def _model_server(self, name):
        command = [BIN / "convline", "serve", "--settings", SHIPPED / "settings.yml"]
        return self._service(name, command, "/ready")

    def _service(self, name, command, probe):
        def is_ready():
            with suppress(httpx.TransportError):
                return self.request("GET", name, probe).is_success

        log, options = self._folder / f"{name.lower()}.log", {"cwd": self._folder, "env": self._environment}
        return Service([*command, "--port", self._ports[name]], log, is_ready, **options)


def _distinct_ports(names):
    ports = set()
    while len(ports) < len(names):
        ports.add(free_port())
    return dict(zip(names, ports, strict=True))
