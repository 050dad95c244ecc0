"""Where acknowledged messages wait, so that they outlive the process that received them."""

from typing import Protocol

from convline.components.channels.records import Job

LEASE_SECONDS = 15  # how long a dead process holds up the senders it was serving
SEEN_SECONDS = 2 * 86400  # neither platform delivers a message again after a day
BUTTON_SECONDS = 30 * 86400


class Inbox(Protocol):
    """A queue of jobs for each sender, served by the one process that holds the sender's lease.

    Every method is atomic, and blocks.
    """

    def add(self, job: Job) -> None:
        """Queue the job, unless one with its id was seen before."""

    def backlog(self, sender: str) -> int:
        """How many jobs the sender has waiting."""

    def senders(self) -> list[str]:
        """Those who have any."""

    def claim(self, sender: str) -> Job | None:
        """Take or renew the lease, and return the oldest job.

        None if another process has the lease, or if there is no job, in which case the lease is given up.
        """

    def save(self, job: Job) -> bool:
        """Record progress, or remove a job that is done. False if the job is no longer ours."""

    def release(self, sender: str) -> None:
        """Give up the lease, if it is ours."""

    def offer(self, chat: str, key: str, payload: str) -> None:
        """Remember a button that is shown in a chat."""

    def offered(self, chat: str, key: str) -> str | None:
        """Its payload."""
