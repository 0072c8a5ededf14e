"""The statistics of a least-squares fit, for networks and classical solvers. docs/method.md has the formulas."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from pinnsweep.problem.measurements import Series
from pinnsweep.records.estimate import Estimate

FEW = 2
"""A series of about so few values could be fitted perfectly, so its variance leans on the others'."""
ALIKE = 1e-4
"""Constants cannot be told apart where some mix of their effects, each of size 1, is smaller than this."""
INVOLVED = 1e-2
"""A constant's least part in such a mix."""
NO_EFFECT = 1e-7
"""Of doubling a constant, as a share of the data's spread."""


def variances(series: Sequence[Series], mean_squares: np.ndarray, freedom: float = 0.0) -> np.ndarray:
    """Of each one's noise, in units of its spread, from the misfits of a fit with so many degrees of `freedom`."""
    counts = np.array([len(each.values) for each in series])
    given = np.array([((each.noise or math.nan) / each.spread) ** 2 for each in series])
    if (free := np.isnan(given)).any():
        typical, trust = np.median(np.repeat(mean_squares[free], counts[free])), (counts / FEW) ** 3
        shrunk = (trust * mean_squares + typical) / (trust + 1)
        left = 1 - freedom / counts.sum()
        given[free] = np.maximum(shrunk[free], 1e-32) / left if left * counts.sum() > 0.5 else math.inf
    return given


def emphases(series: Sequence[Series], mean_squares: np.ndarray) -> np.ndarray:
    """Factors that weigh each by its precision, with the mean 1 over all measurements."""
    precisions = 1 / variances(series, mean_squares)
    return precisions / np.average(precisions, weights=[len(each.values) for each in series])


def estimates(
    values: Mapping[str, float], sizes: np.ndarray, effects: np.ndarray, noise: np.ndarray | None
) -> dict[str, Estimate]:
    """`effects` [constants, n] are the misfits' slopes by each constant, and `noise` [n] their variances.

    `sizes` are the constants' own. Without `noise` there are no data, and only what is undecided shows.
    """
    names = list(values)
    if not np.isfinite(effects).all() or not np.isfinite(sizes).all():
        return {name: Estimate(value, math.nan) for name, value in values.items()}
    is_idle = np.abs(effects).max(axis=1, initial=0) * sizes <= NO_EFFECT * (noise is not None)
    is_known = noise is not None and np.isfinite(noise).all()
    weighted = np.where(is_idle[:, None], 0, effects / np.sqrt(noise) if is_known and noise is not None else effects)
    lengths = np.where(is_idle, 1, np.linalg.norm(weighted, axis=1))
    squares, mixes = np.linalg.eigh((weighted / lengths[:, None]) @ (weighted / lengths[:, None]).T)
    is_flat = squares < ALIKE**2
    ties = np.abs(mixes[:, is_flat] @ mixes[:, is_flat].T) > INVOLVED**2
    errors = np.sqrt(mixes[:, ~is_flat] ** 2 @ (1 / squares[~is_flat])) / lengths
    errors = np.where(ties.diagonal(), math.inf, errors if is_known else math.nan)
    return {
        name: Estimate(
            values[name],
            float(errors[i]),
            tuple(names[j] for j in np.flatnonzero(ties[i] & ties.diagonal() & ties[i, i]) if j != i),
        )
        for i, name in enumerate(names)
    }
