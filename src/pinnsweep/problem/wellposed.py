"""Quick necessary conditions for a problem to have one solution, and the one that its author means."""

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError, under
from pinnsweep.geometry.region import Region
from pinnsweep.problem.breakpoints import cut, switch_tests
from pinnsweep.problem.calculus import at_site, partial, with_fields
from pinnsweep.problem.consistency import eliminate, require_consistent
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import beside, jumps, loads_for, switches
from pinnsweep.problem.model import Problem, Statement
from pinnsweep.problem.structure import conditions_along
from pinnsweep.problem.symbols import LOAD, Jet, along, depends_on, jets_in, sites_in


def require_determined(problem: Problem) -> None:
    key, statements = ("energy", problem.energies) if problem.energies else ("equations", problem.equations)
    jets = jets_in(*(statement.expression for statement in statements))
    for i, name in enumerate(problem.fields):
        if all(jet.component != i for jet in jets):
            raise InputError(f"{key}: the field {name} appears nowhere in it")
    trained = [statement.expression for statement in statements + problem.conditions] + [*problem.ansatz.values()]
    if problem.load_name and not depends_on(trained, LOAD):
        raise InputError(f"load: {problem.load_name} appears nowhere in the {key}, the conditions or the ansatz")
    for statement in statements + problem.conditions:
        with under(statement.key):
            cut(Region(problem.domain), [statement.expression], problem.loads[-1])
    require_consistent(problem)
    _require_smooth_ansatz(problem)
    if problem.energies:
        _require_bounded_below(problem)
        return
    if len(statements) < len(problem.fields):
        raise InputError(f"equations: {len(problem.fields)} fields need as many equations, not {len(statements)}")
    _require_conditions(problem)
    for statement in statements:
        _require_materials_to_count(problem, statement)


def _require_smooth_ansatz(problem: Problem) -> None:
    for jet, axis in differentiated(problem):
        if switch_tests([problem.ansatz[jet.component]]):
            for at in jumps(with_fields(jet.symbol, problem.ansatz), axis, problem.domain, problem.loads):
                raise InputError(
                    f"ansatz: with it, {problem.derivative_name(jet.component, jet.orders)} jumps at "
                    f"{problem.coordinates[axis]} = {at:.6g}; use a smooth factor, such as x*(1 - x)"
                )


def _require_conditions(problem: Problem) -> None:
    structure = problem.structure
    if problem.dimensions == 1:
        index = structure.indices[0]
        if index and (given := len(ode_conditions(problem))) < index.freedom:
            raise InputError(
                f"conditions: too few. An ODE of order {index.freedom} needs {index.freedom} independent "
                f"condition(s), and has {given}; without them it has many solutions"
            )
        return
    if not problem.conditions and not problem.source.ansatz and structure.orders.any():
        raise InputError("conditions: there are none, so the equations have many solutions")
    # Along some axis, every equation takes all its conditions. Fewer along the others may be natural ones.
    counts = [len(conditions_along(problem, structure.pinned, axis)) for axis in range(problem.dimensions)]
    name = problem.source.time or "t"
    if name in problem.coordinates and (index := structure.indices[axis := problem.coordinates.index(name)]):
        sideways = any(_starts_at_one_end(problem, other) for other in range(problem.dimensions) if other != axis)
        if counts[axis] < index.freedom and not sideways:
            raise InputError(
                f"conditions: too few. The equations are of order {index.freedom} in {name}, and so need "
                f"{index.freedom} initial condition(s), not {counts[axis]}; without them they have many solutions"
            )


def _starts_at_one_end(problem: Problem, axis: int) -> bool:
    """Whether all the conditions that this axis takes are on one face, from which the solution may follow."""
    conditions, index = conditions_along(problem, problem.structure.pinned, axis), problem.structure.indices[axis]
    return len(sites_in(*conditions)) == 1 and len(conditions) >= (index.freedom if index else 1) > 0


