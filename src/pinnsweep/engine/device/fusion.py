"""Runs a pointwise function of tensors: on a GPU as one kernel, and elsewhere operation by operation.

Tensors are [networks, members, rows, lanes], and broadcast along the last two. The function takes a library and one
fixed argument, then a list of members for each input. It returns such a list for each output. The library's `across`
sums over the lanes.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch

from pinnsweep.config.sizes import BLOCKS, WIDEST_FUSED
from pinnsweep.engine.device.functions import torch_function

Pointwise = Callable[..., Sequence[Sequence[Any]]]
TILE, MOST_ROWS = 128, 128
"""Entries and rows that a block of threads holds at once."""


def _is_fused(like: torch.Tensor, lanes: int) -> bool:
    return like.is_cuda and lanes <= WIDEST_FUSED


def _tile(lanes: int) -> tuple[int, int]:
    padded = 1 << (lanes - 1).bit_length()
    return min(max(TILE // padded, 1), MOST_ROWS), padded


def partial_sums(like: torch.Tensor, rows: int, lanes: int) -> int:
    """Into how many parts a sum over the rows is best split, for as many networks as `like` has."""
    if not _is_fused(like, lanes):
        return 1
    tiles = -(-rows // _tile(lanes)[0])
    return -(-tiles // -(-tiles * len(like) // BLOCKS))


def fused(
    function: Pointwise,
    fixed: Hashable,
    inputs: Sequence[torch.Tensor],
    stored: Sequence[torch.Tensor],
    summed: Sequence[torch.Tensor] = (),
) -> None:
    """Fills `stored`, which may be among the inputs, then `summed`, whose rows take parts of a sum over the rows."""
    rows, lanes = (max(each.shape[axis] for each in inputs) for axis in (2, 3))
    if _is_fused(inputs[0], lanes):
        from pinnsweep.engine.device.triton_kernel import launch

        blocks = summed[0].shape[2] if summed else partial_sums(inputs[0], rows, lanes)
        launch(function, fixed, (inputs, stored, summed), (rows, lanes), _tile(lanes), blocks)
        return
    results = function(torch_function, fixed, *(list(each.unbind(1)) for each in inputs))
    for i, (out, values) in enumerate(zip([*stored, *summed], results, strict=True)):
        for member, value in zip(out.unbind(1), values, strict=True):
            value = value if isinstance(value, torch.Tensor) else torch.full_like(member[:, :1], value)
            if i < len(stored):
                member.copy_(value)
            else:
                member[:, :1], member[:, 1:] = value.expand(-1, rows, -1).sum(1, keepdim=True), 0
