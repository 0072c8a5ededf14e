"""Orders and interpolates a file's points, in seconds where there are millions."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.interpolate import NdBSpline

Interpolant = Callable[[np.ndarray], np.ndarray]
"""From points [n, coordinates] to values [n, columns]."""

NEIGHBOURS, MOST_AT_ONCE = 40, 500
"""Few scattered points get one fit, which is smooth and far quicker than one for each place's neighbours."""


def distinct_rows(columns: Iterable[np.ndarray]) -> np.ndarray:
    """The indices that sort the rows and leave out repeats. `np.unique(axis=...)` is far slower."""
    ranks = None
    for column in columns:
        own = _ranks(column)
        ranks = own if ranks is None else _ranks(ranks * (own.max() + 1) + own)
        if ranks.max() + 1 == len(ranks):
            break
    assert ranks is not None
    order = np.empty(ranks.max() + 1, int)
    order[ranks] = np.arange(len(ranks))
    return order


def _ranks(column: np.ndarray) -> np.ndarray:
    order = np.argsort(column)
    rises = np.diff(column[order]) != 0
    ranks = np.zeros(len(column), int)
    ranks[order[1:]] = np.cumsum(rises)
    return ranks


def interpolant(points: np.ndarray, values: np.ndarray) -> Interpolant:
    """Cubic, through sorted points [n, coordinates] and their values [n, columns]."""
    if not (first := np.append(True, (points[1:] != points[:-1]).any(axis=1))).all():
        points, values = points[first], values[first]
    if spline := on_grid(points, values, 3):
        return spline
    axes = tuple(np.unique(column) for column in points.T)
    # Distances count in spacings. Otherwise, with a mesh at many times, all neighbours would lie on one line.
    layered = [len(axis) if _repeats_along(points, i, len(axis)) else 0 for i, axis in enumerate(axes)]
    per_layer = max(len(points) / math.prod(filter(None, layered)), 1)
    along = [layers or per_layer ** (1 / layered.count(0)) for layers in layered]
    origin, spacing = np.array([axis[0] for axis in axes]), np.array([np.ptp(axis) or 1 for axis in axes]) / along
    scattered = _scattered((points - origin) / spacing, values)
    return lambda at: scattered((at - origin) / spacing)


def _repeats_along(points: np.ndarray, axis: int, layers: int) -> bool:
    """Whether each of this coordinate's values comes with the same places in the others."""
    others = [column for i, column in enumerate(points.T) if i != axis]
    return layers < len(points) and not len(points) % layers and layers * len(distinct_rows(others)) == len(points)


def on_grid(points: np.ndarray, values: np.ndarray, degree: int) -> "NdBSpline | None":
    """Through sorted, distinct points, if they fill a grid.

    One banded solve per axis. RegularGridInterpolator iterates on all at once, to an absolute tolerance.
    """
    from scipy.interpolate import NdBSpline, make_interp_spline

    axes = tuple(np.unique(column) for column in points.T)
    if math.prod(map(len, axes)) != len(points):
        return None
    coefficients = values.reshape(*map(len, axes), -1)
    knots, degrees = [], tuple(degree if len(axis) > degree else 1 for axis in axes)
    for i, axis in enumerate(axes):
        spline = make_interp_spline(axis, coefficients, degrees[i], axis=i)
        knots.append(spline.t)
        coefficients = np.moveaxis(spline.c, 0, i)
    return NdBSpline(tuple(knots), coefficients, degrees)


def _scattered(points: np.ndarray, values: np.ndarray) -> Interpolant:
    from scipy.interpolate import RBFInterpolator
    from scipy.spatial import KDTree

    tree = KDTree(points, leafsize=64, balanced_tree=False, compact_nodes=False)
    count = NEIGHBOURS if len(points) > MOST_AT_ONCE else None

    def interpolate(at: np.ndarray) -> np.ndarray:
        near = np.unique(tree.query(at, count)[1]) if count else slice(None)
        through = partial(RBFInterpolator, points[near], values[near], neighbors=count, smoothing=1e-12)
        try:
            return through(kernel="cubic")(at)
        except (np.linalg.LinAlgError, ValueError):  # Neighbours on one line, or too few, fix no slope across it.
            return through(kernel="linear")(at)

    return interpolate
