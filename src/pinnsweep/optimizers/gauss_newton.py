"""The loss near some weights, as loss + 2 g.d + d.H d. For a sum of squares, H = J^T J and g = J^T r."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import numpy as np

from pinnsweep.engine.interface import Engine, Tile
from pinnsweep.optimizers.subspace import Subspace
from pinnsweep.optimizers.traits import KEPT_ENTRIES
from pinnsweep.threads import spread

CHOLESKY_FLOOR = 2e-14
"""Relative to H's largest entry. Less damping would be lost in its rounding, so J's largest part is never squared."""
FIRST_RANK = 32
"""Of that part. It doubles until the rest is small enough."""


def is_squared(is_energy: bool, damping: float, size: float) -> bool:
    """Whether H itself may be factored. `size` is its largest entry."""
    return is_energy or damping > CHOLESKY_FLOOR * size


class GaussNewton:
    """Steps and gradients are vectors of the subspace, on the host."""

    def __init__(self, engine: Engine, network: int, weights: np.ndarray, subspace: Subspace) -> None:
        self.engine, self.network, self.weights, self.subspace = engine, network, weights, subspace
        self.algebra, self.is_energy = engine.algebra, any(form.energy for form in engine.forms)
        self.kept: list[Tile] = []
        if engine.rows * subspace.size <= KEPT_ENTRIES:
            self.kept = [self._joined()]
        gradient, diagonal = 0, 0
        for left, right, values in self._tiles():
            gradient = gradient + self.algebra.times(left, values)
            diagonal = diagonal + self.algebra.diagonal(left, right)
        self.gradient, self.size = self.algebra.to_numpy(gradient), float(abs(self.algebra.to_numpy(diagonal)).max())
        self._matrix: Any = None
        self.upper: Any = None
        self._unsquared: list[Any] = []
        """H is `_matrix` plus the square of each of these."""

    def _tiles(self) -> Iterable[Tile]:
        return self.kept or map(self._folded, self.engine.tiles(self.network, self.weights))

    def _folded(self, tile: Tile) -> Tile:
        left = self.subspace.folded(tile.left)
        return Tile(left, left if tile.right is tile.left else self.subspace.folded(tile.right), tile.values)

    def _joined(self) -> Tile:
        shape, parts = (self.subspace.size, self.engine.tiled_rows), self.engine.parts
        left, values = self.algebra.empty(shape), self.algebra.empty(shape[1:])
        right = self.algebra.empty(shape) if self.is_energy else left

        def fill(piece: tuple[Engine, int]) -> None:
            part, start = piece
            for tile in map(self._folded, part.tiles(self.network, self.weights)):
                rows = slice(start, start := start + len(tile.values))
                left[:, rows], values[rows] = tile.left, tile.values
                if self.is_energy:
                    right[:, rows] = tile.right

        spread(fill, zip(parts, accumulate((part.tiled_rows for part in parts), initial=0)))
        return Tile(left, right, values)

    def factor(self, damping: float) -> bool:
        """Prepare to solve with H + damping I. False where that is not positive definite. Damping may only rise."""
        algebra = self.algebra
        if self._matrix is None:
            for left, right, values in self._tiles():
                if not is_squared(self.is_energy, damping, self.size):
                    left = right = self._rest(left, damping * len(values) / self.engine.tiled_rows)
                self._matrix = algebra.product(left, right, self._matrix)
        self.upper = algebra.factor(self._matrix, damping)
        if self.upper is not None and self._unsquared:
            self.upper = algebra.extended(self.upper, self._unsquared)
        return self.upper is not None

    def _rest(self, left: Any, damping: float) -> Any:
        """Sets aside a tile's largest part, which a few of its rows span if they are drawn by their size."""
        rest, rank = left, FIRST_RANK
        for _ in range(len(left).bit_length()):
            sizes = self.algebra.to_numpy(self.algebra.diagonal(rest, rest))
            if is_squared(False, damping, sizes.max()):
                break
            chosen = np.unique(np.searchsorted(np.cumsum(sizes), (np.arange(rank) + 0.5) * sizes.sum() / rank))
            part, rest = self.algebra.split(rest, chosen, overwrite=rest is not left)
            self._unsquared.append(part)
            rank *= 2
        if sum(part.shape[1] for part in self._unsquared) > 2 * (size := len(left)):  # So memory does not grow with J.
            empty = self.algebra.from_numpy(np.zeros((size, size)).T)
            self._unsquared = [self.algebra.extended(empty, self._unsquared).T]
        return rest

    def descent(self, gradient: np.ndarray) -> np.ndarray:
        return -self.algebra.to_numpy(self.algebra.solve(self.upper, self.algebra.from_numpy(gradient)))

    def at(self, step: np.ndarray) -> tuple[float, Any]:
        """The true loss after a step, and the rows' values there."""
        weights = self.weights + self.subspace.lifted(step)
        values = self.engine.tile_values(self.network, weights)
        return self.engine.loss(self.network, weights) if self.is_energy else float(values @ values), values

    def pulled_back(self, values: Any) -> np.ndarray:
        """The gradient that the rows would give with these values, were J as it is at the start."""
        total, start = 0, 0
        for tile in self._tiles():
            total = total + self.algebra.times(tile.left, values[start : (start := start + len(tile.values))])
        return self.algebra.to_numpy(total)
