"""Replaying a step as one CUDA graph. A small model otherwise spends its time launching kernels."""

from collections.abc import Callable

import torch
from torch import Tensor


def captured(step: Callable[[Tensor], Tensor], example: Tensor) -> Callable[[Tensor], Tensor]:
    """`step`, for inputs of the shape of `example`. Running it on `example` must be harmless."""
    inputs, graph = example.clone(), torch.cuda.CUDAGraph()
    with torch.cuda.device(inputs.device):
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            step(inputs)  # libraries set themselves up on a first call, which cannot be captured
        torch.cuda.current_stream().wait_stream(stream)
        # Other threads go on running the encoders meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = step(inputs)

    def replay(new: Tensor) -> Tensor:
        inputs.copy_(new)
        graph.replay()
        return outputs.clone()

    return replay
