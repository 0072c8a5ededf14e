"""What optimizers ask of an engine."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from pinnsweep.config.settings import Architecture
from pinnsweep.objective.forms import Form

TILE_ENTRIES = 2**22
"""The size of one tile of a Jacobian, which bounds the memory of second-order methods."""


class Tile(NamedTuple):
    """Some rows of a form's factors (see `Form.factors`), as float64 arrays of the engine's own kind.

    Near the weights, they add 2 (left @ values) . step + step . (left @ right.T) @ step to the loss.
    For a sum of squares, `right is left`.
    """

    left: Any  # [parameters, rows]
    right: Any  # [parameters, rows]
    values: Any  # [rows]


class Algebra(Protocol):
    """Dense linear algebra, where the engine keeps its arrays."""

    def product(self, left: Any, right: Any, total: Any = None) -> Any:
        """total + left @ right.T, known to be symmetric. Only `factor` may read the result."""

    def times(self, left: Any, values: Any) -> Any:
        """left @ values"""

    def diagonal(self, left: Any, right: Any) -> Any:
        """Of left @ right.T."""

    def factor(self, matrix: Any, damping: float) -> Any:
        """The upper triangular R with R^T R = matrix + damping I, or None where that is not positive definite."""

    def split(self, left: Any, chosen: np.ndarray, overwrite: bool) -> tuple[Any, Any]:
        """Each row's coordinates in the span of the chosen rows, and its rest. The squares add up to `left`'s."""

    def extended(self, factor: Any, parts: list[Any]) -> Any:
        """The factor of R^T R + each part @ part.T, by reflections, which square no rounding. It may overwrite R."""

    def solve(self, factor: Any, vector: Any) -> Any: ...

    def empty(self, shape: tuple[int, ...]) -> Any: ...

    def from_numpy(self, array: np.ndarray) -> Any: ...

    def to_numpy(self, array: Any) -> np.ndarray: ...


class Engine(Protocol):
    """A loss for each network of a stack, on that network's own points.

    Weights are float64, [networks, parameters] or one row of that, whatever the engine's precision.
    """

    architecture: Architecture
    forms: Sequence[Form]

    @property
    def algebra(self) -> Algebra: ...

    @property
    def rows(self) -> int:
        """Of the Jacobian."""

    @property
    def tiled_rows(self) -> int:
        """In all tiles, which may be filled up with rows of zeros."""

    @property
    def parts(self) -> Sequence["Engine"]:
        """Whose tiles, one after another, are its own. Threads may work on them at once."""

    def loss(self, network: int, weights: np.ndarray) -> float: ...

    def tiles(self, network: int, weights: np.ndarray) -> Iterator[Tile]:
        """Past TILE_ENTRIES in all, a tile's matrices may be overwritten by a later tile's."""

    def tile_values(self, network: int, weights: np.ndarray) -> Any:
        """The tiles' `values` alone, one after another."""

    def values(self, network: int, weights: np.ndarray, form: int = 0) -> np.ndarray:
        """One form's values [values, n], unweighted."""


class StackEngine(Engine, Protocol):
    """One for which several networks at once cost little more than one."""

    def losses(self, weights: np.ndarray, networks: list[int]) -> np.ndarray: ...

    def all_values(self, weights: np.ndarray, form: int) -> list[np.ndarray]: ...
