"""Newton's method, damped, with continuation."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from pinnsweep.reference.galerkin.linear import Factors, Failed, Singular, is_definite
from pinnsweep.reference.galerkin.system import System

_ITERATIONS, _LEAST_INCREMENT = 30, 1e-3
_SETTLED, _NOISE = 1e-13, 1e-7
"""Steps, as shares of the solution: one that ends the iteration, and one that may be rounding if it does not shrink."""


class Newton:
    """It keeps its factors for as long as they serve."""

    def __init__(self, factorise: Callable[[np.ndarray], Factors], measured: int) -> None:
        """The first `measured` entries are of size one. The rest are multipliers."""
        self.factorise, self.measured = factorise, measured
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
                if is_fresh and length <= _NOISE * size:
                    return vector
            else:
                if is_fresh:
                    self.factors = None
                    return None
            step, self.factors = (following, solve) if contraction < 0.1 else (None, None)
        return None

    def _norm(self, vector: np.ndarray) -> float:
        return float(np.linalg.norm(vector[: self.measured]))


def steady_state(system: System, starts: Iterable[np.ndarray], is_energy: bool) -> np.ndarray:
    """From the first of `starts` that leads to one."""
    failure = Failed()
    for start in starts:
        try:
            found = _continued(system, np.append(start, np.zeros(system.size - system.end)))
            if not is_energy or _is_minimum(system, found):
                return found
            failure = Failed("the stationary point of the energy that it finds is no minimum")
        except Failed as error:
            failure = error if not failure.args else failure
        if system.is_linear:
            break
    raise failure


def _continued(system: System, vector: np.ndarray) -> np.ndarray:
    """The residual at the start is taken off in steps. From rest, that raises the loads and the boundary values."""
    newton = Newton(lambda at: Factors(system.jacobian(at, 0), system.budget, 1e-6), system.end)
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


def _is_minimum(system: System, vector: np.ndarray) -> bool:
    hessian, constraints = system.jacobian(vector, 0)[: system.end, : system.end], system.constraints
    if constraints.shape[0]:  # As stiff springs: far stiffer than what they hold.
        squares = constraints.power(2)
        springs = 1e4 * (squares @ np.abs(hessian.diagonal())) / squares.sum(axis=1) ** 2
        hessian = hessian + constraints.T @ sparse.diags_array(springs) @ constraints
    return is_definite(hessian, system.budget)
