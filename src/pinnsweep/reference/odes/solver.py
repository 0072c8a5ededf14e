"""Initial and boundary value problems in one coordinate, by SciPy."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, islice
from typing import Any, Self

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.geometry.region import Region
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.counting import ode_conditions
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, jets_in, sites_in
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Reference, Unsuited
from pinnsweep.reference.odes.first_order import FirstOrder
from pinnsweep.reference.odes.pieces import Effort, Solver

SPARE_MISS = 1e-2
"""How far off a condition beyond those that the order takes may be, as a rounded value is. It counts as error."""


_FINE, _CRUDE = Effort(1, 8193), Effort(100, 3001)
_ROUNDING = 1e-13


class Ode(Reference):
    """Per load, the state on a fine mesh, with cubic Hermite pieces between."""

    description = "SciPy's solution"

    @classmethod
    def check(cls, problem: Problem, regions: Sequence[Region]) -> None:
        FirstOrder(problem)

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        """With more conditions than the order takes, some of them must give a solution that meets the rest."""
        system, conditions = FirstOrder(problem), ode_conditions(problem)
        needed = len(system.state) - sum(system.raises)
        choices = sorted(islice(combinations(conditions, needed), 100), key=lambda some: len(sites_in(*some)))
        failure, refusal = Unsuited(f"it needs {needed} conditions"), None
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
                # The two meshes of a boundary value problem share their rounding, so their gap does not show it.
                rounding = _ROUNDING if len(sites_in(*chosen)) > 1 else 0
                if miss or rounding:
                    ranges = [np.ptp(fine.fields(fine._mesh(load), load), axis=1) for load in problem.loads]
                    fine.arrays["floor"] = miss * np.max(ranges, axis=0) + rounding * np.min(ranges, axis=0)
                return fine.checked_by(crude)
            if system.is_linear() or len(sites_in(*chosen)) <= 1:  # Then there is no other solution that might meet it.
                key = next((each.key for each in problem.conditions if each.expression == conditions[spare]), "ansatz")
                refusal = refusal or InputError(
                    f"{key}: there are more conditions than an ODE of order {needed} takes, and the solution "
                    f"that the others give misses this one by {miss:.0%}"
                )
        raise refusal or failure

    @classmethod
    def _solved(cls, system: FirstOrder, conditions: list[sp.Expr], effort: Effort) -> Self:
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                meshes = [Solver(system, conditions, load, effort).solve() for load in system.problem.loads]
        except np.linalg.LinAlgError:
            raise Unsuited("it cannot solve the equations for their highest derivatives") from None
        return cls(system.problem, {str(i): mesh for i, mesh in enumerate(meshes)})

    def _mesh(self, load: float) -> np.ndarray:
        return self.arrays[str(self.problem.loads.index(load))][:1].T

    def _miss(self, condition: sp.Expr) -> float:
        """At the worst load, as a share of the value that it asks for, or of how much its terms vary if less."""
        jets, shares = jets_in(condition), []
        for load in self.problem.loads:
            x = self._mesh(load)
            value, *slopes = self.evaluate([condition, *(partial(condition, j.symbol) for j in jets)], x[:1], load)[
                :, 0
            ]
            asked = abs(on_points([condition], x[:1], load, {jet.symbol: np.float64(0) for jet in jets})[0, 0])
            values = np.array([self.jet(jet, x, load) for jet in jets])
            size = np.abs(slopes) @ (np.ptp(values, axis=1) + 1e-9 * np.abs(values).max(axis=1))
            size = min(size, asked) if asked > 1e-9 * size else size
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
