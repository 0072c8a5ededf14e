"""Quick necessary conditions for a problem to have one solution, and the one that its author means."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError, under
from pinnsweep.geometry.sites import free_axes
from pinnsweep.problem.breakpoints import cut, switch_tests
from pinnsweep.problem.calculus import at_site, partial, with_fields
from pinnsweep.problem.consistency import eliminate, require_consistent
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.findable import require_findable
from pinnsweep.problem.functions import number
from pinnsweep.problem.jumps import beside, flips_at, jumps, loads_for, switch_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.solids import solid_tokens
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.structure import conditions_along
from pinnsweep.problem.symbols import LOAD, along, depends_on, jets_in, sites_in, with_integrands


def require_determined(problem: Problem) -> None:
    require_findable(problem)
    problem = problem.variational or problem
    key, statements = ("energy", problem.energies) if problem.energies else ("equations", problem.equations)
    jets = jets_in(*with_integrands(*(statement.expression for statement in statements)))
    for i, name in enumerate(problem.fields):
        if all(jet.component != i for jet in jets):
            raise InputError(f"{key}: the field {name} appears nowhere in it")
    stated = statements + problem.conditions + problem.constraints
    trained = with_integrands(*(statement.expression for statement in stated), *problem.ansatz.values())
    if problem.load_name and not depends_on(trained, LOAD):
        raise InputError(f"load: {problem.load_name} appears nowhere in the {key}, the conditions or the ansatz")
    for statement in statements + problem.conditions:
        with under(statement.key):
            statement.region(problem.domain, problem.loads[-1])
    _require_sound_region(problem)
    require_consistent(problem)
    _require_smooth_ansatz(problem)
    if problem.energies:
        _require_bounded_below(problem)
        return
    if not problem.data:  # Measurements may stand in for any equation or condition.
        if len(statements) + len(problem.constraints) < len(problem.fields):
            raise InputError(f"equations: {len(problem.fields)} fields need as many equations, not {len(statements)}")
        require_conditions(problem, len(problem.unknowns))
    for interface, statement in product(problem.interfaces, statements):
        if not interface.carries_flux:
            _require_material_to_count(problem, statement, interface.test)


def _require_sound_region(problem: Problem) -> None:
    shapes, time = problem.scope.shapes, problem.source.time or "t"
    axis = problem.coordinates.index(time) if time in problem.coordinates and problem.dimensions > 1 else None
    for name in (name for name in solid_tokens(problem.source.region or "") if name in shapes):
        if problem.domain.of(shapes[name]).is_empty:
            raise InputError(f"region: `{name}` lies wholly outside the domain; is it in other units?")
        if axis is not None and axis in shapes[name].axes and not _is_elliptic(problem, axis):
            raise InputError(
                f"region: `{name}` names the time, {time}, and walls cannot move; map it to a fixed region"
            )


def _require_smooth_ansatz(problem: Problem) -> None:
    for name, place in stray_jumps(problem, problem.ansatz):
        raise InputError(f"ansatz: with it, {name} jumps at {place}; use a smooth factor, such as x*(1 - x)")


def stray_jumps(problem: Problem, fields: dict[int, sp.Expr]) -> Iterator[tuple[str, str]]:
    """Name and place of what the problem differentiates and these formulas let jump, away from an interface."""
    interfaces, domain = problem.interfaces, problem.domain
    for (field, axis), highest in np.ndenumerate(problem.structure.orders):
        for order in range(0 if fields[field].is_Symbol else highest):
            jet = problem.field(field, along(axis, problem.dimensions, order))
            formula = with_fields(jet.symbol, fields)
            if not order and not jets_in(formula):  # Beside an offset, a jump would look small.
                formula -= number(np.nanmedian(on_points([formula], domain.survey().points, problem.loads[-1])))
            for load, points in jumps(formula, axis, domain, problem.loads):
                for interface in (each for each in interfaces if each.order <= order):
                    points = points[~flips_at(interface.test, points, axis, domain, load, 1e-10)]
                if len(points):
                    yield (
                        problem.derivative_name(field, jet.orders),
                        f"{problem.coordinates[axis]} = {points[0, axis]:.6g}",
                    )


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
        is_space = axis in problem.boundary.space or _is_elliptic(problem, axis)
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


def _is_elliptic(problem: Problem, axis: int) -> bool:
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


def _require_material_to_count(problem: Problem, statement: Statement, test: sp.Expr) -> None:
    """k*(T_xx + T_yy) = 0 says the same on both sides of a jump in k, so it would let the flux jump."""
    equation, time, random = statement.expression, problem.structure.time, np.random.default_rng(0)
    jets = jets_in(equation)
    slopes, zero = [partial(equation, jet.symbol) for jet in jets], {jet.symbol: np.float64(0) for jet in jets}
    for load in loads_for([equation], problem.loads) if switch_tests(slopes) else ():
        for axis, points in switch_points(test, problem.domain, load, slopes).items():
            top = max(range(len(jets)), key=lambda i: jets[i].orders[axis])
            if jets[top].orders[axis] < 2 or (time and time.axis == axis):  # A mass may change in time.
                continue
            state = {jet.symbol: random.uniform(0.5, 1, len(points)) for jet in jets}
            before, after = (
                np.vstack([on_points(slopes, side, load, state), on_points([equation], side, load, zero)])
                for side in beside(points, axis, problem.domain, 1e-13)
            )
            with np.errstate(all="ignore"):
                ratio = after[top] / before[top]
                alike = np.all(np.abs(after - ratio * before) <= 1e-9 * np.abs(after), axis=0)
            if (found := alike & (ratio > 0) & np.isfinite(ratio) & (np.abs(ratio - 1) > 1e-6)).any():
                name = problem.coordinates[axis]
                raise InputError(
                    f"{statement.key}: a factor of the whole equation jumps at {name} = "
                    f"{points[np.argmax(found), axis]:.6g}, so it has no effect, and the flux would jump there. "
                    f"Write the divergence form, diff(k*u_{name}, {name})"
                )


def _require_bounded_below(problem: Problem) -> None:
    energy, random = problem.energies[0].expression, np.random.default_rng(1)
    top = max(sum(jet.orders) for jet in jets_in(energy))
    for jet in (jet for jet in jets_in(energy) if sum(jet.orders) == top):
        curvature = partial(partial(energy, jet.symbol), jet.symbol)
        for load in loads_for([curvature], problem.loads)[:: max(1, len(problem.loads) // 20)]:
            points = cut(problem.domain, [curvature], load).survey(64).points
            state = {each.symbol: random.uniform(0.5, 1, len(points)) for each in jets_in(curvature)}
            states = ({symbol: 10.0**power * each for symbol, each in state.items()} for power in range(-12, 19, 3))
            if np.all([on_points([curvature], points, load, each)[0] < 0 for each in states], axis=0).any():
                name = problem.derivative_name(jet.component, jet.orders)
                raise InputError(f"energy: it has no minimum, since it is concave in {name}; is its sign wrong?")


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
