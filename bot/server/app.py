"""The HTTP API. Its fields are those of the filters."""

import asyncio
import hmac
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

from sanic import Request as HttpRequest
from sanic import Sanic, response
from sanic.exceptions import SanicException
from sanic.response import HTTPResponse

from convline.deadline import Deadline
from convline.engine import REPLIES_AT_ONCE, Engine
from convline.errors import InputError
from convline.records import MAX_RECORD_BYTES, Record, parse_record
from convline.request import Request
from convline.server.metrics import Metrics

logger = logging.getLogger(__name__)

MAX_WAITING = 64  # requests, counting those being served


class ModelServer:
    def __init__(self, engine: Engine, token: str | None) -> None:
        self.engine, self.ready, self.waiting = engine, False, 0
        self._token = token
        self._threads = ThreadPoolExecutor(REPLIES_AT_ONCE, thread_name_prefix="convline")
        self._metrics = Metrics(lambda: self.waiting)
        self._jobs: dict[str, Callable[[Record, Deadline], dict[str, Any]]] = {
            "rewrite": lambda record, _: asdict(engine.understander.rewrite([Request.parse(record).turn])[0]),
            "analyze": lambda record, _: asdict(engine.understander.analyze([Request.parse(record).turn])[0]),
            "reply": self._reply,
            "plans": self._plans,
        }

    def app(self) -> Sanic:
        app = Sanic("convline", configure_logging=False)
        app.config.update(REQUEST_MAX_SIZE=MAX_RECORD_BYTES, MOTD=False, ACCESS_LOG=False)
        app.config.RESPONSE_TIMEOUT = int(self.engine.settings.deadline) + 60

        @app.get("/health")
        async def health(request: HttpRequest) -> HTTPResponse:
            return response.json({"status": "ok"})

        @app.get("/ready")
        async def ready(request: HttpRequest) -> HTTPResponse:
            return response.json({"ready": self.ready}, 200 if self.ready else 503)

        @app.get("/metrics")
        async def metrics(request: HttpRequest) -> HTTPResponse:
            return self._refusal(request) or response.raw(self._metrics.text(), content_type=Metrics.TYPE)

        async def job(request: HttpRequest) -> HTTPResponse:
            name, started = request.path.strip("/"), time.monotonic()
            answer = self._refusal(request) or await self._run(name, request.body)
            self._metrics.observe(name, answer.status, time.monotonic() - started)
            return answer

        for name in self._jobs:
            app.add_route(job, f"/{name}", methods=["POST"], name=name)

        @app.exception(SanicException)
        async def protocol_error(request: HttpRequest, error: SanicException) -> HTTPResponse:
            return _error(error.status_code, str(error))

        return app

    def _refusal(self, request: HttpRequest) -> HTTPResponse | None:
        given = request.headers.get("authorization", "").encode(errors="replace")
        if self._token and not hmac.compare_digest(given, f"Bearer {self._token}".encode()):
            return _error(
                401, "send the token as 'Authorization: Bearer TOKEN'", {"WWW-Authenticate": "Bearer"}
            )
        return None

    async def _run(self, name: str, body: bytes) -> HTTPResponse:
        if not self.ready:
            return _error(503, "the server is starting or stopping", {"Retry-After": "5"})
        if self.waiting >= MAX_WAITING:
            return _error(429, f"{MAX_WAITING} requests are already waiting", {"Retry-After": "1"})
        deadline = Deadline(self.engine.settings.deadline)
        self.waiting += 1
        try:
            work = self._threads.submit(self._jobs[name], parse_record(body), deadline)
            return response.json(await asyncio.wrap_future(work))
        except InputError as error:
            return _error(400, str(error))
        except Exception:
            logger.exception("The %s request failed.", name)
            return _error(500, "the request failed; the server's log has the cause")
        finally:
            self.waiting -= 1
            deadline.cancel()  # Sanic cancels this handler when the client hangs up

    def _reply(self, record: Record, deadline: Deadline) -> dict[str, Any]:
        reply = self.engine.answer(Request.parse_for_reply(record), None, _integer(record, "seed"), deadline)
        self._metrics.replies.labels(reply.fallback or "none").inc()
        return asdict(reply)

    def _plans(self, record: Record, deadline: Deadline) -> dict[str, Any]:
        count = _integer(record, "count")
        turn, seed = Request.parse(record).turn, _integer(record, "seed")
        return {
            "plans": self.engine.plans(
                *turn, count=3 if count is None else count, seed=seed, deadline=deadline
            )
        }


def _integer(record: Record, key: str) -> int | None:
    if (value := record.get(key)) is not None and type(value) is not int:
        raise InputError(f"'{key}' must be a whole number")
    return value


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> HTTPResponse:
    return response.json({"error": message}, status, headers)
