"""Trains one network in the caller's process, as a train job would."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace

from pinnsweep.api.given import GIVEN, given, in_callers_terms
from pinnsweep.api.judge import Judge
from pinnsweep.api.model import Model
from pinnsweep.api.process import deferred_interrupt, own_threads
from pinnsweep.api.truth import Truth
from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.checkpoint.trained import checkpoint_of
from pinnsweep.config.schema import StudyConfig
from pinnsweep.config.vocabulary import AXES
from pinnsweep.errors import InputError
from pinnsweep.objective.loss import Loss
from pinnsweep.plan.bar import progress_bar
from pinnsweep.plan.cell import Cell
from pinnsweep.plan.cost import train_seconds
from pinnsweep.plan.grid import checked_grids
from pinnsweep.problem.model import Problem
from pinnsweep.training.chain import training

JUDGING = {"tolerance", "metric", "epsilons", "sides", "train_on"}
"""A caller who gives one of these asks how good the network is."""
AT_HAND = ("exact", "data")
"""The kinds of reference that need no solving."""


def train(problem: str | Mapping[str, object], seed: int | None = None, **study: object) -> Model:
    """One network for a built-in problem, or for a dict in the config's language. It writes no file.

    The keywords are a study's, with one value each. The weights are those of that study's `seed`, 0 by default.
    The model's `trust` is measured at once if the problem gives its solution, or with any of `tolerance`, `metric`,
    `epsilons`, `sides` and `train_on`. Otherwise no reference is solved until `trust`, `plot` or `export` needs it.
    """
    if seed is not None and "seeds" in study:
        raise InputError("seed: give `seed` or `seeds`, not both")
    config = given(problem, **{"seeds": [0 if seed is None else seed]} | study)
    _require_one_network(keys := config.studies[GIVEN])
    with in_callers_terms():
        with own_threads():
            grid = checked_grids(config, None)[GIVEN]
            grid.require_libraries()
            (cell,) = grid.cells
            judge = Judge(cell, keys.metric, keys.tolerance)
        is_judged = cell.facts.reference_kind in AT_HAND or bool(JUDGING & study.keys())
        if is_judged:  # A reference that cannot be had is refused before any training.
            judge.truth()
        with own_threads(cell.settings.engine == "torch"):
            checkpoint = replace(_trained(judge.problem, cell, keys.seeds[0], judge.truth), problem=cell.problem)
    if checkpoint.stop_reason == "diverged":
        warnings.warn("training diverged; try another seed or optimizer", RuntimeWarning, stacklevel=2)
    return Model(judge.measured(checkpoint) if is_judged else checkpoint, judge.truth, judge.measured)


def _require_one_network(study: StudyConfig) -> None:
    advice = "`train` makes one network, and `pinnsweep.run` a study"
    if study.width is None:
        raise InputError(f"width: `auto` searches many networks; {advice}")
    values = {axis: getattr(study, axis) or () for axis in (*AXES, "seeds") if axis != "problem"}
    for key, each in (values | {f"constants.{name}": each for name, each in study.constants.items()}).items():
        if len(each) > 1:
            raise InputError(f"{key}: it has {len(each)} values; {advice}")
    if study.against_largest:
        key = "metric" if study.metric.endswith("_largest") else "against_largest"
        raise InputError(f"{key}: it compares several widths; {advice}")


def _trained(problem: Problem, cell: Cell, seed: int, truth: Callable[[], Truth]) -> Checkpoint:
    """Of `truth`, training gets only the values on a face that `train_on` moves."""
    settings = cell.settings
    seconds = [train_seconds(replace(settings, stages=(stage,)), cell.facts) for stage in settings.stages]
    loss = Loss.of(problem, settings, lambda *arguments: truth().reference.jet(*arguments))
    with deferred_interrupt() as allow:
        run = training(problem, loss, settings, [seed])
        run.warm_up()
        with progress_bar("Training") as show:
            for _ in run.slices():
                allow()
                show(run.share(seconds))
        return checkpoint_of(problem, settings, seed, run.finish()[0])
