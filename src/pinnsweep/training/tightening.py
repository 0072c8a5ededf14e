"""Lowers the data's weight until the equations hold, so that the network cannot bend to the noise.

The loss is E + slack * D, of the equations and conditions and of the data. The data lead at first, which finds the
right minimum from a poor start. As the slack falls, D rises to its least among the equations' solutions, and levels
off. Later it rises again, as the network gives up the data for whatever it can solve best. The slack in between,
at which D moves least, gives the fit (Tikhonov and Glasko's quasi-optimality).
"""

import numpy as np

from pinnsweep.objective.estimation import emphases
from pinnsweep.objective.loss import Loss
from pinnsweep.optimizers.state import CONVERGED, RUNNING, State

FACTOR, LEAST_SLACK = 10, 1e-16
GAIN = 3
"""The slack falls again once the strain, E / (slack * D), has fallen by this factor, or once E has levelled off."""
RESTING_STEPS, RESTING = 12, (1.05, 1.3)
"""A loss has levelled off after so many steps without a gain of a factor: the whole loss at first, and later E."""
HELD, OF_STRAIN = 0.05, 0.1
"""A slack's doubt is D's relative change to either neighbour, or this share of its strain. Under HELD, it may serve."""
ENOUGH, TOO_MUCH = 1e-8, 0.2
"""Strains at which it ends. Up to the second, what looks like the network's own error may be a cheap way to bend,
which only a smaller slack rules out."""
SURE = 1e-4
"""After so small a doubt, it ends as soon as the strain rises."""
WORSE, UNFITTED = 2, 0.5
"""Where D has grown by this factor since the fit, or at first past this too, the network has given up on the data."""


def first_state(loss: Loss, parameters: int, slack: float) -> dict[str, float | list[float]]:
    noise = [(each.noise / each.spread) ** 2 for each in loss.series if each.noise]
    return {
        "slack": slack,
        "first_slack": slack,
        "emphases": emphases(loss.series, np.full(len(loss.series), np.median(noise or 1))).tolist(),
        "rest": [np.inf, 0],  # The loss and the steps at the last gain.
        "last_weights": [0.0] * parameters,  # As the slack before ended,
        "last": [np.inf, np.inf, np.inf],  # with their D, their strain, and their doubt so far.
        "least_doubt": HELD,
        "held_misfit": np.inf,  # D of the slack with that doubt.
        "most_misfit": np.inf,
    }


def factors(own: State, i: int) -> np.ndarray:
    """On each series' weights."""
    return own["slack"][i] * own["emphases"][i]


def is_tight(own: State, i: int) -> bool:
    return bool("slack" in own and own["slack"][i] < own["first_slack"][i])


def is_due(own: State, i: int, equations: float, data: np.ndarray, is_late: bool) -> bool:
    """Whether this slack is over. `data` are the series' parts of the loss. It `is_late` after its share of work."""
    steps, (level, since), is_first = own["steps"][i], own["rest"][i], not is_tight(own, i)
    if (watched := equations + is_first * data.sum()) < level / RESTING[not is_first]:
        own["rest"][i] = level, since = watched, steps
    rests = steps - since >= max(RESTING_STEPS, is_first * steps / 4) or own["stop"][i] != RUNNING
    return bool(is_late or rests or (not is_first and equations / data.sum() < own["last"][i, 1] / GAIN))


def tighten(loss: Loss, state: State, own: State, i: int, equations: float, data: np.ndarray) -> None:
    """Ends a slack: keeps the best fit in `state`, and goes on to the next slack or stops."""
    misfit, strain, (before, _, doubt) = data.sum() / own["slack"][i], equations / data.sum(), own["last"][i]
    change, is_lost = abs(1 - before / misfit), not misfit <= own["most_misfit"][i]
    # Data without noise never level off, and their minimum may show only at a later slack.
    total = equations + own["first_slack"][i] * misfit
    if own["least_doubt"][i] == HELD and total < state["loss"][i] / GAIN:
        state["weights"][i], state["loss"][i] = own["weights"][i], total
    if (doubt := max(doubt, change)) < own["least_doubt"][i]:
        state["weights"][i], own["least_doubt"][i] = own["last_weights"][i], doubt
        own["held_misfit"][i], own["most_misfit"][i] = before, WORSE * before
    if is_done := strain < ENOUGH and change < HELD and not is_lost:
        state["weights"][i], own["held_misfit"][i] = own["weights"][i], misfit
    least = own["least_doubt"][i]
    is_past = (strain > TOO_MUCH and change > least and least < HELD) or SURE > least < OF_STRAIN * strain / GAIN
    if is_done or is_past or is_lost or own["slack"][i] < LEAST_SLACK or not np.isfinite(strain):
        own["stop"][i], own["last"][i, 0] = CONVERGED, misfit
        return
    if not is_tight(own, i):
        own["most_misfit"][i] = max(UNFITTED, WORSE * misfit)
    counts = np.array([len(each.values) for each in loss.series])
    parts = data / factors(own, i)
    own["emphases"][i] = emphases(loss.series, parts * counts.sum() / counts)
    own["last_weights"][i] = own["weights"][i]
    own["last"][i] = own["emphases"][i] @ parts, strain, max(change, OF_STRAIN * strain)
    own["slack"][i], own["rest"][i], own["stop"][i] = own["slack"][i] / FACTOR, (np.inf, own["steps"][i]), RUNNING
