"""A network's quantities, on rules that training never saw."""

from functools import cache, partial

import numpy as np

from pinnsweep.geometry.integration import integrate
from pinnsweep.geometry.region import Region
from pinnsweep.measure.errors import KEPT_LOADS, Prepare
from pinnsweep.problem.model import Problem
from pinnsweep.solution.network import Predictor


class Integrals:
    """Each quantity's value and the estimated error of its quadrature, for one cell's networks."""

    def __init__(self, problem: Problem, training: Region, prepare: Prepare) -> None:
        self.problem, self.training, self.prepare = problem, training, prepare
        self.groups = problem.quantity_groups(problem.quantities)
        self._rule = cache(self._make_rule)

    def _region(self, group: int, load: float) -> Region:
        own = self.groups[group]
        return own[0].region(self.training, load, *self.problem.formulas, *(each.expression for each in own))

    def _make_rule(self, group: int, level: int, load: float) -> tuple[Predictor, np.ndarray]:
        points, weights = self._region(group, load).quadrature(level)
        return self.prepare([each.expression for each in self.groups[group]], points, load), weights

    def _at_level(self, group: int, load: float, network: np.ndarray, level: int) -> tuple[np.ndarray, np.ndarray]:
        # Rules in one dimension, and coarse ones, are small enough to keep for every load.
        is_small = level <= (1 if self._region(group, load).dimensions == 1 else 0)
        rule = self._rule if is_small and len(self.problem.loads) <= KEPT_LOADS else self._make_rule
        predict, weights = rule(group, level, load)
        return predict(network), weights

    def at(self, load: float, weights: np.ndarray) -> dict[str, tuple[float, float]]:
        results: dict[str, tuple[float, float]] = {}
        for i, group in enumerate(self.groups):
            found = integrate(self._region(i, load), partial(self._at_level, i, load, weights))
            results |= {each.name: (float(value), float(error)) for each, value, error in zip(group, *found[:2])}
        return results
