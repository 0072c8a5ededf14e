"""A problem as conservation laws: diff(conserved, t) + diff(flux, x) + ... = source."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import sympy as sp

from pinnsweep.problem.calculus import partial, substitute, with_fields
from pinnsweep.problem.conditions import all_conditions
from pinnsweep.problem.interfaces import equation_sheets
from pinnsweep.problem.model import Problem
from pinnsweep.problem.sheets import Sheet
from pinnsweep.problem.symbols import along, coordinate, depends_on, jets_in
from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.posed import Evolution, initial_values
from pinnsweep.reference.volumes.potentials import potentials


class Law:
    """Its rows follow `fields`, which leaves out those that algebraic equations give."""

    def __init__(self, problem: Problem) -> None:
        time = _checked_time(problem)
        self.problem, self.eliminated = problem, _eliminated(problem, time)
        self.fields = [field for field in range(len(problem.fields)) if field not in self.eliminated]
        self.symbols = [problem.field_symbols[field] for field in self.fields]
        orders, start = (
            [int(field in self.fields) for field in range(len(problem.fields))],
            problem.domain.interval(time)[0],
        )
        self.evolution = Evolution(problem, time, start, orders, [], initial_values(problem, time, start, orders))
        self.space, self.duration = self.evolution.space, problem.domain.lengths[time]
        self.initial = [self.evolution.initial[field, 0] for field in self.fields]
        self.recovered: list[str] = []
        """The keys of the equations whose flux the user did not write."""
        rows, self.sources, self.equations = [], [], []
        for equation, written in zip(problem.equations, equation_sheets(problem)):
            if not any(any(jet.orders) for jet in jets_in(equation.expression)):
                continue
            sheets = [Sheet(self.reduced(factor), self.reduced(inner), axes) for factor, inner, axes in written]
            divisor, row = potentials(problem, equation.key, sheets)
            expression = self.reduced(equation.expression) / divisor
            rest = substitute(expression, {jet.symbol: sp.S.Zero for jet in jets_in(expression) if any(jet.orders)})
            rows.append(row)
            self.sources.append(sp.Add(*(partial(each, coordinate(axis)) for axis, each in enumerate(row))) - rest)
            self.equations.append(expression)
            self.recovered += [equation.key] * any(jets_in(factor) and jets_in(inner) for factor, inner, _ in sheets)
        self.conserved = [row[time] for row in rows]
        self.fluxes = [[row[axis] for row in rows] for axis in self.space]

        mass = self._coefficients(time)
        if (determinant := mass.det(method="laplace")) == 0:
            raise Unsuited("it needs equations that give every field's rate of change")
        inverse = mass.adjugate(method="laplace") / determinant
        self.jacobians = [inverse * self._coefficients(axis) for axis in self.space]
        """Per axis in space. Their eigenvalues are the waves' speeds."""
        self.spectra = [_spectrum(each) for each in self.jacobians]
        reaction = inverse * sp.Matrix([[partial(each, w) for w in self.symbols] for each in self.sources])
        self.squared_rate = (reaction * reaction).trace()
        """Of how fast the sources act."""

        self.amounts = [sp.Symbol(f"amount{i}") for i in range(len(rows))]
        misses = [each - amount for each, amount in zip(self.conserved, self.amounts)]
        explicit = _one_by_one(misses, self.symbols)
        self.is_explicit = len(explicit) == len(rows)
        newton = sp.Matrix(self.symbols) - inverse * sp.Matrix(misses)
        self.recovery = [explicit[w] for w in self.symbols] if self.is_explicit else list(newton)
        """The fields from the `amounts` that are conserved or, failing that, a step of Newton's method."""

    def reduced(self, expression: sp.Expr) -> sp.Expr:
        """Without the fields that algebraic equations give."""
        return with_fields(expression, self.eliminated)

    def centres(self, axis: int, cells: int) -> np.ndarray:
        return np.linspace(*self.problem.domain.interval(axis), 2 * cells + 1)[1::2]

    def _coefficients(self, axis: int) -> sp.Matrix:
        jets = [self.problem.field(field, along(axis, self.problem.dimensions)) for field in self.fields]
        return sp.Matrix([[partial(each, jet.symbol) for jet in jets] for each in self.equations])


law_of = lru_cache(maxsize=16)(Law)


def solved_for(symbol: sp.Symbol, expression: sp.Expr) -> sp.Expr | None:
    """Where the expression is zero, if it is linear in the symbol."""
    slope = partial(expression, symbol)
    return None if slope == 0 or depends_on([slope], symbol) else -substitute(expression, {symbol: sp.S.Zero}) / slope


def _one_by_one(equations: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """Those unknowns that follow, each from an equation in which it is the last one left."""
    known: dict[sp.Symbol, sp.Expr] = {}
    for equation in [*equations] * len(equations):
        left = [w for w in unknowns if w not in known and depends_on([equation], w)]
        if len(left) == 1 and (formula := solved_for(left[0], equation)) is not None:
            known[left[0]] = substitute(formula, known)
    return known


def _checked_time(problem: Problem) -> int:
    time = problem.structure.time
    if not time or not 2 <= problem.dimensions <= 4 or time.start != problem.domain.interval(time.axis)[0]:
        raise Unsuited("it needs a time, with conditions at its start, and one to three coordinates in space")
    if problem.domain.solid or len(problem.equations) != len(problem.fields):
        raise Unsuited("it needs a box, and one equation per field")
    if any(site[time.axis] not in (None, time.start) for each in problem.conditions for site in each.sites):
        raise Unsuited("it needs conditions at no single time but the start")
    for equation in problem.equations:
        slopes = [jet for jet in jets_in(equation.expression) if any(jet.orders)]
        factors = [partial(equation.expression, jet.symbol) for jet in slopes]
        if any(sum(jet.orders) > 1 for jet in slopes) or set(slopes) & set(jets_in(*factors)):
            raise Unsuited(
                f"it needs equations that are linear in first derivatives, unlike {problem.quoted(equation.key)}"
            )
    return time.axis


def _eliminated(problem: Problem, time: int) -> dict[int, sp.Expr]:
    """A field per algebraic equation, in terms of the rest: one with no initial value, or else with no rate."""
    given = {
        jet.component for c in all_conditions(problem) for jet in jets_in(c.expression) if jet.site[time] is not None
    }
    found: dict[int, sp.Expr] = {}
    for equation in problem.equations:
        if any(any(jet.orders) for jet in jets_in(equation.expression)):
            continue
        expression = with_fields(equation.expression, found)
        options = [
            (field in given, problem.structure.orders[field, time], -field, formula)
            for field, w in enumerate(problem.field_symbols)
            if (formula := solved_for(w, expression)) is not None
        ]
        if not options:
            raise Unsuited(f"it needs {problem.quoted(equation.key)} to be linear in some field")
        *_, negated, formula = min(options)
        found = {field: with_fields(each, {-negated: formula}) for field, each in found.items()} | {-negated: formula}
    return found


def _spectrum(jacobian: sp.Matrix) -> list[sp.Expr]:
    """The eigenvalues' mean, and the square of Samuelson's bound on their distance from it, which is exact for two."""
    count = jacobian.rows
    centred = jacobian - (mean := jacobian.trace() / count) * sp.eye(count)
    return [mean, (centred * centred).trace() * (count - 1) / count]
