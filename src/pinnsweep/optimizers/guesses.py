"""The guesses of one step of Levenberg-Marquardt.

The loop is told the loss and the correction at one guess, and answers with the next. So the same code runs compiled
around the kernel, or beside any engine's own arrays.
"""

import math
from collections.abc import Callable

import numpy as np

from pinnsweep.engine.kernel.algebra import BLOCKED
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.optimizers import anderson
from pinnsweep.optimizers.compiled import dot, entry, inner, kernel_loss, set_scaled, solve_factored
from pinnsweep.optimizers.gauss_newton import GaussNewton

MOST_GUESSES, MOST_MISSES = 20, 2
SETTLED = 0.1
"""A guess that gains less than this share of what is left is the last."""
STEP, BEST, CORRECTION, VECTORS = range(4)
LEAST, MADE, MISSES = range(3)

Chord = tuple[tuple[int, int, int], np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The kernel's `values_call`, the weights, the subspace's places and shares, the Jacobian, and the factor."""
_NO_CHORD: Chord = (0, 0, 0), np.empty(0), np.empty(0, np.int64), np.empty(0), np.empty((0, 0)), np.empty((0, 0))
Probe = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From each network's guess, to the loss there and the correction."""


def followed(model: GaussNewton, straight: np.ndarray, loss: float, damping: float) -> tuple[float, np.ndarray]:
    """The least loss among the guesses, and its step."""
    engine, subspace = model.engine, model.subspace
    if isinstance(engine, KernelEngine) and model.kept and not model.is_energy and subspace.size < BLOCKED:
        vectors, marks, memory = _start(straight)
        call = engine.values_call(model.network)
        chord = call, model.weights, subspace.places, subspace.shares, model.kept[0].left, model.upper.T
        _guess(chord, 0.0, vectors, marks, memory, loss, damping, False)
        return marks[LEAST], vectors[BEST]

    def probe(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found, values = model.at(steps[0])
        return np.array([found]), model.descent(model.pulled_back(values) + damping * steps[0])[None]

    return followed_together(probe, straight[None], [loss], model.is_energy)[0]


def followed_together(
    probe: Probe, straights: np.ndarray, losses: list[float], is_energy: bool
) -> list[tuple[float, np.ndarray]]:
    """`followed`, for networks whose guesses are tried at once."""
    each, steps, going = list(map(_start, straights)), straights.copy(), list(range(len(straights)))
    while going:
        found, corrections = probe(steps)
        for i in going.copy():
            (vectors := each[i][0])[CORRECTION] = corrections[i]
            if _guess(_NO_CHORD, found[i], *each[i], losses[i], 0.0, is_energy):
                steps[i] = vectors[STEP]
            else:
                going.remove(i)
    return [(marks[LEAST], vectors[BEST]) for vectors, marks, _ in each]


def _start(straight: np.ndarray) -> tuple[np.ndarray, np.ndarray, anderson.Memory]:
    vectors = np.empty((VECTORS, len(straight)))
    vectors[:] = straight
    return vectors, np.array([math.inf, 0, 0]), anderson.memory(MOST_GUESSES, len(straight))


@entry
def _guess(
    chord: Chord, found: float, vectors: np.ndarray, marks: np.ndarray, memory: anderson.Memory,
    loss: float, damping: float, is_energy: bool,
) -> bool:  # fmt: skip
    """Loop around the kernel or, without one, take the single guess that is given. Returns whether more are wanted."""
    (kernel, tables, count), weights, places, shares, jacobian, lower = chord
    step, correction = vectors[STEP], vectors[CORRECTION]
    trial, values = np.empty(len(weights)), np.empty(jacobian.shape[1])
    while True:
        if kernel:
            for i in range(len(weights)):
                trial[i] = weights[i] + shares[i] * step[places[i]]
            found = kernel_loss(kernel, tables, trial, values, count)
        if not _is_promising(vectors, marks, found, loss, is_energy):
            return False
        if kernel:
            for i in range(len(step)):
                correction[i] = -dot(jacobian[i], values) - damping * step[i]
            solve_factored(lower, correction)
        anderson.mix(memory, int(marks[MADE]) - 1, step, correction)
        if not kernel:
            return True


@inner
def _is_promising(vectors: np.ndarray, marks: np.ndarray, found: float, loss: float, is_energy: bool) -> bool:
    """Keeps the guess if it is the best, and says whether to make another."""
    marks[MADE] += 1
    if -math.inf < found < marks[LEAST]:
        gained, marks[LEAST], marks[MISSES] = marks[LEAST] - found, found, 0
        set_scaled(vectors[BEST], 1.0, vectors[STEP])
        if found < loss and gained < SETTLED * (loss - found if is_energy else found):
            return False
    else:
        marks[MISSES] += 1
    return math.isfinite(found) and marks[MISSES] <= MOST_MISSES and marks[MADE] < MOST_GUESSES
