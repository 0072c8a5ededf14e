import numpy as np
import pytest
from helpers import HEAT, Bench, example, grid_of, ode, problem_of

from pinnsweep.objective.features import features
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.singularities import singularities, taper
from pinnsweep.problem.calculus import differentiate
from pinnsweep.problem.evaluate import on_points

PAIRS = ["u(0, t) = u(1, t)", "u_x(0, t) = u_x(1, t)"]
RING = HEAT | {"conditions": ["u(x, 0) = sin(2*pi*x)", *PAIRS], "exact": "exp(-4*kappa*pi^2*t)*sin(2*pi*x)"}
SQUARE = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"], "equations": "u_xx + u_yy = 0"}
ENERGY = {"domain": {"x": [0, 1]}, "fields": ["u"], "energy": "u_xx^2/2 + 50*u^2 - cos(2*pi*x)*u"}
CARRIED = RING | {"fields": ["u", "w"], "equations": ["u_t = u_xx", "w_t = u"]}
CHANNEL = SQUARE | {
    "fields": ["u", "v", "p"],
    "equations": ["u_xx + u_yy = p_x", "v_xx + v_yy = p_y", "u_x + v_y = 0"],
    "conditions": [
        *(f"{each}(0, y) = {each}(1, y)" for each in ("u", "u_x", "v", "v_x")),
        *(f"{each}(x, 0) = {each}(x, 1) = 0" for each in "uv"),
    ],
}


def inputs(source, kind="auto", **train_on):
    problem = problem_of(source | {"exact": {}})
    return features(problem, problem.narrowed(train_on) if train_on else problem.domain, kind)


def starting(value, *sides):
    return HEAT | {"conditions": [f"u(x, 0) = {value}", *sides]}


@pytest.mark.parametrize(
    ("source", "periodic"),
    [
        (RING, True),
        (RING | {"equations": "u_t = diff((2 + cos(4*pi*x))*u_x, x)"}, True),
        (RING | {"conditions": [], "ansatz": "sin(2*pi*x) + t*N"} | {"conditions": PAIRS}, True),
        (ode("u'' = sin(2*pi*x)", "u(0) = u(1)", "u'(0) = u'(1)", "u(0) = 0"), True),
        (ENERGY | {"conditions": ["u(0) = u(1)", "u_x(0) = u_x(1)"]}, True),
        (CARRIED | {"conditions": [*RING["conditions"], "w(x, 0) = 1"]}, True),
        (CHANNEL | {"conditions": [*CHANNEL["conditions"], "p(0, 0) = 0"]}, True),
        (HEAT, False),
        (ENERGY | {"conditions": "u(0) = u(1)"}, False),
        (CARRIED | {"conditions": [*RING["conditions"], "w(x, 0) = x"]}, False),
        (CHANNEL | {"conditions": [*CHANNEL["conditions"], "p(0, y) = 8", "p(1, y) = 0"]}, False),
        (ode("2e11*u'' - 2e11*u = x", "u(0) = u(1)", "u'(0) = u'(1)"), False),
        (RING | {"equations": "u_t = u_xx + x"}, False),  # Its continuation is not smooth,
        (RING | {"equations": "u_t = diff((1 + (x > 0.5))*u_x, x)"}, False),
        (RING | {"conditions": PAIRS, "ansatz": "x*(1 - x) + t*N"}, False),
        (starting("x", "u(0, t) + 1 = u(1, t)", PAIRS[1]), False),  # or it does not repeat.
        (starting("cos(pi*x)", "u(0, t) = -u(1, t)", "u_x(0, t) = -u_x(1, t)"), False),
        (ode("u'' = 1", "u(0) = u(1)", "u(0.5) = 0"), False),
    ],
)
def test_an_axis_is_periodic_only_where_the_solution_continues_smoothly(source, periodic):
    assert inputs(source).periodic == (0,) * periodic


def test_rounding_costs_a_periodic_axis_none_of_its_inputs():
    ends = [f"{each}(100000, t) = {each}(100001, t)" for each in ("u", "u_x")]
    far = starting("sin(2*pi*x)", *ends) | {"domain": {"x": [100000, 100001], "t": [0, 1]}}
    typed = starting("sin(6.283185307*x) + sin(6*pi*x)", *PAIRS)
    assert [len(inputs(each).formulas) for each in (far, typed)] == [2, 4]


def test_a_training_domain_that_cuts_the_period_has_none():
    assert inputs(RING, x=["0", "0.5"]).periodic == () and inputs(RING, t=["0", "1"]).periodic == (0,)


@pytest.mark.parametrize("engine", ["kernel", "torch"])
def test_a_periodic_network_repeats_and_needs_no_term_for_it(engine):
    bench, settings = (
        Bench(RING),
        grid_of(RING, width=6, engine=engine, optimizer={"method": "lm", "steps": 20}).cells[0].settings,
    )
    assert len(Loss.of(bench.problem, settings).forms) == 2 and settings.architecture.sizes[0] == 3
    network, points = bench.train(settings).solution, np.random.default_rng(0).random((50, 2))
    np.testing.assert_allclose(network.fields(points + np.array([3, 0]), 0), network.fields(points, 0), atol=1e-12)
    np.testing.assert_allclose(network.fields(points, 0), bench.truths.reference.fields(points, 0), atol=2e-2)


