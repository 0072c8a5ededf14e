"""Fits the widths of one sweep, from what its training and measuring left in the store."""

from pathlib import Path
from typing import NamedTuple

from pinnsweep.checkpoint.store import read_result
from pinnsweep.fitting.ladder import Ladder, Trained
from pinnsweep.fitting.target import Target
from pinnsweep.measure.passing import counted
from pinnsweep.objective.loss import Loss
from pinnsweep.problem.build import parse_problem
from pinnsweep.records.fit import Fits, Sweep
from pinnsweep.reference import read_reference
from pinnsweep.store import STORE
from pinnsweep.store.measured import read_measurement


class _Network(NamedTuple):
    error: float
    checkpoint: Path


def fit_sweep(sweep: Sweep) -> Fits:
    best: dict[int, _Network] = {}
    seconds = 0.0
    problem = parse_problem(sweep.problem)
    for cell in sweep.cells:
        width, planned = cell.settings.architecture.width, sum(stage.steps for stage in cell.settings.stages)
        for seed in cell.seeds:
            measured = read_measurement(cell.measure_key, seed)
            judged = counted(measured.judged[sweep.metric], measured.status)
            if judged.error_uncertainty > sweep.tolerance:  # No fit could be shown to meet it.
                return Fits([])
            network = _Network(judged.error, STORE.checkpoint(cell.key, seed))
            best[width] = min(best.get(width, network), network, key=lambda each: each.error)
            seconds += cell.seconds * measured.steps / (planned * len(problem.loads))
    checkpoints = {width: read_result(each.checkpoint) for width, each in best.items()}
    trained = {
        width: Trained(
            each.settings.architecture, best[width].error, None if each.stop_reason == "diverged" else each.weights
        )
        for width, each in checkpoints.items()
    }
    reference, any_one = read_reference(sweep.reference, problem), checkpoints[min(checkpoints)]
    target = Target(reference, any_one, sweep.metric, sweep.points)
    wavenumbers = Loss.of(problem, any_one.settings, reference.jet).wavenumbers
    return Fits(Ladder(target, trained, wavenumbers, sweep.tolerance, sweep.budget(seconds)).climb())
