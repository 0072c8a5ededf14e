from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import DECAY, HEAT, Bench, grid_of, ode, refusal

import pinnsweep
from pinnsweep.checkpoint.arrays import read_arrays, write_arrays
from pinnsweep.config.schema import MAX_AUTO_WINDOWS
from pinnsweep.optimizers.presets import LM
from pinnsweep.training import rounds
from pinnsweep.training.windows import Control, window_losses

SPRING = ode("u'' = -u", "u(0) = 0", "u'(0) = 1", span=(0, 30), exact="sin(x)")
BRIEF = {"method": "lm", "steps": 24}


@pytest.mark.parametrize(
    ("source", "study"),
    [
        (SPRING, {"windows": 10}),
        (ode("u' = -u", "u(2) = 1", span=(0, 2), exact="exp(2 - x)"), {}),
        (DECAY | {"load": {"k": [1, 2]}, "equations": "y' = -k*y", "exact": "exp(-k*t)"}, {}),
        (ode("u'' = -u", span=(0, 4), ansatz="x + x^2*N", exact="sin(x)"), {}),
        (HEAT, {"train_on": {"x": [0, 0.5], "t": [0.5, 2]}, "windows": 2}),
        (
            ode("diff((1 + (x > 1))*u', x) = 0", "u(0) = 0", "u'(0) = 1", span=(0, 2), exact="min(x, (1 + x)/2)"),
            {"windows": 2},
        ),
        (ode("u'' = -u", "u(0) = 0", "u'(0)^2 + u'(0) = 2", span=(0, 6), exact="sin(x)"), {}),
        (DECAY, {"engine": "torch", "windows": 2}),
    ],
    ids=[
        "second order",
        "backwards",
        "loads",
        "ansatz",
        "moved faces",
        "a switch on an edge",
        "a nonlinear start",
        "torch",
    ],
)
def test_a_chain_solves_the_whole_problem(source, study):
    study = {"width": 5, "windows": 3, "optimizer": BRIEF} | study
    (run,) = Bench(source).runs(**study)
    assert run["error"] < 1e-3 and run["test_loss"] < 1e-6 and not run["overfit"]
    assert run["parameters"] == study["windows"] * grid_of(source, **study).cells[0].settings.architecture.parameters


def test_a_chain_sees_no_reference_and_carries_its_own_error_on():
    bench = Bench(DECAY)
    bench.truths.reference.jet = None
    chain = bench.train(bench.settings([LM._replace(steps=2)], windows=2, width=4))
    longer = bench.train(bench.settings([LM._replace(steps=20)], windows=2, width=4))
    _, (second, _) = window_losses(replace(chain.solution, problem=bench.problem), chain.settings, None)
    met = chain.solution.fields(np.array([[1.0]]), 0).item()
    assert (
        abs(met - np.exp(-1)) > 1e-5
        and second.reference(bench.problem.field(0)._replace(site=(1.0,)), np.array([[1.0]]), 0) == met
    )
    assert longer.solution.fields(np.array([[2.0]]), 0) == pytest.approx(np.exp(-2), rel=1e-4)


def test_auto_goes_by_the_solutions_own_size():
    """Over this time it falls by twenty orders."""
    source = DECAY | {"domain": {"t": [0, 46]}}
    chain = Bench(source).train(grid_of(source, width=5, windows="auto").cells[0].settings)
    times = np.linspace(0, 46, 20)[:, None]
    assert 2 < len(chain.windows) < 20
    np.testing.assert_allclose(chain.solution.fields(times, 0), np.exp(-times.T), rtol=1e-3)


def test_a_solution_may_die_out():
    (run,) = Bench(DECAY | {"domain": {"t": [0, 900]}}).runs(width=4, windows="auto", optimizer=BRIEF)
    assert run["status"] == "ok" and run["error"] < 1e-4 and run["window_count"] < 60


