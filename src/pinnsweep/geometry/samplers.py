"""How each sampler fills the unit interval or cube."""

import warnings

import numpy as np


def is_scattered(sampler: str, dimensions: int) -> bool:
    """A product rule has too few points per axis to be of use in many dimensions."""
    return sampler in ("lhs", "sobol", "adaptive") or (sampler == "shifted" and dimensions > 4)


def scattered(sampler: str, count: int, dimensions: int, random: np.random.Generator) -> np.ndarray:
    from scipy.stats import qmc  # Half a second, which the other samplers need not pay.

    if sampler == "lhs":
        return qmc.LatinHypercube(dimensions, rng=random).random(count)
    with warnings.catch_warnings(action="ignore"):  # It prefers powers of two.
        return qmc.Sobol(dimensions, rng=random).random(count)


def panels(sampler: str, count: int, random: np.random.Generator) -> tuple[np.ndarray, int]:
    """The edges of a product rule's panels along one axis, and the Gauss order on each."""
    if sampler == "grid":
        return np.linspace(0, 1, count + 1), 1
    if sampler == "gauss":
        number = -(-count // 25)
        return np.linspace(0, 1, number + 1), round(count / number)
    # Shifted: Gauss panels whose edges slide at random. Smooth integrands keep Gauss's accuracy,
    # and no place stays unseen.
    order = 5 if count >= 10 else max(1, count // 3)
    inner = max(1, round(count / order) - 1)
    return np.concatenate([[0], (np.arange(inner) + random.random()) / inner, [1]]), order


def by_residual(residuals: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Indices of `count` candidates, half of them drawn in proportion to the residual.

    This is the RAD scheme of Wu et al., with k = c = 1. Systematic sampling keeps the draw even.
    """
    residuals = np.nan_to_num(residuals, nan=0, posinf=0)
    cumulative = np.cumsum(1 + residuals / max(residuals.mean(), np.finfo(float).tiny))
    return np.searchsorted(cumulative, (np.arange(count) + random.random()) * cumulative[-1] / count)
