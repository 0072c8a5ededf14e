"""Where nothing better is known: large networks, trained hard on the whole domain."""

from functools import cached_property
from typing import Self

import numpy as np

from pinnsweep.checkpoint.evaluator import Evaluator
from pinnsweep.config.presets import reference_settings
from pinnsweep.config.settings import Architecture
from pinnsweep.engine import make_engine
from pinnsweep.errors import InputError
from pinnsweep.objective.loss import Loss, default_points
from pinnsweep.objective.scaling import Scaling
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, probe
from pinnsweep.reference.base import Reference
from pinnsweep.training.run import Run

SEED = 2**33
"""Beyond the seeds that a study can name, so that no study's network is its own reference."""


class LargeNetwork(Reference):
    description = "the better of two large networks"

    @classmethod
    def solve(cls, problem: Problem) -> Self:
        loss, candidates = Loss(problem, problem.domain, scale=True), []
        points = default_points(problem, problem.domain)
        options = reference_settings(
            problem.outputs, problem.domain, points, bool(problem.energies), len(problem.loads)
        )
        unseen = loss.sample(
            "sobol" if problem.equations else "gauss", 16 * points, problem.loads[-1], np.random.default_rng(SEED)
        )
        for i, settings in enumerate(options):
            net, trained = settings.architecture, Run(loss, problem.loads, settings, [SEED + i]).finish()[0]
            if trained.stop_reason == "diverged":
                raise InputError("reference: the large network diverged; give `exact` or a `reference` file")
            arrays = {name: np.array(value) for name, value in vars(loss.scaling).items()}
            arrays |= {"weights": trained.weights, "shape": np.array([net.width, net.depth])}
            candidates.append(
                (make_engine(settings, loss.forms, [unseen]).loss(0, trained.weights[-1]), cls(problem, arrays))
            )
        (least, best), (_, other) = sorted(candidates, key=lambda candidate: candidate[0])
        # A field that is zero comes out as noise, against which no relative error means anything.
        inside = probe(problem.domain)
        ours, theirs = (each.fields(inside, problem.loads[-1]) for each in (best, other))
        size, gap = np.abs(ours).mean(axis=1), np.abs(ours - theirs).mean(axis=1)
        best.arrays["zero"] = (size < 1e-4 * size.max()) & (size < 10 * gap)
        best.compared_with(other)
        if problem.equations:
            # Both may have failed alike. The balanced residual is relative, and bounds what can be believed.
            best.accuracy["relative"] = max(best.accuracy["relative"], least**0.5)
            best.accuracy["absolute"] = max(best.accuracy["absolute"], least**0.5 * max(loss.scaling.gain))
        return best

    @cached_property
    def _network(self) -> tuple[Architecture, Scaling]:
        scaling = Scaling(*(self.arrays[name].tolist() for name in ("centre", "radius", "shift", "gain")))
        width, depth = self.arrays["shape"].tolist()
        return Architecture(self.problem.dimensions, self.problem.outputs, width, depth), scaling

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        if "zero" in self.arrays and self.arrays["zero"][jet.component]:
            return np.zeros(len(points))
        wanted = [self.problem.field(jet.component, jet.orders).symbol]
        evaluator = Evaluator(self.problem, *self._network, wanted, points, load)
        return evaluator(self.arrays["weights"][self.problem.loads.index(load)])[0]
