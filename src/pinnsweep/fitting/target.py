"""The reference as something to fit: its values at some points, and the study's metric at others."""

from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.config.settings import Architecture
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.geometry.quadrature import Rule
from pinnsweep.measure.cell import Truths
from pinnsweep.measure.errors import Comparison, gaps
from pinnsweep.measure.integrals import Integrals
from pinnsweep.objective.misfit import misfit
from pinnsweep.records.fit import Sweep
from pinnsweep.solution.network import Predictor
from pinnsweep.solution.norms import norm

HELD_OUT = 4
"""One in so many of a file's points judges the fits, and none of those is fitted."""
FEWEST_POINTS = 16
"""With fewer in the training region, a file cannot tell."""
POINTS_PER_PARAMETER = 4
SMOOTH = 0.7
"""The share of neighbouring points at which a misfit has one sign. It is near 1 if smooth, and 1/2 for noise."""
JUDGING_POINTS = 50_000


class Score(NamedTuple):
    error: float
    """By the study's metric."""
    loss: float
    """The fit's own loss, on the same unseen points."""


class Target:
    def __init__(self, truths: Truths, trained: Checkpoint, sweep: Sweep) -> None:
        """Fits have the scaling, features and training region of `trained`."""
        self.truths, self.reference, self.problem = truths, truths.reference, truths.problem
        self.metric, self.tolerance, self.least_points = sweep.metric, sweep.tolerance, sweep.points
        self.region = self.problem.domain.within(trained.settings.box)
        self._network = replace(trained.solution, problem=self.problem)
        self._comparison, self._values = cache(self._compare), lru_cache(64)(self._sample)
        self._predictor, self._integrals = lru_cache(2)(self._prepare), lru_cache(2)(self._integrate)

    @cached_property
    def file(self) -> tuple[np.ndarray, np.ndarray] | None:
        """A data file's points in the training region and the fields there, shuffled."""
        if not (own := self.reference.own_points()):
            return None
        order = np.random.default_rng(0).permutation(np.flatnonzero(self.region.frame.contains(own[0])))
        return own[0][order], own[1][:, order]

    @property
    def is_sparse(self) -> bool:
        return self.file is not None and len(self.file[0]) < FEWEST_POINTS

    @cached_property
    def _held_out(self) -> int:
        assert self.file
        return min(len(self.file[0]) // HELD_OUT, JUDGING_POINTS)

    def points(self, net: Architecture) -> int:
        """How many a fit sees: too many to learn by heart, unless a file has no more."""
        wanted = max(self.least_points, POINTS_PER_PARAMETER * net.parameters // len(self.problem.fields))
        return min(wanted, len(self.file[0]) - self._held_out) if self.file else wanted

    def uses_whole_file(self, net: Architecture) -> bool:
        return self.file is not None and self.points(net) + self._held_out == len(self.file[0])

    def judging_points(self, load: float) -> int:
        return len(self._comparison(load).points)

    def _compare(self, load: float) -> Comparison:
        if not self.file:
            return self.truths.comparison(self.region, None, load, 0)
        unseen = self.file[0][: self._held_out], self.file[1][:, : self._held_out]
        return Comparison(self.reference, self.region, None, load, own=unseen)

    def _sizes(self, load: float) -> np.ndarray:
        """Per field, what the metric divides its error by."""
        sizes = self._comparison(load).yardstick
        if self.metric == "max_error":
            return np.full(len(sizes.variation), sizes.variation.max())
        return {"rel_l1": sizes.l1, "rel_l2": sizes.l2}.get(self.metric, sizes.variation)

    def _sample(self, count: int, load: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self.file:
            seen = slice(self._held_out, self._held_out + count)
            return self.file[0][seen], np.full(count, 1 / count), self.file[1][:, seen]
        points, weights = self.problem.pieces_of(self.region, load).sample("sobol", count, np.random.default_rng(0))
        return points, weights, self.reference.fields(points, load)

    def engine(self, net: Architecture, load: float) -> KernelEngine:
        """Its loss sums the fields' mean square errors, each over its size."""
        points, weights, values = self._values(self.points(net), load)
        scaling = self._network.windows[0].scaling
        form, data = misfit(self.problem, scaling, Rule(points, weights), load, values, self._sizes(load))
        return KernelEngine(net, [form], [[data]], "float64")

    def _prepare(self, net: Architecture, load: float) -> Predictor:
        comparison = self._comparison(load)
        return replace(self._network, architecture=net).prepare(comparison.expressions, comparison.points, load)

    def score(self, net: Architecture, load: float, weights: np.ndarray) -> Score:
        comparison, predicted = self._comparison(load), self._predictor(net, load)(weights)
        loss = float(
            np.sum(norm(gaps(predicted, comparison.truth) / self._sizes(load)[:, None], comparison.weights) ** 2)
        )
        if self.metric == "curve_error":
            return Score(self._curve_error(net, load, weights), loss)
        return Score(comparison.errors(predicted)[self.metric], loss)

    def overall(self, errors: list[float]) -> float:
        """The metric, from each load's error."""
        return float(norm(np.array([errors]))[0]) if self.metric == "curve_error" else max(errors)

    def _integrate(self, net: Architecture) -> Integrals:
        return Integrals(self.problem, self.region, replace(self._network, architecture=net).prepare)

    def _curve_error(self, net: Architecture, load: float, weights: np.ndarray) -> float:
        """Of curves that miss at every load by as much as this network does at its own."""
        curves, found, step = (
            self.truths.curves(self.region),
            self._integrals(net).at(load, weights),
            self.problem.loads.index(load),
        )
        moved = {name: truth + found[name][0] - truth[step] for name, truth in zip(curves.names, curves.truth)}
        return curves.errors(moved)["curve_error"]

    def is_rough(self, net: Architecture, load: float, weights: np.ndarray) -> bool:
        """Whether the file differs from this network by noise, or by detail that its points do not resolve."""
        from scipy.spatial import KDTree

        assert self.file
        points, values = self.file[0][:JUDGING_POINTS], self.file[1][:, :JUDGING_POINTS]
        predicted = replace(self._network, architecture=net).prepare(self.problem.field_symbols, points, load)(weights)
        misses = (predicted - values) / self._sizes(load)[:, None]
        signs, unit = np.sign(misses[np.argmax(norm(misses))]), points / self.region.lengths
        neighbours = KDTree(unit).query(unit, k=2)[1][:, 1]
        return bool(np.mean(signs == signs[neighbours]) < SMOOTH)
