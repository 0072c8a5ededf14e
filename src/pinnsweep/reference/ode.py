"""Initial and boundary value problems in one coordinate, by SciPy."""

import warnings
from collections.abc import Callable
from functools import cached_property
from itertools import combinations, islice, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, jets_in, sites_in
from pinnsweep.problem.wellposed import ode_conditions
from pinnsweep.reference.base import Reference, Unsuited
from pinnsweep.reference.first_order import FirstOrder

MOST_EVALUATIONS = 2_000_000
SPARE_MISS = 1e-2
"""How far off a condition beyond those that the order takes may be, as a rounded value is. It counts as error."""


class _Effort(NamedTuple):
    tolerance: float
    nodes: int
    """Of the stored mesh; a boundary value problem starts from a 32nd of them."""


_FINE, _CRUDE = _Effort(1e-13, 8193), _Effort(1e-11, 3001)


class _Solver:
    """One load's solution, from as many conditions as the order takes. The state that SciPy sees is scaled."""

    def __init__(self, system: FirstOrder, conditions: list[sp.Expr], load: float, effort: _Effort) -> None:
        self.system, self.load, self.problem = system, load, system.problem
        self.places = sorted({site[0] or 0.0 for site in sites_in(*conditions)} or {self.problem.domain[0][0]})
        self.conditions = conditions + system.constraints((self.places[0],))
        self.nodes = np.linspace(*self.problem.domain[0], effort.nodes)
        self.edges = self.problem.region(self.problem.domain, load).cuts.pieces(0, *self.problem.domain[0])
        self.level, self.size = system.scales()
        # An offset's rounding is noise that no step is short enough to resolve.
        noise = np.max(np.spacing(np.abs(self.level)) / self.size, initial=0)
        self.tolerance, self.noise = effort.tolerance, noise * effort.tolerance / _FINE.tolerance

    def solve(self) -> np.ndarray:
        """Rows: the mesh, the state on it, and its slopes."""
        if not self.system.state:
            return self.nodes[None]
        if len(self.places) > 1 and self.places != list(self.problem.domain[0]):
            raise Unsuited("reference: scipy needs the conditions at one point, or at the two ends")
        x, scaled = self._initial_value() if len(self.places) == 1 else self._boundary_value()
        state = self.level + self.size * scaled
        return np.vstack([x, state, self.system.slopes(x, state, self.load)])

    def _slopes(self, x: np.ndarray, scaled: np.ndarray) -> np.ndarray:
        return self.system.slopes(x, self.level + self.size * scaled, self.load) / self.size

    def _misses(self) -> Callable[[np.ndarray], np.ndarray]:
        """Of the scaled states at `places`, joined. Each is divided by its response to them."""

        def raw(joined: np.ndarray) -> np.ndarray:
            states = self.level[:, 0] + self.size[:, 0] * joined.reshape(len(self.places), -1)
            return self.system.misses(self.conditions, dict(zip(self.places, states)), self.load)

        near = np.full(len(self.places) * len(self.size), 0.3)
        responses = np.abs([raw(near + step) - raw(near) for step in 0.1 * np.eye(len(near))]).max(axis=0) / 0.1
        return lambda joined: raw(joined) / np.where(responses > 0, responses, 1)

    def _initial_value(self) -> tuple[np.ndarray, np.ndarray]:
        from scipy.integrate import solve_ivp
        from scipy.optimize import root

        (start,), misses, calls = self.places, self._misses(), iter(range(MOST_EVALUATIONS))
        first = root(misses, root(misses, np.ones(len(self.size)), tol=1e-15).x, tol=1e-15).x
        if not np.abs(misses(first)).max() <= 1e-9 * (1 + np.abs(first).max()) + 10 * self.noise:
            raise Unsuited("reference: scipy found no state that meets the conditions")

        def slopes(x: float, state: np.ndarray, within: tuple[float, float]) -> np.ndarray:
            result = self._slopes(np.clip([x], *within), state[:, None])[:, 0]
            if x != start and not np.abs(state).max() < 1e100:
                raise InputError(
                    f"equations: the solution blows up near {self.problem.coordinates[0]} = {x:.4g}; shorten the domain"
                )
            if next(calls, None) is None or not np.isfinite(result).all():
                raise Unsuited(f"reference: scipy could not integrate past {x:.4g}")
            return result

        options = {"rtol": self.tolerance, "atol": max(1e-3 * self.tolerance, self.noise / 10)}
        options["max_step"] = 8 * (self.nodes[1] - self.nodes[0])
        mesh: dict[float, np.ndarray] = {}
        for end in set(self.problem.domain[0]) - {start}:
            # Piece by piece, or a step could pass over a short pulse.
            stops, state = [start, *(x for x in self.edges if (x - start) * (x - end) < 0), end], first
            for span in pairwise(sorted(stops, reverse=end < start)):
                within = self._within(*sorted(span))
                solution = solve_ivp(slopes, span, state, "LSODA", dense_output=True, args=(within,), **options)
                if not solution.success:
                    raise Unsuited(f"reference: scipy could not integrate past {solution.t[-1]:.4g}")
                x = np.union1d(solution.t, self.nodes[(self.nodes - span[0]) * (self.nodes - span[1]) <= 0])
                x = np.unique(np.clip(x, *within))
                mesh, state = mesh | dict(zip(x, solution.sol(x).T)), solution.y[:, -1]
        return np.array(sorted(mesh)), np.array([mesh[x] for x in sorted(mesh)]).T

    def _within(self, low: float, high: float) -> tuple[float, float]:
        """Clear of a breakpoint at either end, on which the equations may be the next piece's."""
        margin = max(4 * np.spacing(max(abs(low), abs(high))), 1e-15 * (self.nodes[-1] - self.nodes[0]))
        inner = self.edges[1:-1]
        return (low + margin if low in inner else low), (high - margin if high in inner else high)

    def _boundary_value(self) -> tuple[np.ndarray, np.ndarray]:
        """The pieces are solved side by side, each on [0, 1], so that no step of the mesh holds a jump."""
        from scipy.integrate import solve_bvp

        spans, count, misses = [self._within(*span) for span in pairwise(self.edges)], len(self.size), self._misses()
        if len(spans) * count > 200:
            raise Unsuited("reference: scipy's boundary value solver cannot take so many breakpoints")
        low, width = np.array(spans)[:, :1], np.diff(spans)

        def slopes(s: np.ndarray, stacked: np.ndarray) -> np.ndarray:
            states = stacked.reshape(count, -1)
            found = self._slopes((low + width * s).ravel(), states).reshape(count, len(spans), -1)
            return (found * width).reshape(stacked.shape)

        def joints(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            left, right = left.reshape(count, -1), right.reshape(count, -1)
            return np.append(misses(np.append(left[:, 0], right[:, -1])), left[:, 1:] - right[:, :-1])

        mesh = np.linspace(0, 1, max(9, len(self.nodes) // (32 * len(spans)) + 1))
        # The solver's tolerance is on the slopes, which are as large as there are waves in the domain.
        waves = float(field_scales(self.problem).wavenumbers[0] * width.sum())
        for level, looser in ((0.0, 1), (1.0, 1), (0.0, 100)):
            tolerance = looser * waves * max(3e3 * self.tolerance, 1e2 * self.noise)
            guess = np.full((count * len(spans), len(mesh)), level)
            solution = solve_bvp(slopes, joints, mesh, guess, tol=tolerance, max_nodes=50_000 // len(spans))
            if solution.success:
                s = np.union1d(solution.x, np.linspace(0, 1, len(self.nodes) // len(spans)))
                x, distinct = np.unique((low + width * s).ravel(), return_index=True)
                return x, solution.sol(s).reshape(count, -1)[:, distinct]
        raise Unsuited(f"reference: scipy's boundary value solver failed: {solution.message}")


class Ode(Reference):
    """Per load, the state on a fine mesh, with cubic Hermite pieces between."""

    description = "SciPy's solution"

    @classmethod
    def solve(cls, problem: Problem) -> Self:
        """With more conditions than the order takes, some of them must give a solution that meets the rest."""
        system, conditions = FirstOrder(problem), ode_conditions(problem)
        needed = len(system.state) - sum(system.raises)
        choices = sorted(islice(combinations(conditions, needed), 100), key=lambda some: len(sites_in(*some)))
        failure, refusal = Unsuited(f"reference: scipy needs {needed} conditions"), None
        for chosen in choices[:4]:
            try:
                fine, crude = (cls._solved(system, list(chosen), effort) for effort in (_FINE, _CRUDE))
            except Unsuited as error:
                failure = error
                continue
            miss, spare = max(
                ((fine._miss(each), i) for i, each in enumerate(conditions) if each not in chosen), default=(0, 0)
            )
            if miss <= SPARE_MISS:
                if miss:
                    fine.arrays["floor"] = miss * np.ptp(fine.fields(fine.arrays["0"][:1].T, problem.loads[0]), axis=1)
                return fine.checked_by(crude)
            is_linear = not jets_in(*(partial(e, jet.symbol) for e in system.equations for jet in jets_in(e)))
            if is_linear or len(sites_in(*chosen)) <= 1:  # Then there is no other solution that might meet it.
                key = next((k for k, each in problem.conditions if each == conditions[spare]), "ansatz")
                refusal = refusal or InputError(
                    f"{key}: there are more conditions than an ODE of order {needed} takes, and the solution "
                    f"that the others give misses this one by {miss:.0%} of its range"
                )
        raise refusal or failure

    @classmethod
    def _solved(cls, system: FirstOrder, conditions: list[sp.Expr], effort: _Effort) -> Self:
        try:
            with warnings.catch_warnings(action="ignore"):
                meshes = [_Solver(system, conditions, load, effort).solve() for load in system.problem.loads]
        except np.linalg.LinAlgError:
            raise Unsuited("reference: scipy cannot solve the equations for their highest derivatives") from None
        return cls(system.problem, {str(i): mesh for i, mesh in enumerate(meshes)})

    def _miss(self, condition: sp.Expr) -> float:
        """At the worst load, as a share of how much its terms vary over the domain."""
        jets, shares = jets_in(condition), []
        for i, load in enumerate(self.problem.loads):
            x = self.arrays[str(i)][:1].T
            value, *slopes = self.evaluate([condition, *(partial(condition, j.symbol) for j in jets)], x[:1], load)[
                :, 0
            ]
            values = np.array([self.jet(jet, x, load) for jet in jets])
            size = np.abs(slopes) @ (np.ptp(values, axis=1) + 1e-9 * np.abs(values).max(axis=1))
            shares.append(abs(value) / size if size else float(value != 0))
        return float(np.nan_to_num(np.max(shares), nan=1))

    @cached_property
    def _system(self) -> FirstOrder:
        return FirstOrder(self.problem)

    @cached_property
    def _splines(self) -> dict[int, Any]:
        return {}

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        from scipy.interpolate import CubicHermiteSpline

        system, step, x = self._system, self.problem.loads.index(load), points[:, 0]
        if system.state and step not in self._splines:
            mesh = self.arrays[str(step)]
            self._splines.clear()
            self._splines[step] = CubicHermiteSpline(mesh[0], *np.split(mesh[1:], 2), axis=1)
        state = self._splines[step](x) if system.state else np.zeros((0, len(x)))
        beyond = jet.orders[0] - system.orders[jet.component]
        return system.jets(x, state, load, beyond)[self.problem.field(jet.component, jet.orders).symbol]
