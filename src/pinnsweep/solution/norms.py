"""The sizes of fields and of errors, from their values [rows, points]."""

import numpy as np


def norm(values: np.ndarray, weights: np.ndarray | None = None, power: int = 2) -> np.ndarray:
    """Per row, with weights that sum to one."""
    with np.errstate(all="ignore"):
        powers = np.abs(values) ** power
        return (powers.mean(axis=1) if weights is None else powers @ weights) ** (1 / power)


def relative_norms(
    errors: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None, power: int = 2
) -> np.ndarray:
    """Per row, the norm of `errors` over that of `truth`.

    A row that is zero throughout is measured against the largest row or, if all are, absolutely.
    """
    below = norm(truth, weights, power)
    return norm(errors, weights, power) / np.where(below > 0, below, below.max() or 1)
