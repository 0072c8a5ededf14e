"""pinnsweep alone: compiling, reach, and steps on less usual networks and CPUs."""

import os
import subprocess
import sys
import tempfile

import numpy as np

from benchmarks.cases import FIVE, Case, problem
from benchmarks.timing import per_step, row, seconds, table
from pinnsweep.api.model import Model
from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.config.settings import Settings
from pinnsweep.geometry.reach import ReachGrid
from pinnsweep.geometry.region import Region
from pinnsweep.solution.network import TimeWindow

FIRST_RUN = """
import sys, time
started = time.perf_counter()
from benchmarks.cases import Case
from pinnsweep.optimizers.presets import ADAM, LM, SSBROYDEN
for stage in (ADAM, LM, SSBROYDEN):
    Case(sys.argv[1], 3, 8, 64).stepper(stage)(1)
print(time.perf_counter() - started)
"""
FIVE_STEPS = """
from benchmarks.cases import FIVE
from benchmarks.timing import per_step
print(*(per_step(case.stepper()) for case in FIVE))
"""


def _in_new_process(code, *arguments, **environment):
    output = subprocess.check_output([sys.executable, "-c", code, *arguments], env=os.environ | environment, text=True)
    return [float(word) for word in output.split()]


def _model(case):
    settings = Settings(case.architecture, case.loss.region.window, (), case.points, "lhs")
    weights = case.weights().repeat(len(problem(case.name).loads), axis=0)
    windows = (TimeWindow(case.loss.scaling),)
    return Model(Checkpoint(problem(case.name).source, settings, windows, 0, weights, [0], None, "", 0, 0, {}))


def main():
    table("First run, from the start of Python to a step of each optimizer", "Cache", "seconds")
    with tempfile.TemporaryDirectory() as cache:
        for label, name in (
            ("empty", "poisson"),
            ("a new equation: the cube", "neohookean"),
            ("a new fourth-order equation", "plate"),
            ("warm", "plate"),
        ):
            row(label, *_in_new_process(FIRST_RUN, name, PINNSWEEP_CACHE=cache))

    table(
        "Reach of the cube with an outside on all sides, milliseconds per network",
        "Network",
        "points",
        "predicting",
        "per epsilon",
    )
    grid = ReachGrid(Region(((0.25, 0.75),) * 3), Region(((0, 1),) * 3))
    for width in (5, 50):
        model, coordinates = (_model(Case("neohookean", 2, width, 8)), dict(zip(("X1", "X2", "X3"), grid.points.T)))
        errors = np.abs(model.evaluate("u1", **coordinates))
        grid.measure(errors, 1.0)
        predicting = seconds(lambda m=model, c=coordinates: m.evaluate("u1", **c))
        row(
            f"2 x {width}",
            f"{len(errors):,}",
            1e3 * predicting,
            1e3 * seconds(lambda e=errors: grid.measure(e, np.median(e))),
        )

    table("Adam, float64", "Case", "microseconds per step")
    small, large = (
        [case._replace(activation=a) for a in ("tanh", "sin", "silu", "relu")] for case in (FIVE[0], FIVE[4])
    )
    others = [
        Case("poisson", 20, 10, 100),
        Case("poisson", 20, 50, 100),
        Case("plate", 2, 10, 250),
        Case("plate", 4, 50, 2500),
    ]
    for case in (*small, *large, *others, FIVE[3]._replace(points=25_000)):
        row(case, 1e6 * per_step(case.stepper()))

    table("Adam, float64, built for AVX2 only (NUMBA_CPU_NAME=haswell)", "Case", "microseconds per step")
    for case, step in zip(FIVE, _in_new_process(FIVE_STEPS, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="")):
        row(case, 1e6 * step)
