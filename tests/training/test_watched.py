"""The default sampler and optimizer."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import DECAY, HEAT, Bench, example, grid_of, ode, refusal

from pinnsweep.optimizers.presets import LM

LAYER = ode("1e-3*u'' + u' = 0", "u(0) = 0", "u(1) = 1", exact="1 - exp(-1e3*x)")
WAVES = ode("u'' = -3600*sin(60*x)", "u(0) = 0", "u(1) = sin(60)", exact="sin(60*x)")


def default(source, **study):
    return grid_of(source, **study).cells[0].settings


def test_points_are_added_until_the_network_cannot_fit_them():
    bench, settings = Bench(WAVES), default(WAVES, width=16, optimizer={"method": "lm", "steps": 90})
    fixed = bench.train(replace(settings, points=24, sampler="sobol", most_points=0))
    watched = bench.train(replace(settings, points=24))
    points = np.linspace(0, 1, 1001)[:, None]
    errors = [np.abs(each.solution.fields(points, 0) - np.sin(60 * points.T)).max() for each in (fixed, watched)]
    assert fixed.losses[0] < 1e-12 and errors[0] > 0.1 and errors[1] < 1e-3


def test_points_gather_in_a_thin_layer():
    assert np.median([run["error"] for run in Bench(LAYER).runs(range(3), width=6)]) < 1e-3


def test_the_network_that_is_kept_is_the_best_on_unseen_points():
    bench = Bench(DECAY)
    good = bench.settings([LM._replace(steps=12)], sampler="auto")
    spoilt = replace(
        good,
        stages=(
            *good.stages,
            grid_of(DECAY, optimizer={"method": "adam", "steps": 20, "lr": 0.3}).cells[0].settings.stages[0],
        ),
    )
    assert np.array_equal(bench.train(spoilt).weights, bench.train(good).weights)


@pytest.mark.parametrize("steps", [3, 8, 40])
def test_a_march_of_any_length_ends_on_the_whole_time(steps):
    bench = Bench(DECAY)
    run = bench.run(bench.settings([LM._replace(steps=steps, march=True)], sampler="auto"))
    assert run.finish()[0].losses[0] < 1e-2 * run.state["first_loss"][0]


def test_a_count_of_points_means_fixed_ones_unless_the_sampler_is_named():
    found = [default(HEAT, **study) for study in ({}, {"points": 100}, {"points": 100, "sampler": "auto"})]
    assert [(each.sampler, each.most_points) for each in found] == [("auto", 8192), ("sobol", 0), ("auto", 0)]
    assert "follows a residual" in refusal("fracture", sampler="auto")


@pytest.mark.parametrize(
    "problem", [HEAT, DECAY, "fracture", "neohookean", example("textbook")["problems"]["membrane"]]
)
def test_auto_is_the_same_at_every_width(problem):
    assert len({default(problem, width=width).stages for width in (2, 16, 64, 256)}) == 1


def test_a_start_in_a_false_minimum_gives_way_to_another():
    blasius = example("textbook")["problems"]["blasius"]
    bench, settings = Bench(blasius), default(blasius, width=4)
    once = replace(settings, stages=(settings.stages[0]._replace(restarts=False),))
    # Howarth's value of f''(0), from which f(1) follows as a series.
    wanted = 0.332057 / 2 - 0.332057**2 / 240 + 11 * 0.332057**3 / 161280
    errors = [
        [abs(bench.train(each, seed).solution.fields(np.array([[1.0]]), 0).item() - wanted) for seed in range(8)]
        for each in (once, settings)
    ]
    assert max(errors[0]) > 1e-2 and max(errors[1]) < 1e-5


def test_a_collapse_to_the_unstable_state_is_followed_by_a_march():
    source = HEAT | {
        "equations": "u_t = u_xx/10 + 12*u*(1 - u)",
        "conditions": ["u(x, 0) = 0.02", "u_x(0, t) = u_x(1, t) = 0"],
        "domain": {"x": [0, 1], "t": [0, 1]},
        "exact": "1/(1 + 49*exp(-12*t))",
    }
    bench, settings = Bench(source), default(source, width=4)
    (solve, _), end = settings.stages, np.array([[0.5, 1.0]])
    for march, wanted in ((False, 0), (True, 1)):
        network = bench.train(replace(settings, stages=(solve._replace(march=march),))).solution
        assert network.fields(end, 0).item() == pytest.approx(wanted, abs=0.05)


def test_a_network_far_larger_than_its_steps_is_no_worse():
    narrow, wide = (Bench(DECAY).runs(width=width, optimizer={"method": "lm", "steps": 24})[0] for width in (4, 100))
    assert wide["parameters"] > 10_000 and wide["error"] < max(narrow["error"], 1e-9) < 1e-5


@pytest.mark.parametrize(
    ("name", "width"),
    [
        ("flame", 8),
        ("outbreak", 8),
        *(pytest.param(*each, marks=pytest.mark.slow) for each in [("kinetics", 8), ("quench", 3)]),
    ],
)
def test_treacherous_problems_are_solved_by_small_networks(name, width):
    runs = Bench(example("treacherous")["problems"][name]).runs(range(2), width=width)
    assert max(run["error"] for run in runs) < 1e-3


def test_the_pilot_leads_past_a_false_minimum_on_pytorch_too():
    flame = example("treacherous")["problems"]["flame"]
    bench, settings = Bench(flame), default(flame, width=8, engine="torch")
    first, guided, solve, *_ = settings.stages
    for stages, is_solved in (((first,), False), ((first, guided, solve._replace(steps=24)), True)):
        network = bench.train(replace(settings, stages=stages)).solution
        assert (abs(network.fields(np.array([[100.0]]), 0).item() - 0.2755846) < 1e-2) == is_solved
