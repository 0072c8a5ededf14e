"""Trained networks against the values that independent programs gave."""

import numpy as np
import pytest
from helpers import Bench


def curve(measured, name):
    return {round(row["load"], 2): row["value"] for row in measured["quantities"] if row["quantity"] == name}


@pytest.mark.slow
def test_lm_solves_poisson_in_nine_seeds_of_ten():
    results = Bench("poisson").measured(
        range(40),
        width=20,
        depth=1,
        optimizer={"method": "lm", "steps": 40},
        train_on={"x": ["-pi", "-pi/3"]},
        points=100,
    )
    assert sum(each["run"]["rel_l2"] <= 1e-5 for each in results) >= 36


@pytest.mark.parametrize(
    ("width", "optimizer"),
    [
        (12, "auto"),
        *(pytest.param(*each, marks=pytest.mark.slow) for each in [(5, "auto"), (40, "auto"), (10, "lbfgs")]),
    ],
)
def test_the_bar_breaks_where_it_should_and_hides_no_crack(width, optimizer):
    (measured,) = Bench("fracture").measured(width=width, optimizer=optimizer)
    elastic, cracked = curve(measured, "elastic_energy"), curve(measured, "fracture_energy")
    assert elastic[0.6] == pytest.approx(0.18, rel=1e-3) and cracked[0.6] < 1e-3
    for load in (0.65, 0.8, 1.0):
        assert cracked[load] == pytest.approx(0.05, rel=0.15) and elastic[load] < 0.01
    assert not measured["run"]["overfit"]


@pytest.mark.slow
def test_no_seed_of_a_narrow_network_hides_a_crack():
    """Narrow networks need the largest weights, and come closest to slipping between the points."""
    runs = [each["run"] for each in Bench("fracture").measured(range(12), width=3)]
    assert not any(run["overfit"] for run in runs) and max(run["rel_l2"] for run in runs) < 0.5


def test_a_crack_hidden_between_fixed_points_is_flagged():
    (measured,) = Bench("fracture").measured(width=10, optimizer="lbfgs", sampler="grid", points=20)
    assert measured["run"]["overfit"] and measured["run"]["test_loss"] > 2 * measured["run"]["loss"]


@pytest.mark.slow
def test_the_cube_finds_the_true_energy_not_the_papers():
    (measured,) = Bench("neohookean").measured(width=4, points=343)
    for name, expected in {"energy": [0.010629, 0.236539, 0.856472], "stress": [0.20884, 0.88921, 1.57141]}.items():
        np.testing.assert_allclose([curve(measured, name)[load] for load in (0.1, 0.5, 1)], expected, rtol=3e-3)


def test_a_moved_face_takes_the_references_values():
    heat = {
        "domain": {"x": [0, 1], "t": [0, 1]},
        "fields": ["u"],
        "equations": ["u_t = u_xx/10"],
        "exact": "exp(-t/10)*cos(x)",
    }
    heat |= {"conditions": ["u_x(0, t) = 0", "u(1, t) = exp(-t/10)*cos(1)"], "ansatz": "cos(x) + t*N"}
    (measured,) = Bench(heat).measured(width=5, points=200, train_on={"x": [0.3, 0.8], "t": [0.5, 1]}, derivatives=2)
    assert measured["run"]["rel_l2"] < 1e-5 and measured["run"]["rel_l2_u_xx"] < 1e-3
    assert measured["run"]["test_rel_l2"] > 10 * measured["run"]["rel_l2"]


@pytest.mark.parametrize(("equation", "end"), [("y' = -y^1.5", 50), ("y' = -y*log(y/0.01)", 10)])
def test_an_equation_that_needs_a_positive_solution(equation, end):
    source = {"domain": {"t": [0, end]}, "fields": ["y"], "equations": equation, "conditions": "y(0) = 1"}
    assert [each["run"]["rel_l2"] < 1e-3 for each in Bench(source).measured(range(3), width=6)] == [True] * 3


def test_a_condition_counts_however_small_its_coefficient():
    source = {"domain": {"x": [0, 1e-6]}, "fields": ["c"], "equations": "4e-15*c'' = 0", "exact": "1 - 2.5e5*x"}
    source["conditions"] = ["c(0) = 1", "4e-15*c'(1e-6) = -1e-9"]
    for ansatz in ({}, "1 + x*N"):
        assert Bench(source | {"ansatz": ansatz}).measured(width=3)[0]["run"]["rel_l2"] < 1e-6
