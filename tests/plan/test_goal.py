from dataclasses import replace

import pytest
from helpers import DECAY

from pinnsweep.config.load import validated
from pinnsweep.plan.facts import study_facts
from pinnsweep.plan.grid import Grid
from pinnsweep.plan.planner import Planner
from pinnsweep.store import STORE
from pinnsweep.store.specs import read_spec

STUDIES = {
    "usual": {},
    "edge": {"tolerance": 1e-4},
    "fine": {"tolerance": 1e-5},
    "far": {"epsilons": [0.1, 1e-7]},
    "finest": {"tolerance": 1e-14},
}


def planner_for(kind, start):
    keys = {"problem": "p", "train_on": {"t": [start, 1.5]}}
    config = validated({"problems": {"p": DECAY}, "studies": {name: keys | own for name, own in STUDIES.items()}})
    facts = {"p": [replace(study_facts(config, STORE)["usual"]["p"][0], reference_kind=kind)]}
    return Planner(config, {name: Grid(config, name, facts, False) for name in STUDIES}, False, 1)


@pytest.mark.parametrize(
    ("kind", "start", "goals", "networks"),
    [
        ("spectral_elements", 0, [1e-6, 1e-6, 1e-9, 1e-9, 1e-12], 1),
        ("spectral_elements", 1, [1e-6, 1e-6, 1e-9, 1e-9, 1e-12], 3),
        ("scipy", 1, [1e-6] * 5, 1),
    ],
)
def test_only_what_depends_on_the_goal_is_named_by_it(folder, kind, start, goals, networks):
    planner = planner_for(kind, start)
    cells = [grid.cells[0] for grid in planner.grids.values()]
    assert [read_spec(STORE.spec(cell.reference)).goal for cell in cells] == goals
    assert len({cell.reference for cell in cells}) == len(set(goals)) and len({cell.key for cell in cells}) == networks
    for cell in cells:
        jobs = [planner.schedule.measuring[cell.measure_key, 0], *[planner.schedule.training[cell.key, 0]] * start]
        assert {read_spec(STORE.spec(job.stem)).reference for job in jobs} == {STORE.reference(cell.reference)}
