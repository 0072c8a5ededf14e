"""Integrals and eigenproblems."""

import numpy as np
import pytest
from helpers import Bench, example, gradients_of, grid_of, ode, problem_of, reference_of, refusal
from scipy.special import jn_zeros

from pinnsweep.config.settings import Architecture, Settings
from pinnsweep.engine import make_engine
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.network import initial_weights

EXAMPLES = example("inverse")["problems"]
FREDHOLM = ode("u' = x*exp(x) + exp(x) - x + x*integral(u)", "u(0) = 0", exact="x*exp(x)")
WELL = ode("-u'' = k*u", "u(0) = u(1) = 0", "integral(u^2) = 1", unknowns={"k": 30})
DRAINED = {
    "domain": {"x": [0, 1], "t": [0, 1]},
    "fields": ["u"],
    "equations": "u_t = u_xx/pi^2 - integral(u, x)",
    "conditions": ["u(x, 0) = 1 + cos(pi*x)", "u_x(0, t) = u_x(1, t) = 0"],
    "exact": "exp(-t)*(1 + cos(pi*x))",
}
CLOSED_FORMS = {
    "fredholm": FREDHOLM,
    "volterra": EXAMPLES["circuit"],
    "along one of two": DRAINED,
    "nonlinear in it": ode("u' = 3*x/integral(u)^2", "u(0) = 1/2", exact="1/2 + 3*x^2/2"),
    "a mean for a condition": ode(
        "u'' = -pi^2*cos(pi*x)", "u'(0) = 0", "2*integral(u, x, 0, 0.5) = 2/pi", exact="cos(pi*x)"
    ),
}


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_closed_forms_are_reached_by_training_and_by_the_classical_solver(name):
    bench = Bench(source := CLOSED_FORMS[name])
    assert bench.runs(width=8)[0]["error"] < 1e-6
    points, solved = bench.problem.domain.survey().points, reference_of(source | {"exact": {}})
    np.testing.assert_allclose(solved.fields(points, 0), bench.truths.reference.fields(points, 0), atol=1e-7)


def test_exact_is_checked_with_the_integrals_true_values():
    assert "does not satisfy equations[0]" in refusal(FREDHOLM | {"equations": FREDHOLM["equations"] + "*1.001"})
    assert "integral(u^2) = 1" in refusal(WELL | {"exact": {"u": 0, "k": 3}})
    assert "true value of k" in refusal(WELL | {"exact": {"u": "sqrt(2)*sin(pi*x)"}})


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("has_bias", [True, False])
def test_both_engines_give_the_slopes_of_constants_and_of_pooled_rows(precision, has_bias):
    problem = problem_of(
        WELL | {"equations": "-u'' = k*u + c*integral(x*u)", "unknowns": {"k": 30, "c": {"start": 1, "min": 0}}}
    )
    net, loss = Architecture(1, 2, 3, 2, output_bias=has_bias, unknowns=2), Loss(problem, problem.domain, True)
    random, rtol = np.random.default_rng(0), 1e-6 if precision == "float64" else 2e-3
    sample = loss.sample("sobol", 16, 0, random)
    weights = initial_weights(net, "glorot", np.ones(1), random) + 0.3 * random.normal(size=net.parameters)
    settings = [
        Settings(net, problem.domain.window, (), 16, "sobol", precision=p, engine=e)
        for p, e in (("float64", "torch"), (precision, "kernel"), (precision, "torch"))
    ]
    exact, *engines = (make_engine(each, loss.forms, [sample]) for each in settings)
    slopes = (
        np.array(
            [exact.loss(0, weights + step) - exact.loss(0, weights - step) for step in 1e-6 * np.eye(len(weights))]
        )
        / 2e-6
    )
    for engine in engines:
        tiles = [np.asarray(tile.left @ tile.values) for tile in engine.tiles(0, weights)]
        for found in (gradients_of(engine, weights[None])[1][0], 2 * sum(tiles)):
            np.testing.assert_allclose(found, slopes, atol=rtol * np.abs(slopes).max())
        assert np.square(np.asarray(engine.tile_values(0, weights))).sum() == pytest.approx(
            exact.loss(0, weights), rel=rtol
        )


@pytest.mark.parametrize(("start", "mode", "sign"), [(5, 1, 1), (30, 2, -1), (100, 3, 1)])
def test_the_start_selects_the_mode_and_either_sign_passes(start, mode, sign):
    exact = {"u": f"{sign}*sqrt(2)*sin({mode}*pi*x)", "k": f"({mode}*pi)^2"}
    runs = Bench(WELL | {"unknowns": {"k": start}, "exact": exact}).runs(range(3), width=6)
    assert max(run["error"] for run in runs) < 1e-6


def test_an_eigenproblems_own_reference():
    assert reference_of(WELL).estimates["k"].value == pytest.approx(4 * np.pi**2, rel=1e-10)


def test_a_drum():
    bench = Bench(source := EXAMPLES["drum"] | {"reference": "none"})
    trained = bench.train(grid_of(source, width=6).cells[0].settings)
    assert trained.estimates["lambda"].value == pytest.approx(jn_zeros(0, 1)[0] ** 2, rel=1e-6)
    square = trained.solution.problem.formula("integral(u^2)")
    assert trained.solution.evaluate([square], np.zeros((1, 2)), 0).item() == pytest.approx(1, rel=1e-6)


@pytest.mark.parametrize(
    ("changes", "study", "message"),
    [
        ({"conditions": ["u(0) = u(1) = 0"]}, {}, "with 1 unknown(s) and no data, needs 3"),
        ({"quantities": {"q": "integral(u)"}}, {}, "quantities.q: `integral` stands in equations and conditions only"),
        ({"equations": "-u'' = k*integral(u, x, 0)"}, {}, "equations[0]: write integral(f)"),
        ({"equations": "-u'' = k*integral(u, x, 0, 2*x)"}, {}, "limits are numbers"),
        ({"equations": "-u'' = k*integral(u - u(0))"}, {}, "same arguments"),
        ({"equations": "-u'' = k*u*(1 if x < integral(u) else 2)"}, {}, "an integral decides where it switches"),
        ({"reference": "scipy"}, {}, "scipy cannot solve this problem: it takes no integrals"),
        ({}, {"train_on": {"x": [0, 0.5]}}, "train_on: an integral"),
        ({}, {"windows": 2}, "cannot be trained in time windows"),
    ],
)
def test_refusals(changes, study, message):
    assert message in refusal(WELL | changes, **study)


def test_a_users_own_integral_comes_first():
    assert Bench(ode("u' = integral", "u(0) = 0", constants={"integral": 2}, exact="2*x")).problem.is_classical
