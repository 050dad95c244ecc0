import threading
from concurrent.futures import ThreadPoolExecutor

from convline.runtime.lockstep import Lockstep


def walk(lockstep, lengths):
    everyone = threading.Barrier(len(lengths))

    def member(length):
        with lockstep.member() as step:
            everyone.wait()
            return [step(length * 10 + i) for i in range(length)]

    with ThreadPoolExecutor(len(lengths)) as pool:
        return [pool.submit(member, length) for length in lengths]


def test_steps_are_batched_and_a_member_can_leave_early():
    sizes = []

    def negate(items):
        sizes.append(len(items))
        return [-item for item in items]

    results = [job.result() for job in walk(Lockstep(negate), [1, 2, 3])]
    assert results == [[-10], [-20, -21], [-30, -31, -32]]
    assert sizes == [3, 2, 1]


def test_a_failure_wakes_every_member():
    jobs = walk(Lockstep(lambda items: 1 / 0), [2, 2])
    assert [type(job.exception()) for job in jobs] == [ZeroDivisionError] * 2
