"""Initial and boundary value problems in one coordinate, by SciPy."""

import warnings
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from pinnsweep.errors import InputError
from pinnsweep.problem.calculus import differentiate, partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import switches
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, jets_in, sites_in
from pinnsweep.problem.wellposed import ode_conditions, ode_orders
from pinnsweep.reference.base import Reference, Unsuited

MOST_EVALUATIONS = 2_000_000


class _System:
    """The equations in first-order form: the state is each field and its derivatives below the highest."""

    def __init__(self, problem: Problem) -> None:
        if problem.dimensions > 1 or len(problem.equations) != len(problem.fields):
            raise Unsuited("reference: scipy needs one coordinate, and one equation per field")
        self.problem, self.orders, self.conditions = problem, ode_orders(problem), ode_conditions(problem)
        self.state = [problem.field(i, (n,)) for i, order in enumerate(self.orders) for n in range(order)]
        self.equations = [statement.expression for statement in problem.equations]
        highest = [problem.field(i, (order,)) for i, order in enumerate(self.orders)]
        self.matrix = [partial(equation, jet.symbol) for equation in self.equations for jet in highest]
        if set(jets_in(*self.matrix)) & set(highest):
            raise Unsuited("reference: scipy needs equations that are linear in their highest derivatives")
        self.rises = [self.problem.field(jet.component, (jet.orders[0] + 1,)).symbol for jet in self.state]
        self.symbols, self.highest = [jet.symbol for jet in self.state], [jet.symbol for jet in highest]

    def jets(self, x: np.ndarray, state: np.ndarray, load: float, beyond: int = 0) -> dict[Any, np.ndarray]:
        """The state, the highest derivatives and `beyond` orders more, from the differentiated equations."""
        known, count = dict(zip(self.symbols, state)), len(self.orders)
        for extra in range(beyond + 1):
            unknown, equations = self.highest, self.equations
            if extra:
                unknown = [self.problem.field(i, (order + extra,)).symbol for i, order in enumerate(self.orders)]
                equations = [differentiate(equation, (extra,)) for equation in equations]
            values = on_points(equations + self.matrix, x[:, None], load, known | dict.fromkeys(unknown, 0.0)).T
            matrix = values[:, count:].reshape(-1, count, count)
            known |= dict(zip(unknown, np.linalg.solve(matrix, -values[:, :count, None])[..., 0].T))
        return known

    def slopes(self, x: np.ndarray, state: np.ndarray, load: float) -> np.ndarray:
        known = self.jets(x, state, load)
        return np.array([known[symbol] for symbol in self.rises]).reshape(-1, len(x))

    def misses(self, states: dict[float, np.ndarray], load: float) -> np.ndarray:
        """The conditions' residuals, given the state at each of their points."""
        conditions = self.conditions
        at = {x: self.jets(np.array([x]), state[:, None], load) for x, state in states.items()}
        known = {j.symbol: at[j.site[0] or 0.0][j._replace(site=(None,)).symbol] for j in jets_in(*conditions)}
        return on_points(conditions, np.zeros((1, 1)), load, known)[:, 0]

    def solve(self, load: float, tolerance: float, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`nodes` with the solver's own added, and the state on them."""
        conditions = self.conditions
        places = {site[0] or 0.0 for site in sites_in(*conditions)}
        if not self.state:
            return nodes, np.zeros((0, len(nodes)))
        too_high = any(jet.orders[0] > self.orders[jet.component] for jet in jets_in(*conditions))
        if len(conditions) != len(self.state) or too_high:
            raise Unsuited(f"reference: scipy needs exactly {len(self.state)} conditions")
        if len(places) == 1:
            return self._initial_value(places.pop(), load, tolerance, nodes)
        if places != set(self.problem.domain[0]):
            raise Unsuited("reference: scipy needs the conditions at one point, or at the two ends")
        return self._boundary_value(load, tolerance, nodes)

    def _switches(self, load: float) -> list[float]:
        """The points on either side of each switch in a piecewise coefficient."""
        return [x for pair in switches(self.equations, 0, self.problem.domain, load) for x in np.ravel(pair).tolist()]

    def _initial_value(
        self, start: float, load: float, tolerance: float, nodes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        from scipy.integrate import solve_ivp
        from scipy.optimize import root

        first = root(lambda state: self.misses({start: state}, load), np.ones(len(self.state)), tol=1e-15).x
        first = root(lambda state: self.misses({start: state}, load), first, tol=1e-15).x
        if not np.abs(self.misses({start: first}, load)).max() <= 1e-9 * (1 + np.abs(first).max()):
            raise Unsuited("reference: scipy found no state that meets the conditions")
        calls = iter(range(MOST_EVALUATIONS))

        def slopes(x: float, state: np.ndarray) -> np.ndarray:
            result = self.slopes(np.array([x]), state[:, None], load)[:, 0]
            if x != start and not np.abs(state).max() < 1e100:
                raise InputError(
                    f"equations: the solution blows up near {self.problem.coordinates[0]} = {x:.4g}; shorten the domain"
                )
            if next(calls, None) is None or not np.isfinite(result).all():
                raise Unsuited(f"reference: scipy could not integrate past {x:.4g}")
            return result

        length = nodes[-1] - nodes[0]
        pieces: dict[float, np.ndarray] = {}
        size = max(
            np.abs(first).max(),
            np.abs(self.slopes(nodes, np.tile(first[:, None], len(nodes)), load)).mean() * length / 1e3,
        )
        options = {"rtol": tolerance, "atol": 1e-3 * tolerance * (size or 1), "max_step": 8 * length / len(nodes)}
        for end in set(self.problem.domain[0]) - {start}:
            # Piece by piece, or a step could pass over a short pulse.
            stops, state = [start, *(x for x in self._switches(load) if (x - start) * (x - end) < 0), end], first
            for span in pairwise(sorted(stops, reverse=end < start)):
                if abs(span[1] - span[0]) > 1e-11 * length:  # Not the sliver at a switch.
                    solution = solve_ivp(slopes, span, state, "LSODA", dense_output=True, **options)
                    if not solution.success:
                        raise Unsuited(f"reference: scipy could not integrate past {solution.t[-1]:.4g}")
                    x = np.union1d(solution.t, nodes[(nodes - span[0]) * (nodes - span[1]) <= 0])
                    pieces, state = pieces | dict(zip(x, solution.sol(x).T)), solution.y[:, -1]
        return np.array(sorted(pieces)), np.array([pieces[x] for x in sorted(pieces)]).T

    def _boundary_value(self, load: float, tolerance: float, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        from scipy.integrate import solve_bvp

        (low, high), mesh = self.problem.domain[0], np.linspace(nodes[0], nodes[-1], 257)
        # With a node between each two switches, a short pulse is seen.
        edges = np.array(sorted(self._switches(load)))
        mesh = np.union1d(mesh, (edges[1:] + edges[:-1]) / 2)
        for level in (0.0, 1.0):
            solution = solve_bvp(
                lambda x, state: self.slopes(x, state, load),
                lambda left, right: self.misses({low: left, high: right}, load),
                mesh,
                np.full((len(self.state), len(mesh)), level),
                tol=1e4 * tolerance,
                max_nodes=50_000,
            )
            if solution.success:
                x = np.union1d(solution.x, nodes)
                return x, solution.sol(x)
        raise Unsuited(f"reference: scipy's boundary value solver failed: {solution.message}")


class Ode(Reference):
    """Per load, the state on a fine mesh, with cubic Hermite pieces between."""

    description = "SciPy's solution"

    @classmethod
    def solve(cls, problem: Problem) -> Self:
        system, results = _System(problem), []
        for tolerance, count in ((1e-13, 8193), (1e-11, 4097)):
            arrays = {}
            for i, load in enumerate(problem.loads):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        x, state = system.solve(load, tolerance, np.linspace(*problem.domain[0], count))
                        arrays[str(i)] = np.vstack([x, state, system.slopes(x, state, load)])
                except np.linalg.LinAlgError:
                    raise Unsuited(
                        "reference: scipy cannot solve the equations for their highest derivatives"
                    ) from None
            results.append(cls(problem, arrays))
        return results[0].compared_with(results[1])

    @cached_property
    def _system(self) -> _System:
        return _System(self.problem)

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        system, mesh = self._system, self.arrays[str(self.problem.loads.index(load))]
        (values, slopes), x = np.split(mesh[1:], 2), points[:, 0]
        i = np.clip(np.searchsorted(mesh[0], x) - 1, 0, mesh.shape[1] - 2)
        width = mesh[0, i + 1] - mesh[0, i]
        s, rise = (x - mesh[0, i]) / width, values[:, i + 1] - values[:, i]
        bow = (1 - s) * (width * slopes[:, i] - rise) - s * (width * slopes[:, i + 1] - rise)
        state = values[:, i] + s * (rise + (1 - s) * bow)
        beyond = jet.orders[0] - system.orders[jet.component]
        return system.jets(x, state, load, beyond)[self.problem.field(jet.component, jet.orders).symbol]
