"""Equations in one coordinate as a first-order system, in variables of size one whatever the user's units are."""

from collections.abc import Callable

import numpy as np
import sympy as sp

from pinnsweep.geometry.sites import Site
from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.calculus import at_site, differentiate, partial
from pinnsweep.problem.evaluate import evaluate, on_points, points_at
from pinnsweep.problem.jumps import flips_at
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import LOAD, coordinate, jets_in
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.posed import thresholds

MOST_PASSES = 200
"""With more, thresholds are so dense that the solver is at them all the time."""
_PLACE = coordinate(0)


class FirstOrder:
    """The state is each field and its derivatives below the highest."""

    def __init__(self, problem: Problem) -> None:
        if problem.domain.solid or any(each.on for each in problem.conditions):
            raise Unsuited("it needs a whole interval")
        if problem.dimensions > 1 or not (index := problem.structure.indices[0]):
            raise Unsuited("it needs one coordinate, and one equation per field")
        self.problem, self.orders, self.raises = problem, index.orders, index.raises
        self.state = [problem.field(i, (n,)) for i, order in enumerate(self.orders) for n in range(order)]
        self.equations = [differentiate(each.expression, (n,)) for each, n in zip(problem.equations, index.raises)]
        highest = [problem.field(i, (order,)) for i, order in enumerate(self.orders)]
        self.matrix = [partial(equation, jet.symbol) for equation in self.equations for jet in highest]
        if set(jets_in(*self.matrix)) & set(highest):
            raise Unsuited("it needs equations that are linear in their highest derivatives")
        self.rises = [problem.field(jet.component, (jet.orders[0] + 1,)).symbol for jet in self.state]
        self.symbols, self.highest = [jet.symbol for jet in self.state], [jet.symbol for jet in highest]

    def is_linear(self, *conditions: sp.Expr) -> bool:
        formulas = [*self.equations, *conditions]
        slopes = [partial(each, jet.symbol) for each in formulas for jet in jets_in(each)]
        return not jets_in(*slopes, *switch_tests(formulas))

    def constraints(self, site: Site) -> list[sp.Expr]:
        """An equation that had to be differentiated must hold as it is at one point."""
        return [
            at_site(differentiate(statement.expression, (n,)), site)
            for statement, raised in zip(self.problem.equations, self.raises)
            for n in range(raised)
        ]

    def scales(self, load: float) -> tuple[np.ndarray, np.ndarray]:
        """The level and size of each entry of the state, as columns."""
        (_, sizes, (wavenumber,)), rest = field_scales(self.problem, load), self.rest(load)
        size = np.array([[sizes[jet.component] * wavenumber ** jet.orders[0]] for jet in self.state])
        # Only a true offset is taken off: a field that decays to nothing would end in the rounding of its first value.
        return np.where(np.abs(rest) > 100 * size, rest, 0), size

    def rest(self, load: float) -> np.ndarray:
        """The state, as a column, in which each field stays in the middle of the values prescribed for it."""
        levels = field_scales(self.problem, load).levels
        return np.array([[0 if jet.orders[0] else levels[jet.component]] for jet in self.state])

    def joint(self, x: float, load: float) -> Callable[[np.ndarray], np.ndarray] | None:
        """On an interface that carries a flux: the residuals of its conditions, given the states before and after."""
        problem, point = self.problem, np.array([[x]])
        here = [
            i for i in problem.interfaces if i.carries_flux and flips_at(i.test, point, 0, problem.domain, load, 1e-12)
        ]
        if not here:
            return None
        conditions = [statement.expression for statement in here[0].conditions]
        if len(conditions) != len(self.state):
            raise Unsuited("it needs as many interface conditions as the equations' order")

        def misses(states: np.ndarray) -> np.ndarray:
            known = {}
            for jet in jets_in(*conditions):
                there = points_at(jet.place, point, load)[0]
                found = self.jets(there, states[int(there[0] > x), :, None], load)
                known[jet.symbol] = found[problem.field(jet.component, jet.orders).symbol]
            return on_points(conditions, point, load, known)[:, 0]

        return misses

    def thresholds_passed(self, x: np.ndarray, state: np.ndarray, load: float) -> np.ndarray:
        """Along a solution."""
        values = on_points(thresholds(self.equations), x[:, None], load, self.jets(x, state, load))
        rows, at = np.nonzero(values[:, :-1] * values[:, 1:] < 0)
        before, after = values[rows, at], values[rows, at + 1]
        found = np.unique(x[at] + (x[at + 1] - x[at]) * before / (before - after))
        return found if len(found) <= MOST_PASSES else found[:0]

    def jets(self, x: np.ndarray, state: np.ndarray, load: float, beyond: int = 0) -> dict[sp.Symbol, np.ndarray]:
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

    def slopes_at(self, x: float, state: np.ndarray, load: float) -> np.ndarray:
        """At one point, on scalars. An integrator asks so often that arrays' overhead would be most of its time."""
        from scipy.linalg.lapack import dgesv

        count, known = len(self.highest), dict(zip(self.symbols, state))
        place = {_PLACE: np.float64(x), LOAD: np.float64(load)} | dict.fromkeys(self.highest, np.float64(0))
        values = np.array(evaluate(self.equations + self.matrix, known | place), float)
        _, _, highest, is_singular = dgesv(values[count:].reshape(count, count), -values[:count])
        known.update(zip(self.highest, highest))
        return np.array([np.nan if is_singular else known[symbol] for symbol in self.rises])

    def misses(self, conditions: list[sp.Expr], states: dict[float, np.ndarray], load: float) -> np.ndarray:
        """The conditions' residuals, given the state at each of their points."""
        jets = jets_in(*conditions)
        beyond = max(0, *(jet.orders[0] - self.orders[jet.component] for jet in jets))
        at = {x: self.jets(np.array([x]), state[:, None], load, beyond) for x, state in states.items()}
        known = {jet.symbol: at[jet.site[0] or 0.0][jet._replace(site=(None,)).symbol] for jet in jets}
        return on_points(conditions, np.zeros((1, 1)), load, known)[:, 0]
