"""Integrals of a network, on rules that training never saw, refined until they agree."""

from functools import cache

import numpy as np

from pinnsweep.measure.errors import Predictor, Prepare
from pinnsweep.objective.quadrature import measuring_rule, place, volume
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Box, Site, free_axes, sites_in

AGREEMENT = 1e-5


class Integrals:
    """Each quantity's value and the estimated error of its quadrature, for one cell's networks."""

    def __init__(self, problem: Problem, box: Box, prepare: Prepare) -> None:
        self.problem, self.box, self.prepare = problem, box, prepare
        self.groups: dict[Site, list[str]] = {}
        for name, expression in problem.quantities.items():
            self.groups.setdefault(next(iter(sites_in(expression)), (None,) * len(box)), []).append(name)
        self._rule = cache(self._make_rule)

    def _make_rule(self, site: Site, level: int, load: float) -> tuple[Predictor, np.ndarray]:
        unit, weights = measuring_rule(len(free_axes(site)), level)
        expressions = [self.problem.quantities[name] for name in self.groups[site]]
        return self.prepare(expressions, place(unit, self.box, site), load), weights * volume(self.box, site)

    def _on_level(self, site: Site, level: int, load: float, weights: np.ndarray) -> np.ndarray:
        # Rules in one dimension, and coarse ones, are small enough to keep for every load.
        keep = level <= (1 if len(free_axes(site)) == 1 else 0) and len(self.problem.loads) <= 50
        predict, rule = (self._rule if keep else self._make_rule)(site, level, load)
        with np.errstate(all="ignore"):
            values = predict(weights)
            return np.array([values @ rule, np.abs(values) @ rule])

    def at(self, load: float, weights: np.ndarray) -> dict[str, tuple[float, float]]:
        results: dict[str, tuple[float, float]] = {}
        for site, names in self.groups.items():
            # In one dimension a fine start is cheap, and finds a crack that two coarse rules would both miss.
            first, *finer = range(0, 4) if len(free_axes(site)) == 1 else range(-1, 2)
            values, _ = self._on_level(site, first, load, weights)
            for level in finer:
                coarse, (values, sizes) = values, self._on_level(site, level, load, weights)
                if not (np.abs(values - coarse) > AGREEMENT * sizes).any():
                    break
            results |= {name: (float(v), float(abs(v - c))) for name, v, c in zip(names, values, coarse)}
        return results
