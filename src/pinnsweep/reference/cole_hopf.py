"""Burgers' equation from u = -sin(pi x), by the Cole-Hopf transform and, as a check, by Fourier modes."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import substitute
from pinnsweep.problem.model import Problem
from pinnsweep.problem.rounding import Rounded, rounded_on_points
from pinnsweep.problem.symbols import Jet, jets_in
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Reference, Unsuited
from pinnsweep.reference.substitution import require_solution
from pinnsweep.solution.chunks import chunks

LEAST_VISCOSITY = 1e-3


def cole_hopf(x: np.ndarray, t: np.ndarray, nu: float) -> np.ndarray:
    """A ratio of two convolutions with the heat kernel, for which the trapezoid rule is spectral."""
    reach, step = np.sqrt(1 / (np.pi * nu) + 40), 0.7 / np.sqrt(2 + 2 * np.pi * t.max())
    z, result = np.arange(-np.ceil(reach / step), np.ceil(reach / step) + 1) * step, np.empty(len(x))
    for chunk in chunks(len(x), 1024):
        angle = np.pi * (x[chunk, None] - np.sqrt(4 * nu * t[chunk, None]) * z)
        exponent = -np.cos(angle) / (2 * np.pi * nu) - z**2
        weights = np.exp(exponent - exponent.max(axis=1, keepdims=True))
        result[chunk] = -(np.sin(angle) * weights).sum(axis=1) / weights.sum(axis=1)
    return result


def spectral(nu: float, end: float) -> tuple[np.ndarray, np.ndarray]:
    """Points of [-1, 1) and u there at time `end`, by Runge-Kutta with an integrating factor."""
    count = 2 ** int(np.ceil(np.log2(max(64, 10 / nu))))
    x, k = np.arange(count) * 2 / count - 1, np.pi * np.arange(count // 2 + 1)
    steps = int(np.ceil(3 * count * end))
    half = np.exp(-nu * k**2 * end / steps / 2)

    def rate(modes: np.ndarray) -> np.ndarray:
        return -0.5j * k * end / steps * np.fft.rfft(np.fft.irfft(modes) ** 2)

    modes = np.fft.rfft(-np.sin(np.pi * x))
    for _ in range(steps):
        a = rate(modes)
        b = rate(half * (modes + a / 2))
        c = rate(half * modes + b / 2)
        d = rate(half * (half * modes + c))
        modes = half**2 * modes + (half**2 * a + 2 * half * (b + c) + d) / 6
    return x, np.fft.irfft(modes)


class ColeHopf(Reference):
    has_derivatives = False
    description = "the Cole-Hopf solution, checked by a Fourier solver"

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        nu = problem.scope.names.get("nu", 0)
        shaped = problem.dimensions == 2 and len(problem.fields) == 1 and problem.domain.interval(1)[0] >= 0
        if not (shaped and getattr(nu, "is_Number", False) and nu >= LEAST_VISCOSITY):
            raise Unsuited(
                f"reference: cole_hopf needs one field of (x, t), t >= 0, and a constant nu >= {LEAST_VISCOSITY}"
            )
        cause = "reference: cole_hopf solves Burgers' equation from -sin(pi x) only"
        u, u_x, u_xx, u_t = (problem.field(0, orders).symbol for orders in ((0, 0), (1, 0), (2, 0), (0, 1)))
        points, random = problem.pieces_of(problem.domain, 0).probes(), np.random.default_rng(0)
        for statement in (*problem.equations, *problem.energies):
            left = substitute(statement.expression, {u_t: nu * u_xx - u * u_x})
            state = {jet.symbol: random.uniform(-1, 1, len(points)) for jet in jets_in(left)}
            if not all(rounded_on_points([left], points, load, state).is_zero.all() for load in problem.loads):
                raise Unsuited(f"{cause}: it does not satisfy {problem.quoted(statement.key)}")
        solution = cls(problem, {})
        require_solution(problem, solution._rounded, [], cause)

    def _rounded(self, jet: Jet, points: np.ndarray, load: float) -> Rounded:
        values = self.jet(jet, points, load)
        return Rounded(values, 1e-3 * (1 + np.abs(values)) if any(jet.orders) else np.full(len(values), 1e-10))

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        end = min(problem.domain.interval(1)[1], 0.5)  # The front is steepest near 0.5.
        x, check = spectral(float(problem.scope.names["nu"]), end)
        gap = cls(problem, {}).fields(np.column_stack([x, np.full_like(x, end)]), 0)[0] - check
        return cls(problem, {"floor": np.abs(gap).max(keepdims=True)})

    def fields(self, points: np.ndarray, load: float) -> np.ndarray:
        return cole_hopf(points[:, 0], points[:, 1], float(self.problem.scope.names["nu"]))[None]
