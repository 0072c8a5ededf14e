"""The networks that are timed, and pinnsweep's side of each timing."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.timing import seconds
from pinnsweep.config.load import load_config
from pinnsweep.config.settings import Architecture, Settings
from pinnsweep.engine import make_engine
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.network import initial_weights
from pinnsweep.optimizers import optimizer
from pinnsweep.optimizers.presets import ADAM
from pinnsweep.problem.build import parse_problem


@cache
def problem(name):
    return parse_problem(load_config(Path(__file__).with_name("problems.yaml")).problems[name])


class Case(NamedTuple):
    name: str
    depth: int
    width: int
    points: int
    activation: str = "tanh"

    def __str__(self):
        return f"{self.name} {self.depth} x {self.width} {self.activation}, {self.points:,}".replace(" tanh", "")

    @property
    def architecture(self):
        own = problem(self.name)
        return Architecture(own.dimensions, own.outputs, self.width, self.depth, self.activation)

    @property
    def loss(self):
        return _loss(self.name)

    def sample(self):
        return self.loss.sample("lhs", self.points, problem(self.name).loads[0], np.random.default_rng(0))

    def weights(self, seeds=1):
        streams = map(np.random.default_rng, range(seeds))
        return np.stack([initial_weights(self.architecture, "glorot", None, r) / 2 for r in streams])

    def engine(self, precision="float64", seeds=1, **options):
        settings = Settings(
            self.architecture, self.loss.region.window, (), self.points, "lhs", precision=precision, **options
        )
        return make_engine(settings, self.loss.forms, [self.sample()] * seeds)

    def stepper(self, stage=ADAM, precision="float64", seeds=1, **options):
        """steps -> None, from the same first weights each time, as a train job would run them."""
        engine, method, weights = (
            self.engine(precision, seeds, **options),
            optimizer(stage.method),
            self.weights(seeds),
        )

        def run(steps):
            own = stage._replace(steps=steps)
            state = method.start(own, weights)
            method.advance(engine, own, state, steps)
            assert (state["steps"] == steps).all(), f"{self} stopped early"

        return run

    def fixed_run(self, stage, steps):
        """Seconds per step, over the first `steps`."""
        run = self.stepper(stage)
        run(1)
        return min(seconds(lambda: run(steps)) for _ in range(2)) / steps


@cache
def _loss(name):
    return Loss(problem(name), problem(name).domain, scale=False)


FIVE = [
    Case("poisson", 1, 20, 100),
    Case("poisson", 1, 200, 100),
    Case("poisson", 4, 50, 100),
    Case("burgers", 2, 10, 2500),
    Case("burgers", 2, 90, 2500),
]
OTHERS = [
    Case("fracture", 2, 20, 250),
    Case("neohookean", 2, 20, 1000),
    Case("helmholtz", 3, 33, 1500),
    Case("kdv", 2, 27, 900, "sin"),
    Case("beam", 5, 13, 130),
    Case("flow", 4, 41, 1200),
    Case("lorenz", 2, 64, 333, "silu"),
]
