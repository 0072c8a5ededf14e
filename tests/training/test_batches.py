"""Batches for Adam, and the part of a study's own points that a round of `lm` takes."""

import numpy as np
import pytest
from helpers import HEAT, Bench, csv, grid_of, ode, plain_loss, problem_of, refusal
from hypothesis import given, settings
from hypothesis import strategies as st

from pinnsweep.config.settings import Architecture
from pinnsweep.engine.kernel.engine import KernelEngine
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.parts import Points
from pinnsweep.plan.cost import train_seconds
from pinnsweep.training.batches import dealt, thinned
from pinnsweep.training.run import Run

NET = Architecture(2, 1, 4, 2)
HALVES = {"method": "adam", "lr": 0.02, "batches": 2}
PINNED = HEAT | {"conditions": [*HEAT["conditions"], "u(0.5, 0.5) = 0.1"]}


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(2, 12), st.integers(5, 700), st.sampled_from(["sobol", "shifted"]), st.integers(1, 3))
def test_the_batches_losses_average_to_the_whole(count, points, sampler, draws):
    loss, random = plain_loss(problem_of(PINNED)), np.random.default_rng(points)
    sample, weights = loss.sample(sampler, points, 0.0, random, draws), random.normal(size=NET.parameters)

    def mean(sample, steps):
        engine = KernelEngine(NET, loss.forms, [sample], "float64")
        return np.mean([np.append(*engine.loss_and_gradient(0, weights, step)) for step in range(steps)], axis=0)

    batches = dealt(loss.forms, sample, count, 2)
    assert mean(batches, count * draws) == pytest.approx(mean(sample, draws), rel=1e-10, abs=1e-12)
    assert points < 32 * count or batches[0].weights.shape[1] <= sample[0].weights.shape[1] / count + 1


def on_a_line(x, weights):
    return Points(x[None, None, None], np.empty((1, 0, len(x))), weights[None])


def test_each_batch_covers_the_region_and_holds_a_heavy_point():
    x = np.random.default_rng(0).permutation(257) / 256
    (batches,) = dealt(plain_loss(problem_of(HEAT)).forms[:1], [on_a_line(x, np.where(x == 0.5, 256.0, 1))], 4, 1)
    for places, weights in zip(batches.inputs[:, 0, 0], batches.weights):
        assert np.diff(np.sort(places)).max() < 7 / 256 and weights[places == 0.5] == [256]


def test_thinned_points_gather_and_still_give_the_integral():
    x, random = (np.arange(4000) + 0.5) / 4000, np.random.default_rng(0)
    peak = np.exp(-(((x - 0.3) / 0.01) ** 2))
    for _ in range(10):
        kept = thinned(on_a_line(x, np.full(4000, 1 / 4000)), [peak, np.zeros(4000)], 300, 1, random)
        places, weights = kept.inputs.ravel(), kept.weights[0]
        assert 280 < len(places) <= 301 and set(places) <= set(x) and (abs(places - 0.3) < 0.02).sum() > 120
        assert weights @ np.exp(-(((places - 0.3) / 0.01) ** 2)) == pytest.approx(0.01 * np.pi**0.5, rel=0.01)
        assert weights @ places**2 == pytest.approx(1 / 3, rel=0.03)


def test_many_given_points_solve_a_layer_and_resume_to_the_same_bits():
    source = ode("1e-2*u'' + u' = 0", "u(0) = 0", "u(1) = 1", exact="1 - exp(-1e2*x)")
    bench, own = Bench(source), grid_of(source, width=5, points=5000).cells[0].settings
    run = bench.run(own)
    states = [{name: each.copy() for name, each in run.state.items()} for _ in run.slices()]
    whole, early = run.finish()[0], states[3]
    assert early["optimizer.points"] < 1000
    assert np.array_equal(bench.run(own, state=early).finish()[0].weights, whole.weights)
    assert np.array_equal(bench.run(own, state=states[0]).finish()[0].weights, whole.weights)
    assert bench.runs(width=5, points=5000)[0]["error"] < 1e-5


@pytest.mark.parametrize(("key", "value"), [("batches", 0), ("beta1", 1), ("beta2", -0.1)])
def test_adams_keys_are_checked(key, value):
    assert key in refusal(HEAT, optimizer={"method": "adam", key: value})
    assert f"lm has no `{key}`" in refusal(HEAT, optimizer={"method": "lm", key: 2 if key == "batches" else 0.5})


def test_noise_that_differs_between_batches_adds_no_points(tmp_path):
    x, found = np.linspace(0, 1, 64), []
    for flip in (0, 1):  # One of the two batches has all the noise.
        noise = np.resize([0, 1, 0, -1], 65)[flip : 64 + flip]
        source = ode("u'' = 0", "u(0) = 0", data=[{"file": csv(tmp_path / "u.csv", x=x, u=x + noise)}])
        problem, own = problem_of(source), grid_of(source, width=3, optimizer=HALVES | {"steps": 100}).cells[0].settings
        run = Run(Loss.of(problem, own), problem.loads, own, [0])
        found.append(max(run.state["optimizer.points"][0] for _ in run.slices()))
    assert found == [own.points] * 2


def test_the_share_done_follows_the_steps_of_a_stage_in_batches():
    (cell,) = grid_of(HEAT, width=16, optimizer=HALVES | {"steps": 200}).cells
    run, seconds = Bench(HEAT).run(cell.settings), [train_seconds(cell.settings, cell.facts)]
    assert all(run.share(seconds) == pytest.approx(run.state["position"][1] / 200) for _ in run.slices())
