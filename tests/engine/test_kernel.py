import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, plain_loss, problem_of

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.objective.loss import Points

EXACT = {"tanh": np.tanh, "sin": np.sin, "silu": lambda x: x / (1 + np.exp(-x)), "relu": lambda x: np.maximum(x, 0)}
TRAIN = """
from helpers import DECAY, Bench
from pinnsweep.optimizers.presets import ADAM
bench = Bench(DECAY)
print(bench.train(bench.settings([ADAM._replace(steps=20)], sampler="grid")).losses[0])
"""


def activation(name, x, precision):
    """Through a network of one neuron whose weights are 1."""
    form = plain_loss(problem_of({"domain": {"x": [0, 1]}, "fields": ["u"], "equations": ["u = 0"]})).forms[0]
    points = Points(x[None, None, None], np.zeros((1, 0, len(x))), np.ones((1, len(x))))
    return KernelEngine(Architecture(1, 1, 1, 1, name), [form], [[points]], precision).values(
        0, np.array([1.0, 0, 1, 0])
    )[0]


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("name", EXACT)
def test_activations_are_accurate_to_a_few_ulp(name, precision):
    random = np.random.default_rng(0)
    x = np.concatenate(
        [random.uniform(-3, 3, 100_000), random.uniform(-60, 60, 50_000), 10 ** random.uniform(-30, 12, 50_000)]
    )
    x = x.astype(precision)
    exact = EXACT[name](x.astype(np.longdouble))
    ulps = np.abs(activation(name, x, precision) - exact) / np.spacing(np.abs(exact).astype(precision))
    assert ulps.max() <= 5


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("name", EXACT)
def test_nan_propagates_and_stays_in_its_lane(name, precision):
    result = activation(name, np.array([0.5, np.nan, -1e30, 1e30]), precision)
    assert np.isnan(result).tolist() == [False, True, False, False]


def start(cache, **environment):
    environment |= {"PINNSWEEP_CACHE": str(cache), "PYTHONPATH": str(ROOT / "tests")}
    return subprocess.Popen(
        [sys.executable, "-c", TRAIN], env=os.environ | environment, stdout=subprocess.PIPE, text=True
    )


def result(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return float(output)


@pytest.mark.slow
def test_the_cache_is_safe_to_share(tmp_path):
    def kernels():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "kernels").iterdir()}

    (loss,) = {result(process) for process in [start(tmp_path) for _ in range(3)]}
    cold = kernels()
    assert result(start(tmp_path)) == loss and kernels() == cold

    damaged = min(cold)
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert result(start(tmp_path)) == loss

    if platform.machine() == "x86_64":  # Another node, with an older CPU.
        assert result(start(tmp_path, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="")) == pytest.approx(loss, rel=1e-10)
        assert len(kernels()) == 2 * len(cold)


@pytest.mark.slow
def test_training_needs_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    assert result(start(tmp_path / "file" / "cache")) > 0
