"""A region with shapes: its samples, its quadrature, and the points on which to check a formula."""

from functools import cached_property

import numpy as np

from pinnsweep.geometry import probing, products, samplers
from pinnsweep.geometry.box import MOST_RULE_POINTS, BoxRegion
from pinnsweep.geometry.cells import Cells, Drawn
from pinnsweep.geometry.exact import Stations
from pinnsweep.geometry.focus import Focused, draw
from pinnsweep.geometry.layout import Layout
from pinnsweep.geometry.products import Grain
from pinnsweep.geometry.quadrature import MEASURING_TILT, Rule
from pinnsweep.geometry.scattering import Scattering

_MEASURING = {
    1: (Grain(2000, 4, 4, 5, 0), 3.0),
    2: (Grain(160, 4, 4, 5, 12), 2.0),
    3: (Grain(16, 4, 4, 5, 3), 1.4),
    4: (Grain(8, 4, 4, 5, 2), 1.3),
}
"""By dimension: the measuring rule's nodes, and their growth per level."""
_MEASURING_POINTS = 300_000
_ORDERS = {"shifted": 12, "gauss": 24, "grid": 12}
"""The most nodes in a panel."""
_STACK_TILTS = np.linspace(-0.875, 0.875, 8)
"""Sections are slow to make, so draws choose among a few stacks."""
_PER_PIECE = 8
_MOST_EXCESS = 4
"""A product rule that needs more than this many times the points asked for gives way to scattered ones."""


class ShapedRegion:
    def __init__(self, window: BoxRegion, layout: Layout) -> None:
        self.window, self.layout, self.dimensions, self.size = window, layout, layout.dimensions, layout.size
        self._is_edge = layout.chosen is not None
        self._is_discrete = not self.dimensions or not self.size
        self._scatterings: dict[tuple[Cells, ...], Scattering] = {}
        self._counts: dict[tuple[tuple[Cells, ...], int], list[np.ndarray]] = {}

    @cached_property
    def pieces(self) -> int:
        if self._is_edge and self.size:
            return self._scattering().groups * (1 + 2 * len(self.layout.cuts.curves))
        return self.window.pieces + int((self.layout.body.signs < 0).sum())

    def sample(self, sampler: str, count: int, random: np.random.Generator, even: bool = False) -> Rule:
        if self._is_discrete:
            return self._rule(self._isolated(), even)
        if self._is_edge:
            count = max(count, _PER_PIECE * self.pieces)
        is_fixed = sampler in ("gauss", "grid")
        stations = Stations(tilt=0.0 if is_fixed else float(random.choice(_STACK_TILTS)))
        if not samplers.is_scattered(sampler, self.dimensions) and self._has_products:
            stations = stations._replace(total=round(1.3 * count ** (1 / self.dimensions)))
            batches = self.layout.cells(stations)
            counts = self._training_counts(batches, count)
            if products.total(counts) <= _MOST_EXCESS * count:
                tilts = np.zeros(self.dimensions) if is_fixed else random.uniform(-0.98, 0.98, self.dimensions)
                return self._rule(self._products(batches, counts, _ORDERS[sampler], tilts), even)
        scattering = self._scattering(stations)
        unit = samplers.scattered(sampler, round(count * scattering.tries), self.dimensions, random)
        return self._rule([scattering.draw(unit)], even)

    def focused(self, focus: np.ndarray, count: int, random: np.random.Generator, even: bool) -> Focused:
        scattering = self._scattering(Stations(tilt=float(random.choice(_STACK_TILTS))))
        count = max(count, _PER_PIECE * self.pieces) if self._is_edge else count
        (unit, lengths), quantiles = draw(focus, round(count * scattering.tries), self.dimensions, random)
        points, weights, parts = scattering.draw(unit)
        weights = weights * lengths
        return Focused(self._rule([Drawn(points, weights, parts)], even), quantiles[weights > 0])

    def scatter(self, unit: np.ndarray) -> Rule:
        return self._rule(self._isolated() if self._is_discrete else [self._scattering().draw(unit)])

    def survey(self, count: int = 512) -> Rule:
        count, random = self._tries(min(max(count, 16 * self.pieces), 2**15)), np.random.default_rng(0)
        unit = random.random((count, self.dimensions))
        unit[:, :1] = (random.permutation(count)[:, None] + unit[:, :1]) / count  # In strata, to miss no piece.
        return self.scatter(unit)

    def quadrature(self, level: int = 0) -> Rule:
        if self._is_discrete:
            return self._rule(self._isolated())
        if self._has_products:
            grain, growth = _MEASURING[self.dimensions]
            batches = self.layout.cells(Stations(scale=growth**level))
            wants = [products.wanted(cells, self.layout, grain) for cells in batches]
            budget = min(_MEASURING_POINTS * growth ** (level * self.dimensions), 0.9 * MOST_RULE_POINTS)
            counts = products.fitted(wants, budget, 2, growth**level)
            if products.total(counts) <= MOST_RULE_POINTS:
                return self._rule(self._products(batches, counts, 16, np.full(self.dimensions, MEASURING_TILT)))
        count = min(self._tries(2 ** (level + (18 if self._has_products else 15))), 2 ** (level + 19))
        return self.scatter(samplers.scattered("sobol", count, self.dimensions, np.random.default_rng(2**40)))

    def probes(self) -> np.ndarray:
        spread = self.survey(256).points
        return spread if self._is_discrete else probing.probes(self.layout, self.window, spread)

    @cached_property
    def _has_products(self) -> bool:
        return self.dimensions in _MEASURING and not any(cells.keep for cells in self.layout.cells())

    def _scattering(self, stations: Stations | None = None) -> Scattering:
        batches = self.layout.cells(stations)
        if tuple(batches) not in self._scatterings:
            self._scatterings[tuple(batches)] = Scattering(batches, self.layout.cuts, self._is_edge)
        return self._scatterings[tuple(batches)]

    def _tries(self, count: int) -> int:
        return round(count * self._scattering().tries) if self.size else 0

    def _training_counts(self, batches: list[Cells], count: int) -> list[np.ndarray]:
        key = tuple(batches), count
        if key not in self._counts:
            grain = Grain(count ** (1 / self.dimensions), 1.5, 1.5, 3, 2)
            wants = [products.wanted(cells, self.layout, grain) for cells in batches]
            self._counts[key] = products.fitted(wants, count, 6 if self.dimensions == 1 else 2, 32)
        return self._counts[key]

    def _products(self, batches: list[Cells], counts: list[np.ndarray], order: int, tilts: np.ndarray) -> list[Drawn]:
        return [products.rule(cells, self.layout.cuts, each, order, tilts) for cells, each in zip(batches, counts)]

    def _isolated(self) -> list[Drawn]:
        return [Drawn(cells.middles, cells.measures, cells.part) for cells in self.layout.cells()]

    def _rule(self, drawn: list[Drawn], even: bool = False) -> Rule:
        if not drawn:
            return Rule(np.zeros((0, len(self.window.bounds))), np.zeros(0))
        points, weights, parts = map(np.concatenate, zip(*drawn))
        points, weights, parts = points[weights > 0], weights[weights > 0], parts[weights > 0]
        if even:
            weights = weights / np.bincount(parts, weights)[parts]
        return Rule(points, weights / weights.sum())
