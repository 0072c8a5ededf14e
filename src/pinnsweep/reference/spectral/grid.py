"""A box as a product of axes, and how it is refined."""

import math
from dataclasses import replace
from functools import cache, partial
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from pinnsweep.objective.balance import field_scales
from pinnsweep.problem.symbols import jets_in
from pinnsweep.reference.galerkin.levels import Function
from pinnsweep.reference.galerkin.system import System
from pinnsweep.reference.galerkin.unknowns import Piece
from pinnsweep.reference.posed import distinct_loads
from pinnsweep.reference.refinement import Budget, Exhausted
from pinnsweep.reference.spectral.axis import Axis
from pinnsweep.reference.spectral.form import BoxForm, along_each
from pinnsweep.reference.spectral.statement import BoxStatement

_FIRST_DEGREE, _DEGREE_STEP, _FIRST_ELEMENTS = {1: 12, 2: 8, 3: 5}, {1: 3, 2: 2, 3: 2}, {1: 32, 2: 6, 3: 2}
"""By the count of coordinates in space."""
MOST_DEGREE, MOST_MODES = 33, 1_000_000
_GAIN = 30
"""By how much each grid is meant to be better than the last."""


class BoxGrid:
    notes: tuple[str, ...] = ()
    replaced = frozenset[str]()

    def __init__(self, statement: BoxStatement, axes: list[Axis], budget: Budget, before: float = 1) -> None:
        """`before` is the roughness of the last grid's solution."""
        self.before = before
        self.statement, self.unknowns, self.axes, self.budget = statement, statement.unknowns, axes, budget
        if np.prod([axis.modes for axis in axes], dtype=float) > MOST_MODES:
            raise Exhausted
        budget.spend(0.02)
        self.bases = [
            [
                axis.basis(statement.smoothness(field, own), 2 * (field in self.unknowns.pressures))
                for axis, own in zip(axes, self.unknowns.space)
            ]
            for field in range(len(statement.problem.fields))
        ]
        self.counts = [int(np.prod([each.shape[1] for each in own])) for own in self.bases]
        self.arrays = {f"edges.{i}": axis.edges for i, axis in enumerate(axes)} | {"degree": np.array([axes[0].degree])}
        elements = " \u00d7 ".join(str(len(axis.edges) - 1) for axis in axes)
        method = "the method of lines on " if self.unknowns.evolution else ""
        self.description = f"{method}{elements} spectral element{'s' * (elements != '1')} of degree {axes[0].degree}"
        self.table, self.dual = cache(self._table), cache(self._dual)
        self._spectra: list[np.ndarray] = []
        """Per axis: each mode's share [elements, modes] of the variation, for the worst field."""

    @classmethod
    def first(cls, statement: BoxStatement, budget: Budget) -> Self:
        problem, space, axes = statement.problem, statement.unknowns.space, []
        regions = [problem.pieces_of(problem.domain, load) for load in distinct_loads(problem)]
        regions += [each.region(problem.domain, problem.loads[-1]) for each in statement.conditions]
        degree = max(_FIRST_DEGREE[len(space)], 2 * problem.structure.orders[:, space].max() + 1)
        for axis in space:
            low, high = problem.domain.interval(axis)
            broken = tuple(statement.broken(axis))
            sites = [site[axis] for each in (*statement.conditions, *problem.energies) for site in each.sites]
            fixed = [low, high, *broken, *(at for at in sites if at is not None)]
            edges = _merged(fixed, [x for each in regions for x in each.cuts.pieces(axis, low, high)], 1e-10)
            waves = field_scales(problem).wavenumbers[axis] * (high - low)
            even = np.linspace(low, high, 1 + int(np.clip(waves / degree, 1, _FIRST_ELEMENTS[len(space)])))
            axes.append(
                Axis(
                    _merged(edges, even, 0.3 / len(even)),
                    degree,
                    axis in statement.unknowns.periodic,
                    tuple(edges),
                    broken,
                )
            )
        return cls(statement, axes, budget)

    def rule(self, axis: int, at: float | None) -> tuple[np.ndarray, np.ndarray]:
        return self.axes[axis].quadrature() if at is None else (np.array([at]), np.ones(1))

    def _table(self, field: int, axis: int, at: float | None, order: int) -> sparse.csr_array:
        table = self.axes[axis].design(self.rule(axis, at)[0], order) @ self.bases[field][axis]
        if at is not None:  # On an edge, all but a few functions are zero but for rounding.
            table.data[np.abs(table.data) < 1e-12 * np.abs(table.data).max()] = 0
            table.eliminate_zeros()
        return table

    def tests(self, piece: Piece) -> list[sparse.csr_array]:
        """A constraint's give its residual's coefficients along its face, so that each ties few unknowns together."""
        site, space = piece.where, self.unknowns.space
        assert isinstance(site, tuple)
        if piece.row < len(self.bases):
            return [self.table(piece.row, i, site[own], n) for i, (own, n) in enumerate(zip(space, piece.test))]
        field = jets_in(next(each for each in self.statement.pieces if each.row == piece.row).expression)[0].component
        return [self.dual(field, i) if site[own] is None else sparse.csr_array([[1.0]]) for i, own in enumerate(space)]

    def _dual(self, field: int, axis: int) -> sparse.csr_array:
        table = self.table(field, axis, None, 0)
        return sparse.csr_array(np.linalg.solve(self._mass(field, axis).toarray(), table.T.toarray()).T)

    def _mass(self, field: int, axis: int) -> sparse.csc_array:
        table = self.table(field, axis, None, 0)
        return sparse.csc_array((table.T * self.rule(axis, None)[1]) @ table)

    def system(self, load: float, time: float) -> System:
        pieces = self.statement.pieces
        constraints = [np.prod([t.shape[1] for t in self.tests(p)]) for p in pieces if p.row >= len(self.bases)]
        counts = [*self.counts, *constraints]
        return System(self.unknowns, pieces, counts, partial(BoxForm, self, load), time, self.budget)

    def fitted(self, field: int, function: Function) -> np.ndarray:
        points, weights = zip(*(axis.quadrature() for axis in self.axes))
        everywhere = np.tile(self.statement.problem.domain.centre, (math.prod(map(len, points)), 1))
        everywhere[:, self.unknowns.space] = np.stack(np.meshgrid(*points, indexing="ij"), -1).reshape(-1, len(points))
        values = function(everywhere)
        for i, own in enumerate(weights):
            table = self.table(field, i, None, 0)
            moments = (table.T * own) @ values.reshape(len(own), -1)
            values = splu(self._mass(field, i)).solve(moments).T
        return values.ravel()

    def modes(self, field: int, coefficients: np.ndarray, weights: np.ndarray) -> np.ndarray:
        modes = along_each(self.bases[field], coefficients)
        self.budget.spend(1e-7 * modes.size)
        shares = [np.repeat(np.diff(axis.edges) / np.ptp(axis.edges), axis.degree + 1) for axis in self.axes]
        squares = np.tensordot(weights, modes**2, 1)
        for i, share in enumerate(shares):
            squares = squares * share.reshape(-1, *[1] * (len(shares) - i - 1))
        spectra, lower = [], 2 * (field in self.unknowns.pressures)
        for i, axis in enumerate(self.axes):
            own = np.moveaxis(squares, i, 0).reshape(len(axis.edges) - 1, axis.degree + 1, -1).sum(axis=2)
            spectra.append(np.sqrt(np.roll(own, lower, axis=1) / max(squares.sum(), 1e-8)))
        self._spectra = [*map(np.maximum, spectra, self._spectra or spectra)]
        return modes.reshape(len(modes), -1).T

    @property
    def roughness(self) -> float:
        return max((float(np.linalg.norm(each[:, -2:])) for each in self._spectra), default=1.0)

    def finer(self, noise: float) -> "BoxGrid":
        step, degree = _DEGREE_STEP[len(self.axes)], self.axes[0].degree
        if not self._spectra or degree + step > MOST_DEGREE:
            lower = 0 if degree + step <= MOST_DEGREE else degree // 3
            axes = [replace(axis, degree=degree - lower).split() for axis in self.axes]
            return BoxGrid(self.statement, axes, self.budget)
        # Two modes at a time, since symmetry may leave out every other.
        tails = [np.linalg.norm(each[:, -2:], axis=1) for each in self._spectra]
        target, axes = max(max(map(np.max, tails)) / _GAIN, noise / 3), []
        for axis, spectrum, tail in zip(self.axes, self._spectra, tails):
            decay = np.minimum(tail / (np.linalg.norm(spectrum[:, -4:-2], axis=1) + 1e-300), 1)
            # Where a higher degree gained little last time, it will again, whatever the modes promise.
            expected = tail * np.maximum(decay ** (step / 2), min(self.roughness / self.before, 0.5))
            # A solution that is not resolved at all decays no faster than a singular one.
            severely = (decay > 0.6) & (expected > 10 * target) & (tail < 0.03)
            axes.append(replace(axis, degree=degree + step).split(expected > 3 * target, severely))
        return BoxGrid(self.statement, axes, self.budget, self.roughness + 1e-300)


def _merged(kept: list[float] | np.ndarray, more: list[float] | np.ndarray, apart: float) -> np.ndarray:
    """With those of `more` that lie further than a share `apart` of the whole from any other."""
    edges = np.unique(kept)
    for x in more:
        if np.abs(edges - x).min() > apart * np.ptp(edges):
            edges = np.append(edges, x)
    return np.sort(edges)
