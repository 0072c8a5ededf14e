"""Work that is done again and again on the same tensors. A GPU replays it as a CUDA graph, without Python."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import torch

Result = TypeVar("Result")
PLAIN_RUNS = 2
"""The first run loads the kernels, which a capture may not. Fewer than these would not repay one."""


def repeated(work: Callable[[], Result], device: torch.device) -> Iterator[Result]:
    """Each item is one more run. It must not wait for the host, and may overwrite the result of the one before."""
    for _ in range(PLAIN_RUNS):
        yield work()
    while device.type != "cuda":
        yield work()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        result = work()
    while True:
        graph.replay()
        yield result
