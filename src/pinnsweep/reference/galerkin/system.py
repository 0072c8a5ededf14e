"""A weak form on a grid, as algebraic equations in one vector.

The vector holds the state (each field's coefficients, and those of its derivatives in time below the highest), then
the highest derivatives, then a multiplier per constraint. A steady problem has no state.
"""

import gc
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np
import sympy as sp
from scipy import sparse

from pinnsweep.problem.calculus import partial, substitute
from pinnsweep.problem.symbols import axes_in, jets_in
from pinnsweep.reference.galerkin.linear import independent_rows
from pinnsweep.reference.galerkin.unknowns import Piece, Unknowns
from pinnsweep.reference.refinement import Budget

_LARGE = 10_000
Block = tuple[int, int]
"""A field, and an order in time."""
Coefficients = Mapping[Block, np.ndarray]


class Form(Protocol):
    """Some pieces, ready to be integrated. Results are by row, and rows and blocks may repeat."""

    def vectors(self, coefficients: Coefficients, time: float) -> list[tuple[int, np.ndarray]]: ...

    def matrices(self, coefficients: Coefficients, time: float) -> list[tuple[int, Block, sparse.sparray]]: ...


class System:
    def __init__(
        self,
        unknowns: Unknowns,
        pieces: Sequence[Piece],
        counts: Sequence[int],
        form: Callable[[Sequence[Piece]], Form],
        time: float,
        budget: Budget,
    ) -> None:
        """`counts` are the rows' sizes. The constraints are looked at once, at `time`."""
        self.unknowns, self.pieces, self.form, self.budget = unknowns, tuple(pieces), form, budget
        orders = unknowns.orders
        blocks = [(field, n) for field, order in enumerate(orders) for n in range(order)] + list(enumerate(orders))
        self.blocks = dict(zip(blocks, _slices([counts[field] for field, _ in blocks])))
        self.rows, self.state, self.end = _slices(counts), self.blocks[0, orders[0]].start, self.blocks[blocks[-1]].stop
        self.rises = np.r_[(slice(0), *(self.blocks[field, n + 1] for field, n in blocks[: -len(orders)]))]
        """For each entry of the state, the place of its rate of change."""
        if self.end > _LARGE:  # The last system and its integrator hold their matrices in cycles.
            gc.collect()
        fixed, data, rest = _split(unknowns, self.pieces)
        self._rest, self._data = (form(each) if each else None for each in (rest, data))
        self.is_linear = not rest
        self.has_fixed_mass = not any(
            unknowns.in_time(jet) == orders[jet.component] for jet in jets_in(*(each.expression for each in rest))
        )
        self._data_varies = any(_varies(unknowns, each.expression) for each in data)
        self._forcing = lru_cache(maxsize=8)(lambda at: self._vector(self._data, np.zeros(self.end), at))
        self._fixed = self._matrix(form(fixed), np.zeros(self.end), time)
        self._choose_constraints(time)

    def _choose_constraints(self, time: float) -> None:
        count, matrix = self.end - self.state, self._fixed
        if nonlinear := [
            each for each in _split(self.unknowns, self.pieces)[2] if each.row >= len(self.unknowns.orders)
        ]:
            matrix = matrix + self._matrix(self.form(nonlinear), np.zeros(self.end), time)
        slopes = matrix[count:, self.state :]
        chosen = independent_rows(slopes, self.budget)
        self._kept, self.size = np.append(np.arange(count), count + chosen), self.end + len(chosen)
        self.constraints = slopes[chosen]
        # Their multipliers take the test functions that break them out of the equations.
        acting = self.constraints.tolil()
        for piece in (each for each in self.pieces if each.spread is not None):
            even = self.form([Piece(piece.spread or 0, piece.test, sp.S.One)])
            acting[chosen == self.rows[piece.row].start - count] = self._vector(even, np.zeros(self.end), time)[:count]
        forces = sparse.vstack([acting.T, sparse.csr_array((len(chosen), len(chosen)))])
        self._fixed = sparse.hstack([self._fixed[self._kept], forces], format="csr")

    def residual(self, vector: np.ndarray, time: float) -> np.ndarray:
        self.budget.spend(3e-5 + 1e-9 * self._fixed.nnz)
        others = self._forcing(time if self._data_varies else 0.0)
        if self._rest:
            others = others + self._vector(self._rest, vector, time)
        return self._fixed @ vector + others[self._kept]

    def jacobian(self, vector: np.ndarray, time: float) -> sparse.csr_array:
        if not self._rest:
            return self._fixed
        varying = self._matrix(self._rest, vector, time)[self._kept]
        varying.resize(self._fixed.shape)
        return self._fixed + varying

    def mass(self, vector: np.ndarray, time: float) -> sparse.csr_array:
        """The Jacobian's columns beyond the state."""
        return (self._fixed if self.has_fixed_mass else self.jacobian(vector, time))[:, self.state :]

    def misses(self, vector: np.ndarray, time: float, lowered: int) -> np.ndarray:
        """Of what had to be differentiated in time, with `lowered` derivatives fewer."""
        return self._vector(self._lowered[lowered], vector, time)[self._kept]

    @cached_property
    def _lowered(self) -> dict[int, Form]:
        raised, most = self.unknowns.raised, max(self.unknowns.orders)
        return {
            n: self.form([p.saying(raised(p.expression, p.raises - n)) for p in self.pieces if p.raises >= n])
            for n in range(1, most + 1)
        }

    def _coefficients(self, vector: np.ndarray) -> Coefficients:
        return {block: vector[place] for block, place in self.blocks.items()}

    def _vector(self, form: Form | None, vector: np.ndarray, time: float) -> np.ndarray:
        total = np.zeros(self.rows[-1].stop)
        for row, values in form.vectors(self._coefficients(vector), time) if form else ():
            total[self.rows[row]] += values
        return total

    def _matrix(self, form: Form, vector: np.ndarray, time: float) -> sparse.csr_array:
        parts = [(np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int32))]
        for row, block, matrix in form.matrices(self._coefficients(vector), time):
            entries = matrix.tocoo()
            self.budget.spend(2e-4 + 3e-8 * entries.nnz)
            parts.append((entries.data, entries.row + self.rows[row].start, entries.col + self.blocks[block].start))
        values, rows, columns = map(np.concatenate, zip(*parts))
        return sparse.csr_array((values, (rows, columns)), shape=(self.rows[-1].stop, self.end))


def _slices(counts: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(counts, initial=0))]


def _varies(unknowns: Unknowns, expression: sp.Expr) -> bool:
    return unknowns.evolution is not None and unknowns.evolution.axis in axes_in(expression)


@lru_cache(maxsize=16)
def _split(unknowns: Unknowns, pieces: tuple[Piece, ...]) -> list[list[Piece]]:
    """Into what is linear with fixed coefficients, what holds no unknown, and the rest, which alone costs much."""
    fixed, data, rest = list[Piece](), list[Piece](), list[Piece]()
    for piece in pieces:
        expression = unknowns.raised(piece.expression, piece.raises)
        slopes = {jet.symbol: partial(expression, jet.symbol) for jet in jets_in(expression)}
        linear = {jet: slope for jet, slope in slopes.items() if not jets_in(slope) and not _varies(unknowns, slope)}
        fixed.append(piece.saying(sp.Add(*(jet * slope for jet, slope in linear.items()))))
        left = substitute(expression, dict.fromkeys(linear, sp.S.Zero))
        (rest if jets_in(left) else data).append(piece.saying(left))
    return [[each for each in group if each.expression != 0] for group in (fixed, data, rest)]
