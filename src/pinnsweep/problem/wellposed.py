"""Quick necessary conditions for a problem to have one solution."""

from itertools import combinations, product

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.problem.calculus import differentiate, partial, substitute, with_fields
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.jumps import jumps
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import FIELD, LOAD, OUTPUT, Jet, Site, along, face, jets_in, probe


def ode_orders(problem: Problem) -> list[int]:
    """Per field, its highest derivative in the equations."""
    jets = jets_in(*(statement.expression for statement in problem.equations))
    return [max((j.orders[0] for j in jets if j.component == i), default=0) for i in range(len(problem.fields))]


def require_determined(problem: Problem) -> None:
    key, statements = ("energy", problem.energies) if problem.energies else ("equations", problem.equations)
    jets = jets_in(*(statement.expression for statement in statements))
    for i, name in enumerate(problem.fields):
        if all(jet.component != i for jet in jets):
            raise InputError(f"{key}: the field {name} appears nowhere in it")
    trained = [statement.expression for statement in statements + problem.conditions] + [*problem.ansatz.values()]
    if problem.load_name and not any(expression.has(LOAD) for expression in trained):
        raise InputError(f"load: {problem.load_name} appears nowhere in the {key}, the conditions or the ansatz")
    _require_consistent(problem)
    for jet, axis in differentiated(problem):
        if found := jumps(with_fields(jet.symbol, problem.ansatz), axis, problem.domain):
            raise InputError(
                f"ansatz: with it, {problem.derivative_name(jet.component, jet.orders)} jumps at "
                f"{problem.coordinates[axis]} = {round(found[0], 12):.6g}; use a smooth factor, such as x*(1 - x)"
            )
    if problem.energies:
        _require_bounded_below(problem)
    elif len(statements) < len(problem.fields):
        raise InputError(f"equations: {len(problem.fields)} fields need as many equations, not {len(statements)}")
    elif problem.dimensions == 1 and len(statements) == len(problem.fields):
        given, needed = len(ode_conditions(problem)), sum(ode_orders(problem))
        if given < needed:
            raise InputError(
                f"conditions: too few. An ODE of order {needed} needs {needed} condition(s), and has {given}; "
                "without them it has many solutions"
            )
    elif not problem.conditions and "ansatz" not in problem.source and any(any(jet.orders) for jet in jets):
        raise InputError("conditions: there are none, so the equations have many solutions")


def _sampled(problem: Problem, expressions: list[sp.Expr], site: Site, size: float = 1) -> np.ndarray:
    """At random points of a site and random loads, for random values of all jets."""
    random, points = np.random.default_rng(1), probe(problem.domain, site, 64)
    jets = {each.symbol: size * random.uniform(0.5, 1, 64) for each in jets_in(*expressions)}
    return on_points(expressions, points, random.choice(problem.loads, 64), jets)


def _require_consistent(problem: Problem) -> None:
    for first, second in combinations(problem.conditions, 2):
        if not jets_in(gap := first.expression - second.expression):
            data = substitute(first.expression, {jet.symbol: sp.S.Zero for jet in jets_in(first.expression)})
            gaps, sizes = np.abs(_sampled(problem, [gap, data], jets_in(first.expression)[0].site))
            if (gaps > 1e-9 * sizes.max()).any():
                raise InputError(f"{second.key}: it contradicts {first.key}")


def _require_bounded_below(problem: Problem) -> None:
    energy = problem.energies[0].expression
    top = max(sum(jet.orders) for jet in jets_in(energy))
    for jet in (jet for jet in jets_in(energy) if sum(jet.orders) == top):
        curvature = partial(partial(energy, jet.symbol), jet.symbol)
        if all((_sampled(problem, [curvature], jet.site, size) < 0).all() for size in (1e-3, 1, 1e3, 1e9)):
            name = problem.derivative_name(jet.component, jet.orders)
            raise InputError(f"energy: it has no minimum, since it is concave in {name}; is its sign wrong?")


def differentiated(problem: Problem) -> list[tuple[Jet, int]]:
    """The jets that the problem differentiates further, each with the axis. They must be continuous."""
    jets = jets_in(*(statement.expression for statement in problem.equations or problem.energies[:1]))
    pairs = ((jet.component, axis, n) for jet in jets for axis, order in enumerate(jet.orders) for n in range(order))
    return [(problem.field(i, along(axis, problem.dimensions, n)), axis) for i, axis, n in dict.fromkeys(pairs)]


def ansatz_miss(problem: Problem, condition: sp.Expr) -> float | None:
    """None where the network can change the condition's residual; else that residual, 0 for mere rounding.

    Both are judged against the same terms inside the domain, so that units do not matter.
    """

    def largest(expressions: list[sp.Expr], site: Site) -> float:
        return float(np.nanmax(np.abs(_sampled(problem, expressions, site)), initial=0))

    def slopes(expression: sp.Expr) -> list[sp.Expr]:
        return [partial(expression, jet.symbol) for jet in jets_in(expression) if jet.kind == OUTPUT]

    jets, inside = [jet for jet in jets_in(condition) if jet.kind == FIELD], (None,) * problem.dimensions
    site, composed = jets[0].site, with_fields(condition, problem.ansatz)
    factors = np.array([largest([partial(condition, jet.symbol)], site) for jet in jets])
    formulas = [differentiate(problem.ansatz[jet.component], jet.orders) for jet in jets]
    if largest(slopes(composed), site) > 1e-12 * factors @ [largest(slopes(each), inside) for each in formulas]:
        return None
    miss = largest([composed], site)
    return miss * (miss > 1e-9 * factors @ [largest([each], inside) for each in formulas])


def pinned_by_ansatz(problem: Problem, order: int = 0) -> dict[Jet, sp.Expr]:
    """The fields, or their normal derivatives of this order, whose value on a face the network cannot change."""
    pinned = {}
    for (field, formula), axis in product(problem.ansatz.items(), range(problem.dimensions)):
        for end in problem.domain[axis] * (not formula.is_Symbol):
            jet = problem.field(field, along(axis, problem.dimensions, order))
            jet = jet._replace(site=face(axis, end, problem.dimensions))
            if ansatz_miss(problem, jet.symbol) is not None:
                value = with_fields(jet.symbol, problem.ansatz)
                pinned[jet] = substitute(value, {output.symbol: sp.S.One for output in jets_in(value)})
    return pinned


def ode_conditions(problem: Problem) -> list[sp.Expr]:
    """The distinct conditions, and those that the ansatz imposes at the ends without their being stated."""
    conditions = list(dict.fromkeys(statement.expression for statement in problem.conditions))
    mentioned, orders = set(jets_in(*conditions)), ode_orders(problem)
    for order in range(max(orders)):
        for jet, value in pinned_by_ansatz(problem, order).items():
            if jet not in mentioned and order < orders[jet.component]:
                conditions.append(jet.symbol - value)
    return conditions
