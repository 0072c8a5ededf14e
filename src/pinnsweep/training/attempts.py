"""Several attempts at a fit to data, of which the best counts.

Where data are dense they should lead, and they find constants far from their starts. Where they are few, a network can
pass through all of them, and the constants then run off to values at which the equations say next to nothing. So bold
attempts take turns with wary ones, which weigh the data less and keep the constants' first steps short, and with strict
ones, in which the equations lead as in a classical fit.
"""

from typing import NamedTuple

import numpy as np

from pinnsweep.config.settings import Stage
from pinnsweep.objective.loss import Loss
from pinnsweep.optimizers.state import State
from pinnsweep.training.pace import Pace
from pinnsweep.training.tightening import UNFITTED


class Manner(NamedTuple):
    slack: float
    unit: float
    """Of the constants' weights, in which their steps are damped."""


BOLD, WARY, STRICT = Manner(1.0, 1.0), Manner(1e-2, 1e-2), Manner(1e-6, 1.0)
FEW = 100
"""With no more measurements than this, bold attempts come last."""
UNHELD = 10
"""A factor on the last misfit of an attempt whose equations never held."""
BETTER = 0.98
"""A later attempt must cut the misfit to this share. So of two equal fits, the first counts."""
EXACT, DOUBTFUL = 1e-8, 0.05
"""Misfits. Above the first, a second attempt is made if it is cheap, and above the second, up to MOST in all."""
CHEAP_SECONDS, MOST = 3.0, 6


def manner(loss: Loss, stage: Stage, attempt: int) -> Manner:
    has_few = sum(len(each.values) for each in loss.series) <= FEW
    return (BOLD, WARY, STRICT)[(attempt + has_few) % 3] if stage.restarts else BOLD


def start(state: State) -> None:
    state |= {"fit": state["weights"].copy(), "misfit": np.full(len(state["weights"]), np.inf)}


def is_beaten(state: State, own: State, i: int) -> bool:
    """An attempt's misfit only rises as its equations tighten."""
    return bool(np.inf > min(own["last"][i, 0], own["held_misfit"][i]) >= BETTER * state["misfit"][i])


def conclude(state: State, own: State, i: int, is_nearer_at_first: bool) -> None:
    """Keeps the attempt's fit if it is the best so far."""
    if (misfit := own["held_misfit"][i]) == np.inf:
        misfit = UNHELD * np.fmin(own["last"][i, 0], UNFITTED)
    # Of networks too small to solve the equations, the one that was nearest to it with the data at full weight.
    is_nearer = misfit == state["misfit"][i] == UNHELD * UNFITTED and is_nearer_at_first
    if misfit < BETTER * state["misfit"][i] or is_nearer:
        state["fit"][i], state["misfit"][i] = state["weights"][i], misfit


def is_worth_another(pace: Pace, state: State, own: State, i: int) -> bool:
    made, misfit, work = own["starts"][i] + 1, state["misfit"][i], own["work"][i]
    if not (pace.stage.restarts and pace.has_time_to_start(own, i)):
        return False
    return bool(made < MOST if misfit > DOUBTFUL else made < 2 and misfit > EXACT and work < CHEAP_SECONDS)


def end(state: State) -> None:
    """An attempt that the stage's end cut short counts only if it was the first."""
    is_made = np.isfinite(state.pop("misfit"))
    state["weights"][is_made] = state.pop("fit")[is_made]
