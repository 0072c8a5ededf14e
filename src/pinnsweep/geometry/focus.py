"""A density of points in the unit cube that can gather anywhere, however narrowly.

Morton's curve visits the cube's halves, quarters and so on in turn, so an interval of it is a compact piece of the
cube. A density is then the edges of intervals that are equally likely, and stratified draws along the curve are even
in the cube (He and Owen, Extensible grids).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry.quadrature import Rule

INTERVALS = 512
EVEN_SHARE = 0.4
"""Of the points, which follow no score."""
SMOOTHED = 24
"""Neighbouring points whose scores are pooled."""
_BITS = 48


class Focused(NamedTuple):
    rule: Rule
    """Its weights undo the density, so it measures the same mean as any other rule."""
    quantiles: np.ndarray
    """Of the density, at which each point was drawn. Empty where points cannot gather."""


def unfocused() -> np.ndarray:
    return np.linspace(0, 1, INTERVALS + 1)


_QUANTILES = unfocused()


def draw(focus: np.ndarray, count: int, dimensions: int, random: np.random.Generator) -> Focused:
    quantiles = (np.arange(count) + random.random(count)) / count
    along, lengths = np.interp(quantiles, _QUANTILES, focus), np.diff(focus)[(quantiles * INTERVALS).astype(int)]
    if dimensions == 1:
        unit = along[:, None]
    else:
        digits = (along * 2.0**_BITS).astype("<u8").view(np.uint8).reshape(count, 8)
        unit = random.random((count, dimensions)) * 0.5 ** -(-_BITS // dimensions)
        for table, digit in zip(_offsets(dimensions), digits.T):
            unit += table.take(digit, axis=0)
    return Focused(Rule(np.minimum(unit, np.nextafter(1, 0)), lengths / lengths.sum()), quantiles)


@cache
def _offsets(dimensions: int) -> np.ndarray:
    """[bytes, 256, dimensions]: what each byte of a place on the curve adds to a point."""
    rank, sizes = np.arange(_BITS)[::-1], np.zeros((_BITS, dimensions))
    sizes[np.arange(_BITS), rank % dimensions] = 0.5 ** (1 + rank // dimensions)
    return (np.arange(256)[:, None] >> np.arange(8) & 1) @ sizes.reshape(-1, 8, dimensions)


def refocused(focus: np.ndarray, quantiles: np.ndarray, scores: list[np.ndarray]) -> np.ndarray:
    """Halfway to a density that follows the scores: each point's part of an integral. Each score counts alike."""
    blocks = min(INTERVALS, len(quantiles) // SMOOTHED)
    scores = [each for each in scores if 0 < each.sum() < np.inf]
    if blocks < 2 or not scores:
        return focus
    scored = np.bincount((quantiles * blocks).astype(int), sum(each / each.sum() for each in scores), blocks)
    reached = np.interp(_QUANTILES, np.linspace(0, 1, blocks + 1), np.append(0, np.cumsum(scored / len(scores))))
    wanted = (_QUANTILES + EVEN_SHARE * focus + (1 - EVEN_SHARE) * reached) / 2
    return np.interp(_QUANTILES, wanted / wanted[-1], focus)
