"""A region with shapes: its samples, its quadrature, and the points on which to check a formula."""

from functools import cached_property, lru_cache

import numpy as np

from pinnsweep.geometry import products, samplers, switches
from pinnsweep.geometry.box import MOST_RULE_POINTS, NEAR, BoxRegion, warped
from pinnsweep.geometry.cells import Cells
from pinnsweep.geometry.exact import Stations
from pinnsweep.geometry.layout import Layout
from pinnsweep.geometry.products import Grain
from pinnsweep.geometry.quadrature import MEASURING_TILT, Rule

_MEASURING = [(1, 1), (2000, 3), (160, 2), (16, 1.4), (8, 1.3)]
"""By dimension: the measuring rule's nodes across the region, and their growth per level."""
_MEASURING_POINTS = 300_000
_ORDERS = {"shifted": 8, "gauss": 24, "grid": 5}
"""The most nodes in a panel."""
_STACK_TILTS = np.linspace(-0.875, 0.875, 8)
"""Sections are slow to make, so draws choose among a few stacks."""
_PER_PIECE = 8
_MOST_REJECTION = 64


class ShapedRegion:
    def __init__(self, window: BoxRegion, layout: Layout) -> None:
        self.window, self.layout, self.dimensions = window, layout, layout.dimensions
        self._cuts, self._is_edge = layout.cuts, layout.chosen is not None

    @property
    def size(self) -> float:
        return self.layout.size

    @cached_property
    def pieces(self) -> int:
        if self._is_edge and self.size:
            return (int(self._groups.max()) + 1) * (1 + 2 * len(self._cuts.curves))
        return self.window.pieces + int((self.layout.body.signs < 0).sum())

    def sample(self, sampler: str, count: int, random: np.random.Generator, even: bool = False) -> Rule:
        if not self.dimensions or not self.size:
            return self._rule(self._isolated(), even)
        if self._is_edge:
            count = max(count, _PER_PIECE * self.pieces)
        if not samplers.is_scattered(sampler, self.dimensions) and self._has_products:
            shifted = sampler == "shifted"
            tilts = random.uniform(-0.98, 0.98, self.dimensions) if shifted else np.zeros(self.dimensions)
            tilt = float(random.choice(_STACK_TILTS)) if shifted else 0.0
            stations = Stations(count=round(1.3 * count ** (1 / self.dimensions)), tilt=tilt)
            batches = self.layout.cells(stations)
            counts = _training_counts(self, tuple(batches), count)
            if products.total(counts) <= 4 * count:
                return self._rule(self._products(batches, counts, _ORDERS[sampler], tilts), even)
        return self._rule(
            self._scattered(samplers.scattered(sampler, self._tries(count), self.dimensions, random)), even
        )

    def scatter(self, unit: np.ndarray) -> Rule:
        return self._rule(self._scattered(unit) if self.dimensions and self.size else self._isolated())

    def survey(self, count: int = 512) -> Rule:
        count = self._tries(min(max(count, 16 * self.pieces), 2**15))
        unit = np.random.default_rng(0).random((count, self.dimensions))
        unit[:, :1] = (np.random.default_rng(0).permutation(count)[:, None] + unit[:, :1]) / count  # To miss no piece.
        return self.scatter(unit)

    def quadrature(self, level: int = 0) -> Rule:
        if not self.dimensions or not self.size:
            return self._rule(self._isolated())
        exact = self._has_products
        if exact:
            across, growth = _MEASURING[self.dimensions]
            batches = self.layout.cells(Stations(scale=growth**level))
            wants = [products.wanted(cells, self.layout.spans, Grain(across, 4, 4, 5)) for cells in batches]
            budget = min(_MEASURING_POINTS * growth ** (level * self.dimensions), MOST_RULE_POINTS * 0.9)
            counts = products.fitted(wants, budget, 2, growth**level)
            if products.total(counts) <= MOST_RULE_POINTS:
                return self._rule(self._products(batches, counts, 16, np.full(self.dimensions, MEASURING_TILT)))
        count = min(self._tries(2 ** (level + (18 if exact else 15))), 2 ** (level + 19))
        return self.scatter(samplers.scattered("sobol", count, self.dimensions, np.random.default_rng(2**40)))

    def probes(self) -> np.ndarray:
        """In every cell, and ever closer to the cells' sides and to the cuts, but on none of them."""
        found, random = [self.survey(256).points], np.random.default_rng(1)
        if not self.dimensions or not self.size:
            return found[0]
        batches = self.layout.cells()
        repeats = max(1, 256 // sum(map(len, batches)))
        for cells in batches:
            index = np.tile(random.permutation(len(cells))[: 2**13], 2 * repeats + 1)
            unit = random.uniform(0.05, 0.95, (len(index), cells.parameters))
            # Any closer, and rounding would put a point on the next part.
            closest = np.minimum(
                1e3 * self.layout.body.tolerance / (cells.reaches[index] / self.layout.spans + 1e-300).max(axis=2), 0.3
            )
            near = np.maximum(random.choice(NEAR[:9], unit.shape), closest)
            near[:, :1] = np.where(cells.chart.bend(cells.table[index])[:, None] > 0, np.sqrt(near[:, :1]), near[:, :1])
            moved = random.random(unit.shape) < 0.6
            moved[: len(index) // (2 * repeats + 1)] = False
            unit = np.where(moved, np.where(random.random(unit.shape) < 0.5, near, 1 - near), unit)
            points, density = cells.place(index, unit)
            found.append(points[density > 0])
        if self._cuts.landmarks or self._cuts.curves:
            marked = self.window.probes()
            if not self._is_edge:
                found.append(marked[self.layout.well_inside(marked)])
            for axis in set(self.window.axes).difference(self.layout.body.axes):
                found.append(found[0][random.integers(len(found[0]), size=len(marked))])
                found[-1][:, axis] = marked[:, axis]
        return np.concatenate(found)

    @cached_property
    def _has_products(self) -> bool:
        return self.dimensions < len(_MEASURING) and not any(cells.keep for cells in self.layout.cells())

    def _column(self, name: str) -> np.ndarray:
        return np.concatenate([getattr(cells, name) for cells in self.layout.cells()])

    @cached_property
    def _groups(self) -> np.ndarray:
        """Per cell of a boundary: one number for each part within each piece of the cuts."""
        middles = self._column("middles")
        pieces = [np.searchsorted(edges, middles[:, axis]) for axis, edges in self._cuts.edges.items()]
        return np.unique(np.column_stack([self._column("part"), *pieces]), axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def _shares(self) -> np.ndarray:
        """Of the scattered points that are kept, per cell: by its measure, but never much less than a fair share."""
        measures = self._column("measures")
        fair = measures / np.bincount(self._groups, measures)[self._groups] if self._is_edge else self._column("claim")
        shares = np.maximum(measures / measures.sum(), (1 if self._is_edge else 0.5) * fair / fair.sum())
        return shares / shares.sum()

    @cached_property
    def _draws(self) -> np.ndarray:
        """Per cell: the points to try for each that the region keeps."""
        return self._shares / np.maximum(self._column("acceptance"), 1 / _MOST_REJECTION)

    def _tries(self, count: int) -> int:
        return round(count * self._draws.sum()) if self.size else 0

    def _scattered(self, unit: np.ndarray) -> list["_Drawn"]:
        """The first column picks the cell. What is left of it is a parameter, unless the cell is in a stack."""
        order = np.argsort(self._groups, kind="stable") if self._is_edge else np.arange(len(self._draws))
        shares = self._draws[order] / self._draws.sum()
        ends = np.cumsum(shares)
        rank = np.minimum(np.searchsorted(ends, unit[:, 0], "right"), len(ends) - 1)
        unit = np.column_stack([np.clip(1 - (ends[rank] - unit[:, 0]) / shares[rank], 0, 1), unit[:, 1:]])
        drawn, cell = [], order[rank]
        for cells in self.layout.cells():
            rows = (cell >= 0) & (cell < len(cells))
            if rows.any():
                drawn.append(self._in_cells(cells, cell[rows], unit[rows, -cells.parameters :], 1 / shares[rank[rows]]))
            cell = cell - len(cells)
        return drawn

    def _in_cells(self, cells: Cells, index: np.ndarray, unit: np.ndarray, weights: np.ndarray) -> "_Drawn":
        for parameter in switches.nesting(cells):
            if not switches.turns_back(cells, self._cuts, parameter):
                ends = switches.breaks(cells, self._cuts, parameter, index, unit)
                if ends is not None:
                    unit[:, parameter], stretch = warped(np.minimum(unit[:, parameter], 1 - 1e-16), ends)
                    weights = weights * stretch
        points, density = cells.place(index, unit)
        return points, weights * density, cells.part[index]

    def _products(
        self, batches: list[Cells], counts: list[np.ndarray], order: int, tilts: np.ndarray
    ) -> list["_Drawn"]:
        rules = [products.rule(cells, self._cuts, each, order, tilts) for cells, each in zip(batches, counts)]
        return [(points, weights, cells.part[index]) for cells, (points, weights, index) in zip(batches, rules)]

    def _isolated(self) -> list["_Drawn"]:
        return [(cells.middles, cells.measures, cells.part) for cells in self.layout.cells()]

    def _rule(self, drawn: list["_Drawn"], even: bool = False) -> Rule:
        if not drawn:
            return Rule(np.zeros((0, len(self.window.bounds))), np.zeros(0))
        points, weights, parts = map(np.concatenate, zip(*drawn))
        points, weights, parts = points[weights > 0], weights[weights > 0], parts[weights > 0]
        if even:
            weights = weights / np.bincount(parts, weights)[parts]
        return Rule(points, weights / weights.sum())


_Drawn = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Points, their weights in any unit, and their parts of the boundary."""


@lru_cache(maxsize=1024)
def _training_counts(region: ShapedRegion, batches: tuple[Cells, ...], count: int) -> list[np.ndarray]:
    across = count ** (1 / region.dimensions)
    wants = [products.wanted(cells, region.layout.spans, Grain(across, 1.5, 1.5, 3)) for cells in batches]
    return products.fitted(wants, count, 6 if region.dimensions == 1 else 2, 32)
