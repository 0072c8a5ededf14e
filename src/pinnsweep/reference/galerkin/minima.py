"""From an energy's stationary points to its minima."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy import sparse

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import jets_in
from pinnsweep.reference.galerkin.linear import Factors, Failed, is_definite
from pinnsweep.reference.galerkin.newton import continued, steady_state
from pinnsweep.reference.galerkin.system import System

NOT_CONVEX = (
    "The energy is not convex. The reference is the least minimum found from a few constant states; "
    "another may be as low, or lower."
)
_STATES = np.geomspace(1e-2, 1e6, 161)
_DESCENTS, _SHIFTS = 100, 4.0 ** np.arange(-18, 8)


@lru_cache(maxsize=8)
def other_wells(problem: Problem) -> list[float]:
    """Constant states, in the fields' scaled units, just past where the energy is first concave in their values."""
    if not problem.energies:
        return []
    (levels, sizes, _), energy = field_scales(problem), problem.energies[0].expression
    points, jets, found = problem.domain.survey().points[:16], jets_in(energy), []
    bends = [partial(partial(energy, jet.symbol), jet.symbol) for jet in jets if not any(jet.orders)]
    for path in (_STATES, -_STATES) if jets_in(*bends) else ():
        shares = np.repeat(path, len(points))
        state = {j.symbol: 0.0 if any(j.orders) else levels[j.component] + sizes[j.component] * shares for j in jets}
        values = on_points(bends, np.tile(points, (len(path), 1)), problem.loads[-1], state)
        is_concave = (values < 0).reshape(len(bends), len(path), -1).sum(axis=(0, 2)) > 0
        found += (1.5 * path[1:][is_concave[:-1] & ~is_concave[1:]][:1]).tolist()
    return found


def minimum(system: System, starts: Iterable[np.ndarray]) -> np.ndarray:
    return steady_state(system, starts, _minimum)


def least_minimum(system: System, starts: list[np.ndarray]) -> np.ndarray:
    best = minimum(system, starts)
    for start in starts[1:]:
        with suppress(Failed):
            other = minimum(system, [start])
            best = other if _rise(system, best, other - best, 12) < 0 else best
    return best


def _minimum(system: System, vector: np.ndarray) -> np.ndarray:
    """Newton's method finds a saddle as readily. From one, it goes downhill until the energy is convex."""
    found = continued(system, vector)
    if _is_convex(system, system.jacobian(found, 0)):
        return found
    if not system.is_linear:
        # Both ways: an imperfection makes one side the lower.
        nudge = 1e-3 * np.random.default_rng(0).normal(size=len(found)) * np.abs(found[: system.end]).max(initial=0.01)
        found, other = (continued(system, _descended(system, found + each)) for each in (nudge, -nudge))
        found = other if _rise(system, found[: system.end], (other - found)[: system.end], 12) < 0 else found
        if _is_convex(system, system.jacobian(found, 0)):
            return found
    raise Failed("the stationary point of the energy that it finds is no minimum")


def _descended(system: System, vector: np.ndarray) -> np.ndarray:
    count, least = system.end, 0
    for _ in range(_DESCENTS):
        hessian, gradient = system.jacobian(vector, 0), system.residual(vector, 0)
        diagonal = sparse.diags_array(np.abs(hessian.diagonal()))
        if is_convex := _is_convex(system, hessian):
            shift = 0.0
        else:
            least = next(
                (
                    i
                    for i in range(max(least - 2, 0), len(_SHIFTS))
                    if _is_convex(system, hessian + _SHIFTS[i] * diagonal)
                ),
                -1,
            )
            shift = _SHIFTS[least]
        step = -Factors(hessian + shift * diagonal, system.budget, 1e-6)(gradient)
        if is_convex and np.linalg.norm(step[:count]) < 1e-3 * np.linalg.norm(vector[:count]):
            break
        lengths = 2.0 ** np.arange(-6, 1 if is_convex else 3)
        rises = [np.nan_to_num(_rise(system, vector[:count], each * step[:count], 3), nan=np.inf) for each in lengths]
        vector = vector + (lengths[np.argmin(rises)] if min(rises) < 0 else 1) * step
    return vector


def _rise(system: System, start: np.ndarray, step: np.ndarray, points: int) -> float:
    """Of the energy along a step, from its gradient."""
    spare, (nodes, weights) = np.zeros(system.size - system.end), leggauss(points)
    slopes = [system.residual(np.append(start + (x + 1) / 2 * step, spare), 0)[: system.end] @ step for x in nodes]
    return float(weights @ slopes / 2)


def _is_convex(system: System, jacobian: sparse.csr_array) -> bool:
    hessian, constraints = jacobian[: system.end, : system.end], system.constraints
    if constraints.shape[0]:  # As stiff springs: far stiffer than what they hold.
        squares = constraints.power(2)
        springs = 1e4 * (squares @ np.abs(hessian.diagonal())) / squares.sum(axis=1) ** 2
        hessian = hessian + constraints.T @ sparse.diags_array(springs) @ constraints
    return is_definite(hessian, system.budget)
