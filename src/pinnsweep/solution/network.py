"""A trained network, or a chain of them that take turns in time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp

from pinnsweep.config.settings import Architecture
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.evaluate import Library, on_points, points_at
from pinnsweep.problem.functions import numpy_function
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, integrals_in, jets_in
from pinnsweep.solution.base import Solution
from pinnsweep.solution.evaluator import Evaluator

Predictor = Callable[[np.ndarray], np.ndarray]
"""From one load's weights to values [expressions, points]."""


@dataclass(frozen=True)
class TimeWindow:
    """One network of a chain. It serves up to `until` along `axis`, from where the one before it ends."""

    scaling: Scaling
    axis: int = 0
    until: float | None = None
    """None for the last, or the only one."""


@dataclass(frozen=True, eq=False)
class Network(Solution):
    problem: Problem
    architecture: Architecture
    windows: tuple[TimeWindow, ...]
    weights: np.ndarray
    """[loads, parameters], window after window."""
    library: Library = numpy_function

    def evaluate(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> np.ndarray:
        if integrals_in(*expressions):
            return super().evaluate(expressions, points, load)
        return self.prepare(expressions, points, load)(self._weights_at(load))

    def _weights_at(self, load: float) -> np.ndarray:
        return self.weights[len(self.weights) - 1 - self.problem.loads[::-1].index(load)]

    def constants(self, load: float) -> dict[str, float]:
        return {name: each.value(self._weights_at(load)[each.place]) for name, each in self.problem.unknowns.items()}

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        return self.evaluate([self._unplaced(jet)], points, load)[0]

    def prepare(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> Predictor:
        """For any weights of this shape, such as other seeds'."""
        if len(self.windows) == 1:
            return self._evaluator(0, expressions, points, load)
        jets, axis = jets_in(*expressions), self.windows[0].axis
        if all(jet.site[axis] is None and not jet.shift for jet in jets):
            return self._in_turn(expressions, points, load)
        # A field that is taken at another time may be another window's.
        parts = {
            jet.symbol: self._in_turn([self._unplaced(jet)], points_at(jet.place, points, load), load) for jet in jets
        }
        return lambda weights: on_points(expressions, points, load, {s: each(weights)[0] for s, each in parts.items()})

    def _evaluator(self, window: int, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> Evaluator:
        scaling = self.windows[window].scaling
        return Evaluator(self.problem, self.architecture, scaling, expressions, points, load, self.library)

    def _unplaced(self, jet: Jet) -> sp.Symbol:
        return self.problem.field(jet.component, jet.orders).symbol

    def _in_turn(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> Predictor:
        ends = [math.inf if window.until is None else window.until for window in self.windows]
        turns = np.searchsorted(ends[:-1], points[:, self.windows[0].axis])
        served = {i: np.flatnonzero(turns == i) for i in np.flatnonzero(np.bincount(turns)).tolist()}
        evaluators = [self._evaluator(i, expressions, points.T.take(own, 1).T, load) for i, own in served.items()]

        def values(weights: np.ndarray) -> np.ndarray:
            found, shares = np.empty((len(expressions), len(points))), weights.reshape(len(self.windows), -1)
            for (turn, own), evaluate in zip(served.items(), evaluators):
                found[:, own] = evaluate(shares[turn])
            return found

        return values


def predictions(
    networks: Iterable[Network], expressions: Sequence[sp.Expr], points: np.ndarray, steps: Sequence[int] = (-1,)
) -> Iterator[np.ndarray]:
    """Each one's values [load steps, expressions, points]. A cell's seeds share what is prepared, but for chains."""
    last, predictors = None, []
    for network in networks:
        if last != (last := (network.architecture, network.windows)):
            predictors = [network.prepare(expressions, points, network.problem.loads[step]) for step in steps]
        yield np.array([predict(network.weights[step]) for predict, step in zip(predictors, steps)])
