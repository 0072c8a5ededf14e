"""One large network on one core and on several, through `pinnsweep.train`."""

import io
import os
import time
from contextlib import redirect_stderr
from unittest import mock

import numpy as np

import pinnsweep
from benchmarks.timing import row, table
from pinnsweep.threads import MOST_THREADS

CASES = {
    "burgers 2 x 32, auto": ("burgers", {"width": 32}),
    "burgers 2 x 90, 2,500 points, 1,000 steps of adam": (
        "burgers",
        {"width": 90, "points": 2500, "optimizer": {"method": "adam", "steps": 1000}},
    ),
    "burgers 4 x 50, 10,000 points, 100 steps of lbfgs": (
        "burgers",
        {"width": 50, "depth": 4, "points": 10_000, "optimizer": {"method": "lbfgs", "steps": 100}},
    ),
}


def timed(threads, problem, study):
    with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(threads)), redirect_stderr(io.StringIO()):
        started, model = time.perf_counter(), pinnsweep.train(problem, **study)
        return time.perf_counter() - started, model.checkpoint.weights


def main():
    cores = min(len(os.sched_getaffinity(0)), MOST_THREADS)
    table("Seconds to train one network", "Case", "one core", f"{cores} cores", "ratio", "same bits")
    for name, (problem, study) in CASES.items():
        method = study.get("optimizer", {"method": "lm"})["method"]
        timed(1, problem, study | {"optimizer": {"method": method, "steps": 2}})  # Compiles.
        (alone, weights), (together, same) = (timed(threads, problem, study) for threads in (1, cores))
        row(name, alone, together, alone / together, "yes" if np.array_equal(weights, same) else "NO")
