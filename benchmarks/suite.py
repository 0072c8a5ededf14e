"""The field's problems on default settings. `python -m benchmarks.suite CASE ...` runs some of the forward ones."""

import sys
from pathlib import Path

import numpy as np

from benchmarks import inverse
from benchmarks.published import PUBLISHED, VARIABLE, with_data
from benchmarks.timing import row, table
from pinnsweep.config.load import validated
from pinnsweep.config.yaml_file import read_yaml
from pinnsweep.objective.loss import Loss
from pinnsweep.plan.grid import checked_grids
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import build_reference
from pinnsweep.solution.network import Network
from pinnsweep.training.chain import training

_STATED = read_yaml(Path(__file__).with_suffix(".yaml"))
PROBLEMS, CASES = PUBLISHED | _STATED["problems"], _STATED["cases"]
SEEDS = range(3)


def trained(source, seeds, goal, **study):
    """Per seed: the relative L2 error of all fields stacked, the parameters and the CPU seconds."""
    config = validated({"problems": {"p": source}, "studies": {"s": {"problem": "p"} | study}})
    cell = checked_grids(config, None)["s"].cells[0]
    problem, settings = parse_problem(cell.problem), cell.settings
    reference, loss = build_reference(problem, goal)[1], Loss.of(problem, settings)
    if own := reference.own_points():
        (points, truth), weights = own, np.ones(len(own[0]))
    else:
        points, weights = problem.pieces_of(problem.domain, 0).quadrature()
        truth = reference.fields(points, 0)
    for seed in seeds:
        run = training(problem, loss, settings, [seed])
        run.warm_up()
        result = run.finish()[0]
        found = Network(problem, settings.architecture, result.windows, result.weights).fields(points, 0)
        yield (
            np.sqrt(((found - truth) ** 2 @ weights).sum() / (truth**2 @ weights).sum()),
            result.weights.size,
            result.seconds,
        )


def forward(names):
    table("Relative L2 errors of 3 seeds", "Case", "network", "median", "worst", "target", "parameters", "CPU seconds")
    for name in names:
        study = dict(CASES[name])
        problem, changes, target = study.pop("problem"), study.pop("changes", {}), float(study.pop("target"))
        if not (source := with_data(problem) if study.pop("file", False) else PROBLEMS[problem]):
            row(name, f"needs its data file in ${VARIABLE}", *[""] * 5)
            continue
        errors, parameters, seconds = zip(*trained(source | changes, SEEDS, target / 100, **study))
        network = f"{study.get('depth', 2)} x {study['width']}" + (", windows" if "windows" in study else "")
        figures = (f"{each:.1e}" for each in (np.median(errors), max(errors), target))
        row(name, network, *figures, f"{max(parameters):,}", f"{np.median(seconds):.0f} ({max(seconds):.0f})")


def main():
    forward(CASES)
    inverse.published()


if __name__ == "__main__":
    forward(sys.argv[1:] or CASES)
