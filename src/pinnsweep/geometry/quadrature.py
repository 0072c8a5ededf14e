"""Rules in one coordinate, and their products."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np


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


def product(axes: Sequence[tuple[np.ndarray, np.ndarray]]) -> Rule:
    points, weights = np.zeros((1, 0)), np.ones(1)
    for nodes, node_weights in axes:
        points = np.column_stack([np.repeat(points, len(nodes), axis=0), np.tile(nodes, len(points))])
        weights = np.outer(weights, node_weights).ravel()
    return Rule(points, weights)


def composite_gauss(dimensions: int, panels: int, order: int) -> Rule:
    """On the unit cube."""
    return product([gauss_panels(np.linspace(0, 1, panels + 1), order)] * dimensions)


def counts_per_axis(total: float, dimensions: int) -> list[int]:
    """Nearly equal counts whose product is near `total`."""
    counts: list[int] = []
    for remaining in range(dimensions, 0, -1):
        counts.append(max(1, round(total ** (1 / remaining))))
        total /= counts[-1]
    return counts
