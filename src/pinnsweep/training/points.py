"""Which points each round of training sees, as engines ready to use."""

from collections.abc import Callable, Sequence

import numpy as np

from pinnsweep.config.settings import Settings, Stage
from pinnsweep.engine import make_engine
from pinnsweep.engine.interface import Engine
from pinnsweep.geometry.region import Region
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.parts import Points
from pinnsweep.optimizers.traits import TRAITS
from pinnsweep.training.resolution import ResolutionTest

WEIGHTS_STREAM, _POINTS_STREAM, _JUDGE_STREAM = range(3)
"""A seed's random streams are separate, so that it sees the same points at every width."""
MARCH_ROUNDS = 10
ADAM_DRAWS = 16
"""Under `shifted`, how many rules the steps of one round of Adam take in turn."""
JUDGE_FACTOR = 8


class PointSchedule:
    def __init__(self, loss: Loss, loads: Sequence[float], settings: Settings, seeds: Sequence[int]) -> None:
        self.loss, self.loads, self.settings, self.seeds = loss, loads, settings, seeds
        self.redraws = settings.sampler in ("shifted", "adaptive")
        self._judges: dict[int, Engine] = {}
        self._tested: tuple[Region, float | None] | None = None
        self._tests: list[ResolutionTest] = []

    def marches(self, stage: Stage) -> bool:
        return stage.march and self.loss.start is not None

    def round_length(self, stage: Stage) -> int:
        if self.marches(stage):
            return -(-stage.steps // MARCH_ROUNDS)
        if not self.redraws:
            return stage.steps
        traits = TRAITS[stage.method]
        return traits.energy_round_steps if self.loss.energy else traits.round_steps

    def judge(self, load_step: int) -> Engine:
        """Its loss picks the best weights. Where points are redrawn, it has finer ones of its own."""
        if load_step not in self._judges:
            settings = self.settings
            stream, factor = (_JUDGE_STREAM, JUDGE_FACTOR) if self.redraws else (_POINTS_STREAM, 1)
            streams = [np.random.default_rng([seed, stream]) for seed in self.seeds]
            samples = [
                self.loss.sample(settings.sampler, factor * settings.points, self.loads[load_step], r) for r in streams
            ]
            self._judges = {load_step: make_engine(settings, self.loss.forms, samples)}
        return self._judges[load_step]

    def judge_resolves(self, load_step: int, network: int, weights: np.ndarray) -> bool:
        """False where the judge's energy cannot be believed. Fixed points are the user's choice, and go unchecked."""
        if not (self.loss.energy and self.redraws):
            return True
        settings, scaling, load = self.settings, self.loss.scaling, self.loads[load_step]
        region = self.loss.interior(load)
        if self._tested != (tested := (region, load if scaling.features else None)):
            # On the judge's own rule, which is the first that its stream draws.
            streams = (np.random.default_rng([seed, _JUDGE_STREAM]) for seed in self.seeds)
            rules = (region.sample(settings.sampler, JUDGE_FACTOR * settings.points, r) for r in streams)
            self._tested, self._tests = (
                tested,
                [ResolutionTest(settings, scaling, region, rule, load) for rule in rules],
            )
        return self._tests[network].resolves(weights)

    def engine(self, load_step: int, index: int, number: int, anchors: np.ndarray) -> Engine:
        """For round `number` of stage `index`. Adaptive points follow the residuals of `anchors`."""
        settings, stage, samples = self.settings, self.settings.stages[index], []
        if not self.redraws and not self.marches(stage):
            return self.judge(load_step)
        draws = ADAM_DRAWS if not TRAITS[stage.method].descends and settings.sampler == "shifted" else 1
        marched = min(1, (number + 1) * self.round_length(stage) / stage.steps) if self.marches(stage) else 1
        for seed, anchor in zip(self.seeds, anchors):
            random = np.random.default_rng([seed, _POINTS_STREAM, load_step, index, number])
            residuals = self._residuals(anchor) if settings.sampler == "adaptive" else None
            samples.append(
                self.loss.sample(
                    settings.sampler, settings.points, self.loads[load_step], random, draws, residuals, marched
                )
            )
        return make_engine(settings, self.loss.forms, samples)

    def _residuals(self, weights: np.ndarray) -> Callable[[Points], np.ndarray]:
        def residuals(points: Points) -> np.ndarray:
            values = make_engine(self.settings, self.loss.forms[:1], [[points]]).values(0, weights)
            return np.abs(values).sum(axis=0)

        return residuals
