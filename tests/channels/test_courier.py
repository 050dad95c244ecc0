"""The courier on a platform with no rate limit, where many messages take no time."""

import asyncio
import sqlite3
import time

import pytest

from convline.components.channels import retries
from convline.components.channels.admission import MAX_BACKLOG
from convline.components.channels.courier import Courier
from convline.components.channels.inbox.sqlite import SqliteInbox
from convline.components.channels.lines import line
from convline.components.channels.platform import ServerError, Unreachable
from convline.components.channels.records import Address, Incoming, Job, Post


class Recorder:
    def __init__(self):
        self.sent = asyncio.Queue()

    def interval(self, address):
        return 0

    async def send(self, address, post):
        self.sent.put_nowait(post.text)

    async def take(self, count):
        return [await asyncio.wait_for(self.sent.get(), 120) for _ in range(count)]


async def echo(job):
    return (Post(job.text),)


@pytest.fixture
def inbox(tmp_path):
    return SqliteInbox(tmp_path / "inbox.db")


def test_a_flood_is_limited_across_threads_and_stalls_nobody_else(inbox, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1e9)  # the notice is sent once a minute

    async def scenario():
        platform, released = Recorder(), asyncio.Event()

        async def answer(job):
            if job.address.user == "flooder":
                await released.wait()
            return await echo(job)

        courier = Courier(inbox, platform, answer)
        texts = [str(number) for number in range(100)]
        await asyncio.gather(*(courier.accept(Incoming(n, Address("chat", "flooder", n), n)) for n in texts))
        await courier.accept(Incoming("other", Address("chat", "other"), "other"))
        assert await platform.take(1) == ["other"]
        assert inbox.backlog("chat:flooder") == MAX_BACKLOG + 1
        released.set()
        assert await platform.take(MAX_BACKLOG + 1) == [*texts[:MAX_BACKLOG], line("flood", "en")]
        await courier.stop()

    asyncio.run(scenario())


def test_stopping_finishes_the_job_under_way_and_leaves_the_rest_to_another(inbox, tmp_path):
    first, second = (Job(text, Address("chat"), text) for text in ("first", "second"))

    async def scenario():
        platform, started, released = Recorder(), asyncio.Event(), asyncio.Event()

        async def answer(job):
            started.set()
            await released.wait()
            return await echo(job)

        courier = Courier(inbox, platform, answer)
        await courier.add(first)
        await courier.add(second)
        await started.wait()
        released.set()
        await courier.stop()
        assert await platform.take(1) == ["first"]

    asyncio.run(scenario())
    assert SqliteInbox(tmp_path / "inbox.db").claim("chat:") == second


def test_a_lease_is_kept_while_the_event_loop_is_busy(inbox, tmp_path, monkeypatch):
    monkeypatch.setattr("convline.components.channels.inbox.sqlite.LEASE_SECONDS", 2)
    monkeypatch.setattr("convline.components.channels.courier._SWEEP_SECONDS", 0.05)
    replica = SqliteInbox(tmp_path / "inbox.db")

    async def answer(job):
        time.sleep(2.2)  # as the NLU of many senders' turns does
        return (Post("taken over" if replica.claim("chat:") else "kept"),)

    async def scenario():
        platform = Recorder()
        courier = Courier(inbox, platform, answer)
        await courier.add(Job("1", Address("chat"), "hi"))
        assert await platform.take(1) == ["kept"]
        await courier.stop()

    asyncio.run(scenario())


def test_a_store_that_fails_after_a_send_does_not_repeat_it(inbox, monkeypatch):
    def fail_once(job):
        monkeypatch.undo()
        raise sqlite3.OperationalError("disk is full")

    monkeypatch.setattr(inbox, "save", fail_once)

    async def scenario():
        platform = Recorder()
        courier = Courier(inbox, platform, echo)
        await courier.add(Job("1", Address("chat"), posts=(Post("one"), Post("two"))))
        assert await platform.take(2) == ["one", "two"]
        await courier.stop()

    asyncio.run(scenario())


def test_an_outage_is_waited_out_but_endless_server_errors_are_not(monkeypatch):
    pauses, errors = [], [Unreachable("down")] * 20 + [ServerError("broken")] * 20

    async def sleep(seconds):
        pauses.append(seconds)

    async def call():
        raise errors.pop(0)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    with pytest.raises(ServerError):
        asyncio.run(retries.retried(call))
    assert (pauses[:3], max(pauses), len(errors)) == ([1, 2, 4], 30, 13)
