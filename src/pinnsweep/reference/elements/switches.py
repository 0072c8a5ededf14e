"""The smooth surfaces on which a problem switches, which a mesh can follow."""

from collections.abc import Iterable
from functools import lru_cache

import sympy as sp

from pinnsweep.problem.calculus import partial, substitute
from pinnsweep.problem.conditions import all_conditions
from pinnsweep.problem.functions import Select, number
from pinnsweep.problem.interfaces import surfaces_in
from pinnsweep.problem.jumps import loads_for
from pinnsweep.problem.symbols import LOAD, axes_in, coordinate, nodes
from pinnsweep.reference.galerkin.unknowns import Unknowns

_MOST_LOADS, _MOST_NESTED = 8, 4


@lru_cache(maxsize=8)
def switches(unknowns: Unknowns) -> list[sp.Expr]:
    problem = unknowns.problem
    stated = [each.expression for each in (*problem.equations, *problem.energies, *all_conditions(problem))]
    return _smooth_tests(unknowns, [*stated, *problem.ansatz.values()])


@lru_cache(maxsize=8)
def curved_tests(unknowns: Unknowns) -> list[sp.Expr]:
    """Those that part materials. A point takes its values from an element on its own side of them."""
    problem = unknowns.problem
    tests = _smooth_tests(unknowns, [each.expression for each in problem.equations or problem.energies[:1]])
    return [test for test in tests if any(axes_in(partial(test, coordinate(axis))) for axis in axes_in(test))]


def _smooth_tests(unknowns: Unknowns, formulas: list[sp.Expr]) -> list[sp.Expr]:
    tests = [
        _without_root(branch)
        for test in surfaces_in(formulas)
        for load in loads_for([test], unknowns.problem.loads)[-_MOST_LOADS:]
        for branch in _branches(substitute(test, {LOAD: number(load)}), _MOST_NESTED)
        if set() < set(axes_in(branch)) <= set(unknowns.space)
    ]
    return surfaces_in([Select(test, 1, 0) for test in tests])


def _branches(test: sp.Expr, depth: int) -> Iterable[sp.Expr]:
    """abs(x) - 1 switches where x - 1 or -x - 1 does."""
    if not (inner := [node for node in nodes([test]) if isinstance(node, Select)]):
        return [test]
    sides = inner[-1].args[1:] if depth else ()
    return [each for side in sides for each in _branches(substitute(test, {inner[-1]: side}), depth - 1)]


def _without_root(test: sp.Expr) -> sp.Expr:
    """So that sqrt(x^2 + y^2) - 1 is known for a circle."""
    offset, rest = test.as_coeff_Add()
    factor, root = rest.as_coeff_Mul()
    return root.base - (offset / factor) ** 2 if root.is_Pow and root.exp == sp.S.Half else test
