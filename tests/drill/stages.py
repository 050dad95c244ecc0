"""The drill's stages, in the order they run. Each goes on with the same conversations."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from threading import Semaphore

from channels.waiting import until
from drill.conversation import Conversation, exchanges, outcomes
from drill.script import BURST, Script

_OPEN_CHATS_AT_ONCE = 2  # with more, a small machine would measure little but the deadline
_FLOOD = 300


def try_the_doors(cluster, report):
    report.stage("nginx")
    doors = [
        ("GET", "WEBHOOKS_ADDRESS", "/", 404),
        ("POST", "WEBHOOKS_ADDRESS", "/webhooks/telegram/webhook", 401),
        ("POST", "WEBHOOKS_ADDRESS", "/webhooks/slack/webhook", 401),
        ("POST", "MODELS_ADDRESS", "/reply", 401),
    ]
    for method, name, path, expected in doors:
        status = cluster.request(method, name, path).status_code
        report.fact(f"{method} {path} with no secret: {status}")
        report.require(status == expected, f"that should be {expected}")


def lose_a_model_server(cluster, conversations, report):
    script = [message for conversation in conversations for message in conversation.script.messages]
    repeated = sum(message.repeated for message in script)
    report.stage(f"{len(conversations)} conversations, {len(script)} messages, {repeated} delivered twice")
    open_chats, started = Semaphore(_OPEN_CHATS_AT_ONCE), time.monotonic()

    def talk(conversation):
        for burst in conversation.script.bursts():
            with nullcontext() if burst[0].reply else open_chats:
                conversation.ask(burst)

    with ThreadPoolExecutor(len(conversations)) as threads:
        talks = [threads.submit(talk, conversation) for conversation in conversations]
        until(lambda: _replies(conversations) >= len(script) / 2 or _done(talks), seconds=3600)
        until(lambda: cluster.is_writing(0) or _done(talks), seconds=3600)
        cluster.model_servers[0].kill()
        report.fact(f"a model server was killed while writing, after {_replies(conversations)} replies")
        report.require(not _done(talks), "but the conversations were already over")
    for finished in talks:
        report.require(not finished.exception(), f"a conversation stalled: {finished.exception()!r}")

    _check(cluster, conversations, report)
    report.fact(f"{_replies(conversations)} replies in {time.monotonic() - started:.0f} s")
    counts = Counter(outcome for each in conversations for outcome in outcomes(cluster.stored(each.chat)))
    report.fact(f"open chat: {counts.pop('generated', 0)} generated, fallbacks {dict(counts) or 0}")
    report.require(not counts["error"], "a request was not passed on to the other model server")
    report.times("acknowledgement", [wait for each in conversations for wait in each.acknowledgement_seconds])


def flood(cluster, conversations, report):
    report.stage(f"{_FLOOD} messages at once from one more sender")
    report.times("a follow-up from everyone else, before", _follow_up(conversations))
    flooder = Conversation(conversations[0].platform, Script("Dune"))
    messages = [flooder.script.question(follow_up=False) for _ in range(_FLOOD)]
    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(flooder.send, messages)
        until(lambda: len(flooder.sent) >= _FLOOD / 5)
        report.times("and during", _follow_up(conversations))
        answered_meanwhile = len(flooder.replies)
        sending.result()

    _check(cluster, conversations, report)
    notices = sum("skipped" in reply for reply in flooder.replies)
    answered = len(flooder.replies) - notices
    report.fact(f"the sender got {answered} replies, and {notices} notice of the rest being skipped")
    report.require(notices and answered < _FLOOD / 2, "the flood was not limited")
    report.require(answered_meanwhile < answered, "the others had to wait for the flood")


def lose_a_replica(cluster, conversations, report):
    """Only follow-ups are asked, so each right reply needs the history from before the kill."""
    report.stage("A Rasa replica killed with SIGKILL, and restarted")
    victim, survivor = cluster.replicas
    history = {conversation: cluster.stored(conversation.chat) for conversation in conversations}
    before = _sent(conversations)

    def burst(conversation):
        conversation.send([conversation.script.question() for _ in range(BURST)])

    _together(burst, conversations)
    victim.kill()
    killed, waiting = time.monotonic(), _sent(conversations) - _replies(conversations)
    report.fact(f"{waiting} acknowledged messages were unanswered at the kill")
    report.require(waiting > 0, "so the kill proves nothing")
    _together(burst, conversations)
    victim.start()
    cluster.settle()
    report.fact(f"they and those sent next were answered within {time.monotonic() - killed:.0f} s")
    victim.wait()
    survivor.stop()
    report.times("a follow-up from everyone, to the restarted replica alone", _follow_up(conversations))

    _check(cluster, conversations, report, allow_repeats=True)
    stored = {conversation: cluster.stored(conversation.chat) for conversation in conversations}
    kept = sum(stored[conversation][: len(events)] == events for conversation, events in history.items())
    report.fact(f"{kept} of {len(conversations)} stored conversations are intact")
    report.require(kept == len(conversations), "stored events were lost")
    sent, turns = _sent(conversations), sum(len(exchanges(events)) for events in stored.values())
    twice = f"{_replies(conversations) - sent} replies sent twice, {turns - sent} turns stored twice"
    report.fact(f"{sent - before} messages: {twice}")


def _check(cluster, conversations, report, allow_repeats=False):
    cluster.settle()
    for conversation in conversations:
        fault = conversation.fault(cluster.stored(conversation.chat), allow_repeats)
        report.require(not fault, fault)


def _follow_up(conversations):
    return _together(lambda conversation: conversation.ask([conversation.script.question()]), conversations)


def _together(act, conversations):
    with ThreadPoolExecutor(len(conversations)) as threads:
        return list(threads.map(act, conversations))


def _sent(conversations):
    return sum(len(conversation.sent) for conversation in conversations)


def _replies(conversations):
    return sum(len(conversation.replies) for conversation in conversations)


def _done(futures):
    return all(future.done() for future in futures)
