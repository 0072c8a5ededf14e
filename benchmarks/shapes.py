"""Errors on shapes and materials under the default settings, and the cost of many holes."""

import numpy as np

from benchmarks.presets import SEEDS, measured
from benchmarks.timing import row, seconds, table
from benchmarks.workflow import ROOT
from pinnsweep.config.load import BUILT_IN, load_config, validated
from pinnsweep.geometry.focus import unfocused
from pinnsweep.measure.cell import Truths
from pinnsweep.objective.loss import Loss
from pinnsweep.plan.grid import checked_grids
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import build_reference


def _cell(problem):
    config = {"problems": {"p": problem}, "studies": {"s": {"problem": "p", "width": 12}}}
    return checked_grids(validated(config), None)["s"].cells[0]


def _plate(columns, rows):
    centres = (np.mgrid[:columns, :rows].reshape(2, -1).T + 0.5).tolist()
    shapes = {f"h{i}": {"centre": {"x": x, "y": y}, "radius": 0.3} for i, (x, y) in enumerate(centres)}
    return {
        "domain": {"x": [0, columns], "y": [0, rows]},
        "shapes": shapes,
        "region": " - ".join(["box", *shapes]),
        "fields": ["u"],
        "equations": "u_xx + u_yy = -1",
        "conditions": "u = 0 on boundary",
    }


def _check_and_sample(problem):
    cell = _cell(problem)
    loss = Loss.of(parse_problem(cell.problem), cell.settings)
    loss.draw([unfocused()] * loss.summands, cell.settings.points, 0, np.random.default_rng(0))


def main():
    table("A perforated plate", "Holes", "seconds to check and sample")
    for columns, rows in ((10, 10), (40, 25)):
        row(columns * rows, seconds(lambda: _check_and_sample(_plate(columns, rows))))  # noqa: B023
    table("Errors of 3 seeds at 2 x 12", "Problem", "median", "worst", "CPU seconds")
    for name, problem in load_config(ROOT / "examples/shapes.yaml").problems.items():
        if name not in BUILT_IN:
            cell = _cell(problem)
            truths = Truths(build_reference(parse_problem(cell.problem))[1])
            runs = [measured(truths, cell, seed) for seed in SEEDS]
            errors = [each["rel_l2_centred"] for each in runs]
            row(name, np.median(errors), max(errors), np.median([each["train_seconds"] for each in runs]))
