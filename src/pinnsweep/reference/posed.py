"""A problem's conditions, as a solver that has no network must read them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import sympy as sp

from pinnsweep.problem.ansatz import Composed
from pinnsweep.problem.breakpoints import STEEP, switch_tests
from pinnsweep.problem.calculus import partial, substitute, with_fields
from pinnsweep.problem.conditions import given_at_start, side_conditions
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import along, jets_in, nodes, normal
from pinnsweep.reference.base import Unsuited


@dataclass(frozen=True)
class Evolution:
    """A problem that follows from its state at one time."""

    problem: Problem
    axis: int
    start: float
    orders: list[int]
    """Per field, its highest derivative in time. One of order 0, such as a pressure, has no initial value."""
    raises: list[int]
    """Per equation, how often it must be differentiated in time to give those."""
    initial: dict[tuple[int, int], sp.Expr]
    """By field and order in time, a formula in space."""

    @classmethod
    def of(cls, problem: Problem) -> Self:
        if not (time := problem.structure.time) or problem.dimensions == 1:
            raise Unsuited("it needs a time and a coordinate in space, and initial conditions at one time")
        if not (index := problem.structure.indices[time.axis]):
            raise Unsuited("it needs one equation per field, which give the fields' rates of change")
        initial = initial_values(problem, time.axis, time.start, index.orders)
        return cls(problem, time.axis, time.start, index.orders, index.raises, initial)

    @property
    def space(self) -> list[int]:
        return [axis for axis in range(self.problem.dimensions) if axis != self.axis]

    def stops(self, load: float) -> np.ndarray:
        """The ends of time, the start, and the times at which some formula switches or turns sharply."""
        problem, ends = self.problem, self.problem.domain.interval(self.axis)
        regions = [each.region(problem.domain, load) for each in side_conditions(problem)]
        pieces = [each.cuts.pieces(self.axis, *ends) for each in (problem.pieces_of(problem.domain, load), *regions)]
        return np.unique(np.concatenate([[self.start], *pieces]))


def initial_values(problem: Problem, axis: int, start: float, orders: list[int]) -> dict[tuple[int, int], sp.Expr]:
    known = given_at_start(problem, axis, start, orders)
    for field, n in ((field, n) for field, order in enumerate(orders) for n in range(order)):
        if (field, n) not in known:
            name = problem.derivative_name(field, along(axis, problem.dimensions, n))
            raise Unsuited(f"it needs a condition that gives {name} at the start")
    return known


def distinct_loads(problem: Problem) -> list[float]:
    """Those at which the breakpoints may differ."""
    return loads_for(problem.formulas, problem.loads)


def slopes_at(statement: Statement, points: np.ndarray, load: float) -> np.ndarray:
    """[jets, points], in no special state."""
    jets, random = jets_in(statement.expression), np.random.default_rng(0)
    state = {jet.symbol: random.uniform(0.5, 1, len(points)) for jet in jets}
    return on_points([partial(statement.expression, jet.symbol) for jet in jets], points, load, state)


def onto_faces(problem: Problem, points: np.ndarray) -> np.ndarray:
    """Those that are within rounding of one: only an exact value is on a face."""
    for end in np.array(problem.domain.window).T:
        points = np.where(
            np.abs(points - end) < 1e-11 * problem.domain.lengths + 4 * np.spacing(np.abs(end)), end, points
        )
    return points


def is_degenerate(problem: Problem, points: np.ndarray, load: float) -> np.ndarray:
    """As on an axis of symmetry: a coefficient is infinite, or one of a highest derivative vanishes only there."""
    points = onto_faces(problem, points)
    found, inside = np.zeros(len(points), bool), problem.domain.survey(64).points
    for equation in problem.equations:
        orders = np.array([sum(jet.orders) for jet in jets_in(equation.expression)])
        there, within = (np.abs(slopes_at(equation, at, load)) for at in (points, inside))
        vanishes = there < 1e-12 * within.min(axis=1, keepdims=True)
        found |= np.isinf(there).any(axis=0) & np.isfinite(within).all()
        found |= vanishes[orders == orders.max()].any(axis=0)
    return found


@lru_cache(maxsize=16)
def ansatz_on_walls(problem: Problem) -> list[Statement]:
    """The values and the normal slopes that an ansatz may decide. Each holds only where `is_decided` says."""
    boundary, found = problem.boundary, []
    for field in (field for field, formula in problem.ansatz.items() if not formula.is_Symbol):
        slopes = (normal(a) * problem.field(field, along(a, problem.dimensions)).symbol for a in boundary.space)
        for each in (problem.field(field).symbol, boundary.with_normal(sp.Add(*slopes), boundary.whole)):
            formula = with_fields(each, problem.ansatz)
            value = substitute(formula, {jet.symbol: sp.S.Zero for jet in jets_in(formula)})
            found.append(Statement("ansatz", each - value, boundary.whole))
    return found


def is_decided(problem: Problem, statement: Statement, points: np.ndarray, load: float) -> np.ndarray:
    return Composed(problem, statement, problem.domain).pinned_at(points, load)


def thresholds(equations: list[sp.Expr]) -> list[sp.Expr]:
    """What changes sign where a test on the fields switches, or a sharp function of them has its middle."""
    sharp = [n.args[0] for n in nodes(equations) if type(n).__name__ in STEEP or (n.is_Pow and n.exp < 0)]
    bases = [node.base for node in nodes(sharp) if node.is_Pow]
    return [each for each in (*switch_tests(equations), *bases) if jets_in(each)]
