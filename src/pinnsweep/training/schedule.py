"""What a stage asks of its points: an engine for each round, and a verdict on that round."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pinnsweep.config.settings import Settings, Stage
from pinnsweep.engine import make_engine
from pinnsweep.engine.interface import Engine
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.parts import Sample
from pinnsweep.optimizers.state import State
from pinnsweep.training.batches import dealt

WEIGHTS_STREAM, POINTS_STREAM, JUDGE_STREAM, THINNING_STREAM = range(4)
"""A seed's random streams are separate, so that its points do not depend on its first weights."""
MARCH_ROUNDS = 10


class Round(NamedTuple):
    load_step: int
    stage: int
    number: int


def running(own: State) -> list[int]:
    """The networks that take part in the round."""
    return np.flatnonzero(own["running"]).tolist()


class Schedule:
    """It keeps no progress of its own: all is in the run's `state`, and the optimizer's `own` part of that."""

    def __init__(self, loss: Loss, loads: Sequence[float], settings: Settings, seeds: Sequence[int]) -> None:
        self.loss, self.loads, self.settings, self.seeds = loss, loads, settings, seeds

    def marches(self, stage: Stage) -> bool:
        return stage.march and self.loss.start is not None

    def round_length(self, stage: Stage) -> int:
        raise NotImplementedError

    def start(self, load_step: int, stage: Stage, state: State, own: State) -> None:
        """Add to `own` what the stage must remember, and leave in `state` the loss that it must beat."""
        raise NotImplementedError

    def engine(self, at: Round, state: State, own: State) -> Engine:
        raise NotImplementedError

    def end_round(self, at: Round, engine: Engine, state: State, own: State, last: bool) -> None:
        """Keep the round's weights in `state` where they are the best so far."""
        raise NotImplementedError

    def end_stage(self, load_step: int, state: State) -> None:
        """Leave the best weights' loss in `state`, as the tables give it."""


class JudgedSchedule(Schedule):
    """One that trains on the problem's own loss."""

    _judge: tuple[int, Engine] | None = None

    def judged(self, load_step: int) -> list[Sample]:
        """Each network's fixed points."""
        raise NotImplementedError

    def judge(self, load_step: int) -> Engine:
        if not self._judge or self._judge[0] != load_step:
            self._judge = load_step, self.engine_on(self.judged(load_step))
        return self._judge[1]

    def engine_on(self, samples: Sequence[Sample], batches: int = 1) -> Engine:
        forms, coordinates = self.loss.forms, self.settings.architecture.inputs
        return make_engine(self.settings, forms, [dealt(forms, each, batches, coordinates) for each in samples])
