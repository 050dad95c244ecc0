"""The inbox that replicas share."""

import uuid
from typing import Any

from redis import Redis

from convline.components.channels.inbox import BUTTON_SECONDS, LEASE_SECONDS, SEEN_SECONDS
from convline.components.channels.records import Job

# The set of senders with work, the jobs by id, and one sender's list of ids and lease.
_NAMES = "local senders, jobs, queue, lease, seen = unpack(KEYS); local sender, owner = unpack(ARGV)\n"
_ADD = """
local id, job, seconds = unpack(ARGV, 3)
if redis.call('SET', seen, 1, 'NX', 'EX', seconds) and redis.call('HSETNX', jobs, id, job) == 1 then
    redis.call('RPUSH', queue, id)
    redis.call('SADD', senders, sender)
end
"""
_CLAIM = """
if (redis.call('GET', lease) or owner) ~= owner then return false end
local oldest = redis.call('LINDEX', queue, 0)
if not oldest then
    redis.call('DEL', lease)
    return false
end
redis.call('SET', lease, owner, 'EX', ARGV[3])
return redis.call('HGET', jobs, oldest)
"""
_SAVE = """
local id, job = unpack(ARGV, 3)
if redis.call('GET', lease) ~= owner or redis.call('LINDEX', queue, 0) ~= id then return false end
if job == '' then
    redis.call('HDEL', jobs, id)
    redis.call('LPOP', queue)
    if redis.call('LLEN', queue) == 0 then redis.call('SREM', senders, sender) end
else
    redis.call('HSET', jobs, id, job)
end
return true
"""
_RELEASE = "if redis.call('GET', lease) == owner then redis.call('DEL', lease) end"


class RedisInbox:
    def __init__(self, redis: Redis, name: str) -> None:
        self._redis, self._prefix = redis, f"convline:{name}:"
        self._owner = uuid.uuid4().hex

    def add(self, job: Job) -> None:
        self._run(_ADD, job.address.sender, job.id, job.to_json(), SEEN_SECONDS, seen=job.id)

    def backlog(self, sender: str) -> int:
        return self._redis.llen(f"{self._prefix}queue:{sender}")

    def senders(self) -> list[str]:
        return [sender.decode() for sender in self._redis.smembers(f"{self._prefix}senders")]

    def claim(self, sender: str) -> Job | None:
        oldest = self._run(_CLAIM, sender, LEASE_SECONDS)
        return Job.from_json(oldest) if oldest else None

    def save(self, job: Job) -> bool:
        return bool(self._run(_SAVE, job.address.sender, job.id, "" if job.done else job.to_json()))

    def release(self, sender: str) -> None:
        self._run(_RELEASE, sender)

    def offer(self, chat: str, key: str, payload: str) -> None:
        self._redis.set(f"{self._prefix}button:{chat}:{key}", payload, ex=BUTTON_SECONDS)

    def offered(self, chat: str, key: str) -> str | None:
        payload = self._redis.get(f"{self._prefix}button:{chat}:{key}")
        return payload.decode() if payload else None

    def _run(self, script: str, sender: str, *values: str | int, seen: str = "") -> Any:
        names = ("senders", "jobs", f"queue:{sender}", f"lease:{sender}", f"seen:{seen}")
        keys = [self._prefix + name for name in names]
        return self._redis.register_script(_NAMES + script)(keys, [sender, self._owner, *values])
