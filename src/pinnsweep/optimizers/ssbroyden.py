"""Self-scaled Broyden's direction (Urban, Stefanou and Pons, 2025, after Al-Baali).

With s the step and y the gradient's change, the inverse Hessian becomes

    (H - Hy Hy^T / yHy + phi yHy v v^T) / tau + s s^T / ys,    v = s / ys - Hy / yHy.

BFGS is tau = phi = 1; here both are chosen at each step. H is stored as its lower triangle.
For a network too large for that, H and all steps keep to a fixed random subspace of the weights.
"""

import numpy as np

from pinnsweep.optimizers.compiled import add_scaled, dot, inner
from pinnsweep.optimizers.subspace import sketch

STEP, CHANGE, GRADIENT, DIRECTION, HY, FOLDED = range(6)
Basis = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Each weight's dimension and its entry in that basis vector, and room for vectors of the subspace."""


def memory_size(dimensions: int) -> int:
    return dimensions * (dimensions + 1) // 2


def basis(parameters: int, size: int, alone: int = 0) -> Basis:
    if size == parameters:
        return np.arange(size), np.ones(size), np.zeros((FOLDED, size))
    order, shares = sketch(parameters, size, 0, alone)
    return (back := np.argsort(order)) % size, shares[back], np.zeros((FOLDED, size))


@inner
def fold(basis: Basis, vector: np.ndarray, row: int) -> None:
    places, shares, room = basis
    for i in range(room.shape[1]):
        room[row, i] = 0.0
    for i in range(len(vector)):
        room[row, places[i]] += shares[i] * vector[i]


@inner
def lift(basis: Basis, folded: np.ndarray, vector: np.ndarray) -> None:
    places, shares, _ = basis
    for i in range(len(vector)):
        vector[i] = shares[i] * folded[places[i]]


@inner
def project(basis: Basis, vector: np.ndarray) -> None:
    fold(basis, vector, GRADIENT)
    lift(basis, basis[2][GRADIENT], vector)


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
def factors(b: float, h: float, n: int) -> tuple[float, float]:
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
    memory: np.ndarray, basis: Basis, updates: int, step: np.ndarray, change: np.ndarray, gradient: np.ndarray,
    result: np.ndarray, curvature: float,
) -> None:  # fmt: skip
    """Update H, then set `result` to -H gradient. `curvature` is s H^-1 s."""
    fold(basis, step, STEP)
    fold(basis, change, CHANGE)
    fold(basis, gradient, GRADIENT)
    room = basis[2]
    step, change, gradient, direction, hy = room[STEP], room[CHANGE], room[GRADIENT], room[DIRECTION], room[HY]
    n = len(gradient)
    for i in range(n):
        row = memory[_row(i)]
        if updates == 0:
            for j in range(i + 1):
                row[j] = j == i
        _add_row(row, change, 1.0, hy)
    ys, yhy = dot(change, step), dot(change, hy)
    tau, phi = factors(curvature / ys, yhy / ys, n)
    ss, sh, hh = 1 / ys + phi * yhy / (tau * ys * ys), -phi / (tau * ys), (phi - 1) / (tau * yhy)
    shrink = 1 / tau
    for i in range(n):
        row = memory[_row(i)]
        of_step, of_hy = ss * step[i] + sh * hy[i], sh * step[i] + hh * hy[i]
        for j in range(i + 1):
            row[j] = shrink * row[j] + of_step * step[j] + of_hy * hy[j]
        _add_row(row, gradient, -1.0, direction)
    lift(basis, direction, result)


@inner
def descend(memory: np.ndarray, basis: Basis, gradient: np.ndarray, result: np.ndarray) -> None:
    """Set `result` to -H gradient."""
    fold(basis, gradient, GRADIENT)
    gradient, direction = basis[2][GRADIENT], basis[2][DIRECTION]
    for i in range(len(gradient)):
        _add_row(memory[_row(i)], gradient, -1.0, direction)
    lift(basis, direction, result)
