"""References that stand on another one."""

from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from pinnsweep.geometry.integration import Integral
from pinnsweep.geometry.region import Region
from pinnsweep.problem.symbols import Jet
from pinnsweep.records.reference import Accuracy
from pinnsweep.reference.base import Reference
from pinnsweep.solution.sign import sign_of


class Wrapped(Reference):
    """It has the fields of `inner`, times `sign`."""

    sign = 1

    @cached_property
    def inner(self) -> Reference:
        raise NotImplementedError

    @cached_property
    def cruder(self) -> Self | None:
        if not self.inner.cruder:
            return None
        new = copy(self)
        new.inner = self.inner.cruder
        return new

    def integrals(self, training: Region) -> dict[str, Integral]:
        known = self.inner.known_quantities(self.problem)
        return {name: each for name, each in super().integrals(training).items() if name in known}

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        return self.sign * self.inner.jet(jet, points, load)

    def own_points(self) -> tuple[np.ndarray, np.ndarray] | None:
        return (own[0], self.sign * own[1]) if (own := self.inner.own_points()) else None

    def uncertainty(self, points: np.ndarray, load: float) -> np.ndarray:
        return self.inner.uncertainty(points, load)

    def noise(self, points: np.ndarray, load: float) -> np.ndarray:
        return self.inner.noise(points, load)

    @property
    def least_error(self) -> float:
        return self.inner.least_error

    @cached_property
    def accuracy(self) -> Accuracy:
        return self.inner.accuracy


def upright(reference: Reference) -> Reference:
    """With the sign that an eigenproblem's networks have."""
    if not reference.has_fields or sign_of(reference, reference.problem.loads[-1]) > 0:
        return reference
    new = Wrapped(reference.problem, reference.arrays)
    new.inner, new.sign, new.has_derivatives = reference, -1, reference.has_derivatives
    new.description, new.notes = reference.description, reference.notes
    return new
