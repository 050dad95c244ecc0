"""Both inboxes keep one contract."""

import uuid
from dataclasses import replace

import pytest
from channels.waiting import until
from redis import Redis

from convline.components.channels.buttons import Button
from convline.components.channels.inbox import redis, sqlite
from convline.components.channels.records import Address, Job, Post

HERE = Address("chat")
FIRST, SECOND = Job("1", HERE, "first"), Job("2", HERE, "second")


@pytest.fixture(params=["sqlite", "redis"])
def inboxes(request, tmp_path):
    """One inbox, as two processes see it."""
    if request.param == "sqlite":
        return [sqlite.SqliteInbox(tmp_path / "inbox.db") for _ in range(2)]
    client, name = Redis("127.0.0.1", request.getfixturevalue("redis_port")), uuid.uuid4().hex
    return [redis.RedisInbox(client, name) for _ in range(2)]


def test_jobs_come_out_once_and_in_order(inboxes):
    ours, theirs = inboxes
    for inbox, job in ((ours, FIRST), (theirs, FIRST), (theirs, SECOND)):
        inbox.add(job)
    assert (ours.senders(), ours.backlog(HERE.sender)) == ([HERE.sender], 2)
    for job in (FIRST, SECOND):
        assert ours.claim(HERE.sender) == job
        assert ours.save(replace(job, text=""))
    theirs.add(FIRST)
    assert (ours.claim(HERE.sender), ours.senders()) == (None, [])


def test_a_sender_has_one_server_until_it_lets_go(inboxes):
    ours, theirs = inboxes
    answered = replace(
        FIRST, text="", posts=(Post("你好", (Button("Plan", "plan?"),)), Post(custom={"a": [1]}))
    )
    ours.add(FIRST)
    assert ours.claim(HERE.sender)
    theirs.release(HERE.sender)
    assert not theirs.claim(HERE.sender)
    assert ours.save(answered)
    ours.release(HERE.sender)
    assert theirs.claim(HERE.sender) == answered


def test_a_process_that_lost_its_lease_cannot_write(inboxes, monkeypatch):
    ours, theirs = inboxes
    ours.add(FIRST)
    with monkeypatch.context() as patch:
        for module in (redis, sqlite):
            patch.setattr(module, "LEASE_SECONDS", 1)
        ours.claim(HERE.sender)
    until(lambda: theirs.claim(HERE.sender))
    assert not ours.save(FIRST)

    assert theirs.save(replace(FIRST, text=""))
    assert not theirs.claim(HERE.sender)
    ours.add(SECOND)
    assert ours.claim(HERE.sender) == SECOND
    assert not ours.save(FIRST)


def test_buttons_are_shared_within_their_chat(inboxes):
    ours, theirs = inboxes
    ours.offer("chat", "key", "plan: 爵士乐")
    assert (theirs.offered("chat", "key"), theirs.offered("other", "key")) == ("plan: 爵士乐", None)
