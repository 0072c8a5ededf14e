"""Adam's arithmetic (Kingma and Ba), on numbers or on tensors.

A step that leaves the loss's domain, such as one that inverts an element, is taken back: the run
returns to its best weights with half the learning rate, which then recovers.
"""

from typing import Any

EPSILON = 1e-8
RECOVERY, LEAST_CAUTION = 1.01, 1e-4
Rule = tuple[Any, Any, Any, Any]
"""The first learning rate, its factor per step, and the two betas."""


def rates(step: Any, caution: Any, rule: Rule) -> tuple[Any, Any]:
    """The learning rate and epsilon of step 0, 1, ..., with both bias corrections folded in."""
    lr, decay, beta1, beta2 = rule
    root = (1 - beta2 ** (step + 1)) ** 0.5
    return lr * caution * decay**step * root / (1 - beta1 ** (step + 1)), EPSILON * root


def update(
    weight: Any, mean: Any, square: Any, gradient: Any, rate: Any, epsilon: Any, rule: Rule
) -> tuple[Any, Any, Any]:
    _, _, beta1, beta2 = rule
    mean = beta1 * mean + (1 - beta1) * gradient
    square = beta2 * square + (1 - beta2) * gradient * gradient
    return weight - rate * mean / (square**0.5 + epsilon), mean, square