@pytest.mark.parametrize(
    ("source", "count"),
    [
        (HEAT, 0),
        (starting("sin(3.14159265*x)", "u(0, t) = u(1, t) = 0"), 0),
        (starting(1, "u(0, t) = 0", "u_x(1, t) = 0"), 1),
        (starting(0, "u_x(0, t) = 1", "u_x(1, t) + u(1, t) = 2"), 2),
        (starting("0.4 < x < 0.6", "u = 0 on boundary"), 2),
        (starting("min(x, 1 - x)", "u(0, t) = u(1, t) = 0"), 1),
    ],
)
def test_a_front_stands_where_the_data_jump_or_bend_and_solves_the_equation(source, count):
    found, points = inputs(source).formulas, np.random.default_rng(0).uniform(0.01, 1, (50, 2))
    assert len(found) == count
    for formula in found:
        rate, bend = on_points([differentiate(formula, orders) for orders in ((0, 1), (2, 0))], points)
        np.testing.assert_allclose(rate, 0.1 * bend, atol=1e-10)
        assert np.isfinite(on_points([formula, differentiate(formula, (0, 1))], points * [1, 0])).all()


def test_fronts_on_a_periodic_seam_and_a_round_wall():
    assert [len(inputs(starting(value, *PAIRS)).formulas) for value in ("cos(2*pi*x)", "x*(1 - x)", "x")] == [2, 3, 3]
    disc = {"domain": {"x": [-1, 1], "y": [-1, 1], "t": [0, 1]}, "fields": ["u"], "equations": "u_t = u_xx + u_yy"}
    disc |= {"shapes": {"rim": {"centre": {"x": 0, "y": 0}, "radius": 1}}, "region": "rim"}
    for start, count in (("1", 1), ("1 - x^2 - y^2", 0)):
        assert len(inputs(disc | {"conditions": [f"u(x, y, 0) = {start}", "u = 0 on rim"]}).formulas) == count


def test_only_a_stiff_system_gets_a_logarithmic_time():
    counts = {name: len(inputs(each).formulas) for name, each in example("treacherous")["problems"].items()}
    assert counts == {"flame": 0, "kinetics": 1, "forced-oscillator": 0, "outbreak": 0, "quench": 1}
    assert not inputs(ode("u'' = -1e6*u", "u(0) = 1", "u'(0) = 0")).formulas


def test_a_jump_in_a_held_value_gets_its_angle_and_less_weight():
    sides = ["u(x, 0) = 0", "u(0, y) = u(1, y) = 0"]
    for lid, places in (("sin(pi*x)", []), ("1", [0, 1]), ("(0.25 < x < 0.5)", [0.25, 0.5])):
        problem = problem_of(SQUARE | {"conditions": [f"u(x, 1) = {lid}", *sides]})
        assert sorted(corner.point for corner, _ in singularities(problem, problem.domain)) == [(x, 1) for x in places]
    np.testing.assert_allclose(taper(problem, problem.domain)(np.array([[0.25, 1], [0.75, 1]])), [0, 0.5])
    bench = Bench(SQUARE | {"conditions": ["u(x, 1) = 1", *sides], "reference": "none"})
    network = bench.train(grid_of(bench.source, width=6, optimizer={"method": "lm", "steps": 40}).cells[0].settings)
    assert network.solution.fields(np.array([[0.5, 0.5]]), 0) == pytest.approx(0.25, abs=1e-4)  # By symmetry.


def test_short_waves_in_the_data_become_inputs():
    forced = SQUARE | {"equations": "u_xx + u_yy = sin(pi*x)*cos(20*pi*y + 1)", "conditions": "u = 0 on boundary"}
    points = np.random.default_rng(0).random((20, 2))
    phase = 20 * np.pi * (points[:, 1] - 0.5)
    np.testing.assert_allclose(on_points(inputs(forced).formulas, points), [np.cos(phase), np.sin(phase)], atol=1e-12)
    assert not inputs(forced, "none").formulas


def test_fourier_features_count_in_the_parameters_and_reach_many_scales():
    source = ode("u'' = -sin(x) - 900*sin(30*x)", "u(0) = u(2*pi) = 0", span=(0, "2*pi"), exact="sin(x) + sin(30*x)")
    plain, fourier = (
        Bench(source).runs(width=4, features=kind, optimizer={"method": "lm", "steps": 120})[0]
        for kind in ("auto", "fourier")
    )
    assert fourier["parameters"] - plain["parameters"] == 4 * len(inputs(source, "fourier").formulas) > 0
    assert fourier["error"] < 1e-3 and plain["error"] > 0.1


@pytest.mark.parametrize("name", ["small-networks", "generalization"])
def test_the_papers_keep_plain_networks_and_fixed_points(name):
    for study in example(name)["studies"].values():
        assert study["scale"] is False and {"points", "density"} & {*study} and not {"features", "windows"} & {*study}
