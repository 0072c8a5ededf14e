"""Whether every seed gets there: Burgers at full accuracy, and problems on which seeds are apt to fail."""

import numpy as np

from benchmarks.presets import measured
from benchmarks.suite import PROBLEMS, trained
from benchmarks.timing import row, table
from benchmarks.workflow import ROOT
from pinnsweep.config.load import load_config
from pinnsweep.measure.cell import Truths
from pinnsweep.plan.grid import checked_grids
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import build_reference

FORMS = {"penalties": {}, "ansatz": {"ansatz": "-sin(pi*x) + t*(1 - x^2)*N"}}


def burgers(forms=FORMS):
    table("Burgers at 4 x 20: relative L2 errors of 5 seeds", "Conditions", "median", "worst", "best", "CPU seconds")
    for name in forms:
        source = PROBLEMS["burgers"] | {"reference": "cole_hopf"} | FORMS[name]
        errors, _, seconds = zip(*trained(source, range(5), 1e-10, width=20, depth=4))
        row(name, *(f"{each(errors):.1e}" for each in (np.median, max, min)), np.median(seconds))


def treacherous():
    table("Errors of 10 seeds at 2 x 32", "Problem", "within 1e-3", "median", "worst", "CPU seconds")
    for cell in checked_grids(load_config(ROOT / "examples/treacherous.yaml"), None)["plain"].cells:
        truths = Truths(build_reference(parse_problem(cell.problem))[1])
        runs = [measured(truths, cell, seed) for seed in range(10)]
        errors, seconds = ([each[column] for each in runs] for column in ("rel_l2_centred", "train_seconds"))
        figures = f"{np.median(errors):.1e}", f"{max(errors):.1e}", np.median(seconds)
        row(cell.axes.problem, sum(error <= 1e-3 for error in errors), *figures)


def main():
    burgers()
    treacherous()
