"""Rules in one coordinate, and their products."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from pinnsweep.geometry.ranges import expand

MEASURING_TILT = 0.01
"""Keeps the measuring rules' points off those of Gauss's own rule, which may have trained the network."""


class Rule(NamedTuple):
    points: np.ndarray
    """[n, coordinates]"""
    weights: np.ndarray
    """[n], which sum to one."""


@cache
def _legendre(order: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def gauss_panels(edges: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights between the edges along the last axis."""
    nodes, weights = _legendre(order)
    widths, shape = np.diff(edges)[..., None], (*edges.shape[:-1], -1)
    return (edges[..., :-1, None] + widths * nodes).reshape(shape), (widths * weights).reshape(shape)


@lru_cache(maxsize=256)
def _tilted(order: int, tilt: float) -> tuple[np.ndarray, np.ndarray]:
    """On the roots of P(order) - tilt P(order - 1), by Golub and Welsch's method. It is one degree short of Gauss's
    rule, and as the tilt runs from -1 to 1 its nodes pass over the whole interval."""
    k = np.arange(1, order)
    jacobi = np.diag(k / np.sqrt(4 * k**2 - 1), -1)
    jacobi[-1, -1] = tilt * order / (2 * order - 1)
    nodes, vectors = np.linalg.eigh(jacobi)
    return (nodes + 1) / 2, vectors[0] ** 2


def ragged_gauss(counts: np.ndarray, most: int, tilt: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A rule on [0, 1] for each count of nodes, in panels of at most `most`: each node's rule, place and weight."""
    panels = -(-counts // most)
    rule, panel = expand(0, panels)
    orders = (counts[rule] + panel) // panels[rule]
    table = np.zeros((2, most + 1, most))
    for order in np.flatnonzero(np.bincount(orders)):
        table[:, order, :order] = _tilted(order, tilt)
    owner, node = expand(0, orders)
    (nodes, weights), rule = table[:, orders[owner], node], rule[owner]
    return rule, (panel[owner] + nodes) / panels[rule], weights / panels[rule]


def product(axes: Sequence[tuple[np.ndarray, np.ndarray]]) -> Rule:
    points, weights = np.zeros((1, 0)), np.ones(1)
    for nodes, node_weights in axes:
        points = np.column_stack([np.repeat(points, len(nodes), axis=0), np.tile(nodes, len(points))])
        weights = np.outer(weights, node_weights).ravel()
    return Rule(points, weights)


def counts_per_axis(total: float, dimensions: int) -> list[int]:
    """Nearly equal counts whose product is near `total`."""
    counts: list[int] = []
    for remaining in range(dimensions, 0, -1):
        counts.append(max(1, round(total ** (1 / remaining))))
        total /= counts[-1]
    return counts
