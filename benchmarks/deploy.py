"""A trained network in use: exported to C and to ONNX, and through `evaluate` beside the first release."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime

import pinnsweep
from benchmarks.timing import row, table
from benchmarks.workflow import RELEASE, ROOT, released_tree

POINTS = 10**6
CASES = [
    ("burgers", 2, 10, "u", False),
    ("burgers", 2, 10, "u", True),
    ("burgers", 2, 10, "u_xx", True),
    ("poisson", 1, 20, "u", True),
    ("burgers", 2, 90, "u", True),
]
CALLER = """
#include <stdio.h>
#include <time.h>
void net(const double *, double *);
int main(void) {
    double sum = 0, u;
    clock_t started = clock();
    for (int i = 0; i < 1000000; i++) { net((double[]){i % 1000 / 499.5 - 1, i / 1000 / 999.}, &u); sum += u * u; }
    printf("%g %.17g", 1e3 * (clock() - started) / CLOCKS_PER_SEC, sum);
}
"""
# The release writes the checkpoints, since both versions open its format.
WRITER = """
import json, sys
from dataclasses import replace
from pathlib import Path
import numpy as np
from benchmarks.cases import Case
from benchmarks.features import _model
from pinnsweep.checkpoint.store import write_checkpoint
for i, (name, depth, width, _, trusted) in enumerate(json.loads(sys.argv[1])):
    made = _model(Case(name, depth, width, 8)).checkpoint
    trust = {"metric": "rel_l2", "error": 0.0, "tolerance": 1.0, "meets_tolerance": True, "epsilon": None,
             "distance": 0.0, "measured_on": made.settings.box, "range": "", "checkpoint": ""} if trusted else None
    write_checkpoint(Path(f"{i}.safetensors"), replace(made, losses=np.zeros(1), history=np.zeros((1, 2)), trust=trust))
"""
TIMER = f"""
import json, sys, time, timeit
import numpy as np
import pinnsweep
for i, (*_, expression, _) in enumerate(json.loads(sys.argv[1])):
    model, random = pinnsweep.load(f"{{i}}.safetensors"), np.random.default_rng(0)
    points = {{name: random.uniform(0, 1, {POINTS}) for name in model.coordinates}}
    call = lambda: model.evaluate(expression, **points)
    print(np.abs(call()).sum(), min(timeit.repeat(call, timer=getattr(time, sys.argv[2]), number=1, repeat=7)))
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        _exported(Path(folder))
        _evaluated(Path(folder))


def _exported(folder):
    model = pinnsweep.train("burgers", width=10, depth=2)
    t, x = (each.ravel() for each in np.meshgrid(np.linspace(0, 1, 1000), np.linspace(-1, 1, 1000), indexing="ij"))
    u = model.evaluate("u", x=x, t=t)
    table(f"{model}, error {model.trust['error']:.2g}", "As", "nanoseconds per point", "bytes")
    model.export(folder / "net.c")
    (folder / "main.c").write_text(CALLER)
    for flags in (["-O2"], ["-O3", "-march=native", "-ffast-math"]):
        subprocess.run(["cc", "-std=c99", *flags, "-c", "net.c"], cwd=folder, check=True)
        subprocess.run(["cc", "-O2", "main.c", "net.o", "-lm"], cwd=folder, check=True)
        took, total = min([*map(float, subprocess.check_output(folder / "a.out").split())] for _ in range(3))
        assert np.isclose(total, u @ u, rtol=1e-10)
        size = subprocess.check_output(["size", folder / "net.o"], text=True).splitlines()[1].split()[3]
        row(f"C, `{' '.join(flags)}`", took, f"{int(size):,}")

    model.export(folder / "net.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, points = onnxruntime.InferenceSession(folder / "net.onnx", options), np.column_stack([x, t])
    for count in (1, 1000):
        started = time.process_time()
        found = [session.run(None, {"coordinates": points[i : i + count]})[0] for i in range(0, 1000 * count, count)]
        took = 1e6 * (time.process_time() - started) / count
        assert np.allclose(np.vstack(found)[:, 0], u[: 1000 * count], rtol=0, atol=1e-12)
        row(f"ONNX Runtime, {count:,} per call", took, f"{(folder / 'net.onnx').stat().st_size:,}")


def _evaluated(folder):
    released_tree(folder)
    cores = len(os.sched_getaffinity(0))

    def printed(code, tree, *arguments, threads=1):
        environment = os.environ | {"PYTHONPATH": str(tree / "src"), "OMP_NUM_THREADS": str(threads)}
        command = [sys.executable, "-c", code, json.dumps(CASES), *arguments]
        return np.array(subprocess.check_output(command, cwd=folder, env=environment).split(), float).reshape(-1, 2)

    printed(WRITER, folder)
    old, new = (printed(TIMER, tree, "process_time") for tree in (folder, ROOT))
    threaded = printed(TIMER, ROOT, "perf_counter", threads=cores)
    assert np.allclose(old[:, 0], new[:, 0], rtol=1e-12) and (new[:, 0] == threaded[:, 0]).all()
    columns = "expression", "range checked", RELEASE, "one thread", "ratio", f"{cores} threads", "ratio"
    table("evaluate on a million points, milliseconds", "Network", *columns)
    for (name, depth, width, expression, trusted), *times in zip(CASES, old[:, 1], new[:, 1], threaded[:, 1]):
        before, one, many = (1e3 * each for each in times)
        case = f"{name} {depth} x {width}", expression, "yes" if trusted else "no"
        row(*case, before, one, before / one, many, before / many)
