"""What is asked of a data file, and what comes back."""

from dataclasses import dataclass

import numpy as np

from pinnsweep.errors import InputError

MAX_BYTES = 2**29
MAX_POINTS = 5_000_000


@dataclass(frozen=True)
class Request:
    coordinates: tuple[str, ...]
    values: tuple[str, ...]
    columns: tuple[tuple[str, str], ...] = ()
    """Names, each with its heading or position in the file."""
    axes: tuple[str, ...] = ()
    """The coordinates in the order of a grid's array."""
    optional: frozenset[str] = frozenset()
    """Names that the file may lack, unless `columns` has them."""
    gaps: bool = False
    """Whether values may be missing, as NaN. Coordinates never may."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.coordinates + self.values

    @property
    def labels(self) -> dict[str, str]:
        """What the file calls each name."""
        return {name: name for name in self.names} | dict(self.columns)

    def require_distinct(self) -> None:
        owners: dict[str, str] = {}
        for name, label in self.labels.items():
            if owners.setdefault(label, name) != name:
                raise InputError(f"columns: {owners[label]} and {name} would both be read from '{label}'")

    def allows_gaps(self, name: str) -> bool:
        return self.gaps and name in self.values


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, np.ndarray]
    """Read-only, of one length, and in the request's order."""
    lines: np.ndarray | None = None
    """Where each row stands in a text file."""

    def place(self, row: int) -> str:
        return f"entry {row + 1}" if self.lines is None else f"line {self.lines[row]}"


def require_point_limit(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"it has more than {MAX_POINTS:,} points")
