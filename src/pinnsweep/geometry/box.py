"""A box or a face of one: its samples, its quadrature, and the points on which to check a formula."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from pinnsweep.geometry import samplers
from pinnsweep.geometry.cuts import NO_CUTS, Cuts
from pinnsweep.geometry.focus import Focused, draw
from pinnsweep.geometry.quadrature import Rule, counts_per_axis, gauss_panels, product
from pinnsweep.geometry.window import Window

Box = Window

SLACK = 1e-9
"""As a share of the length: rounding in a user's linspace does not count as leaving."""
MOST_RULE_POINTS = 2**21
"""Past this, scattered points take a product rule's place."""
_PANELS = [(1, 1), (1009, 3), (61, 2), (5, 1.6), (3, 1.4)]
"""By dimension: the measuring rule's panels per axis, and their growth per level."""
_ORDER = 4
"""An even order leaves out the panels' middles, which a grid could hit."""
NEAR = 10.0 ** -np.arange(1, 13)


@dataclass(frozen=True)
class BoxRegion:
    bounds: Box
    """A coordinate that is fixed has equal bounds."""
    cuts: Cuts = NO_CUTS

    @property
    def axes(self) -> list[int]:
        """Those that run free."""
        return [axis for axis, (low, high) in enumerate(self.bounds) if low < high]

    @property
    def dimensions(self) -> int:
        return len(self.axes)

    @property
    def lengths(self) -> np.ndarray:
        return np.array([high - low for low, high in self.bounds], float)

    @property
    def size(self) -> float:
        return float(np.prod(self.lengths[self.axes]))

    @property
    def pieces(self) -> int:
        if not self.cuts:
            return 1
        return math.prod(len(self._pieces(axis)) - 1 for axis in self.axes) * (1 + 2 * len(self.cuts.curves))

    def contains(self, points: np.ndarray) -> np.ndarray:
        (low, high), slack = np.array(self.bounds).T, SLACK * self.lengths
        return np.all((points >= low - slack) & (points <= high + slack), axis=-1)

    def place(self, unit: np.ndarray) -> np.ndarray:
        """Points of the unit cube, mapped to the free coordinates."""
        points, columns = np.empty((len(unit), len(self.bounds))), iter(unit.T)
        for axis, (low, high) in enumerate(self.bounds):
            points[:, axis] = low + (high - low) * next(columns) if axis in self.axes else low
        return points

    def sample(self, sampler: str, count: int, random: np.random.Generator, even: bool = False) -> Rule:
        """For training. Its count of points does not depend on `random`."""
        if self.dimensions and (samplers.is_scattered(sampler, self.dimensions) or self.pieces > 4 * count):
            return self.scatter(samplers.scattered(sampler, count, self.dimensions, random))
        axes = []
        for axis, along in zip(self.axes, counts_per_axis(count, self.dimensions)):
            edges, order = samplers.panels(sampler, along, random)
            axes.append(gauss_panels(np.union1d(edges, self._unit(axis, self._pieces(axis))), order))
        unit, weights = product(axes)
        return Rule(self.place(unit), weights)

    def focused(self, focus: np.ndarray, count: int, random: np.random.Generator, even: bool) -> Focused:
        (unit, lengths), quantiles = draw(focus, count, self.dimensions, random)
        points, weights = self.scatter(unit)
        return Focused(Rule(points, weights * lengths / (weights @ lengths)), quantiles)

    def scatter(self, unit: np.ndarray) -> Rule:
        """Points of the unit cube, moved so that each piece gets its share of them however narrow it is."""
        points, weights = self.place(unit), np.ones(len(unit))
        for axis, column in zip(self.axes, unit.T) if self.cuts else ():
            edges = self.cuts.split(axis, self._pieces(axis), points)
            if edges.shape[1] > 2:
                points[:, axis], stretch = warped(column, edges)
                weights *= stretch
        return Rule(points, weights / weights.sum())

    def quadrature(self, level: int = 0) -> Rule:
        """For measuring: it shares no point with any training sample. Each level has more points."""
        counts = [self._panel_counts(axis, level) for axis in self.axes] if self.dimensions < len(_PANELS) else None
        if counts is None or math.prod(_ORDER * int(each.sum()) for each in counts) > MOST_RULE_POINTS:
            count = 2 ** (level + (15 if counts is None else 18))
            return self.scatter(samplers.scattered("sobol", count, self.dimensions, np.random.default_rng(2**40)))
        points, weights = self.place(np.zeros((1, self.dimensions))), np.ones(1)
        for axis, along in zip(self.axes, counts):
            nodes, shares = self._line_rule(axis, along, points)
            weights = (weights[:, None] * shares).ravel()
            points = np.repeat(points, nodes.shape[1], axis=0)
            points[:, axis] = np.broadcast_to(nodes, (len(points) // nodes.shape[1], nodes.shape[1])).ravel()
            points, weights = points[weights > 0], weights[weights > 0]
        return Rule(points, weights)

    def quadrature_outside(self, box: Box) -> Rule:
        """On the rest of the region, as the boxes that tile it around `box`."""
        spans = [
            [(a, b) for a, b in ((whole[0], own[0]), own, (own[1], whole[1])) if a < b]
            for own, whole in zip(box, self.bounds)
        ]
        tiles = [replace(self, bounds=bounds) for bounds in itertools.product(*spans) if bounds != box]
        rules = [tile.quadrature(0 if len(tiles) < 3 else -1) for tile in tiles]
        weights = np.concatenate([tile.size * rule.weights for tile, rule in zip(tiles, rules)])
        return Rule(np.concatenate([rule.points for rule in rules]), weights / weights.sum())

    def survey(self, count: int = 512) -> Rule:
        """Fixed scattered points, for a rough look at a function's size."""
        count = max(count, min(16 * self.pieces, 2**15))
        return self.scatter(np.random.default_rng(0).random((count, self.dimensions)))

    def probes(self) -> np.ndarray:
        """Points in every piece, and ever closer to each face and landmark, but on none of them."""
        if not self.dimensions:
            return self.place(np.zeros((1, 0)))
        random, spread = np.random.default_rng(1), self.survey(256).points
        found, corners = [spread], spread[:256].copy()
        for axis in self.axes:
            near = np.repeat(self._near_landmarks(axis), 1 if self.dimensions == 1 else 3)
            if len(near):
                found.append(spread[random.integers(len(spread), size=len(near))])
                found[-1][:, axis] = near
                corners[:, axis] = random.choice(near, len(corners))
        for curve in self.cuts.curves:
            axis, lines = curve.axes[-1], spread[:64]
            near = curve.crossings(lines)[..., None] + self.lengths[axis] * np.append(NEAR[1:9], -NEAR[1:9])
            beside = np.repeat(lines, near[0].size, axis=0)
            beside[:, axis] = near.ravel()
            found.append(beside[(beside[:, axis] > self.bounds[axis][0]) & (beside[:, axis] < self.bounds[axis][1])])
        return np.concatenate([*found, corners] if self.dimensions > 1 else found)

    def _near_landmarks(self, axis: int) -> np.ndarray:
        low, high = self.bounds[axis]
        marks = np.concatenate([[low, high], self.cuts.landmarks.get(axis, [])])[:, None]
        steps = (high - low) * NEAR[:: 1 if len(marks) < 200 else 4]
        near = marks + np.append(steps, -steps)
        # Closer than this, rounding cannot tell a point from its landmark.
        return near[(near > low) & (near < high) & (np.abs(near - marks) > 1e-12 * np.abs(marks))]

    def _pieces(self, axis: int) -> np.ndarray:
        return self.cuts.pieces(axis, *self.bounds[axis])

    def _unit(self, axis: int, values: np.ndarray) -> np.ndarray:
        return (values - self.bounds[axis][0]) / self.lengths[axis]

    def _panel_counts(self, axis: int, level: int) -> np.ndarray:
        """Per piece. The narrowest is refined too, or two levels would agree on it whatever its error."""
        panels, growth = _PANELS[self.dimensions]
        shares = np.diff(self._unit(axis, self._pieces(axis)))
        least = 2.0**level * (4 if self.dimensions == 1 or self._turns_back(axis) else 1)
        return np.ceil(np.maximum(round(panels * growth**level) * shares, least)).astype(int)

    def _line_rule(self, axis: int, counts: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Nodes and weights along `axis`, in a row per point or one row for all."""
        pieces, length = self._pieces(axis), self.lengths[axis]
        if not self._turns_back(axis):
            edges = np.interp(_steps(counts), np.arange(len(pieces)), pieces)
            nodes, weights = gauss_panels(self.cuts.split(axis, edges, points), _ORDER)
            return nodes, weights / length
        ends = self.cuts.split(axis, pieces, points)
        if ends.shape[1] > len(pieces):
            counts = np.full(ends.shape[1] - 1, math.ceil(counts.mean()))
        # A chord's length has a root's slope where a curve turns back. The cosine makes it smooth.
        nodes, weights = gauss_panels(_steps(counts), _ORDER)
        index, angle = nodes.astype(int), np.pi * (nodes % 1)
        half = np.diff(ends)[:, index] / 2
        return ends[:, index] + half * (1 - np.cos(angle)), weights * half * np.pi * np.sin(angle) / length

    def _turns_back(self, axis: int) -> bool:
        return any(axis in curve.axes[:-1] for curve in self.cuts.curves)


def _steps(counts: np.ndarray) -> np.ndarray:
    """The panels' edges, where piece i runs from i to i + 1."""
    return np.concatenate([[0], *(i + np.arange(1, n + 1) / n for i, n in enumerate(counts))])


def warped(unit: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values in [0, 1) spread between each row of edges, and the weight of each."""
    widths = np.diff(edges) / (edges[:, -1:] - edges[:, :1])
    shares = np.where(widths > 0, np.maximum(widths, 0.5 / (widths > 0).sum(axis=1, keepdims=True)), 0)
    ends = np.cumsum(shares, axis=1)
    shares, ends = shares / ends[:, -1:], ends / ends[:, -1:]
    index = np.searchsorted(ends[0], unit, "right") if len(ends) == 1 else (ends <= unit[:, None]).sum(axis=1)
    at = np.arange(len(unit)) % len(ends), index
    return edges[:, 1:][at] - (ends[at] - unit) / shares[at] * np.diff(edges)[at], widths[at] / shares[at]
