"""A network's quantities, on rules that training never saw."""

from functools import cache, partial

import numpy as np

from pinnsweep.geometry.integration import integrate
from pinnsweep.geometry.region import Box, Region, Site
from pinnsweep.measure.errors import KEPT_LOADS, Predictor, Prepare
from pinnsweep.problem.model import Problem


class Integrals:
    """Each quantity's value and the estimated error of its quadrature, for one cell's networks."""

    def __init__(self, problem: Problem, box: Box, prepare: Prepare) -> None:
        self.problem, self.box, self.prepare = problem, box, prepare
        self.groups = problem.quantities_by_site(problem.quantities)
        self._rule = cache(self._make_rule)

    def _region(self, site: Site, load: float) -> Region:
        return self.problem.region(
            self.box, load, *(self.problem.quantities[name] for name in self.groups[site]), at=site
        )

    def _make_rule(self, site: Site, level: int, load: float) -> tuple[Predictor, np.ndarray]:
        points, weights = self._region(site, load).quadrature(level)
        return self.prepare([self.problem.quantities[name] for name in self.groups[site]], points, load), weights

    def _at_level(self, site: Site, load: float, network: np.ndarray, level: int) -> tuple[np.ndarray, np.ndarray]:
        # Rules in one dimension, and coarse ones, are small enough to keep for every load.
        keep = level <= (1 if site.count(None) == 1 else 0) and len(self.problem.loads) <= KEPT_LOADS
        predict, weights = (self._rule if keep else self._make_rule)(site, level, load)
        return predict(network), weights

    def at(self, load: float, weights: np.ndarray) -> dict[str, tuple[float, float]]:
        results: dict[str, tuple[float, float]] = {}
        for site, names in self.groups.items():
            found = integrate(self._region(site, load), partial(self._at_level, site, load, weights))
            results |= {name: (float(value), float(error)) for name, value, error in zip(names, *found[:2])}
        return results
