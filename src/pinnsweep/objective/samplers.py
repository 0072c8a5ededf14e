"""Training points on the unit cube."""

import warnings

import numpy as np

from pinnsweep.objective.quadrature import Rule, counts_per_axis, gauss_panels, measuring_rule, product


def draw(sampler: str, count: int, dimensions: int, random: np.random.Generator) -> Rule:
    if dimensions == 0:
        return product([])
    if sampler == "measuring":
        return measuring_rule(dimensions, 0 if dimensions == 1 else -1)
    # A product rule has too few points per axis to be of use in many dimensions.
    if sampler in ("lhs", "sobol", "adaptive") or (sampler == "shifted" and dimensions > 4):
        return _scattered(sampler, count, dimensions, random), np.full(count, 1 / count)
    return product([_axis(sampler, n, random) for n in counts_per_axis(count, dimensions)])


def _scattered(sampler: str, count: int, dimensions: int, random: np.random.Generator) -> np.ndarray:
    from scipy.stats import qmc  # Half a second, which the other samplers need not pay.

    if sampler == "lhs":
        return qmc.LatinHypercube(dimensions, rng=random).random(count)
    with warnings.catch_warnings(action="ignore"):  # It prefers powers of two.
        return qmc.Sobol(dimensions, rng=random).random(count)


def _axis(sampler: str, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    if sampler == "grid":
        return gauss_panels(np.linspace(0, 1, count + 1), 1)
    if sampler == "gauss":
        panels = -(-count // 25)
        return gauss_panels(np.linspace(0, 1, panels + 1), round(count / panels))
    # Shifted: Gauss panels whose edges slide at random. Smooth integrands keep Gauss's accuracy,
    # and no place stays unseen.
    order = 5 if count >= 10 else max(1, count // 3)
    inner = max(1, round(count / order) - 1)
    return gauss_panels(np.concatenate([[0], (np.arange(inner) + random.random()) / inner, [1]]), order)


def by_residual(residuals: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Indices of `count` candidates, half of them drawn in proportion to the residual.

    This is the RAD scheme of Wu et al., with k = c = 1. Systematic sampling keeps the draw even.
    """
    residuals = np.nan_to_num(residuals, nan=0, posinf=0)
    cumulative = np.cumsum(1 + residuals / max(residuals.mean(), np.finfo(float).tiny))
    return np.searchsorted(cumulative, (np.arange(count) + random.random()) * cumulative[-1] / count)
