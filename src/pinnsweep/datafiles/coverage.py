"""Whether a file's coordinate spans an interval, in the same units."""

import math

import numpy as np

from pinnsweep.errors import InputError

ROUNDING = 1e-6
"""The share of an interval by which a point may miss its end and still lie on it."""
FEWEST_INSIDE = 10
LARGEST_EXCESS = 200
UNIT_FACTORS = (25.4, 1 / 0.0254, 180 / math.pi, 60, 100)
"""Those below LARGEST_EXCESS that a file would hardly exceed its domain by otherwise."""


def within(column: np.ndarray, low: float, high: float) -> np.ndarray:
    slack = ROUNDING * (high - low)
    return (column >= low - slack) & (column <= high + slack)


def require_cover(name: str, column: np.ndarray, low: float, high: float) -> None:
    values, length = np.unique(column), high - low
    inside, excess = values[within(values, low, high)], np.ptp(values) / length
    ranges = f"{name} runs from {values[0]:g} to {values[-1]:g} in the file, and from {low:g} to {high:g} in the domain"
    converted = any(np.abs(values[[0, -1]] / factor - (low, high)).max() <= 0.05 * length for factor in UNIT_FACTORS)
    if converted or excess > LARGEST_EXCESS or (excess > 2.5 and len(inside) < FEWEST_INSIDE):
        raise InputError(
            f"{ranges}, which holds {len(inside):,} of its {len(values):,} values. If their units differ, convert "
            "the file; otherwise give a file of the domain alone, with enough points in it"
        )
    # Cell centres and random points stop short of the ends, by about their spacing.
    spacing = max(1.5 * np.diff(inside).max(initial=0), length / 100)
    if values[0] > low + min(spacing, length / 10) or values[-1] < high - min(spacing, length / 10):
        raise InputError(f"it does not cover the domain: {ranges}; is it cut short, or in other units?")
    if len(inside) < 2 or inside[0] > low + spacing or inside[-1] < high - spacing:
        raise InputError(f"it does not cover the domain: {ranges}, but it has no points near the domain's ends")
