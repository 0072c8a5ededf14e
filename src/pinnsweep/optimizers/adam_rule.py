"""Adam's arithmetic (Kingma and Ba), on numbers or on tensors.

A step that leaves the loss's domain, such as one that inverts an element, is taken back: the run
returns to its best weights with half the learning rate, which then recovers.
"""

from typing import Any

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
RECOVERY, LEAST_CAUTION = 1.01, 1e-4


def rates(step: Any, lr: float, decay: float) -> tuple[Any, Any]:
    """The learning rate and epsilon of step 0, 1, ..., with both bias corrections folded in."""
    root = (1 - BETA2 ** (step + 1)) ** 0.5
    return lr * decay**step * root / (1 - BETA1 ** (step + 1)), EPSILON * root


def update(weight: Any, mean: Any, square: Any, gradient: Any, rate: Any, epsilon: Any) -> tuple[Any, Any, Any]:
    mean = BETA1 * mean + (1 - BETA1) * gradient
    square = BETA2 * square + (1 - BETA2) * gradient * gradient
    return weight - rate * mean / (square**0.5 + epsilon), mean, square
