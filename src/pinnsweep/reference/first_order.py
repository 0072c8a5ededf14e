"""Equations in one coordinate as a first-order system, in variables of size one whatever the user's units are."""

import numpy as np
import sympy as sp

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.calculus import at_site, differentiate, partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Site, jets_in
from pinnsweep.reference.base import Unsuited


class FirstOrder:
    """The state is each field and its derivatives below the highest."""

    def __init__(self, problem: Problem) -> None:
        if problem.dimensions > 1 or not (index := problem.structure.indices[0]):
            raise Unsuited("reference: scipy needs one coordinate, and one equation per field")
        self.problem, self.orders, self.raises = problem, index.orders, index.raises
        self.state = [problem.field(i, (n,)) for i, order in enumerate(self.orders) for n in range(order)]
        self.equations = [differentiate(each.expression, (n,)) for each, n in zip(problem.equations, index.raises)]
        highest = [problem.field(i, (order,)) for i, order in enumerate(self.orders)]
        self.matrix = [partial(equation, jet.symbol) for equation in self.equations for jet in highest]
        if set(jets_in(*self.matrix)) & set(highest):
            raise Unsuited("reference: scipy needs equations that are linear in their highest derivatives")
        self.rises = [problem.field(jet.component, (jet.orders[0] + 1,)).symbol for jet in self.state]
        self.symbols, self.highest = [jet.symbol for jet in self.state], [jet.symbol for jet in highest]

    def constraints(self, site: Site) -> list[sp.Expr]:
        """An equation that had to be differentiated must hold as it is at one point."""
        return [
            at_site(differentiate(statement.expression, (n,)), site)
            for statement, raised in zip(self.problem.equations, self.raises)
            for n in range(raised)
        ]

    def scales(self) -> tuple[np.ndarray, np.ndarray]:
        """The level and size of each entry of the state, as columns."""
        levels, sizes, (wavenumber,) = field_scales(self.problem)
        return (
            np.array([[0 if jet.orders[0] else levels[jet.component]] for jet in self.state]),
            np.array([[sizes[jet.component] * wavenumber ** jet.orders[0]] for jet in self.state]),
        )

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

    def misses(self, conditions: list[sp.Expr], states: dict[float, np.ndarray], load: float) -> np.ndarray:
        """The conditions' residuals, given the state at each of their points."""
        jets = jets_in(*conditions)
        beyond = max(0, *(jet.orders[0] - self.orders[jet.component] for jet in jets))
        at = {x: self.jets(np.array([x]), state[:, None], load, beyond) for x, state in states.items()}
        known = {jet.symbol: at[jet.site[0] or 0.0][jet._replace(site=(None,)).symbol] for jet in jets}
        return on_points(conditions, np.zeros((1, 1)), load, known)[:, 0]
