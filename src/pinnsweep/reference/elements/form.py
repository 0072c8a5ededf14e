"""Pieces of a weak form as NGSolve's integrals."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import ngsolve as ng
import numpy as np
import sympy as sp
from scipy import sparse

from pinnsweep.problem.calculus import partial, rebuilt, substitute
from pinnsweep.problem.evaluate import evaluate, on_points
from pinnsweep.problem.functions import Positional, Select
from pinnsweep.problem.symbols import LOAD, Index, Jet, axes_in, coordinate, jets_in, nodes, normal
from pinnsweep.reference.elements.plates import MEAN
from pinnsweep.reference.elements.walls import SPACING
from pinnsweep.reference.galerkin.system import Block, Coefficients
from pinnsweep.reference.galerkin.unknowns import Piece

if TYPE_CHECKING:
    from pinnsweep.reference.elements.grid import MeshGrid

_COMPOSED: dict[str, Callable[..., Any]] = {
    "tanh": lambda x: ng.IfPos(x * x - 400, ng.IfPos(x, 1, -1), 1 - 2 / (ng.exp(2 * x) + 1)),
    "atanh": lambda x: ng.log((1 + x) / (1 - x)) / 2,
    "erfc": lambda x: 1 - ng.erf(x),
    "pow": lambda base, exponent: base**exponent,
}


class IfPos(sp.Function):
    """Select by NGSolve's name. Its functions cannot be compared with 0."""


def _library(name: str) -> Callable[..., Any]:
    function = _COMPOSED.get(name) or getattr(ng, name)
    return lambda *arguments: function(*map(ng.CF, arguments))


def assembled(form: Any) -> sparse.csr_array:
    matrix = form.Assemble().mat
    values, columns, starts = map(np.array, matrix.CSR())
    return sparse.csr_array((values, columns.astype(np.int32), starts.astype(np.int32)), shape=matrix.shape)


