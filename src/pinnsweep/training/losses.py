"""A job's losses. Building one takes SymPy, so the cells that can share one do."""

from collections.abc import Callable

from pinnsweep.config.settings import Settings
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.terms import ReferenceValues
from pinnsweep.problem.model import Problem


def shared_losses(problem: Problem, reference: ReferenceValues) -> Callable[[Settings], Loss]:
    known: dict[object, Loss] = {}

    def loss(settings: Settings) -> Loss:
        if (key := (settings.box, settings.scale, settings.features)) not in known:
            known[key] = Loss.of(problem, settings, reference)
        return known[key]

    return loss
