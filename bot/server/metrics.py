"""The server's Prometheus metrics."""

from collections.abc import Callable

import prometheus_client as prometheus


class Metrics:
    TYPE = prometheus.CONTENT_TYPE_LATEST

    def __init__(self, waiting: Callable[[], int]) -> None:
        registry = self._registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        prometheus.Gauge("convline_waiting", "Requests queued or running", registry=registry).set_function(
            waiting
        )
        self._seconds = prometheus.Histogram(
            "convline_request_seconds", "Time to answer", ["endpoint", "status"], registry=registry
        )
        self.replies = prometheus.Counter(
            "convline_replies", "Replies, by the reason for a fallback", ["fallback"], registry=registry
        )

    def observe(self, endpoint: str, status: int, seconds: float) -> None:
        self._seconds.labels(endpoint, status).observe(seconds)

    def text(self) -> bytes:
        return prometheus.generate_latest(self._registry)
