"""What kind of problem this is, worked out once from its formulas."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.geometry.sites import free_axes
from pinnsweep.problem.ansatz import pinned_by_ansatz
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import arbitrary, on_points
from pinnsweep.problem.symbols import Jet, jets_in, sites_in

if TYPE_CHECKING:
    from pinnsweep.problem.model import Problem

TIME_NAMES = ("t", "time", "tau", "\u03c4")


class Time(NamedTuple):
    axis: int
    start: float
    """Where the initial conditions are."""


class Index(NamedTuple):
    """Pryce's structural analysis of the equations along one axis.

    Differentiated `raises` times each, they can be solved for each field's derivative of order `orders`.
    """

    raises: list[int]
    orders: list[int]

    @property
    def freedom(self) -> int:
        """How many conditions they take."""
        return sum(self.orders) - sum(self.raises)


@dataclass(frozen=True)
class Structure:
    orders: np.ndarray
    """[fields, axes]: the highest derivative in the equations or the energy."""
    indices: list[Index | None]
    """Per axis. None for an energy, and where the equations do not pair off with the fields."""
    pinned: dict[Jet, sp.Expr]
    """The values on faces that the ansatz decides."""
    time: Time | None


def analyse(problem: "Problem") -> Structure:
    governing = [statement.expression for statement in problem.governing]
    signature = np.full((len(governing), len(problem.fields), problem.dimensions), -np.inf)
    for row, expression in zip(signature, governing):
        for jet in jets_in(expression):
            row[jet.component] = np.maximum(row[jet.component], jet.orders)
    orders = signature.max(axis=0, initial=0).astype(int)
    square = len(problem.equations) == len(problem.fields)
    indices = [_index(problem, signature[..., axis], axis) if square else None for axis in range(problem.dimensions)]
    pinned = pinned_by_ansatz(problem, orders)
    return Structure(orders, indices, pinned, _time(problem, orders, indices, pinned) if problem.equations else None)


def conditions_along(problem: "Problem", pinned: dict[Jet, sp.Expr], axis: int) -> list[sp.Expr]:
    """Those on whole cross-sections of `axis`, stated or imposed by the ansatz."""
    stated = [statement.expression for statement in problem.conditions if not statement.on]
    mentioned = set(jets_in(*stated))
    imposed = [jet.symbol - value for jet, value in pinned.items() if jet not in mentioned]
    others = [other for other in range(problem.dimensions) if other != axis]
    return [
        each for each in dict.fromkeys(stated + imposed) if jets_in(each) and free_axes(sites_in(each)[0]) == others
    ]


def _index(problem: "Problem", signature: np.ndarray, axis: int) -> Index | None:
    count = len(signature)
    fields = signature.argmax(axis=1)
    if len(set(fields)) < count:
        from scipy.optimize import linear_sum_assignment  # Slow to import, and most systems pair off without it.

        try:
            fields = linear_sum_assignment(signature, maximize=True)[1]
        except ValueError:
            return None
    raises = np.zeros(count)
    while True:
        orders = (signature + raises[:, None]).max(axis=0)
        if np.array_equal(raises, raises := orders[fields] - signature[np.arange(count), fields]):
            break
    index = Index(raises.astype(int).tolist(), orders.astype(int).tolist())
    return index if count == 1 or _is_regular(problem, index, axis) else None


def _is_regular(problem: "Problem", index: Index, axis: int) -> bool:
    """False where the highest derivatives cancel between equations, which then take fewer conditions."""
    point, count = problem.domain.survey().points[:1], len(index.orders)
    state = arbitrary(jets_in(*(statement.expression for statement in problem.equations)))
    waves, matrix = np.random.default_rng(1).uniform(0.5, 1, problem.dimensions), np.zeros((count, count))
    for row, equation, raised in zip(matrix, (each.expression for each in problem.equations), index.raises):
        for jet in jets_in(equation):
            if jet.orders[axis] + raised == index.orders[jet.component]:
                slope = on_points([partial(equation, jet.symbol)], point, problem.loads[-1], state)[0, 0]
                row[jet.component] += slope * np.prod(waves**jet.orders)
    # Against the size of its own terms, which is the determinant's with no cancelling, so that units do not matter.
    with np.errstate(all="ignore"):
        for _ in range(50):
            matrix /= np.abs(matrix).sum(axis=1, keepdims=True)
            matrix /= np.abs(matrix).sum(axis=0)
    return bool(np.isfinite(matrix).all() and np.linalg.matrix_rank(matrix, 1e-10) == count)


def _time(
    problem: "Problem", orders: np.ndarray, indices: list[Index | None], pinned: dict[Jet, sp.Expr]
) -> Time | None:
    """An axis is like time when all the conditions that the equations take along it are at one value."""
    named, found = problem.source.time, []
    for axis, (name, index) in enumerate(zip(problem.coordinates, indices)):
        conditions = conditions_along(problem, pinned, axis)
        values = {site[axis] for site in sites_in(*conditions)}
        enough = len(conditions) >= (index.freedom if index else 1)
        is_named = name == named if named else name in TIME_NAMES
        if len(values) == 1 and orders[:, axis].any() and (is_named or (enough and not named)):
            found.append((is_named, Time(axis, values.pop() or 0.0)))
    return max(found)[1] if found else None
