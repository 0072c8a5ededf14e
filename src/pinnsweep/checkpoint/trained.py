"""The checkpoint of a network that has just been trained."""

from pinnsweep.checkpoint.store import Checkpoint, provenance
from pinnsweep.config.settings import Settings
from pinnsweep.problem.model import Problem
from pinnsweep.records.problem import without_judging
from pinnsweep.training.run import Trained


def checkpoint_of(problem: Problem, settings: Settings, seed: int, trained: Trained) -> Checkpoint:
    origin = provenance(settings.engine, settings.device)
    return Checkpoint(without_judging(problem.source), settings, seed=seed, **trained._asdict(), provenance=origin)
