"""Sharing the CPU's cores between ONNX Runtime's threads and torch's."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController


@cache
def graph_threads() -> int:
    return torch.get_num_threads()


@contextmanager
def serial_torch() -> Iterator[None]:
    """Keeps this thread's torch calls to itself, and changes nothing for other threads.

    After each parallel call, torch's workers spin for milliseconds on the cores that the next graph needs.
    """
    graph_threads()
    torch.get_num_threads()  # torch sets up a thread on its first call, which would undo the limit
    with _openmp().limit(limits=1):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
