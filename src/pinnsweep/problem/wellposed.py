"""Counting checks: has the problem enough equations and conditions to have one solution?"""

from itertools import product

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.problem.calculus import at_site, differentiate, partial, substitute
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import jets_in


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
    if problem.energies:
        return
    if len(statements) < len(problem.fields):
        raise InputError(f"equations: {len(problem.fields)} fields need as many equations, not {len(statements)}")
    if problem.dimensions == 1 and len(statements) == len(problem.fields):
        given, needed = len(ode_conditions(problem)), sum(ode_orders(problem))
        if given < needed:
            raise InputError(
                f"conditions: too few. An ODE of order {needed} needs {needed} condition(s), and has {given}; "
                "without them it has many solutions"
            )
    elif not problem.conditions and "ansatz" not in problem.source and any(any(jet.orders) for jet in jets):
        raise InputError("conditions: there are none, so the equations have many solutions")


def ode_conditions(problem: Problem) -> list[sp.Expr]:
    """The distinct conditions, and those that the ansatz imposes at the ends without their being stated."""
    conditions = list(dict.fromkeys(statement.expression for statement in problem.conditions))
    mentioned = set(jets_in(*conditions))
    for field, order in enumerate(ode_orders(problem)):
        for n, end in product(range(order), problem.domain[0]):
            jet, value = problem.field(field, (n,))._replace(site=(end,)), differentiate(problem.ansatz[field], (n,))
            outputs = {output.symbol: 0.7 for output in jets_in(value)}
            slopes = on_points([partial(value, symbol) for symbol in outputs], np.array([[end]]), 1.0, outputs)
            if jet not in mentioned and np.all(np.abs(slopes) < 1e-14):
                conditions.append(jet.symbol - at_site(substitute(value, dict.fromkeys(outputs, sp.S.One)), (end,)))
    return conditions
