"""Windows on a domain, as settings and tables hold them. Planning uses these, so there is no NumPy here."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

Window = tuple[tuple[float, float], ...]
"""An interval per coordinate. `Region.within` makes a region of it."""


class CutFace(NamedTuple):
    """Where a window ends short of a larger one."""

    axis: int
    at: float
    end: float
    """Where the larger one ends on that side."""


def cut_faces(window: Window, whole: Window) -> list[CutFace]:
    return [
        CutFace(axis, at, end)
        for axis, (own, ends) in enumerate(zip(window, whole))
        for at, end in zip(own, ends)
        if at != end
    ]


def widened(window: Window, whole: Window, sides: Mapping[int, str]) -> Window:
    """Out to `whole`, but along an axis in `sides` only on its `lower` or `upper` side."""
    return tuple(
        (own[0] if sides.get(axis) == "upper" else ends[0], own[1] if sides.get(axis) == "lower" else ends[1])
        for axis, (own, ends) in enumerate(zip(window, whole))
    )


def described(window: Window, names: Sequence[str], digits: int, unlike: Window | None = None) -> list[str]:
    """`t in [0, 1]` for each coordinate, or for those along which it differs from `unlike`."""
    return [
        f"{name} in [{low:.{digits}g}, {high:.{digits}g}]"
        for axis, (name, (low, high)) in enumerate(zip(names, window))
        if not unlike or (low, high) != unlike[axis]
    ]
