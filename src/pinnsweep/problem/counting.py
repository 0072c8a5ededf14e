"""Whether a problem has as many conditions as its equations take."""

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.geometry.sites import free_axes
from pinnsweep.problem.calculus import at_site, partial
from pinnsweep.problem.consistency import eliminate
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.structure import conditions_along
from pinnsweep.problem.symbols import jets_in, sites_in


def require_conditions(problem: Problem, unknowns: int) -> None:
    """Each of so many unknown constants takes one more."""
    structure = problem.structure
    if problem.dimensions == 1:
        index = structure.indices[0]
        if (
            index
            and not any(each.on for each in problem.conditions)
            and (given := len(ode_conditions(problem)) + len(problem.constraints)) < index.freedom + unknowns
        ):
            more = f", with {unknowns} unknown(s) and no data," if unknowns else ""
            raise InputError(
                f"conditions: too few. An ODE of order {index.freedom}{more} needs {index.freedom + unknowns} "
                f"independent condition(s), and has {given}; without them it has many solutions"
            )
        return
    at_points = [each for each in problem.conditions if not each.on and not free_axes(each.sites[0])]
    if unknowns and not (problem.constraints or at_points or _has_more_conditions(problem)):
        raise InputError(
            "unknowns: nothing decides them; give `data` or, for an eigenproblem, a condition such as integral(u^2) = 1"
        )
    if not problem.conditions and not problem.source.ansatz and structure.orders.any():
        raise InputError("conditions: there are none, so the equations have many solutions")
    # Along some axis, every equation takes all its conditions. Fewer along the others may be natural ones.
    counts = [len(conditions_along(problem, structure.pinned, axis)) for axis in range(problem.dimensions)]
    name = problem.source.time or "t"
    if name in problem.coordinates and (index := structure.indices[axis := problem.coordinates.index(name)]):
        sideways = any(_starts_at_one_end(problem, other) for other in range(problem.dimensions) if other != axis)
        is_space = axis in problem.boundary.space or is_elliptic(problem, axis)
        if counts[axis] < index.freedom and not sideways and not is_space:
            raise InputError(
                f"conditions: too few. The equations are of order {index.freedom} in {name}, and so need "
                f"{index.freedom} initial condition(s), not {counts[axis]}; without them they have many solutions"
            )


def _has_more_conditions(problem: Problem) -> bool:
    """Than its equations take, as where a wall's value and flux are both known."""
    structure, walls = problem.structure, [each.on for each in problem.conditions if each.on]
    along_axes = [
        index and len(conditions_along(problem, structure.pinned, axis)) > index.freedom
        for axis, index in enumerate(structure.indices)
    ]
    return any(along_axes) or any(walls.count(wall) > structure.orders.max(axis=1).sum() // 2 for wall in walls)


def is_elliptic(problem: Problem, axis: int) -> bool:
    """Whether the axis enters as a direction in space does, as an angle called t may."""
    point, unit = problem.domain.survey().points[:1], np.float64(1)
    for equation in (each.expression for each in problem.equations):
        seconds = [jet for jet in jets_in(equation) if sum(jet.orders) == max(jet.orders) == 2]
        state = {jet.symbol: unit for jet in jets_in(equation)}
        signs = np.sign(on_points([partial(equation, jet.symbol) for jet in seconds], point, problem.loads[-1], state))
        if len(seconds) > 1 and any(jet.orders[axis] for jet in seconds) and len(np.unique(signs)) == 1:
            return True
    return False


def _starts_at_one_end(problem: Problem, axis: int) -> bool:
    """Whether all the conditions that this axis takes are on one face, from which the solution may follow."""
    conditions, index = conditions_along(problem, problem.structure.pinned, axis), problem.structure.indices[axis]
    return len(sites_in(*conditions)) == 1 and len(conditions) >= (index.freedom if index else 1) > 0


def ode_conditions(problem: Problem) -> list[sp.Expr]:
    """The conditions, stated or imposed by the ansatz, that neither the others nor the equations imply."""
    orders, pinned = problem.structure.orders[:, 0], problem.structure.pinned
    below = {jet: value for jet, value in pinned.items() if jet.orders[0] < orders[jet.component]}
    conditions = conditions_along(problem, below, 0)
    # At a singular point an equation loses its highest derivative, and the condition that it becomes still counts.
    implied = [
        there
        for site in sites_in(*conditions)
        for equation in (each.expression for each in problem.equations)
        if len(jets_in(there := at_site(equation, site))) == len(jets_in(equation))
    ]
    statements, is_new = [Statement("", each) for each in implied + conditions], np.zeros(len(conditions), bool)
    for load in loads_for(implied + conditions, problem.loads):
        outcomes = list(eliminate(statements, np.zeros((1, 1)), load))[len(implied) :]
        is_new |= np.array([each.is_new for each in outcomes], bool)
    return [condition for condition, new in zip(conditions, is_new) if new]
