"""Replaying a step as one CUDA graph. A small model otherwise spends its time launching kernels."""

import logging
import threading
from collections.abc import Callable, Hashable

import torch
from torch import Tensor

logger = logging.getLogger(__name__)

Step = Callable[[Tensor], Tensor]

_capturing = threading.Lock()  # torch allows one capture at a time in a process


class CudaGraphs:
    """They share one stream and one memory pool, which is safe because they run one at a time."""

    def __init__(self, device: torch.device) -> None:
        self._stream, self._pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()
        self._steps: dict[Hashable, Step] = {}

    def run(self, key: Hashable, step: Step, inputs: Tensor) -> Tensor:
        """`step(inputs)`, where `key` decides every shape. Running a step twice must be harmless."""
        if key not in self._steps:
            try:
                self._steps[key] = self._capture(step, inputs.clone())
            except RuntimeError as error:
                logger.warning("Cannot capture a CUDA graph, so decoding will be slower: %s", error)
                self._steps[key] = step
        return self._steps[key](inputs)

    def _capture(self, step: Step, inputs: Tensor) -> Step:
        graph, usual = torch.cuda.CUDAGraph(), torch.cuda.current_stream(inputs.device)
        self._stream.wait_stream(usual)
        with _capturing, torch.cuda.stream(self._stream):
            step(inputs)  # libraries set themselves up on a first call, which cannot be captured
            # Other threads go on running the encoders meanwhile.
            with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
                outputs = step(inputs)
        usual.wait_stream(self._stream)

        def replay(new: Tensor) -> Tensor:
            inputs.copy_(new)
            graph.replay()
            return outputs.clone()

        return replay
