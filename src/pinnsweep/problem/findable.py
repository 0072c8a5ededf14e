"""Refuses unknowns that training could not move, and integrals and tables where they have no value."""

import numpy as np

from pinnsweep.errors import InputError, under
from pinnsweep.geometry.solids import named_axes
from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import arbitrary, on_points
from pinnsweep.problem.integrals import as_one_number
from pinnsweep.problem.model import Problem
from pinnsweep.problem.statement import Statement
from pinnsweep.problem.symbols import axes_in, integrals_in, jets_in, nodes, with_integrands
from pinnsweep.problem.unknowns import unknowns_in

MAX_INTEGRALS = 16


def require_findable(problem: Problem) -> None:
    own = problem.variational or problem
    statements = [*own.equations, *own.energies, *own.conditions, *own.constraints]
    statements += [Statement(each.key, each.expression, each) for each in problem.data]
    statements += [Statement(f"ansatz.{problem.fields[i]}", formula) for i, formula in problem.ansatz.items()]
    formulas = with_integrands(*(each.expression for each in statements))
    for statement in statements:
        with under(statement.key):
            _require_fixed_switches(problem, statement)
            _require_straight_paths(problem, statement)
            _require_tables_to_reach(problem, statement)
    for name, unknown in problem.unknowns.items():
        if all(partial(formula, unknown.symbol) == 0 for formula in formulas):
            used = unknown in unknowns_in(*formulas)
            cause = "it stands only in a test, which has no slope; smooth the step" if used else "nothing depends on it"
            raise InputError(f"unknowns.{name}: {cause}")
    if (count := len(problem.carried_integrals)) > MAX_INTEGRALS:
        raise InputError(f"equations: there are {count} integrals, and the limit is {MAX_INTEGRALS}")


def _require_fixed_switches(problem: Problem, statement: Statement) -> None:
    for test in switch_tests(with_integrands(statement.expression)):
        if axes_in(test) and not jets_in(test) and ((found := unknowns_in(test)) or integrals_in(test)):
            what = f"the unknown {list(problem.unknowns)[found[0].place]}" if found else "an integral"
            raise InputError(f"{what} decides where it switches; smooth the step, as with tanh")


def _require_straight_paths(problem: Problem, statement: Statement) -> None:
    domain = problem.domain
    for integral in integrals_in(*with_integrands(statement.expression)):
        if domain.solid and integral.axis in named_axes(domain.solid) and not as_one_number(integral, domain):
            raise InputError("along one coordinate, an integral cannot cross the shapes of `region`")


def _require_tables_to_reach(problem: Problem, statement: Statement) -> None:
    """A table may be short where an `if` passes it by."""
    for formula in with_integrands(statement.expression) if problem.scope.tables else ():
        kinds = {type(node) for node in nodes([formula])}
        own = statement if formula is statement.expression else Statement(statement.key, formula)
        for table in (each for each in problem.scope.tables.values() if type(each.expression) in kinds):
            points = own.region(problem.domain, problem.loads[-1]).probes()
            points = points[~table.covers(points)]
            state = arbitrary(jets_in(formula), len(points))
            if (missing := np.isnan(on_points([formula], points, problem.loads[-1], state)[0])).any():
                raise table.refusal(points[missing.argmax()], problem.coordinates)
