"""The polynomial through a few nodes, as weights on the values there."""

from math import factorial

import numpy as np


def lagrange_weights(line: np.ndarray, first: np.ndarray, count: int, at: np.ndarray, order: int) -> np.ndarray:
    """[points, count], for the derivative of that order. A point's nodes are those of `line` from its `first` on."""
    nodes = line[first + np.arange(count)[:, None]]
    distances, weights = at - nodes, np.empty((len(at), count))
    for k, node in enumerate(nodes):
        series = [1.0] + [0.0] * order  # Taylor's, about each point, built up factor by factor.
        for j in (j for j in range(count) if j != k):
            series = [(own * distances[j] + lower) / (node - nodes[j]) for own, lower in zip(series, [0.0, *series])]
        weights[:, k] = factorial(order) * series[-1]
    return weights
