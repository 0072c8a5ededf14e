"""Where nothing better is known: large networks, trained hard on the whole domain."""

from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from pinnsweep.config.settings import Architecture, Settings
from pinnsweep.engine import make_engine
from pinnsweep.errors import InputError
from pinnsweep.objective.balance import PENALTY, field_scales
from pinnsweep.objective.counts import default_points
from pinnsweep.objective.features import features
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.scaling import Scaling
from pinnsweep.objective.terms import loss_terms, needs_positive
from pinnsweep.optimizers.presets import reference_settings
from pinnsweep.problem.conditions import why_unchained
from pinnsweep.problem.model import Problem
from pinnsweep.problem.symbols import Jet, nodes
from pinnsweep.records.reference import DEFAULT_GOAL
from pinnsweep.reference.base import Reference, packed
from pinnsweep.solution.network import Network, TimeWindow
from pinnsweep.training.chain import training

SEED = 2**33
"""Beyond the seeds that a study can name, so that no study's network is its own reference."""
GUESSED = 1e-10
"""The loss at which a first guess is good enough."""


def _shape(problem: Problem, width: int = 1, depth: int = 1) -> Architecture:
    formulas, periodic = features(problem, problem.domain, "auto")
    return Architecture(
        problem.dimensions,
        problem.outputs,
        width,
        depth,
        features=len(formulas),
        omitted=periodic,
        unknowns=len(problem.unknowns),
    )


def _plan(problem: Problem) -> tuple[Loss, list[Settings]]:
    domain, points = problem.domain, default_points(problem, problem.domain)
    kinds = bool(problem.energies), len(problem.loads), not why_unchained(problem, domain), bool(problem.data)
    loss = Loss(problem, domain, True, None, features(problem, domain, "auto"))
    return loss, reference_settings(_shape(problem), domain.window, points, *kinds)


def first_guess(problem: Problem, steps: int | None = None) -> Network:
    """For a classical fit to start from."""
    loss, (settings, _) = _plan(problem)
    net = settings.architecture._replace(
        width=16 if problem.dimensions == 1 else 20, depth=2 if problem.dimensions == 1 else 3
    )
    # Beside few data, constants that have run off have a small loss too.
    enough = 0.0 if problem.data and problem.dimensions == 1 else GUESSED
    stages = tuple(
        stage._replace(steps=steps or stage.steps, effort=stage.effort / 4, enough=enough) for stage in settings.stages
    )
    trained = training(problem, loss, replace(settings, architecture=net, stages=stages), [SEED]).finish()[0]
    return Network(problem, net, trained.windows, trained.weights)


class LargeNetwork(Reference):
    description = "the better of two large networks"

    @classmethod
    def solve(cls, problem: Problem, goal: float = DEFAULT_GOAL) -> Self:
        (loss, options), candidates = _plan(problem), []
        # The data's noise is no error of the network's.
        unseen = [loss.emphasised(loss.unseen(load), np.zeros(len(loss.series))) for load in problem.loads]
        for i, settings in enumerate(options):
            net, trained = settings.architecture, training(problem, loss, settings, [SEED + i]).finish()[0]
            if trained.stop_reason == "diverged":
                raise InputError("reference: the large network diverged; give `exact` or a `reference` file")
            arrays = {name: np.array(value) for name, value in vars(loss.scaling).items() if name != "features"}
            arrays |= {"weights": trained.weights, "shape": np.array([net.width, net.depth])}
            arrays |= {"estimates": packed(trained.estimates)} if trained.estimates else {}
            losses = [make_engine(settings, loss.forms, [s]).loss(0, w) for s, w in zip(unseen, trained.weights)]
            candidates.append((np.nan_to_num(losses, nan=np.inf), cls(problem, arrays)))
        (least, best), (_, other) = sorted(candidates, key=lambda candidate: candidate[0].sum())
        # Both may have failed alike. The balanced residual is relative, and bounds what can be believed;
        # and beside an energy, both give way to a penalty by the same amount.
        if problem.equations:
            best.arrays["floor"] = least.max() ** 0.5 * field_scales(problem).sizes
        elif any(term.role == "condition" for term in loss_terms(problem, problem.domain)):
            best.arrays["floor"] = field_scales(problem).sizes / PENALTY
        reference = best.checked_by(other)
        reference._require_real_roots()
        return reference

    def _require_real_roots(self) -> None:
        """Training continues roots and logarithms below zero, where it solves another equation than the stated one."""
        problem = self.problem
        for statement, load in product(problem.equations, problem.loads):
            for node in filter(needs_positive, nodes([statement.expression])):
                points = problem.pieces_of(problem.domain, load).survey().points
                argument, value = self.evaluate([node.args[0], node], points, load)
                if (negative := np.isnan(value) & (argument < -0.02 * np.abs(argument).max())).any():
                    raise InputError(
                        f"{statement.key}: it takes a root or a logarithm of something that the solution makes "
                        f"negative, near {problem.place_name(points[np.argmax(negative)])}; "
                        "write abs(...) if that is meant"
                    )

    @cached_property
    def _network(self) -> Network:
        problem, numbers = self.problem, (self.arrays[name].tolist() for name in ("centre", "radius", "shift", "gain"))
        scaling = replace(Scaling(*numbers), features=features(problem, problem.domain, "auto").formulas)
        net = _shape(problem, *self.arrays["shape"].tolist())
        return Network(problem, net, (TimeWindow(scaling),), self.arrays["weights"])

    def jet(self, jet: Jet, points: np.ndarray, load: float) -> np.ndarray:
        return self._network.jet(jet, points, load)
