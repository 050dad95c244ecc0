import threading
from concurrent.futures import ThreadPoolExecutor

from convline.runtime.lockstep import Lockstep


def walk(lockstep, lengths):
    everyone = threading.Barrier(len(lengths))

    def member(length):
        with lockstep.member() as step:
            everyone.wait()
            for i in range(length):
                step(length * 10 + i)

    with ThreadPoolExecutor(len(lengths)) as pool:
        return [pool.submit(member, length) for length in lengths]


def test_steps_are_batched_and_a_member_can_leave_early():
    batches = []
    for job in walk(Lockstep(lambda items: batches.append(sorted(items))), [1, 2, 3]):
        job.result()
    assert batches == [[10, 20, 30], [21, 31], [32]]


def test_a_failure_wakes_every_member():
    jobs = walk(Lockstep(lambda items: 1 / 0), [2, 2])
    assert [type(job.exception()) for job in jobs] == [ZeroDivisionError] * 2
