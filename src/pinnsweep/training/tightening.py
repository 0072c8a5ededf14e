"""Lowers the data's weight until the equations hold, so that the network cannot bend to the noise.

The loss is E + slack * D, of the equations and conditions and of the data. The data lead at first, which finds the
right minimum from a poor start. As the slack falls, the minimum moves to that of D among the equations' solutions.
The strain, E / (slack * D), says how far off it still is. It falls with the slack, until the network's own error is
all that is left of E.
"""

import numpy as np

from pinnsweep.objective.estimation import emphases
from pinnsweep.objective.loss import Loss
from pinnsweep.optimizers.state import CONVERGED, RUNNING, State

FACTOR, LEAST_SLACK = 10, 1e-16
GAIN = 3
"""The slack falls again once the strain has fallen by this factor, or once E has levelled off."""
RESTING_STEPS, RESTING = 12, (1.05, 1.3)
"""A loss has levelled off after so many steps without a gain of a factor: the whole loss at first, and later E."""
HELD, LENIENCE = 0.03, 2
"""Weights are kept under this strain, and under this many times that of the last kept. Where the equations leave
whole functions free, the strain stays level while the fit gets better."""
ENOUGH, TOO_MUCH = 1e-8, 0.2
"""Strains at which it ends, once the equations have held. Up to the second, what looks like the network's own error may
be a cheap way to bend, which only a smaller slack rules out."""
WORSE, UNFITTED = 2, 0.5
"""Where D has grown by this factor since they held, or at first past this too, the network has given up on the data."""


def first_state(loss: Loss) -> dict[str, float | list[float]]:
    noise = [(each.noise / each.spread) ** 2 for each in loss.series if each.noise]
    return {
        "slack": 1.0,
        "emphases": emphases(loss.series, np.full(len(loss.series), np.median(noise or 1))).tolist(),
        "last_strain": np.inf,  # As the slack last fell.
        "kept_strain": np.inf,
        "most_misfit": np.inf,
        "rest": [np.inf, 0],  # The loss and the steps at the last gain.
    }


def factors(own: State, i: int) -> np.ndarray:
    """On each series' weights."""
    return own["slack"][i] * own["emphases"][i]


def is_tight(own: State, i: int) -> bool:
    return bool("slack" in own and own["slack"][i] < 1)


def keeps(own: State, i: int, equations: float, data: np.ndarray) -> bool:
    """Whether these weights replace the best, once it is tight. `data` are the series' parts of the loss."""
    strain, misfit = equations / data.sum(), data.sum() / own["slack"][i]
    if found := bool(strain < min(HELD, LENIENCE * own["kept_strain"][i]) and misfit <= own["most_misfit"][i]):
        own["kept_strain"][i], own["most_misfit"][i] = strain, WORSE * misfit
    return found


def tighten(loss: Loss, own: State, i: int, equations: float, data: np.ndarray, is_late: bool) -> bool:
    """Returns whether the slack has fallen. When it `is_late`, this slack has had its share of the work."""
    steps, (level, since), is_first = own["steps"][i], own["rest"][i], not is_tight(own, i)
    watched, strain, kept = equations + is_first * data.sum(), equations / data.sum(), own["kept_strain"][i]
    if watched < level / RESTING[not is_first]:
        own["rest"][i] = level, since = watched, steps
    rests = is_late or steps - since >= max(RESTING_STEPS, is_first * steps / 4) or own["stop"][i] != RUNNING
    if not (rests or (not is_first and strain < own["last_strain"][i] / GAIN)):
        return False
    is_lost = data.sum() / own["slack"][i] > own["most_misfit"][i] or not np.isfinite(strain)
    if kept < ENOUGH or (kept < HELD and strain > TOO_MUCH) or is_lost or own["slack"][i] < LEAST_SLACK:
        own["stop"][i] = CONVERGED
        return False
    if is_first:
        own["most_misfit"][i] = max(UNFITTED, WORSE * data.sum())
    counts = np.array([len(each.values) for each in loss.series])
    own["emphases"][i] = emphases(loss.series, data / factors(own, i) * counts.sum() / counts)
    own["slack"][i] /= FACTOR
    own["last_strain"][i], own["rest"][i] = strain, (np.inf, steps)
    return True
