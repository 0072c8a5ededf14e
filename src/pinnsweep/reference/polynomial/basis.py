"""The ansatz, with Legendre series on the domain's box in the network's place."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import differentiate
from pinnsweep.problem.evaluate import on_points, points_at
from pinnsweep.problem.symbols import Index, Jet, jets_in
from pinnsweep.reference.base import Reference
from pinnsweep.solution.chunks import chunks

_CHUNK = 4096


class Basis:
    """Products of one polynomial per coordinate, up to a degree in each or, with `is_total`, in all together."""

    def __init__(self, domain: Region, degree: int, is_total: bool) -> None:
        self.domain, self.degree = domain, degree
        powers: list[Index] = [()]
        for _ in domain.axes:
            powers = [(*each, n) for each in powers for n in range(degree + 1 - is_total * sum(each))]
        self.powers, self.size = np.array(powers), len(powers)
        """In lexical order, so the constant comes first."""
        self._halves = [np.unique(half, axis=0, return_inverse=True) for half in np.array_split(self.powers, 2, axis=1)]

    def at(self, points: np.ndarray, orders: Index) -> "Sampled":
        axes, factors = iter(self.domain.axes), []
        for powers, _ in self._halves:
            factors.append(np.ones((len(powers), len(points))))
            for column, axis in zip(powers.T, axes):
                (low, high), slopes = self.domain.interval(axis), _differentiation(self.degree, orders[axis])
                plain = legendre.legvander((2 * points[:, axis] - low - high) / (high - low), len(slopes) - 1).T
                derived = (2 / (high - low)) ** orders[axis] * slopes.T @ plain if orders[axis] else plain
                factors[-1] *= derived[column]
        return Sampled(factors[0], factors[1], self._halves[0][1], self._halves[1][1])


@lru_cache(maxsize=32)
def _differentiation(degree: int, order: int) -> np.ndarray:
    return legendre.legder(np.eye(degree + 1), order)


class Sampled(NamedTuple):
    """A derivative of the basis at some points. It is kept as two factors [products, points], which are far smaller."""

    first: np.ndarray
    second: np.ndarray
    in_first: np.ndarray
    in_second: np.ndarray

    def matrix(self, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """[basis, points]"""
        found = self.first[self.in_first]
        found *= (self.second * weights)[self.in_second]
        return found

    def series(self, coefficients: np.ndarray) -> np.ndarray:
        table = np.zeros((len(self.second), len(self.first)))
        table[self.in_second, self.in_first] = coefficients
        return np.einsum("ij,ij->j", table @ self.first, self.second)


class Polynomial(Reference):
    """Its arrays are the `degree`, and the `coefficients` [loads, outputs, basis]."""

    is_total = True

    @cached_property
    def basis(self) -> Basis:
        return Basis(self.problem.domain, int(self.arrays["degree"][0]), self.is_total)

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        return self.jets([jet], points, load)[0]

    def jets(self, jets: Sequence[Jet], points: np.ndarray, load: float) -> np.ndarray:
        """They share their samples of the basis, which take most of the time."""
        if len(points) > _CHUNK:
            return np.hstack([self.jets(jets, points[some], load) for some in chunks(len(points), _CHUNK)])
        coefficients = self.arrays["coefficients"][self.problem.loads.index(load)]
        formulas = [differentiate(self.problem.ansatz[jet.component], jet.orders) for jet in jets]
        sampled = cache(lambda place, orders: self.basis.at(points_at(place, points, load), orders))
        outputs = {
            each.symbol: sampled(each.place, each.orders).series(coefficients[each.component])
            for each in jets_in(*formulas)
        }
        return on_points(formulas, points, load, outputs | self._given(formulas, points, load))
