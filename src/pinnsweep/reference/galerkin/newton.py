"""Newton's method, damped, with continuation."""

from collections.abc import Callable, Iterable

import numpy as np

from pinnsweep.reference.galerkin.linear import Factors, Failed, Singular
from pinnsweep.reference.galerkin.system import System

_ITERATIONS, _LEAST_INCREMENT = 30, 1e-3
_SETTLED, _NOISE = 1e-13, 1e-7
"""Steps, as shares of the solution: one that ends the iteration, and one that may be rounding if it does not shrink."""


class Newton:
    """It keeps its factors for as long as they serve."""

    def __init__(self, factorise: Callable[[np.ndarray], Factors], measured: int, noise: float = _NOISE) -> None:
        """The first `measured` entries are of size one. The rest are multipliers."""
        self.factorise, self.measured, self.noise = factorise, measured, noise
        self.factors: Factors | None = None

    def root(self, residual: Callable[[np.ndarray], np.ndarray], vector: np.ndarray) -> np.ndarray | None:
        """Steps are judged by the next step's length, on which the equations' units have no bearing."""
        step = None
        for _ in range(_ITERATIONS):
            is_fresh = self.factors is None
            solve = self.factors = self.factors or self.factorise(vector)
            step = -solve(residual(vector)) if step is None else step
            length, size = self._norm(step), max(self._norm(vector), 1e-6)
            if length <= _SETTLED * size:
                return vector + step
            for damping in (1, 1 / 2, 1 / 8) if is_fresh else (1,):
                following = -solve(residual(vector + damping * step))
                if (contraction := self._norm(following) / length) < 1 - damping / 3:
                    vector = vector + damping * step
                    break
                if is_fresh and length <= self.noise * size:
                    return vector
            else:
                if is_fresh:
                    self.factors = None
                    return None
            step, self.factors = (following, solve) if contraction < 0.1 else (None, None)
        return None

    def _norm(self, vector: np.ndarray) -> float:
        return float(np.linalg.norm(vector[: self.measured]))


def steady_state(
    system: System, starts: Iterable[np.ndarray], solve: Callable[[System, np.ndarray], np.ndarray] | None = None
) -> np.ndarray:
    """The fields' coefficients, from the first of `starts` that leads to a solution."""
    failures = []
    for start in starts:
        try:
            return (solve or continued)(system, np.append(start, np.zeros(system.size - system.end)))[: system.end]
        except Failed as error:
            failures.append(error)
        if system.is_linear:
            break
    raise failures[0]


def continued(system: System, vector: np.ndarray) -> np.ndarray:
    """The residual at the start is taken off in steps. From rest, that raises the loads and the boundary values."""
    # What is left of a linear system's steps can only be rounding. It differs between grids, and so counts as error.
    noise = 1e-2 if system.is_linear else _NOISE
    newton = Newton(lambda at: Factors(system.jacobian(at, 0), system.budget, 1e-6), system.end, noise)
    first, left, increment = system.residual(vector, 0), 1.0, 1.0
    if not np.isfinite(first).all():
        raise Failed("the equations have no finite value where it starts")
    while left > 0:
        kept = max(left - increment, 0) * first
        found = newton.root(lambda at: system.residual(at, 0) - kept, vector)  # noqa: B023
        if found is not None:
            vector, left, increment = found, max(left - increment, 0), 2 * increment
        elif system.is_linear:
            raise Singular
        elif (increment := min(increment, left) / 4) < _LEAST_INCREMENT:
            raise Failed(f"Newton's method got only {1 - left:.0%} of the way to a solution; there may be none")
    if newton.factors:
        newton.factors.require_regular()
    return vector
