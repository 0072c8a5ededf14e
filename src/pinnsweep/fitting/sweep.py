"""Fits the widths of one sweep, from what its training and measuring left in the store."""

from pathlib import Path
from typing import NamedTuple

from pinnsweep.checkpoint.store import read_result
from pinnsweep.fitting.ladder import Ladder, Trained
from pinnsweep.fitting.target import Target
from pinnsweep.measure.cell import Truths
from pinnsweep.measure.passing import counted
from pinnsweep.records.fit import Fits, Sweep
from pinnsweep.store import STORE
from pinnsweep.store.measured import read_measurement

USUAL_SHARE = 0.5
"""Of its effort, that a stage spends before it levels off."""


class _Network(NamedTuple):
    error: float
    checkpoint: Path


def fit_sweep(sweep: Sweep, truths: Truths) -> Fits:
    best: dict[int, _Network] = {}
    seconds = 0.0
    for cell in sweep.cells:
        width, planned = cell.settings.architecture.width, sum(stage.steps for stage in cell.settings.stages)
        for seed in cell.seeds:
            measured = read_measurement(cell.measure_key, seed)
            judged = counted(measured.judged[sweep.metric], measured.status)
            if judged.error_uncertainty > sweep.tolerance:  # No fit could be shown to meet it.
                return Fits([])
            network = _Network(judged.error, STORE.checkpoint(cell.key, seed))
            best[width] = min(best.get(width, network), network, key=lambda each: each.error)
            share = measured.steps / (planned * len(truths.problem.loads))
            seconds += cell.seconds * (USUAL_SHARE if any(stage.effort for stage in cell.settings.stages) else share)
    checkpoints = {width: read_result(each.checkpoint) for width, each in best.items()}
    trained = {
        width: Trained(
            each.settings.architecture, best[width].error, None if each.stop_reason == "diverged" else each.weights
        )
        for width, each in checkpoints.items()
    }
    any_one = checkpoints[min(checkpoints)]
    target = Target(truths, any_one, sweep)
    wavenumbers = truths.loss(any_one.settings).wavenumbers
    return Fits(Ladder(target, trained, wavenumbers, sweep.budget(seconds)).climb())
