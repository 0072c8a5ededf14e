"""Scattered points on cells, shared out so that no small part or piece goes without."""

import numpy as np

from pinnsweep.geometry import switches
from pinnsweep.geometry.box import warped
from pinnsweep.geometry.cells import Cells, Drawn
from pinnsweep.geometry.cuts import Cuts

_MOST_REJECTION = 64
"""Points tried for each one kept, where cells only cover the region."""


class Scattering:
    def __init__(self, batches: list[Cells], cuts: Cuts, is_edge: bool) -> None:
        self._batches, self._cuts = batches, cuts
        measures, middles, claims, parts, acceptance = (
            np.concatenate([getattr(cells, name) for cells in batches])
            for name in ("measures", "middles", "claim", "part", "acceptance")
        )
        pieces = [np.searchsorted(edges, middles[:, axis]) for axis, edges in cuts.edges.items()]
        groups = np.unique(np.column_stack([parts, *pieces]), axis=0, return_inverse=True)[1].ravel()
        self.groups = int(groups.max()) + 1
        """The count of parts, each as often as it has pieces between the cuts."""
        fair = measures / np.bincount(groups, measures)[groups] if is_edge else claims
        fair = fair * np.concatenate([switches.pieces(cells, cuts) for cells in batches]) ** 2
        kept = np.maximum(measures / measures.sum(), (1 if is_edge else 0.5) * fair / fair.sum())
        tried = kept / kept.sum() / np.maximum(acceptance, 1 / _MOST_REJECTION)
        self.tries = float(tried.sum())
        """Per point that is kept."""
        self._order = np.argsort(groups, kind="stable")
        self._shares = tried[self._order] / self.tries

    def draw(self, unit: np.ndarray) -> Drawn:
        """A point per row. The first column picks the cell; what is left of it is a parameter, but in a stack."""
        ends = np.cumsum(self._shares)
        rank = np.minimum(np.searchsorted(ends, unit[:, 0], "right"), len(ends) - 1)
        cell, shares, coordinates = self._order[rank], self._shares[rank], self._batches[0].boxes.shape[1]
        drawn = Drawn(np.empty((len(unit), coordinates)), np.empty(len(unit)), np.empty(len(unit), int))
        unit = np.column_stack([np.clip(1 - (ends[rank] - unit[:, 0]) / shares, 0, 1), unit[:, 1:]])
        for cells in self._batches:
            rows = (cell >= 0) & (cell < len(cells))
            if rows.any():
                found = self._in_cells(cells, cell[rows], unit[rows, -cells.parameters :], 1 / shares[rows])
                drawn.points[rows], drawn.weights[rows], drawn.parts[rows] = found
            cell = cell - len(cells)
        return drawn

    def _in_cells(self, cells: Cells, index: np.ndarray, unit: np.ndarray, weights: np.ndarray) -> Drawn:
        for parameter in switches.nesting(cells):
            ends = switches.breaks(cells, self._cuts, parameter, index, unit)
            if ends is not None:
                unit[:, parameter], stretch = warped(np.minimum(unit[:, parameter], np.nextafter(1, 0)), ends)
                weights = weights * stretch
        return cells.drawn(index, unit, weights)