def _require_materials_to_count(problem: Problem, statement: Statement) -> None:
    """k*(T_xx + T_yy) = 0 says the same on both sides of a jump in k, so it would let the flux jump."""
    key, equation = statement
    jets, random = jets_in(equation), np.random.default_rng(0)
    slopes = [partial(equation, jet.symbol) for jet in jets]
    axes = [axis for axis in range(problem.dimensions) if any(jet.orders[axis] > 1 for jet in jets)]
    for load in loads_for([equation], problem.loads) if switch_tests(slopes) else ():
        for axis in axes:
            points, zero = switches(slopes, axis, problem.domain, load), {jet.symbol: np.float64(0) for jet in jets}
            state = {jet.symbol: random.uniform(0.5, 1, len(points)) for jet in jets}
            before, after = (
                np.vstack([on_points(slopes, side, load, state), on_points([equation], side, load, zero)])
                for side in beside(points, axis, problem.domain, 1e-13)
            )
            top = max(range(len(jets)), key=lambda i: jets[i].orders[axis])
            with np.errstate(all="ignore"):
                ratio = after[top] / before[top]
                alike = np.all(np.abs(after - ratio * before) <= 1e-9 * np.abs(after), axis=0)
            if (found := alike & (ratio > 0) & np.isfinite(ratio) & (np.abs(ratio - 1) > 1e-6)).any():
                name = problem.coordinates[axis]
                raise InputError(
                    f"{key}: a factor of the whole equation jumps at {name} = {points[np.argmax(found), axis]:.6g}, "
                    "so it has no effect, and the flux would jump there. Write the divergence form, "
                    f"diff(k*u_{name}, {name}), as an `energy` or with the flux as a field of its own"
                )


def _require_bounded_below(problem: Problem) -> None:
    energy, random = problem.energies[0].expression, np.random.default_rng(1)
    top = max(sum(jet.orders) for jet in jets_in(energy))
    for jet in (jet for jet in jets_in(energy) if sum(jet.orders) == top):
        curvature = partial(partial(energy, jet.symbol), jet.symbol)
        for load in loads_for([curvature], problem.loads)[:: max(1, len(problem.loads) // 20)]:
            points = cut(Region(problem.domain), [curvature], load).survey(64).points
            state = {each.symbol: random.uniform(0.5, 1, len(points)) for each in jets_in(curvature)}
            states = ({symbol: 10.0**power * each for symbol, each in state.items()} for power in range(-12, 19, 3))
            if np.all([on_points([curvature], points, load, each)[0] < 0 for each in states], axis=0).any():
                name = problem.derivative_name(jet.component, jet.orders)
                raise InputError(f"energy: it has no minimum, since it is concave in {name}; is its sign wrong?")


def differentiated(problem: Problem) -> list[tuple[Jet, int]]:
    """The jets that the problem differentiates further, each with the axis. They must be continuous."""
    return [
        (problem.field(field, along(axis, problem.dimensions, order)), axis)
        for (field, axis), highest in np.ndenumerate(problem.structure.orders)
        for order in range(highest)
    ]


def ode_conditions(problem: Problem) -> list[sp.Expr]:
    """The conditions, stated or imposed by the ansatz, that neither the others nor the equations imply."""
    orders, pinned = problem.structure.orders[:, 0], problem.structure.pinned
    below = {jet: value for jet, value in pinned.items() if jet.orders[0] < orders[jet.component]}
    conditions = conditions_along(problem, below, 0)
    # At a singular point an equation loses its highest derivative, and the condition that it becomes still counts.
    implied = [
        there
        for site in sites_in(*conditions)
        for _, equation in problem.equations
        if len(jets_in(there := at_site(equation, site))) == len(jets_in(equation))
    ]
    statements, is_new = [Statement("", each) for each in implied + conditions], np.zeros(len(conditions), bool)
    for load in loads_for(implied + conditions, problem.loads):
        outcomes = list(eliminate(statements, np.zeros((1, 1)), load))[len(implied) :]
        is_new |= np.array([each.is_new for each in outcomes], bool)
    return [condition for condition, new in zip(conditions, is_new) if new]
