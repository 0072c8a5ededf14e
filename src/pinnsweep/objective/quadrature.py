"""Product rules on the unit cube, and their placing on a box or a face."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pinnsweep.problem.symbols import Box, Site, free_axes

Rule = tuple[np.ndarray, np.ndarray]
"""Points [n, coordinates], and weights [n] that sum to one."""


@cache
def _legendre(order: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def gauss_panels(edges: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = _legendre(order)
    widths = np.diff(edges)[:, None]
    return (edges[:-1, None] + widths * nodes).ravel(), (widths * weights).ravel()


def product(axes: Sequence[tuple[np.ndarray, np.ndarray]]) -> Rule:
    points, weights = np.zeros((1, 0)), np.ones(1)
    for nodes, node_weights in axes:
        points = np.column_stack([np.repeat(points, len(nodes), axis=0), np.tile(nodes, len(points))])
        weights = np.outer(weights, node_weights).ravel()
    return points, weights


def composite_gauss(dimensions: int, panels: int, order: int) -> Rule:
    return product([gauss_panels(np.linspace(0, 1, panels + 1), order)] * dimensions)


def counts_per_axis(total: float, dimensions: int) -> list[int]:
    """Nearly equal counts whose product is near `total`."""
    counts: list[int] = []
    for remaining in range(dimensions, 0, -1):
        counts.append(max(1, round(total ** (1 / remaining))))
        total /= counts[-1]
    return counts


def place(unit: np.ndarray, box: Box, site: Site | None = None) -> np.ndarray:
    """Points of the unit cube, mapped to the coordinates of `box` that `site` leaves free."""
    site = site or (None,) * len(box)
    points = np.empty((len(unit), len(box)))
    columns = iter(unit.T)
    for axis, ((low, high), value) in enumerate(zip(box, site)):
        points[:, axis] = low + (high - low) * next(columns) if value is None else value
    return points


def volume(box: Box, site: Site | None = None) -> float:
    return float(np.prod([box[axis][1] - box[axis][0] for axis in free_axes(site or (None,) * len(box))]))


def measuring_rule(dimensions: int, level: int = 0) -> Rule:
    """A rule that shares no point with any training sample. Each level has more points."""
    if dimensions > 4:
        from scipy.stats import qmc

        count = 2 ** (15 + level)
        return qmc.Sobol(dimensions, rng=np.random.default_rng(2**40)).random(count), np.full(count, 1 / count)
    # An even order leaves out the panels' middles, which a grid could hit.
    panels, growth = [(1, 1), (1009, 3), (61, 2), (5, 1.6), (3, 1.4)][dimensions]
    return composite_gauss(dimensions, round(panels * growth**level), 4)
