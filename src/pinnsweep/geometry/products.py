"""Products of Gauss rules on each cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry import switches
from pinnsweep.geometry.cells import Cells, Drawn
from pinnsweep.geometry.cuts import Cuts
from pinnsweep.geometry.guides import lengths_over_distance
from pinnsweep.geometry.layout import Layout
from pinnsweep.geometry.quadrature import ragged_gauss


class Grain(NamedTuple):
    """How many nodes a cell wants along a parameter: the sum of these."""

    per_span: float
    per_cell: float
    if_bent: float
    per_half_turn: float
    per_distance: float
    """To a small hole."""


def wanted(cells: Cells, layout: Layout, grain: Grain) -> np.ndarray:
    """[cells, parameters]"""
    nodes = grain.per_cell + grain.per_span * np.linalg.norm(cells.reaches / layout.spans, axis=2)
    nodes += grain.per_distance * lengths_over_distance(cells, layout.small_holes)
    bend = cells.chart.bend(cells.table)[:, None]
    nodes[:, :1] += np.where(bend > 0, grain.if_bent + grain.per_half_turn * bend, 0)
    return nodes


def total(counts: Sequence[np.ndarray]) -> float:
    return sum(each.prod(axis=1, dtype=float).sum() for each in counts)


def fitted(wants: Sequence[np.ndarray], budget: float, least: int, most_scale: float) -> list[np.ndarray]:
    """Counts of nodes in proportion to the wants, as many as the budget allows."""

    def scaled(scale: float) -> list[np.ndarray]:
        return [np.maximum(np.round(scale * each), least).astype(int) for each in wants]

    if total(scaled(most_scale)) <= budget:
        return scaled(most_scale)
    low, high = 0.0, most_scale
    for _ in range(12):
        middle = (low + high) / 2
        low, high = (middle, high) if total(scaled(middle)) <= budget else (low, middle)
    return min(scaled(low), scaled(high), key=lambda counts: abs(total(counts) - budget))


def rule(cells: Cells, cuts: Cuts, counts: np.ndarray, order: int, tilts: np.ndarray) -> Drawn:
    """With `counts` [cells, parameters] nodes in panels of at most `order`, and more between the curves."""
    index, unit, weights = np.arange(len(cells)), np.full((len(cells), cells.parameters), 0.5), np.ones(len(cells))
    for parameter in switches.nesting(cells):
        along, tilt = counts[index, parameter], tilts[parameter]
        ends = switches.breaks(cells, cuts, parameter, index, unit)
        if ends is None:
            line, nodes, shares = ragged_gauss(along, order, tilt)
        else:
            line, nodes, shares = _in_pieces(ends, along, order, tilt, switches.turns_back(cells, cuts, parameter))
        index, unit, weights = index[line], unit[line], weights[line] * shares
        unit[:, parameter] = nodes
    return cells.drawn(index, unit, weights)


def _in_pieces(
    ends: np.ndarray, counts: np.ndarray, order: int, tilt: float, turns_back: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    line, piece = np.nonzero(np.diff(ends) > 1e-13)
    start, width = ends[line, piece], np.diff(ends)[line, piece]
    # The root gives a narrow piece more than its share, and more at every level.
    own = np.maximum(counts[line] * np.sqrt(width), np.minimum(counts[line], 2 + np.sqrt(counts[line])))
    owner, nodes, weights = ragged_gauss(np.ceil(own + 2 if turns_back else own).astype(int), order, tilt)
    if turns_back:  # A chord's length has a root's slope there. The sine makes it smooth.
        nodes, weights = np.sin(np.pi / 2 * nodes) ** 2, weights * np.pi / 2 * np.sin(np.pi * nodes)
    return line[owner], start[owner] + width[owner] * nodes, width[owner] * weights
