"""One fit from one start. It goes a stretch at a time, so that effort can be spent where it tells most."""

import math
from typing import NamedTuple

import numpy as np

from pinnsweep.config.settings import Architecture, Stage
from pinnsweep.fitting.target import Score, Target
from pinnsweep.optimizers import optimizer
from pinnsweep.optimizers.presets import LBFGS, LM, SSBROYDEN
from pinnsweep.optimizers.state import DIVERGED, RUNNING, State
from pinnsweep.optimizers.traits import TRAITS, Workload, pass_seconds

FIRST_STRETCH = {"lm": 4, "ssbroyden": 200, "lbfgs": 200}
THOROUGH = {"lm": 40, "ssbroyden": 1000, "lbfgs": 3000}
"""Steps before which a fit's pace says nothing: many rest on a plateau at first."""
PATIENCE = 10
"""One that has levelled off ends after this many times those steps."""
ENDLESS = 10**9
GROWTH = 0.4
"""A stretch, as a share of the steps so far."""
DOUBLINGS = 4
"""A fit has levelled off if, at its present pace, so many doublings of its effort would not be enough."""
BY_HEART = 9
"""A fit has learnt its points by heart when its loss elsewhere is this many times as large."""
SMALL = 150
"""Up to so many parameters, Levenberg-Marquardt's steps are cheap."""
DENSE_UP_TO = 5000
"""The most parameters for which a fit keeps a dense matrix. A subspace would not show what the network can do."""


class Mark(NamedTuple):
    seconds: float
    loss: float


class Descent:
    """Each load has its own weights. The worst is fitted until it meets `aim`, and then the next."""

    def __init__(self, target: Target, net: Architecture, weights: np.ndarray, aim: float) -> None:
        self.target, self.net, self.weights, self.aim = target, net, weights.copy(), aim
        self.loads = target.problem.loads
        self.stages: tuple[Stage, ...] = (
            LM._replace(steps=100 if net.parameters <= SMALL else 20),
            SSBROYDEN._replace(steps=ENDLESS),
        )
        if net.parameters > DENSE_UP_TO:
            self.stages = (LBFGS._replace(steps=ENDLESS),)
        self.steps, self.seconds = 0, 0.0
        self.scores = [self._score(i) for i in range(len(self.loads))]
        self._visited: list[int] = []
        self._turn_to_worst()

    def _score(self, step: int) -> Score:
        self.seconds += self._judging_seconds
        return self.target.score(self.net, self.loads[step], self.weights[step])

    def _turn_to_worst(self) -> None:
        self._step = int(np.argmax([each.error for each in self.scores]))
        self._visited.append(self._step)
        self._stage, self._done = 0, 0
        self._depth = 0.0  # From 1 on, it has been thorough at this load.
        self._state: State = {}
        self._marks: list[Mark] = []

    @property
    def error(self) -> float:
        """While the tolerance is missed anyway, loads that have not had their turn do not count."""
        seen = self.target.overall([each.error if i in self._visited else 0 for i, each in enumerate(self.scores)])
        return seen if seen > self.target.tolerance else self._overall

    @property
    def _overall(self) -> float:
        return self.target.overall([each.error for each in self.scores])

    @property
    def is_over(self) -> bool:
        return self._has_stopped or (self._depth >= PATIENCE and self.has_levelled)

    @property
    def _has_stopped(self) -> bool:
        return self._stage == len(self.stages)

    @property
    def _judging_seconds(self) -> float:
        points, fields = self.target.judging_points(self.loads[-1]), len(self.target.problem.fields)
        seconds = 1e-4 + pass_seconds(self.net, points, 1, 10 * fields)
        return 10 * seconds if self.target.metric == "curve_error" else seconds

    @property
    def _stretch(self) -> int:
        stage = self.stages[self._stage]
        return min(max(FIRST_STRETCH[stage.method], round(GROWTH * self._done)), stage.steps - self._done)

    def _step_seconds(self, stage: Stage) -> float:
        points, fields = self.target.points(self.net), len(self.target.problem.fields)
        work = Workload(self.net.parameters, fields * points, False, pass_seconds(self.net, points, 1, fields))
        return TRAITS[stage.method].step_seconds(stage, work)

    @property
    def next_seconds(self) -> float:
        return self._stretch * self._step_seconds(self.stages[self._stage]) + self._judging_seconds

    def advance(self) -> None:
        stage, step, method = self.stages[self._stage], self._step, optimizer(self.stages[self._stage].method)
        if not self._marks:
            self._engine = self.target.engine(self.net, self.loads[step])
            # The fit of another load may be the better start.
            losses = np.nan_to_num([self._engine.loss(0, self.weights[i]) for i in self._visited], nan=np.inf)
            self._current = self.weights[self._visited[np.argmin(losses)]].copy()
            self._marks.append(Mark(0, losses.min()))
        state = self._state = self._state or method.start(stage, self._current[None])
        method.advance(self._engine, stage, state, self._done + self._stretch)
        taken, self._current = int(state["steps"][0]) - self._done, state["weights"][0].copy()
        self.steps, self._done = self.steps + taken, self._done + taken
        self._depth += taken / THOROUGH[stage.method]
        seconds = taken * self._step_seconds(stage)
        self.seconds += seconds + self._judging_seconds
        self._marks.append(Mark(self._marks[-1].seconds + seconds, self._engine.loss(0, self._current)))
        self._latest = self.target.score(self.net, self.loads[step], self._current)
        if self._latest.error < self.scores[step].error:
            self.scores[step], self.weights[step] = self._latest, self._current
        if state["stop"][0] != RUNNING or self._done == stage.steps:
            self._stage, self._done, self._state = self._stage + 1, 0, {}
            self._depth += self._has_stopped and state["stop"][0] != DIVERGED
        if self.scores[step].error <= self.aim < self._overall:
            self._turn_to_worst()

    @property
    def _prospect(self) -> float:
        """The error that more effort might reach, and more points."""
        now = self._marks[-1]
        half = next(each for each in reversed(self._marks) if each.seconds <= now.seconds / 2)
        pace = math.sqrt(now.loss / half.loss) if now.loss < half.loss and not self._has_stopped else 1
        unlearnt = math.sqrt(now.loss / self._latest.loss) if now.loss < self._latest.loss else 1
        return min(self.error, self._latest.error * unlearnt) * pace**DOUBLINGS

    @property
    def has_levelled(self) -> bool:
        return self._depth >= 1 and self._prospect > self.aim

    @property
    def outruns_its_file(self) -> bool:
        """Whether what it misses of a data file is noise, or lies between the file's points."""
        if not self.target.file:
            return False
        by_heart = self.target.uses_whole_file(self.net) and self._latest.loss > BY_HEART * self._marks[-1].loss
        return by_heart or self.target.is_rough(self.net, self.loads[self._step], self.weights[self._step])
