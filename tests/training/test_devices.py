"""Whole runs of a stack on PyTorch's device."""

from dataclasses import replace

import numpy as np
import pytest
from gpu import DEVICES, NEEDS_GPU
from helpers import HEAT, ROOT, example, grid_of, ode, problem_of

from pinnsweep.objective.loss import Loss
from pinnsweep.optimizers.presets import ADAM, LBFGS, LM, SSBROYDEN
from pinnsweep.solution.network import Network
from pinnsweep.training import rounds
from pinnsweep.training.chain import training
from pinnsweep.training.watched import WatchedPoints

SHAPES, INVERSE = (example(name)["problems"] for name in ("shapes", "inverse"))
COUNTS = {"file": str(ROOT / "examples/influenza.csv"), "columns": {"t": "day", "I": "in_bed"}}
PERIODIC = HEAT | {"conditions": ["u(x, 0) = sin(2*pi*x)", "u(0, t) = u(1, t)", "u_x(0, t) = u_x(1, t)"], "exact": {}}
FEATURES = {
    "a hole": (SHAPES["annulus"], {}),
    "an inclusion": (SHAPES["inclusion"], {}),
    "periodic inputs": (PERIODIC, {}),
    "two sites": (PERIODIC, {"features": "none"}),
    "fourier": (HEAT, {"features": "fourier"}),
    "windows": (HEAT, {"windows": 2}),
    "data": (INVERSE["outbreak"] | {"data": [COUNTS]}, {}),
    "an eigenvalue": (INVERSE["quantum-oscillator"], {}),
    "an integral": (INVERSE["circuit"], {}),
    "a table": (INVERSE["channel"], {}),
    "an energy": (ode([], "u(0) = 0", energy="(1 + (x > 0.5))*u_x^2/2 + u^4 - u"), {}),
    "one wide layer": (HEAT, {"depth": 1, "width": 300}),
    "too wide to fuse": (HEAT, {"depth": 1, "width": 2100}),
}
EACH_METHOD = ADAM._replace(steps=12), LBFGS._replace(steps=5), SSBROYDEN._replace(steps=5), LM._replace(steps=2)


def runs(source, stages=None, **study):
    """(device or None for the kernel, seeds, state) -> a run."""
    problem, settings = problem_of(source), grid_of(source, **{"width": 6} | study).cells[0].settings
    settings, loss = replace(settings, stages=stages or settings.stages), Loss.of(problem, settings)

    def run(device, seeds, state=None):
        own = replace(settings, engine="torch", device=device) if device else settings
        return training(problem, loss, own, seeds, state)

    return run


@NEEDS_GPU
@pytest.mark.parametrize("name", FEATURES)
def test_each_kind_of_problem_trains_on_cuda_as_on_the_kernel(name):
    source, study = FEATURES[name]
    run, seeds = runs(source, EACH_METHOD, points=128, **study), [3] if "windows" in study else [3, 4]
    for seed, trained in zip(seeds, run("cuda", seeds).finish(), strict=True):
        (alone,) = run(None, [seed]).finish()
        np.testing.assert_allclose(trained.history, alone.history, rtol=1e-4)
        np.testing.assert_allclose(trained.weights, alone.weights, atol=1e-4)


@NEEDS_GPU
@pytest.mark.parametrize(("precision", "error"), [("float64", 1e-9), ("float32", 1e-4)])
def test_the_defaults_solve_a_problem_on_cuda(precision, error):
    run = runs(ode("u'' = -9*u", "u(0) = 0", "u(1) = sin(3)"), precision=precision)("cuda", range(4))
    x = np.linspace(0, 1, 50)
    for trained in run.finish():
        network = Network(run.loss.problem, run.settings.architecture, trained.windows, trained.weights)
        assert np.abs(network.fields(x[:, None], 0)[0] - np.sin(3 * x)).max() < error


def assert_each_seed_trains_as_alone(device, steps):
    """Returns the stack's counts of points after each slice."""
    first = grid_of(HEAT, width=12).cells[0].settings.stages[0]
    run = runs(HEAT, (first._replace(steps=steps),), width=12)
    stack = run(device, [0, 1, 2])
    counts = [tuple(stack.state["optimizer.points"]) for _ in stack.slices()]
    for seed, trained in enumerate(stack.finish()):
        np.testing.assert_allclose(trained.history, run(device, [seed]).finish()[0].history, rtol=1e-4)
    return counts


@pytest.mark.slow
def test_each_seed_of_a_stack_keeps_its_own_pace():
    assert any(len(set(each)) > 1 for each in assert_each_seed_trains_as_alone("cpu", 16))


@DEVICES
def test_a_seed_does_not_depend_on_the_points_of_those_beside_it(device, monkeypatch):
    """Within one round: a GPU rounds by the stack's size, and each new draw of points magnifies that."""
    start = WatchedPoints.start

    def start_unequal(self, load_step, stage, state, own):
        start(self, load_step, stage, state, own)
        own["points"] += 40 * np.array(self.seeds)

    monkeypatch.setattr(WatchedPoints, "start", start_unequal)
    assert len(set(assert_each_seed_trains_as_alone(device, 4)[0])) == 3


@DEVICES
@pytest.mark.parametrize("study", [{"sampler": "auto"}, {"sampler": "shifted", "precision": "float32"}], ids=str)
def test_a_stack_resumes_to_the_same_bits(device, study, monkeypatch):
    stages = tuple(stage._replace(steps=3 if stage.method == "lm" else 14) for stage in EACH_METHOD)
    run = runs(ode("u'' = u^2 - 1", "u(0) = u(1) = 0"), stages, points=32, **study)
    whole = run(device, [0, 1]).finish()
    monkeypatch.setattr(rounds, "SLICE_SECONDS", 1e-9)
    paused = run(device, [0, 1])
    states = [{name: array.copy() for name, array in paused.state.items()} for _ in paused.slices()]
    monkeypatch.undo()
    for index in range(len(stages)):
        *_, state, _ = (state for state in states if state["position"][0] == index)
        for resumed, trained in zip(run(device, [0, 1], state).finish(), whole):
            assert np.array_equal(resumed.weights, trained.weights)
