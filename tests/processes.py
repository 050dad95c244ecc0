"""Servers that tests start on loopback, and stop by their own handle."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

BIN = Path(sys.executable).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, url, **options):
    """Runs `command` until the block ends, entering once `url` answers 200."""
    process = subprocess.Popen([str(part) for part in command], **options)
    try:
        for _ in range(3000):
            assert process.poll() is None, f"{command} exited with {process.returncode}"
            with suppress(httpx.TransportError):
                if httpx.get(url, trust_env=False).is_success:
                    break
            time.sleep(0.1)
        else:
            raise AssertionError(f"{url} never answered")
        yield process
    finally:
        process.kill()
        process.wait()