@pytest.mark.parametrize("windows", ["auto", 1], ids=["a chain", "a run with a pilot"])
def test_training_resumes_from_any_saved_slice_to_the_same_bits(windows, monkeypatch, tmp_path):
    source = ode("u' = cos(x^2)", "u(0) = 0", span=(0, 4.5), reference="none")
    bench, settings = Bench(source), grid_of(source, width=4, windows=windows).cells[0].settings
    settings = replace(settings, stages=tuple(stage._replace(steps=min(stage.steps, 18)) for stage in settings.stages))
    monkeypatch.setattr(rounds, "SLICE_SECONDS", 1e-4)
    run = bench.run(settings)
    states = [{name: array.copy() for name, array in run.state.items()} for _ in run.slices()]
    whole = run.finish()[0]
    monkeypatch.undo()
    assert whole.steps > 18 * max(2, len(whole.windows)), "no window was rejected, or no pilot needed"
    for state in states[1 :: len(states) // 4]:
        write_arrays(tmp_path / "state", "state", state)
        saved = {name: array.copy() for name, array in read_arrays(tmp_path / "state", "state")[0].items()}
        resumed = bench.run(settings, state=saved).finish()[0]
        assert np.array_equal(resumed.weights, whole.weights) and resumed.windows == whole.windows


@pytest.mark.parametrize(
    ("loss", "most"),
    [
        (lambda length, at: (10 * length) ** 12 * 1e-12, 15),
        (lambda length, at: 1e-4, 12),  # Shorter windows do not help.
        (lambda length, at: (length / (1e-5 + at)) ** 12 * 1e-12, 40),  # A thin layer at the start.
        (lambda length, at: length**4 * 1e6, MAX_AUTO_WINDOWS),
        (lambda length, at: np.inf, MAX_AUTO_WINDOWS),
    ],
)
def test_the_control_covers_the_time_with_few_windows(loss, most):
    control, reached, count = Control(0.3), 0.0, 0
    for _ in range(3 * most):
        stands, following = control.after(loss(control.length, reached), reached, count)
        control, reached, count = following, reached + stands * control.length, count + stands
        if reached > 1 - 1e-12:
            break
    assert reached == pytest.approx(1) and count <= most


@pytest.mark.parametrize(
    ("source", "study", "cause"),
    [
        ("poisson", {"windows": 2}, "it has no time"),
        ("fracture", {"windows": "auto"}, "it has no time"),
        (ode("u' = u", "u(0.5) = 1"), {"windows": 2}, "not at an end of x"),
        (HEAT | {"conditions": [*HEAT["conditions"], "u(0, 1) = 0"]}, {"windows": 2}, "is not at the start of t"),
        (DECAY, {"windows": "auto", "scale": False}, "needs `scale`"),
        (DECAY, {"windows": 0}, "from 1 to 1000, or `auto`"),
        (DECAY, {"windows": 2.5}, "from 1 to 1000, or `auto`"),
    ],
)
def test_what_cannot_be_chained_is_refused(source, study, cause):
    message = refusal(source, **study)
    assert "studies.s.windows" in message and cause in message


@pytest.mark.slow
def test_windows_are_an_axis_through_to_the_report(folder):
    study = {
        "problem": "p",
        "width": [4, 5],
        "windows": [1, 2, "Auto"],
        "seeds": 2,
        "against_largest": True,
        "train_on": {"x": [0, 6]},
    }
    source = SPRING | {"domain": {"x": [0, 9]}}
    folder.report({"problems": {"p": source}, "optimizers": {"o": BRIEF}, "studies": {"s": study | {"optimizer": "o"}}})
    runs = folder.table("s").query("width == 5")
    assert (runs["parameters"] == 46 * runs["window_count"]).all() and runs["windows"].unique().tolist() == [
        "1",
        "2",
        "auto",
    ]
    assert (
        runs["rel_l2_largest"] <= 1.01 * (runs["rel_l2"] + runs.groupby("windows")["rel_l2"].transform("max"))
    ).all()
    assert "windows auto" in folder.verdict("s")
    model, x = pinnsweep.load(folder.folder / runs["checkpoint"].iloc[-1]), np.linspace(0, 6.05, 50)
    np.testing.assert_allclose(model.evaluate("u_x", x=x), np.cos(x), atol=1e-3)
    np.testing.assert_allclose(
        model.to_torch()(torch.tensor(x[:, None])).detach()[:, 0], model.evaluate("u", x=x), atol=1e-12
    )
    reach = folder.table("s", "reach").query("width == 5 and windows == 'auto' and epsilon == 1e-2")["reach"]
    assert (reach > 0.05).all(), "the last window serves outside"
