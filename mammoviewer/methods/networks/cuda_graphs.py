"""Replaying a network's kernels as a CUDA graph, since starting them one by one is slow."""

from collections.abc import Callable

import torch
from torch import Tensor


class CudaGraphs:
    """One function's recordings, one for each shape of its inputs. For inference only.

    A recording reads the weights where they lie, so it follows their changes in place.
    """

    def __init__(self) -> None:
        self._recorded: dict[object, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    def run(self, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        key = tuple(each.shape for each in inputs)
        if key not in self._recorded:
            self._recorded[key] = self._record(function, [each.clone() for each in inputs])
        graph, held, output = self._recorded[key]
        for place, given in zip(held, inputs, strict=True):
            place.copy_(given)
        graph.replay()
        return output.clone()  # The recordings share their memory.

    def _record(
        self, function: Callable[..., Tensor], inputs: list[Tensor]
    ) -> tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]:
        function(*inputs)  # What a library sets up on first use cannot be recorded.
        pool = next((graph.pool() for graph, *_ in self._recorded.values()), None)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):
            output = function(*inputs)
        return graph, inputs, output
