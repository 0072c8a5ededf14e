"""How fast a watched stage marches through time, and when it is over."""

from typing import NamedTuple

from pinnsweep.config.settings import Stage
from pinnsweep.objective.loss import Loss
from pinnsweep.optimizers.state import State
from pinnsweep.training.schedule import MARCH_ROUNDS

SOLVED, MARCH_SHARE = 1e-6, 0.6
"""A march moves on at this unseen loss, or else so as to end within this share of the stage."""
TAME = 25
"""A rate in time, times the duration, below which a linear problem has no false minimum to march past."""
PATIENCE, GAINS, SLOW_SECONDS = 8, (1.2, 4), 10
"""A stage has levelled off when so many rounds, and a doubling of its work, have not cut the loss by some factor.
That grows from the first gain to the second as the work nears these seconds."""


class Pace(NamedTuple):
    stage: Stage
    round_length: int
    budget: float
    """Of work, in estimated seconds."""

    def start(self, loss: Loss) -> dict[str, float | list[float]]:
        """What each network's part of the state begins with."""
        stage, marches = self.stage, self.stage.march and self.stage.steps > self.round_length
        if not loss.start:
            marches = False
        elif stage.effort and loss.forms[0].is_linear:
            marches = marches and 2 * loss.wavenumbers[loss.start.axis] >= TAME
        return {
            "horizon": 1 / MARCH_ROUNDS if marches else 1.0,  # The share of the time that the points cover,
            "age": 0,  # and the rounds since it grew.
            "work": 0.0,
            "milestone": [float("inf"), 0, 0],  # The loss, the work and the round at the last real gain.
        }

    def march(self, number: int, own: State, i: int, unseen: float) -> None:
        """A stage with a set count of steps keeps to its timetable. One with an effort moves on when it is ready."""
        stage, horizon = self.stage, own["horizon"][i]
        own["age"][i] += 1
        if not stage.effort:
            tenths = 1 + MARCH_ROUNDS * (number + 1) * self.round_length // stage.steps
            own["horizon"][i] = 1 if (number + 2) * self.round_length >= stage.steps else tenths / MARCH_ROUNDS
        elif (
            unseen <= SOLVED
            or max(own["steps"][i] / stage.steps, own["work"][i] / self.budget) >= MARCH_SHARE * horizon
        ):
            horizon = 2 * horizon if unseen <= SOLVED and own["age"][i] <= 2 else horizon + 1 / MARCH_ROUNDS
            own["horizon"][i], own["age"][i] = 1 if horizon > 0.95 else horizon, 0

    def is_over(self, number: int, own: State, i: int, loss: float, has_room: bool) -> bool:
        """`has_room` says that the steps are about to grow."""
        work, (level, work_then, round_then) = own["work"][i], own["milestone"][i]
        if loss < level / (GAINS[0] + (GAINS[1] - GAINS[0]) * min(1, work / SLOW_SECONDS)):
            own["milestone"][i] = loss, work, number
        elif work > 2 * work_then and number >= round_then + PATIENCE and not has_room and loss <= SOLVED:
            return True  # One that is far from solved may only rest on a plateau.
        return bool(loss <= self.stage.enough or work >= self.budget)
