"""A polynomial in the true coordinates on each element, which holds past its straight sides to a curved wall."""

from functools import cache, cached_property
from itertools import product

import numpy as np
from scipy.spatial import KDTree
from scipy.special import perm

from pinnsweep.problem.symbols import Index

_NEIGHBOURS = (3, 16, 128)
"""How many elements are tried, for the points that the round before has not placed."""


@cache
def _powers(degree: int, dimensions: int) -> np.ndarray:
    return np.array(
        sorted((each for each in product(range(degree + 1), repeat=dimensions) if sum(each) <= degree), key=sum)
    )


def monomials(points: np.ndarray, degree: int, orders: Index) -> np.ndarray:
    """A derivative of each, by rising degree, along a new last axis."""
    found = np.ones(1)
    for values, powers, order in zip(np.moveaxis(points, -1, 0), _powers(degree, len(orders)).T, orders):
        table = np.polynomial.polynomial.polyvander(values, degree)
        found = found * table[..., np.maximum(powers - order, 0)] * perm(powers, order)
    return found


class Simplices:
    def __init__(self, corners: np.ndarray) -> None:
        """[elements, corners, axes]"""
        self.corners, self.centres = corners, corners.mean(axis=1)
        self.sizes = np.linalg.norm(corners - self.centres[:, None], axis=2).max(axis=1)

    def local(self, elements: np.ndarray, points: np.ndarray) -> np.ndarray:
        return (points - self.centres[elements]) / self.sizes[elements][..., None]

    @cached_property
    def _search(self) -> tuple[KDTree, np.ndarray]:
        return KDTree(self.centres), np.linalg.inv(self.corners[:, 1:] - self.corners[:, :1])

    def locate(self, points: np.ndarray, sides: tuple[np.ndarray, np.ndarray] | None = None) -> np.ndarray:
        """The element that each point is in, or least outside. `sides` [tests, n] are the elements' and the points'."""
        (tree, inverses), found, waiting = self._search, np.zeros(len(points), int), np.arange(len(points))
        for count in _NEIGHBOURS:
            near = tree.query(points[waiting], range(1, min(count, tree.n) + 1))[1]
            shares = np.einsum("nka,nkab->nkb", points[waiting, None] - self.corners[near, 0], inverses[near])
            depths = np.minimum(shares.min(axis=2), 1 - shares.sum(axis=2))
            if sides is not None:  # Between a curved interface and its chord, the neighbour's polynomial holds.
                depths -= (sides[0][:, near] != sides[1][:, waiting, None]).any(axis=0)
            found[waiting] = near[np.arange(len(near)), depths.argmax(axis=1)]
            waiting = waiting[depths.max(axis=1) < -1e-13]
        return found
