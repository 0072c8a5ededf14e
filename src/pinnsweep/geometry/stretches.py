"""Intervals with a parameter in which a chord's length is smooth, though it has a root's slope where a circle turns.

The row (low, high, start, end, curved) is x = low + (high - low) sin²(πt/2) for t from start to end, where low and
high are the nearest turning points; or x = low + (high - low) t, if it is not curved.
"""

import numpy as np

START, END, CURVED = 2, 3, 4
_NARROWEST = 2e-3
"""A singularity that is closer than this, in t, changes an integral by less than the rules' error."""


def place(stretches: np.ndarray, unit: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """x, and its rate with `unit`."""
    low, high, start, end, curved = stretches.T
    t = start + unit * (end - start)
    share = np.where(curved, np.sin(np.pi / 2 * t) ** 2, t)
    return low + (high - low) * share, (high - low) * (end - start) * np.where(curved, np.pi / 2 * np.sin(np.pi * t), 1)


def bend(stretches: np.ndarray) -> np.ndarray:
    """In half turns."""
    return np.where(stretches[:, CURVED], stretches[:, END] - stretches[:, START], 0)


def graded(
    lefts: np.ndarray, rights: np.ndarray, singular: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Stretches that tile the intervals, and the interval of each. None is much wider than its singularities are far.

    `singular` [intervals, most] holds the branch points, real or complex; NaN pads the rows.
    """
    widths, real = rights - lefts, np.where(np.abs(singular.imag) <= tolerance, singular.real, np.nan)
    low = np.max(real, axis=1, where=real <= lefts[:, None] + tolerance, initial=-np.inf)
    high = np.min(real, axis=1, where=real >= rights[:, None] - tolerance, initial=np.inf)
    low = np.where(low > lefts - tolerance, lefts, np.where(np.isinf(low), lefts - widths, low))
    high = np.where(high < rights + tolerance, rights, np.where(np.isinf(high), rights + widths, high))
    curved = np.isfinite(singular).any(axis=1)
    low, high = np.where(curved, low, lefts), np.where(curved, high, rights)

    def parameter(x: np.ndarray) -> np.ndarray:
        return np.arcsin(np.sqrt((x - low[:, None]) / (high - low)[:, None] + 0j)) * 2 / np.pi

    absorbed = (real >= low[:, None] - tolerance) & (real <= high[:, None] + tolerance)
    with np.errstate(invalid="ignore"):
        others = parameter(np.where(absorbed, np.nan, singular))
    owners, (start, end) = np.arange(len(lefts)), parameter(np.column_stack([lefts, rights])).real.T
    while True:
        gaps = np.abs(others[owners] - np.clip(others[owners].real, start[:, None], end[:, None]))
        wide = end - start > np.maximum(1.5 * np.fmin.reduce(gaps, axis=1, initial=np.inf), _NARROWEST)
        if not wide.any():
            return np.column_stack([low[owners], high[owners], start, end, curved[owners]]), owners
        middle = (start + end) / 2
        owners = np.append(owners, owners[wide])
        start, end = np.append(start, middle[wide]), np.append(np.where(wide, middle, end), end[wide])
