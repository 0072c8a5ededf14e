"""Known functions of the coordinates, from tables of their values."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from pinnsweep.config.schema import TableConfig
from pinnsweep.datafiles.coverage import within
from pinnsweep.datafiles.points import distinct_rows, interpolant, on_grid
from pinnsweep.errors import InputError, suggestion
from pinnsweep.files import digest
from pinnsweep.geometry.region import Region
from pinnsweep.problem.functions import Positional, Select, number
from pinnsweep.problem.symbols import coordinate

DEGREES = {"cubic": 3, "linear": 1, "step": 0}
WRITTEN_OUT = 64
"""Up to so many steps or straight pieces become a formula, so that their jumps count as interfaces."""
MOST_KNOTS = 1000
"""Along an axis, that count as breakpoints."""


class NoSlope(InputError):
    """A table is differentiated further than it can be."""


class Tabulated(NamedTuple):
    name: str
    expression: sp.Expr
    ranges: dict[int, tuple[float, float]]
    """By axis."""

    def covers(self, points: np.ndarray) -> np.ndarray:
        return np.all([within(points[:, axis], *ends) for axis, ends in self.ranges.items()], axis=0)

    def refusal(self, point: Iterable[float], coordinates: Sequence[str]) -> InputError:
        at = list(point)
        axis = next(axis for axis, ends in self.ranges.items() if not within(np.array(at[axis]), *ends))
        (low, high), name = self.ranges[axis], coordinates[axis]
        return InputError(
            f"it uses the table {self.name} at {name} = {at[axis]:.6g}, outside its range [{low:g}, {high:g}]"
        )


def tabulated(name: str, table: TableConfig, coordinates: Sequence[str], frame: Region) -> Tabulated:
    for stray in sorted(table.values.keys() - {name, *coordinates}):
        raise InputError(
            f"values: '{stray}' is no coordinate, nor the table; {suggestion(stray, [*coordinates, name])}"
        )
    axes = [axis for axis, each in enumerate(coordinates) if each in table.values]
    if not axes or name not in table.values:
        raise InputError(f"it needs a column {name}, and one for some of {', '.join(coordinates)}; `columns` maps them")
    if len({*map(len, table.values.values())}) > 1:
        raise InputError("values: the columns differ in length")
    rows = np.array([table.values[each] for each in (*(coordinates[axis] for axis in axes), name)])
    for axis, column in zip(axes, rows):
        if len(np.unique(column)) < 2:
            raise InputError(f"it needs two values of {coordinates[axis]} or more")
    rows = rows[:, distinct_rows(rows)]
    if (twice := (rows[:-1, 1:] == rows[:-1, :-1]).all(axis=0)).any():
        place = ", ".join(f"{coordinates[axis]} = {at:g}" for axis, at in zip(axes, rows[:, twice.argmax()]))
        raise InputError(f"it has two values at {place}; for a jump, use `interpolation: step`, or give each a place")
    ranges, degree = {a: (float(c.min()), float(c.max())) for a, c in zip(axes, rows)}, DEGREES[table.interpolation]
    is_whole = all(within(np.array(frame.interval(axis)), *ends).all() for axis, ends in ranges.items())
    if len(axes) == 1 and degree < 3 and rows.shape[1] <= WRITTEN_OUT and is_whole:
        return Tabulated(name, _pieces(coordinate(axes[0]), rows[0], rows[1], degree), ranges)
    function = _functions(name, rows.tobytes(), len(axes), degree)((0,) * len(axes))
    return Tabulated(name, function(*map(coordinate, axes)), ranges)


def _pieces(x: sp.Symbol, knots: np.ndarray, values: np.ndarray, degree: int) -> sp.Expr:
    if len(knots) == 2:
        return number(values[0]) + number(degree * np.diff(values)[0] / np.diff(knots)[0]) * (x - number(knots[0]))
    middle = len(knots) // 2
    before, after = (_pieces(x, knots[part], values[part], degree) for part in (slice(middle + 1), slice(middle, None)))
    return Select(number(knots[middle]) - x, before, after)


@lru_cache(maxsize=128)
def _functions(name: str, content: bytes, dimensions: int, degree: int) -> Callable[[tuple[int, ...]], type]:
    """By the orders of a derivative. Each is NaN outside the table's range."""
    rows = np.frombuffer(content).reshape(dimensions + 1, -1)
    points, low, high = rows[:-1].T, rows[:-1].min(axis=1), rows[:-1].max(axis=1)
    spline, identity = on_grid(points, rows[-1], degree), digest([content.hex(), dimensions, degree])
    if not spline:
        scattered = _scattered((points - low) / (high - low), rows[-1], degree)
    knots = tuple(np.unique(column) for column in points.T) if spline and degree < 3 else ()
    knots = knots if all(len(each) <= MOST_KNOTS for each in knots) else ()

    @cache
    def function(orders: tuple[int, ...]) -> type:
        def values(*columns: Any) -> np.ndarray:
            arrays = np.broadcast_arrays(*columns)
            at, found = np.column_stack([each.ravel() for each in arrays]), np.full(arrays[0].size, np.nan)
            inside = np.all([within(column, *ends) for column, *ends in zip(at.T, low, high)], axis=0)
            if len(at := np.clip(at[inside], low, high)):
                found[inside] = (spline(at, nu=orders) if spline else scattered((at - low) / (high - low))).ravel()
            return found.reshape(arrays[0].shape)

        def require_slope(node: Positional, argument: int) -> None:
            if not spline or (degree < 3 and orders[argument] >= degree):
                raise NoSlope(
                    f"it differentiates the table {name} further than its interpolation allows; "
                    "give it on a grid, with `interpolation: cubic`"
                )

        def slope(node: Positional, argument: int) -> sp.Expr:
            if not spline or not degree:
                return sp.S.Zero
            return function(tuple(n + (i == argument) for i, n in enumerate(orders)))(*node.args)

        parts = {"values": staticmethod(values), "slope": slope, "require_slope": require_slope, "knots": knots}
        return type(f"Table{identity}{orders}", (Positional,), parts)

    return function


def _scattered(points: np.ndarray, values: np.ndarray, degree: int) -> Callable[[np.ndarray], np.ndarray]:
    from scipy.interpolate import LinearNDInterpolator, NearestNDInterpolator

    if np.linalg.matrix_rank(points - points[0]) < points.shape[1]:
        raise InputError("its points lie on one line or plane, so they give no function of all its coordinates")
    if degree == 3:
        return interpolant(points, values[:, None])
    return (LinearNDInterpolator if degree else NearestNDInterpolator)(points, values)
