"""A trained network, or a chain of them that take turns in time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp

from pinnsweep.config.settings import Architecture
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.evaluate import on_points, points_at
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

    def evaluate(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> np.ndarray:
        if integrals_in(*expressions):
            return super().evaluate(expressions, points, load)
        return self.prepare(expressions, points, load)(self._weights_at(load))

    def _weights_at(self, load: float) -> np.ndarray:
        return self.weights[len(self.weights) - 1 - self.problem.loads[::-1].index(load)]

    def constants(self, load: float) -> dict[str, float]:
        return {name: each.value(self._weights_at(load)[each.place]) for name, each in self.problem.unknowns.items()}

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        return self.evaluate([self.problem.field(jet.component, jet.orders).symbol], points, load)[0]

    def prepare(self, expressions: Sequence[sp.Expr], points: np.ndarray, load: float) -> Predictor:
        """For any weights of this shape, such as other seeds'."""
        if len(self.windows) == 1:
            return Evaluator(self.problem, self.architecture, self.windows[0].scaling, expressions, points, load)
        jets = {
            jet.symbol: self._in_turn(jet, points_at(jet.place, points, load), load) for jet in jets_in(*expressions)
        }
        return lambda weights: on_points(expressions, points, load, {s: each(weights) for s, each in jets.items()})

    def _in_turn(self, jet: Jet, points: np.ndarray, load: float) -> Predictor:
        ends = [math.inf if window.until is None else window.until for window in self.windows]
        turns = np.searchsorted(ends[:-1], points[:, self.windows[0].axis])
        wanted = [self.problem.field(jet.component, jet.orders).symbol]
        evaluators = [
            Evaluator(self.problem, self.architecture, window.scaling, wanted, points[turns == i], load)
            for i, window in enumerate(self.windows)
        ]

        def values(weights: np.ndarray) -> np.ndarray:
            found = np.empty(len(points))
            for i, (evaluate, own) in enumerate(zip(evaluators, np.split(weights, len(evaluators)))):
                found[turns == i] = evaluate(own)[0]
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
