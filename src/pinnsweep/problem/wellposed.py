"""Quick necessary conditions for a problem to have one solution, and the one that its author means."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError, under
from pinnsweep.problem.breakpoints import cut, switch_tests
from pinnsweep.problem.calculus import partial, with_fields
from pinnsweep.problem.consistency import require_consistent
from pinnsweep.problem.counting import is_elliptic, require_conditions
from pinnsweep.problem.evaluate import arbitrary, on_points
from pinnsweep.problem.findable import require_findable
from pinnsweep.problem.functions import number
from pinnsweep.problem.jumps import beside, flips_at, jumps, loads_for, switch_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.solids import solid_tokens
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import LOAD, along, depends_on, jets_in, with_integrands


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
        if problem.domain.misses(shapes[name]):
            raise InputError(f"region: `{name}` lies wholly outside the domain; is it in other units?")
        if axis is not None and axis in shapes[name].axes and not is_elliptic(problem, axis):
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


def _require_material_to_count(problem: Problem, statement: Statement, test: sp.Expr) -> None:
    """k*(T_xx + T_yy) = 0 says the same on both sides of a jump in k, so it would let the flux jump."""
    equation, time = statement.expression, problem.structure.time
    jets = jets_in(equation)
    slopes, zero = [partial(equation, jet.symbol) for jet in jets], {jet.symbol: np.float64(0) for jet in jets}
    for load in loads_for([equation], problem.loads) if switch_tests(slopes) else ():
        for axis, points in switch_points(test, problem.domain, load, slopes).items():
            top = max(range(len(jets)), key=lambda i: jets[i].orders[axis])
            if jets[top].orders[axis] < 2 or (time and time.axis == axis):  # A mass may change in time.
                continue
            state = arbitrary(jets, len(points))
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
    energy = problem.energies[0].expression
    top = max(sum(jet.orders) for jet in jets_in(energy))
    for jet in (jet for jet in jets_in(energy) if sum(jet.orders) == top):
        curvature = partial(partial(energy, jet.symbol), jet.symbol)
        for load in loads_for([curvature], problem.loads)[:: max(1, len(problem.loads) // 20)]:
            points = cut(problem.domain, [curvature], load).survey(64).points
            state = arbitrary(jets_in(curvature), len(points))
            states = ({symbol: 10.0**power * each for symbol, each in state.items()} for power in range(-12, 19, 3))
            if np.all([on_points([curvature], points, load, each)[0] < 0 for each in states], axis=0).any():
                name = problem.derivative_name(jet.component, jet.orders)
                raise InputError(f"energy: it has no minimum, since it is concave in {name}; is its sign wrong?")
