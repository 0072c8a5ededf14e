"""A line search for the strong Wolfe conditions, told one evaluation at a time.

Nocedal and Wright's algorithms 3.5 and 3.6 as one: `low` is the best acceptable step so far,
and `high` brackets a minimum with it, or is infinite.
"""

import math

import numpy as np

from pinnsweep.optimizers.compiled import inner

STEP, LOSS, SLOPE, LOW, LOW_LOSS, LOW_SLOPE, HIGH, HIGH_LOSS, HIGH_SLOPE, TRIES, SIZE = range(11)
"""Places in a search's array. STEP is the one to try; LOSS and SLOPE are those at step 0."""
ACCEPT, CONTINUE, FAIL = range(3)
DECREASE, CURVATURE, MOST_TRIES = 1e-4, 0.9, 30


@inner
def begin(search: np.ndarray, step: float, loss: float, slope: float) -> None:
    search[STEP], search[LOSS], search[SLOPE], search[TRIES] = step, loss, slope, 0.0
    search[LOW], search[LOW_LOSS], search[LOW_SLOPE], search[HIGH] = 0.0, loss, slope, math.inf


@inner
def judge(search: np.ndarray, loss: float, slope: float) -> int:
    """Given the loss and slope at search[STEP]. On CONTINUE, that entry holds the next to try."""
    step = search[STEP]
    search[TRIES] += 1
    if search[TRIES] > MOST_TRIES:
        return ACCEPT
    enough = loss <= search[LOSS] + DECREASE * step * search[SLOPE] and loss < search[LOW_LOSS]
    if enough and math.isfinite(loss + slope):
        if abs(slope) <= -CURVATURE * search[SLOPE]:
            return ACCEPT
        if slope * (search[HIGH] - search[LOW]) >= 0:
            for i in range(3):
                search[HIGH + i] = search[LOW + i]
        search[LOW], search[LOW_LOSS], search[LOW_SLOPE] = step, loss, slope
    else:
        search[HIGH], search[HIGH_LOSS], search[HIGH_SLOPE] = step, loss, slope
    if search[TRIES] == MOST_TRIES:  # Settle for a step that lowers the loss.
        search[STEP] = search[LOW]
        return CONTINUE if search[LOW] > 0 else FAIL
    search[STEP] = 4 * step if search[HIGH] == math.inf else _interpolate(search)
    return CONTINUE


@inner
def _interpolate(search: np.ndarray) -> float:
    """The minimum of the cubic through both ends, kept off the ends."""
    span = search[HIGH] - search[LOW]
    near, far = search[LOW_SLOPE] * span, search[HIGH_SLOPE] * span
    bend = near + far - 3 * (search[HIGH_LOSS] - search[LOW_LOSS])
    root = np.sqrt(bend * bend - near * far)
    share = 1 - (far + root - bend) / (far - near + 2 * root)
    return search[LOW] + span * (min(max(share, 0.1), 0.9) if math.isfinite(share) else 0.25)
