"""Which of a study's cells share their fits, and how much effort those get."""

from collections import defaultdict
from collections.abc import Sequence

from pinnsweep.config.schema import StudyConfig
from pinnsweep.config.vocabulary import NETWORK_AXES
from pinnsweep.plan.cell import Cell
from pinnsweep.plan.cost import train_seconds
from pinnsweep.records.fit import PlannedSweep, Sweep, TrainedCell
from pinnsweep.store import STORE

SHARE = 0.1
"""Of the time that the study's training took."""
LEAST_SECONDS = 0.6
"""For a whole study, however short its training. Its jobs take over ten times as long to start."""


def planned_sweeps(study: StudyConfig, requests: Sequence[tuple[Cell, Sequence[int]]]) -> list[PlannedSweep]:
    if not study.fit_effort or study.metric.endswith("_largest"):
        return []
    groups: dict[tuple[object, ...], list[tuple[Cell, Sequence[int]]]] = defaultdict(list)
    for cell, seeds in requests:
        if cell.facts.has_fields and cell.axes.windows == 1 and not cell.facts.measurements:
            groups[tuple(getattr(cell.axes, axis) for axis in NETWORK_AXES)].append((cell, seeds))
    found = []
    for group in groups.values():
        first = group[0][0]
        cells = [
            TrainedCell(
                cell.checkpoint_key,
                cell.measure_key,
                cell.settings,
                sorted(seeds),
                train_seconds(cell.settings, cell.facts),
            )
            for cell, seeds in group
        ]
        sweep = Sweep(
            problem=first.problem,
            reference=STORE.reference(first.reference),
            cells=sorted(cells, key=lambda cell: cell.key),  # The order of a study's lists does not matter.
            metric=study.metric,
            tolerance=study.tolerance,
            points=first.facts.points,
            share=study.fit_effort * SHARE,
            least_seconds=study.fit_effort * LEAST_SECONDS / len(groups),
        )
        found.append(PlannedSweep(STORE.fits_key(sweep), first.axes, sweep))
    return found
