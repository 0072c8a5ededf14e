"""Piecewise polynomials of high degree along one axis. Everything is in Legendre's, element by element."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from numpy.polynomial import legendre
from scipy import sparse

from pinnsweep.reference.galerkin.solver import by_rows


@cache
def _derivative(degree: int, order: int) -> np.ndarray:
    """On [-1, 1]: from coefficients of polynomials with a mean square of one, to plain ones of their derivative."""
    derived = legendre.legder(np.diag(np.sqrt(2 * np.arange(degree + 1) + 1.0)), order)
    return np.pad(derived, [(0, degree + 1 - len(derived)), (0, 0)])


@cache
def _shapes(degree: int, smoothness: int) -> np.ndarray:
    """Columns: the least polynomial with one derivative of 1 at one end, for each; then those with none at either."""
    ends = [legendre.legvander(x, degree) @ _derivative(degree, n) for x in (-1.0, 1.0) for n in range(smoothness)]
    if not ends:
        return np.eye(degree + 1)
    sizes = np.linalg.norm(np.vstack(ends), axis=1)
    unit = np.vstack(ends) / sizes[:, None]
    inner = np.linalg.svd(unit)[2][len(unit) :].T
    # With orthogonal slopes too, they make a Laplacian's matrix nearly diagonal.
    slopes = _derivative(degree, 1) @ inner / np.sqrt(2 * np.arange(degree + 1) + 1)[:, None]
    return np.hstack([np.linalg.pinv(unit) / sizes, inner @ np.linalg.eigh(slopes.T @ slopes)[1]])


@dataclass(frozen=True, eq=False)
class Axis:
    edges: np.ndarray
    degree: int
    is_periodic: bool = False
    fixed: tuple[float, ...] = ()
    """The ends and the breakpoints, where a solution may be singular."""
    broken: tuple[float, ...] = ()
    """Interfaces, across which their own conditions join the elements."""

    @property
    def modes(self) -> int:
        return (len(self.edges) - 1) * (self.degree + 1)

    def quadrature(self) -> tuple[np.ndarray, np.ndarray]:
        nodes, weights = legendre.leggauss(self.degree + self.degree // 3 + 2)
        halves = np.diff(self.edges)[:, None] / 2
        return (self.edges[:-1, None] + halves * (nodes + 1)).ravel(), (halves * weights).ravel()

    def local(self, points: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
        """Per point: the modes of its element, and their derivatives there."""
        element = np.clip(np.searchsorted(self.edges, points) - 1, 0, len(self.edges) - 2)
        halves = np.diff(self.edges)[element] / 2
        values = legendre.legvander((points - self.edges[element]) / halves - 1, self.degree)
        values = values @ _derivative(self.degree, order) / halves[:, None] ** order
        return element[:, None] * (self.degree + 1) + np.arange(self.degree + 1), values

    def design(self, points: np.ndarray, order: int) -> sparse.csr_array:
        return by_rows(*self.local(points, order), self.modes)

    def basis(self, smoothness: int, lower: int = 0) -> sparse.csr_array:
        """[modes, functions], for functions whose derivatives below the order `smoothness` are continuous."""
        shapes, count = _shapes(self.degree - lower, smoothness), len(self.edges) - 1
        starts = np.cumsum([0, *(1 + np.isin(self.edges[1:-1], self.broken))])
        stops = np.append(starts[:-1] + 1, 0 if self.is_periodic else starts[-1] + 1)
        joints = np.column_stack([starts, stops])
        shared, inner = smoothness * (joints.max() + 1), shapes.shape[1] - 2 * smoothness
        nodal = (joints[:, :, None] * smoothness + np.arange(smoothness)).reshape(count, -1)
        columns = np.hstack([nodal, shared + np.arange(count * inner).reshape(count, -1)])
        orders = np.concatenate([np.arange(smoothness), np.arange(smoothness), np.zeros(inner)])
        values = shapes * (np.diff(self.edges)[:, None, None] / 2) ** orders
        rows = np.arange(count)[:, None] * (self.degree + 1) + np.arange(len(shapes))
        places = [np.broadcast_to(each, values.shape).ravel() for each in (rows[:, :, None], columns[:, None])]
        matrix = sparse.csr_array((values.ravel(), places), shape=(self.modes, shared + count * inner))
        return sparse.csr_array(matrix / np.sqrt(matrix.power(2).sum(axis=0)))

    def split(self, chosen: np.ndarray | bool = True, severely: np.ndarray | bool = False) -> Self:
        """In halves; and where that is far too little, ever closer to a fixed edge or else in quarters."""
        low, high, width = self.edges[:-1], self.edges[1:], np.diff(self.edges)
        chosen = chosen & (width > 1e-7 * (high[-1] - low[0]))
        new, is_few = [(low + width / 2)[chosen]], chosen.sum() <= len(chosen) / 2
        for at, inward in ((low, width), (high, -width)):
            is_fixed = np.isin(at, self.fixed[1:-1] if self.is_periodic and not is_few else self.fixed)
            new += [(at + inward / each)[chosen & severely & is_fixed] for each in (8, 32)]
            new.append((at + inward / 4)[chosen & severely & ~is_fixed & is_few & ~np.isin(at + inward, self.fixed)])
        return replace(self, edges=np.sort(np.concatenate([self.edges, *new])))
