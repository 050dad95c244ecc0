"""The inbox of a bot on one machine."""

import sqlite3
import time
import uuid
from pathlib import Path

from convline.components.channels.inbox import BUTTON_SECONDS, LEASE_SECONDS, SEEN_SECONDS
from convline.components.channels.records import Job

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS jobs (position INTEGER PRIMARY KEY, id TEXT UNIQUE, sender TEXT, job TEXT);
CREATE TABLE IF NOT EXISTS leases (sender TEXT PRIMARY KEY, owner TEXT, expires REAL);
CREATE TABLE IF NOT EXISTS seen (id TEXT PRIMARY KEY, expires REAL);
CREATE TABLE IF NOT EXISTS buttons (chat TEXT, key TEXT, payload TEXT, expires REAL, PRIMARY KEY (chat, key));
CREATE INDEX IF NOT EXISTS jobs_by_sender ON jobs (sender);
CREATE INDEX IF NOT EXISTS seen_by_expiry ON seen (expires);
CREATE INDEX IF NOT EXISTS buttons_by_expiry ON buttons (expires);
"""


class SqliteInbox:
    """For use by one thread at a time."""

    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self._owner = uuid.uuid4().hex

    def add(self, job: Job) -> None:
        now = time.time()
        with self._db as db:
            db.execute("DELETE FROM seen WHERE expires < ?", (now,))
            if db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (job.id, now + SEEN_SECONDS)).rowcount:
                row = (job.id, job.address.sender, job.to_json())
                db.execute("INSERT OR IGNORE INTO jobs VALUES (NULL, ?, ?, ?)", row)

    def backlog(self, sender: str) -> int:
        return self._db.execute("SELECT count(*) FROM jobs WHERE sender = ?", (sender,)).fetchone()[0]

    def senders(self) -> list[str]:
        return [sender for (sender,) in self._db.execute("SELECT DISTINCT sender FROM jobs")]

    def claim(self, sender: str) -> Job | None:
        now = time.time()
        with self._db as db:
            db.execute(
                "DELETE FROM leases WHERE sender = ? AND (owner = ? OR expires < ?)",
                (sender, self._owner, now),
            )
            oldest = db.execute(
                "SELECT job FROM jobs WHERE sender = ? ORDER BY position", (sender,)
            ).fetchone()
            lease = (sender, self._owner, now + LEASE_SECONDS)
            if oldest and db.execute("INSERT OR IGNORE INTO leases VALUES (?, ?, ?)", lease).rowcount:
                return Job.from_json(oldest[0])
        return None

    def save(self, job: Job) -> bool:
        ours = "id = :id AND sender IN (SELECT sender FROM leases WHERE owner = :owner)"
        change = "DELETE FROM jobs" if job.done else "UPDATE jobs SET job = :job"
        with self._db as db:
            values = {"id": job.id, "owner": self._owner, "job": job.to_json()}
            return bool(db.execute(f"{change} WHERE {ours}", values).rowcount)

    def release(self, sender: str) -> None:
        with self._db as db:
            db.execute("DELETE FROM leases WHERE sender = ? AND owner = ?", (sender, self._owner))

    def offer(self, chat: str, key: str, payload: str) -> None:
        now = time.time()
        with self._db as db:
            db.execute("DELETE FROM buttons WHERE expires < ?", (now,))
            db.execute("REPLACE INTO buttons VALUES (?, ?, ?, ?)", (chat, key, payload, now + BUTTON_SECONDS))

    def offered(self, chat: str, key: str) -> str | None:
        query = "SELECT payload FROM buttons WHERE chat = ? AND key = ? AND expires >= ?"
        row = self._db.execute(query, (chat, key, time.time())).fetchone()
        return row[0] if row else None
