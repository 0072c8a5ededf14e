"""Self-scaled Broyden's direction (Urban, Stefanou and Pons, 2025, after Al-Baali).

With s the step and y the gradient's change, the inverse Hessian becomes

    (H - Hy Hy^T / yHy + phi yHy v v^T) / tau + s s^T / ys,    v = s / ys - Hy / yHy.

BFGS is tau = phi = 1; here both are chosen at each step. H is stored as its lower triangle.
"""

import numpy as np

from pinnsweep.optimizers.compiled import add_scaled, dot, inner


def memory_size(parameters: int) -> int:
    return parameters * (parameters + 1) // 2


@inner
def _row(i: int) -> slice:
    return slice(i * (i + 1) // 2, (i + 1) * (i + 2) // 2)


@inner
def _add_row(row: np.ndarray, vector: np.ndarray, factor: float, product: np.ndarray) -> None:
    """Add to factor * H @ vector the part that one row of the triangle holds."""
    i = len(row) - 1
    product[i] = factor * dot(row, vector)
    add_scaled(product, factor * vector[i], row[:i])


@inner
def _factors(b: float, h: float, n: int) -> tuple[float, float]:
    """tau and phi, from b = s H^-1 s / ys and h = yHy / ys."""
    a = b * h - 1
    if not a > 1e-12 or n < 2:
        return min(1.0, 1 / b), 1.0
    least = min(1.0, h * (1 - np.sqrt(a / (1 + a))))
    theta = max((least - 1) / a, min(1 / least, (1 - b) / b))
    sigma = 1 + theta * a
    rho, root = min(1.0, 1 / b), abs(sigma) ** (1 / (1 - n))
    tau = min(rho * root, sigma) if theta <= 0 else rho * min(root, 1 / theta)
    return tau, (1 - theta) / sigma


@inner
def update(
    memory: np.ndarray, updates: int, step: np.ndarray, change: np.ndarray, gradient: np.ndarray,
    direction: np.ndarray, curvature: float, hy: np.ndarray,
) -> None:  # fmt: skip
    """Update H, then set `direction` to -H gradient. `curvature` is s H^-1 s; `hy` is work space."""
    n = len(gradient)
    for i in range(n):
        row = memory[_row(i)]
        if updates == 0:
            for j in range(i + 1):
                row[j] = j == i
        _add_row(row, change, 1.0, hy)
    ys, yhy = dot(change, step), dot(change, hy)
    tau, phi = _factors(curvature / ys, yhy / ys, n)
    ss, sh, hh = 1 / ys + phi * yhy / (tau * ys * ys), -phi / (tau * ys), (phi - 1) / (tau * yhy)
    shrink = 1 / tau
    for i in range(n):
        row = memory[_row(i)]
        of_step, of_hy = ss * step[i] + sh * hy[i], sh * step[i] + hh * hy[i]
        for j in range(i + 1):
            row[j] = shrink * row[j] + of_step * step[j] + of_hy * hy[j]
        _add_row(row, gradient, -1.0, direction)


@inner
def descend(memory: np.ndarray, gradient: np.ndarray, direction: np.ndarray) -> None:
    """Set `direction` to -H gradient."""
    for i in range(len(gradient)):
        _add_row(memory[_row(i)], gradient, -1.0, direction)
