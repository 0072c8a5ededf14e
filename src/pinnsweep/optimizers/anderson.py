"""Anderson's acceleration of an iteration x <- x + f(x): the mix of past iterates whose corrections cancel best."""

import numpy as np

from pinnsweep.optimizers.compiled import add_scaled, dot, inner, set_scaled, solve_factored

RIDGE = 1e-13
Memory = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""Each iterate plus its correction; the corrections' directions; the factor of their cosines; and two vectors."""


def memory(most: int, size: int) -> Memory:
    return np.empty((most, size)), np.empty((most, size)), np.empty((most, most)), np.empty((2, most))


@inner
def mix(memory: Memory, earlier: int, point: np.ndarray, correction: np.ndarray) -> None:
    """Move `point` on to the next iterate. `memory` holds so many earlier ones."""
    ends, directions, factor, vectors = memory
    inverse_lengths, shares, row = vectors[0], vectors[1][: earlier + 1], factor[earlier]
    set_scaled(ends[earlier], 1.0, point)
    add_scaled(ends[earlier], 1.0, correction)
    inverse_lengths[earlier] = 1 / np.sqrt(dot(correction, correction))
    set_scaled(directions[earlier], inverse_lengths[earlier], correction)
    for i in range(earlier):
        row[i] = (dot(directions[i], directions[earlier]) - dot(row[:i], factor[i])) / factor[i, i]
    row[earlier] = np.sqrt(RIDGE + max(0.0, 1 - dot(row[:earlier], row)))
    set_scaled(shares, 1.0, inverse_lengths[: earlier + 1])
    solve_factored(factor, shares)
    total = dot(shares, inverse_lengths)
    set_scaled(point, shares[0] * inverse_lengths[0] / total, ends[0])
    for i in range(1, earlier + 1):
        add_scaled(point, shares[i] * inverse_lengths[i] / total, ends[i])
