"""A server in a process of its own, which can be killed and started again."""

import subprocess
from contextlib import suppress

from channels.waiting import until


class Service:
    def __init__(self, command, log, is_ready, **options):
        """`options` are those of `subprocess.Popen`."""
        self._command, self._log, self._options = [str(part) for part in command], log, options
        self._is_ready = is_ready

    def start(self):
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                self._command, stdout=log, stderr=subprocess.STDOUT, **self._options
            )

    def wait(self):
        until(lambda: self._process.poll() is not None or self._is_ready(), seconds=600)
        assert self._process.poll() is None, f"{self._log} ends:\n{self._log.read_text()[-3000:]}"

    def stop(self):
        """Asks first, so that nginx and PostgreSQL take their children with them."""
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(30)
        self.kill()

    def kill(self):
        self._process.kill()
        self._process.wait()
