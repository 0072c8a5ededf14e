"""Integrals on a grid that is a product of axes, one axis at a time."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import sympy as sp
from scipy import sparse

from pinnsweep.geometry.sites import Site
from pinnsweep.problem.calculus import partial
from pinnsweep.problem.evaluate import evaluate, points_at
from pinnsweep.problem.symbols import LOAD, Jet, coordinate, jets_in, nodes
from pinnsweep.reference.galerkin.linear import MOST_ENTRIES
from pinnsweep.reference.galerkin.system import Block, Coefficients
from pinnsweep.reference.galerkin.unknowns import Piece
from pinnsweep.reference.refinement import Exhausted

if TYPE_CHECKING:
    from pinnsweep.reference.spectral.grid import BoxGrid

Matrix: TypeAlias = np.ndarray | sparse.csr_array
Tables = list[sparse.csr_array]
"""Per axis, functions at points [points, functions]."""


def along_each(matrices: Sequence[Matrix], array: np.ndarray) -> np.ndarray:
    """Applies one matrix along each of the array's first axes. Any further axes come out first."""
    for matrix in matrices:
        array = (matrix @ array.reshape(matrix.shape[1], -1)).T
    return array.reshape(-1, *(matrix.shape[0] for matrix in matrices))


def _quickest(matrix: sparse.sparray) -> Matrix:
    return matrix.toarray() if np.prod(matrix.shape) < 2e4 + 6 * matrix.nnz else sparse.csr_array(matrix)


class BoxForm:
    def __init__(self, grid: "BoxGrid", load: float, pieces: Sequence[Piece]) -> None:
        by_site: dict[Site, list[Piece]] = {}
        for piece in pieces:
            by_site.setdefault(piece.where, []).append(piece)  # type: ignore[arg-type]
        self.parts = [_Integrals(grid, load, site, own) for site, own in by_site.items()]

    def vectors(self, coefficients: Coefficients, time: float) -> list[tuple[int, np.ndarray]]:
        return [each for part in self.parts for each in part.vectors(coefficients, time)]

    def matrices(self, coefficients: Coefficients, time: float) -> list[tuple[int, Block, sparse.sparray]]:
        return [each for part in self.parts for each in part.matrices(coefficients, time)]


class _Integrals:
    """The pieces on one site."""

    def __init__(self, grid: "BoxGrid", load: float, site: Site, pieces: list[Piece]) -> None:
        self.grid, self.pieces, unknowns = grid, pieces, grid.unknowns
        self.expressions = [piece.expression for piece in pieces]
        points, self.weights = zip(*(grid.rule(i, site[axis]) for i, axis in enumerate(unknowns.space)))
        self.shape = tuple(map(len, points))
        self.known = dict(zip(map(coordinate, unknowns.space), np.ix_(*points))) | {LOAD: np.float64(load)}
        self.trials = {jet: self._trial(jet, site, load) for jet in jets_in(*self.expressions)}
        self.tests = [grid.tests(piece) for piece in pieces]
        self._to_points = [
            (jet.symbol, (jet.component, unknowns.in_time(jet)), [*map(_quickest, tables)])
            for jet, tables in self.trials.items()
        ]
        self._from_points = [[_quickest(t.T * w) for t, w in zip(tables, self.weights)] for tables in self.tests]
        passes, count = (len(self.trials) + len(pieces)) * len(points), np.prod(self.shape)
        self.seconds = 1e-5 + passes * (6e-6 + 4e-9 * count) + len(nodes(self.expressions)) * (1.5e-6 + 1e-9 * count)

    def _trial(self, jet: Jet, site: Site, load: float) -> Tables:
        unknowns = self.grid.unknowns
        places = [own if own is not None else other for own, other in zip(jet.site, site)]
        if jet.shift:
            moved = points_at(jet.place, np.array([[at or 0.0 for at in places]]), load)[0]
            places = [None if at is None else float(np.nextafter(at, there)) for at, there in zip(places, moved)]
        return [
            self.grid.table(jet.component, i, places[axis], jet.orders[axis]) for i, axis in enumerate(unknowns.space)
        ]

    def _values(self, expressions: list[sp.Expr], coefficients: Coefficients, time: float) -> list[np.ndarray]:
        self.grid.budget.spend(self.seconds)
        known = {symbol: along_each(tables, coefficients[block])[0] for symbol, block, tables in self._to_points}
        if evolution := self.grid.unknowns.evolution:
            known[coordinate(evolution.axis)] = np.float64(time)
        return evaluate(expressions, known | self.known)

    def vectors(self, coefficients: Coefficients, time: float) -> list[tuple[int, np.ndarray]]:
        return [
            (piece.row, along_each(tables, values + np.zeros(self.shape)).ravel())
            for piece, tables, values in zip(
                self.pieces, self._from_points, self._values(self.expressions, coefficients, time)
            )
        ]

    def matrices(self, coefficients: Coefficients, time: float) -> list[tuple[int, Block, sparse.sparray]]:
        pairs = [(i, jet) for i, expression in enumerate(self.expressions) for jet in jets_in(expression)]
        slopes = self._values([_slope(self.expressions[i], jet.symbol) for i, jet in pairs], coefficients, time)
        return [
            (self.pieces[i].row, (jet.component, self.grid.unknowns.in_time(jet)), self._matrix(i, jet, slope))
            for (i, jet), slope in zip(pairs, slopes)
        ]

    def _matrix(self, piece: int, jet: Jet, slope: np.ndarray) -> sparse.sparray:
        tests, trials = self.tests[piece], self.trials[jet]
        slope = np.reshape(slope, np.shape(slope) or (1,) * len(tests))
        if len(tests) == 1 and len(slope) > 1:
            self.grid.budget.spend(3e-4 + 2e-9 * tests[0].nnz * trials[0].nnz / len(slope))
            return (tests[0].T * (self.weights[0] * slope)) @ trials[0]
        rows, columns, products = zip(*map(_products, tests, trials, self.weights, slope.shape))
        if (count := np.prod([len(each) for each in rows], dtype=float)) > MOST_ENTRIES:
            raise Exhausted
        self.grid.budget.spend(5e-4 * len(tests) + 4e-8 * count)
        sizes = [[table.shape[1] for table in tables] for tables in (tests, trials)]
        places = [np.ravel_multi_index(np.ix_(*each), own).ravel() for each, own in zip((rows, columns), sizes)]
        return sparse.coo_array((along_each(products, slope).ravel(), places), shape=np.prod(sizes, axis=1))


_slope = cache(partial)


def _products(
    test: sparse.csr_array, trial: sparse.csr_array, weights: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, Matrix]:
    """The pairs of functions that overlap, and their weighted products at each point or, if `count` is 1, in all."""
    overlap = ((abs(test).T * weights) @ abs(trial)).tocoo()
    rows, columns = overlap.coords
    if count > 1:
        if len(rows) * (test.nnz / test.shape[1] + trial.nnz / trial.shape[1]) > MOST_ENTRIES:
            raise Exhausted
        return rows, columns, _quickest(sparse.csr_array(test.T * weights)[rows] * sparse.csr_array(trial.T)[columns])
    integrals = sparse.csr_array((test.T * weights) @ trial)[rows, columns]
    kept = np.abs(integrals) > 1e-12 * overlap.data  # Most pairs are orthogonal.
    return rows[kept], columns[kept], integrals[kept, None]
