"""A network's shape, the layout of its weights in one vector, and their first values."""

from typing import Any

import numpy as np

from pinnsweep.config.settings import Architecture


def layers(architecture: Architecture, weights: Any) -> list[tuple[Any, Any]]:
    """Views (matrix [..., out, in], bias [..., out]) of an array or tensor [..., parameters].

    The last bias is empty where the network has none.
    """
    result, start = [], architecture.unknowns
    for fan_in, fan_out in zip(architecture.sizes, architecture.sizes[1:]):
        end = start + fan_in * fan_out
        matrix = weights[..., start:end].reshape(*weights.shape[:-1], fan_out, fan_in)
        result.append((matrix, weights[..., end : end + fan_out]))
        start = end + fan_out
    return result


def initial_weights(
    architecture: Architecture, init: str, wavenumbers: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """`wavenumbers` says how fast the solution may vary along each coordinate."""
    weights = np.zeros(architecture.parameters)
    parts = layers(architecture, weights)
    for matrix, bias in parts:
        fan_out, fan_in = matrix.shape
        if init == "pytorch":
            matrix[:] = random.uniform(-1, 1, matrix.shape) / np.sqrt(fan_in)
            bias[:] = random.uniform(-1, 1, bias.shape) / np.sqrt(fan_in)
        else:
            matrix[:] = random.uniform(-1, 1, matrix.shape) * np.sqrt(6 / (fan_in + fan_out))
    if init == "spread":
        _spread(*parts[0], np.append(wavenumbers[list(architecture.axes)], np.ones(architecture.features)), random)
        parts[-1][0][:] *= 0.1
    return weights


def _spread(matrix: np.ndarray, bias: np.ndarray, wavenumbers: np.ndarray, random: np.random.Generator) -> None:
    """Place the first layer's transitions all over [-1, 1], as steep as the solution needs."""
    width, inputs = matrix.shape
    slopes = np.clip(wavenumbers / 2, 1, max(1, width ** (1 / inputs)))
    directions = random.normal(size=matrix.shape)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    matrix[:] = directions * slopes * random.uniform(0.5, 1.5, (width, 1))
    strata = random.permuted(np.tile(np.arange(width)[:, None], inputs), axis=0)
    centres = 2 * (strata + random.random(matrix.shape)) / width - 1
    bias[:] = -(matrix * centres).sum(axis=1)
