"""L-BFGS's direction: the two-loop recursion over the latest pairs of step and gradient change."""

import numpy as np

from pinnsweep.optimizers.compiled import add_scaled, dot, inner, set_scaled


def memory_size(parameters: int, pairs: int) -> int:
    return pairs * (2 * parameters + 2)


@inner
def remember(memory: np.ndarray, number: int, step: np.ndarray, change: np.ndarray) -> None:
    """A pair's place holds the step, the change, the inverse of their product, and a coefficient."""
    n = len(step)
    at = number * (2 * n + 2) % len(memory)
    set_scaled(memory[at : at + n], 1.0, step)
    set_scaled(memory[at + n : at + 2 * n], 1.0, change)
    memory[at + 2 * n] = 1 / dot(step, change)


@inner
def descend(memory: np.ndarray, updates: int, gradient: np.ndarray, direction: np.ndarray) -> None:
    """Set `direction` to -H gradient."""
    n = len(gradient)
    size = 2 * n + 2
    pairs = min(updates, len(memory) // size)
    at = (updates - 1) * size % len(memory)
    change = memory[at + n : at + 2 * n]
    scale = 1 / (memory[at + 2 * n] * dot(change, change))
    set_scaled(direction, -1.0, gradient)
    for _ in range(pairs):
        memory[at + 2 * n + 1] = memory[at + 2 * n] * dot(memory[at : at + n], direction)
        add_scaled(direction, -memory[at + 2 * n + 1], memory[at + n : at + 2 * n])
        at = (at or len(memory)) - size
    for i in range(n):
        direction[i] *= scale
    for _ in range(pairs):
        at = at + size if at + size < len(memory) else 0
        back = memory[at + 2 * n] * dot(memory[at + n : at + 2 * n], direction)
        add_scaled(direction, memory[at + 2 * n + 1] - back, memory[at : at + n])
