"""A pointwise function as a Triton kernel. Sizes and strides are run-time values, so few shapes compile their own."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch

from pinnsweep.engine.device.tracing import Trace

_SOURCE = """\
import triton
import triton.language as tl
from triton.language.extra import libdevice

@triton.jit(do_not_specialize={numbers}, do_not_specialize_on_alignment={pointers})
def {name}({arguments}, ROWS: tl.constexpr, LANES: tl.constexpr, REAL: tl.constexpr):
    network, block = tl.program_id(0).to(tl.int64) // blocks, tl.program_id(0).to(tl.int64) % blocks
    lane = tl.arange(0, LANES)[None, :]
    in_lanes = lane < lanes
    one = tl.zeros((1, 1), tl.int32)
    {before}
    for start in range(block * ROWS, rows, blocks * ROWS):
        row = start + tl.arange(0, ROWS)[:, None]
        in_rows = row < rows
        {inside}
    {after}
"""
PER_WARP = 128
"""Entries of a tile."""
_STRIDES = "network", "member", "row", "lane"


class _Layout(NamedTuple):
    members: int
    has_rows: bool
    has_lanes: bool
    is_packed: bool
    """Whether its lanes lie side by side."""

    def place(self, tensor: int, member: int, row: str = "row") -> str:
        """The arguments of a load or a store, but for the value."""
        own = f"t{tensor}"
        address = f"{own} + (network * {own}_network + {member} * {own}_member) + one"
        address += f" + {row} * {own}_row" if self.has_rows else ""
        address += "" if not self.has_lanes else " + lane" if self.is_packed else f" + lane * {own}_lane"
        masks = {"in_rows": self.has_rows and row == "row", "in_lanes": self.has_lanes}
        return f"{address}, mask={' & '.join(name for name, is_used in masks.items() if is_used) or None}"


def launch(
    function: Callable[..., Any],
    fixed: Hashable,
    groups: tuple[Sequence[torch.Tensor], ...],
    extent: tuple[int, int],
    tile: tuple[int, int],
    blocks: int,
) -> None:
    """`groups` are the inputs, the stored outputs and the summed ones. Each network gets so many `blocks`."""
    first, tensors = groups[0][0], [each for group in groups for each in group if each.shape[1]]
    kernel = _kernel(function, fixed, *(tuple(map(_layout, group)) for group in groups))
    strides = [stride for each in tensors for stride in each.stride()]
    warps = min(max(tile[0] * tile[1] // PER_WARP, 1), 16)
    kernel[len(first) * blocks,](*tensors, *strides, *extent, blocks, *tile, _real(first.dtype), num_warps=warps)


def _layout(tensor: torch.Tensor) -> _Layout:
    _, members, rows, lanes = tensor.shape
    return _Layout(members, rows > 1, lanes > 1, lanes == 1 or tensor.stride(3) == 1)


@cache
def _real(dtype: torch.dtype) -> Any:
    import triton.language

    return triton.language.float64 if dtype == torch.float64 else triton.language.float32


@cache
def _kernel(
    function: Callable[..., Any],
    fixed: Hashable,
    inputs: tuple[_Layout, ...],
    stored: tuple[_Layout, ...],
    summed: tuple[_Layout, ...],
) -> Any:
    trace, layouts = Trace(), [*inputs, *stored, *summed]
    loaded = [[trace.value(f"tl.load({own.place(i, m)})") for m in range(own.members)] for i, own in enumerate(inputs)]
    steady = {value.name for own, values in zip(inputs, loaded) for value in values if not own.has_rows}
    results = function(trace, fixed, *loaded)
    before, inside, after = (list[str]() for _ in range(3))
    for formula, name in trace.names.items():
        (before if name in steady else inside).append(f"{name} = {formula}")
    if any(own.members and not own.has_rows for own in stored):
        inside.append("tl.debug_barrier()")  # Many threads read what one of them may be about to replace.
    for i, own, member, value in _outputs(layouts, results, len(inputs)):
        if i < len(inputs) + len(stored):
            inside.append(f"tl.store({own.place(i, member)}, value={trace.name(value)})")
        else:
            total = f"sum{len(after)}"
            before.append(f"{total} = tl.zeros((1, {'LANES' if own.has_lanes else 1}), REAL)")
            inside.append(f"{total} += tl.sum(tl.where(in_rows, {trace.name(value)}, 0), 0)[None, :]")
            after.append(f"tl.store({own.place(i, member, 'block')}, value={total})")
    pointers = [f"t{i}" for i, own in enumerate(layouts) if own.members]
    numbers = [*(f"{pointer}_{stride}" for pointer in pointers for stride in _STRIDES), "rows", "lanes", "blocks"]
    source = _SOURCE.format(
        name=function.__name__,
        numbers=numbers,
        pointers=pointers,
        arguments=", ".join([*pointers, *(f"{number}: tl.int64" for number in numbers)]),
        before="\n    ".join(before),
        inside="\n        ".join(inside),
        after="\n    ".join(after),
    )
    return _imported(source, function.__name__)


def _outputs(layouts: list[_Layout], results: Any, start: int) -> Iterator[tuple[int, _Layout, int, Any]]:
    for i, values in zip(range(start, len(layouts)), results, strict=True):
        for member, value in zip(range(layouts[i].members), values, strict=True):
            yield i, layouts[i], member, value


@cache
def _imported(source: str, name: str) -> Any:
    """Triton reads a kernel from its file, and caches the machine code by that text."""
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "kernel.py").write_text(source)
        spec = spec_from_file_location("pinnsweep_kernel", path)
        assert spec and spec.loader
        spec.loader.exec_module(module := module_from_spec(spec))
        return getattr(module, name)