class MeshForm:
    def __init__(self, grid: "MeshGrid", load: float, pieces: Sequence[Piece]) -> None:
        self.grid, self.load, unknowns, outline = grid, load, grid.unknowns, grid.outline
        self.pieces = [each for each in pieces if not isinstance(each.where, tuple)]
        self.at_points = [each for each in pieces if isinstance(each.where, tuple)]
        jets, self.time = jets_in(*(each.expression for each in self.pieces)), ng.Parameter(0)
        self._of_time: dict[sp.Expr, Any] = {}
        """Tables of time alone, whose values are set with it."""
        self.functions = {block: ng.GridFunction(grid.spaces[block[0]]) for block in map(self._block, jets)}
        outward = [each / unit for each, unit in zip(ng.specialcf.normal(len(outline.units)), outline.units)]
        self.stretch = ng.sqrt(sum(each * each for each in outward))
        """A wall's true measure over the mesh's, in units of the same ratio for volumes."""
        self.known = {LOAD: ng.CF(load), SPACING: ng.specialcf.mesh_size / self.stretch / grid.degree**2}
        for axis, own, centre, unit, n in zip(
            unknowns.space, (ng.x, ng.y, ng.z), outline.centre, outline.units, outward
        ):
            self.known |= {coordinate(axis): float(centre) + float(unit) * own, normal(axis): n / self.stretch}
        if unknowns.evolution:
            self.known[coordinate(unknowns.evolution.axis)] = self.time
        self.known |= {j.symbol: self._derivative(self.functions[self._block(j)], unknowns.in_space(j)) for j in jets}

    def _block(self, jet: Jet) -> Block:
        return jet.component, self.grid.unknowns.in_time(jet)

    def _derivative(self, function: Any, orders: Index) -> Any:
        axes = tuple(axis for axis, order in enumerate(orders) for _ in range(order))
        if not axes:
            return function
        found = ng.grad(function)[axes[0]] if len(axes) == 1 else function.Operator("hesse")[axes]
        return found * float(1 / np.prod(self.grid.outline.units**orders))

    def _function(self, expression: sp.Expr, side: int = 0) -> Any:
        """On a facet, `side` says in which of its elements a test on the coordinates is taken."""
        steps = {coordinate(a): coordinate(a) + side * normal(a) * SPACING / 10 for a in self.grid.unknowns.space}

        def renamed(node: sp.Expr, args: tuple[sp.Expr, ...]) -> sp.Expr | None:
            if isinstance(node, Positional):
                return self._table(node)
            return IfPos(substitute(args[0], steps), *args[1:]) if isinstance(node, Select) else None

        return ng.CF(evaluate([rebuilt(expression, renamed)], self.known, _library)[0]).Compile()

    def _table(self, table: sp.Expr) -> sp.Symbol:
        symbol, evolution = sp.Dummy(), self.grid.unknowns.evolution
        if evolution and axes_in(table) == [evolution.axis] and not jets_in(table):
            self.known[symbol] = self._of_time.setdefault(table, ng.Parameter(0))
        else:
            self.known[symbol] = self.grid.sampled(table, self.load)
        return symbol

    def _integral(self, piece: Piece, jet: Jet | None = None) -> tuple[Any, float]:
        """Of the piece, or of its slope by a jet; and the work of evaluating the integrand."""
        grid, expression = self.grid, partial(piece.expression, jet.symbol) if jet else piece.expression
        test, extra = grid.spaces[piece.row].TestFunction(), grid.degree // 2 if jets_in(expression) else 2
        work = (len(nodes([expression])) + 4 + grid.per_element * (len(jets_in(expression)) + 1) / 2) * 2e-9
        tested, trials = self._derivative(test, piece.test), [1.0]
        if jet:
            trial = grid.spaces[jet.component].TrialFunction()
            trials = [self._derivative(each, grid.unknowns.in_space(jet)) for each in (trial, trial.Other())]
        if piece.where is None:
            return self._function(expression) * trials[0] * tested * ng.dx(bonus_intorder=extra), work * grid.points
        if isinstance(piece.where, frozenset):
            measure = ng.ds(skeleton=True, definedon=grid.walls(piece.where), bonus_intorder=extra)
            return self._function(expression) * self.stretch * trials[0] * tested * measure, work * grid.points**0.8
        own, other = (self._function(expression, side) / 2 for side in (-1, 1))
        across = own * trials[0] + other * trials[1] if piece.where == MEAN else (own + other) * (trials[0] - trials[1])
        jump = tested - self._derivative(test.Other(), piece.test)
        return across * self.stretch * jump * ng.dx(skeleton=True, bonus_intorder=extra), 2 * work * grid.points

    @cached_property
    def _linear(self) -> tuple[dict[int, Any], float]:
        forms, seconds = {row: ng.LinearForm(self.grid.spaces[row]) for row in {p.row for p in self.pieces}}, 1e-4
        for piece in self.pieces:
            integral, work = self._integral(piece)
            forms[piece.row] += integral
            seconds += work
        return forms, seconds

    @cached_property
    def _bilinear(self) -> tuple[dict[tuple[int, Block], Any], float]:
        integrals, seconds, grid = defaultdict(list), 1e-3, self.grid
        for piece in self.pieces:
            for jet in jets_in(piece.expression):
                integral, work = self._integral(piece, jet)
                integrals[piece.row, self._block(jet)].append(integral)
                seconds += 3 * work
        forms = {}
        for (row, block), own in integrals.items():
            spaces = {"trialspace": grid.spaces[block[0]], "testspace": grid.spaces[row]}
            forms[row, block] = ng.BilinearForm(**spaces, check_unused=False)
            for integral in own:
                forms[row, block] += integral
        return forms, seconds

    def _set(self, coefficients: Coefficients, time: float, seconds: float) -> None:
        self.grid.budget.spend(seconds)
        self.time.Set(time)
        for table, value in self._of_time.items():
            value.Set(on_points([table], np.full((1, self.grid.unknowns.problem.dimensions), time), self.load).item())
        for block, function in self.functions.items():
            function.vec.FV().NumPy()[:] = coefficients[block]

    def _row(self, jet: Jet, piece: Piece) -> sparse.csr_array:
        return self.grid.at_point(jet.component, self.grid.unknowns.in_space(jet), piece.where)

    def _at_point(self, piece: Piece, expression: sp.Expr, coefficients: Coefficients, time: float) -> np.ndarray:
        """The expression's value there: as it is for a constraint, and else times each test function."""
        point, evolution = np.array([piece.where]), self.grid.unknowns.evolution
        if evolution:
            point[:, evolution.axis] = time
        known = {jet.symbol: self._row(jet, piece) @ coefficients[self._block(jet)] for jet in jets_in(expression)}
        value = on_points([expression], point, self.load, known)[0]
        if piece.row not in self.grid.spaces:
            return value
        # The integrals are over the mesh, which is scaled.
        return value @ self.grid.at_point(piece.row, piece.test, piece.where) / self.grid.outline.units.prod()

    def vectors(self, coefficients: Coefficients, time: float) -> list[tuple[int, np.ndarray]]:
        forms, seconds = self._linear
        self._set(coefficients, time, seconds)
        found = [(row, form.Assemble().vec.FV().NumPy()) for row, form in forms.items()]
        return found + [(p.row, self._at_point(p, p.expression, coefficients, time)) for p in self.at_points]

    def matrices(self, coefficients: Coefficients, time: float) -> list[tuple[int, Block, sparse.sparray]]:
        forms, seconds = self._bilinear
        self._set(coefficients, time, seconds)
        found = [(row, block, assembled(form)) for (row, block), form in forms.items()]
        for piece in self.at_points:
            for jet in jets_in(piece.expression):
                slope = self._at_point(piece, partial(piece.expression, jet.symbol), coefficients, time)
                found.append((piece.row, self._block(jet), sparse.csr_array(slope[:, None]) @ self._row(jet, piece)))
        return found
