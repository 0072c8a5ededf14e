"""Unknown constants and fields from data, against least squares on closed forms."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import csv, grid_of, ode, problem_of
from scipy.integrate import solve_ivp
from scipy.optimize import curve_fit

from pinnsweep.api.model import Model
from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.objective.loss import Loss
from pinnsweep.training.chain import training

X = np.linspace(0, 2, 30)
NOISY = np.exp(-1.5 * X) + 0.02 * np.random.default_rng(0).normal(size=len(X))


def trained(source, width=4, seed=0, pause=None, **study):
    source = source | {"reference": "none"}
    problem, settings = problem_of(source), grid_of(source, width=width, **study).cells[0].settings
    run = training(problem, loss := Loss.of(problem, settings), settings, [seed])
    for _ in run.slices() if pause else ():
        if pause(run.state):
            run = training(problem, loss, replace(settings), [seed], pickle.loads(pickle.dumps(run.state)))
            break
    return Model(Checkpoint(problem.source, settings, seed=seed, **run.finish()[0]._asdict(), provenance={}))


def assert_as_scipy(model, function, x, values, starts, rel=1e-5, **options):
    """The model's unknowns are the function's first arguments."""
    best, covariance = curve_fit(function, x, values, starts, xtol=1e-14, ftol=1e-14, **options)
    count = len(model.unknowns)
    assert list(model.unknowns.values()) == pytest.approx(best[:count], rel=rel)
    assert list(model.std_errors.values()) == pytest.approx(np.sqrt(covariance.diagonal()[:count]), rel=0.02)


@pytest.fixture
def decay(tmp_path):
    return ode("u' = -k*u", "u(0) = 1", span=(0, 2), unknowns={"k": 1}, data=csv(tmp_path / "d.csv", x=X, u=NOISY))


@pytest.mark.parametrize("study", [{}, {"engine": "torch"}, {"points": 64}, {"optimizer": "lm"}], ids=str)
def test_the_estimate_and_its_error_are_those_of_least_squares(decay, study):
    assert_as_scipy(trained(decay, **study), lambda x, k: np.exp(-k * x), X, NOISY, [1])


def test_a_missing_condition_is_fitted_and_widens_the_error(decay):
    assert_as_scipy(trained(decay | {"conditions": []}), lambda x, k, a: a * np.exp(-k * x), X, NOISY, [1, 1])


@pytest.mark.parametrize("method", ["adam", "lbfgs", "ssbroyden"])
@pytest.mark.parametrize("engine", ["kernel", "torch"])
def test_every_optimizer_moves_the_constants(decay, method, engine):
    stage = {"method": method, "steps": 120} | ({"lr": 0.03, "steps": 400} if method == "adam" else {})
    assert trained(decay, optimizer=stage, engine=engine, points=32).unknowns["k"] == pytest.approx(1.5, abs=0.15)


@pytest.mark.parametrize(("length", "size"), [(1e-6, 1e5), (1e6, 1e-7)])
def test_units_change_nothing(tmp_path, length, size):
    data = csv(tmp_path / "d.csv", x=length * X, u=size * NOISY)
    model = trained(ode("u' = -k*u", f"u(0) = {size}", span=(0, 2 * length), unknowns={"k": 1 / length}, data=data))
    assert_as_scipy(model, lambda x, k: size * np.exp(-k * x), length * X, size * NOISY, [1 / length])


def test_a_bound_holds_and_a_sign_may_change(decay):
    assert 1.19 < trained(decay | {"unknowns": {"k": {"start": 1, "min": 0, "max": 1.2}}}).unknowns["k"] <= 1.2
    assert trained(decay | {"unknowns": {"k": -3}}).unknowns["k"] == pytest.approx(trained(decay).unknowns["k"])


def test_series_are_weighed_by_their_noise_and_definitions_are_measured(tmp_path, decay):
    slopes = -1.5 * np.exp(-1.5 * X) + 0.2 * np.random.default_rng(1).normal(size=len(X))
    data = [{"file": decay["data"], "noise": 0.02}, {"file": csv(tmp_path / "q.csv", x=X, q=slopes), "noise": 0.2}]
    source = decay | {"definitions": {"q": "u'"}, "data": data}
    both = lambda x, k: np.append(np.exp(-k * X), -k * np.exp(-k * X))  # noqa: E731
    arguments = both, np.tile(X, 2), np.append(NOISY, slopes), [1]
    assert_as_scipy(trained(source), *arguments, sigma=np.repeat([0.02, 0.2], len(X)), absolute_sigma=True)
    # Unstated, each series' noise is that of its own misfits.
    model = trained(source | {"data": [each["file"] for each in data]})
    sizes = np.sqrt(np.mean((both(X, model.unknowns["k"]) - arguments[2]).reshape(2, -1) ** 2, axis=1))
    assert_as_scipy(model, *arguments, rel=1e-3, sigma=np.repeat(sizes, len(X)))


def test_constants_that_the_data_do_not_decide_get_no_error(decay):
    source = decay | {
        "fields": ["u", "v"],
        "equations": ["u' = -a*b*u", "v' = -d*v"],
        "conditions": ["u(0) = c", "v(0) = 1"],
    }
    found = trained(source | {"unknowns": dict(zip("abcd", (1, 2, 1, 1)))}, width=6).checkpoint.estimates
    assert [(each.std_error == np.inf, each.confounded) for each in found.values()] == [
        (True, ("b",)), (True, ("a",)), (False, ()), (True, ())
    ]  # fmt: skip


@pytest.mark.slow
def test_a_spring_from_starts_of_one(tmp_path):
    x, rate = np.linspace(0, 1, 40), 396**0.5
    data = csv(tmp_path / "d.csv", x=x, u=np.exp(-2 * x) * (np.cos(rate * x) + 2 / rate * np.sin(rate * x)))
    source = ode("u'' + c*u' + k*u = 0", "u(0) = 1", "u'(0) = 0", unknowns={"c": 1, "k": 1}, data=data)
    for seed in range(2):
        assert trained(source, 8, seed).unknowns == pytest.approx({"c": 4, "k": 400}, rel=1e-6)


@pytest.mark.parametrize("seed", range(2))
def test_constants_do_not_run_off_when_one_of_two_species_is_counted_a_few_times(tmp_path, seed):
    def hares(x, a, b, c, d):
        slope = lambda _, y: [a * y[0] - b * y[0] * y[1], d * y[0] * y[1] - c * y[1]]  # noqa: E731
        return solve_ivp(slope, (0, 12), [30, 4], "DOP853", x, rtol=1e-11).y[0]

    x, true = np.linspace(1, 12, 10), (0.55, 0.028, 0.84, 0.026)
    counts = hares(x, *true) + 2 * np.random.default_rng(1).normal(size=len(x))
    source = {
        "domain": {"x": [0, 12]},
        "fields": ["h", "l"],
        "unknowns": {"a": 1, "b": 0.05, "c": 1, "d": 0.05},
        "equations": ["h' = a*h - b*h*l", "l' = d*h*l - c*l"],
        "conditions": ["h(0) = 30", "l(0) = 4"],
        "data": csv(tmp_path / "d.csv", x=x, h=counts),
    }
    assert_as_scipy(trained(source, 8, seed), hares, x, counts, true, rel=1e-3, epsfcn=1e-10)


def test_of_two_equal_fits_the_one_near_the_starts_is_found(tmp_path):
    def level(x, ka, ke, volume):
        return 320 * ka / (volume * (ka - ke)) * (np.exp(-ke * x) - np.exp(-ka * x))

    x = np.array([0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])
    levels = level(x, 1.5, 0.08, 32) + 0.2 * np.random.default_rng(1).normal(size=len(x))
    source = {
        "domain": {"x": [0, 24]},
        "fields": ["g", "c"],
        "unknowns": {"ka": 1, "ke": 0.1, "V": 10},
        "equations": ["g' = -ka*g", "c' = ka*g/V - ke*c"],
        "conditions": ["g(0) = 320", "c(0) = 0"],
        "data": csv(tmp_path / "d.csv", x=x, c=levels),
    }
    assert_as_scipy(trained(source, 6), level, x, levels, [1, 0.1, 10], rel=1e-3)


def test_an_energys_constant_comes_from_its_equations_and_not_from_its_minimum(tmp_path):
    values = (X / 2 - X**2 / 8) / 3 + 0.002 * np.random.default_rng(0).normal(size=len(X))
    source = {"domain": {"x": [0, 2]}, "fields": ["u"], "energy": "k*u_x^2/2 - u/4", "conditions": "u(0) = 0"}
    model = trained(source | {"unknowns": {"k": 1}, "data": csv(tmp_path / "d.csv", x=X, u=values)})
    assert_as_scipy(model, lambda x, k: (x / 2 - x**2 / 8) / k, X, values, [1])


def test_two_layers_that_start_alike_still_have_an_interface(tmp_path):
    exact = lambda x, a, b: np.where(x < 1, x / a, 1 / a + (x - 1) / b)  # noqa: E731
    values = exact(X, 2, 5) + 0.002 * np.random.default_rng(0).normal(size=len(X))
    source = ode("diff(k*u_x, x) = 0", "u(0) = 0", "b*u_x(2) = 1", span=(0, 2), definitions={"k": "a if x < 1 else b"})
    model = trained(source | {"unknowns": {"a": 1, "b": 1}, "data": csv(tmp_path / "d.csv", x=X, u=values)})
    assert_as_scipy(model, exact, X, values, [1, 1], rel=1e-4)


@pytest.mark.slow
def test_a_field_of_fewer_coordinates(tmp_path):
    x, t = np.random.default_rng(0).random((2, 200))
    source = {
        "domain": {"x": [0, 1], "t": [0, 1]},
        "fields": {"u": ["x", "t"], "a": ["x"]},
        "unknowns": {"c": 2},
        "equations": "u_t = -a(x)*u",
        "ansatz": {"u": "c + t*N1"},
        "data": csv(tmp_path / "d.csv", x=x, t=t, u=3 * np.exp(-(1 + x**2) * t)),
    }
    model, places = trained(source, 6), np.linspace(0.1, 0.9, 5)
    np.testing.assert_allclose(model.evaluate("a", x=places), 1 + places**2, rtol=1e-3)
    assert model.evaluate("c") == pytest.approx(3, rel=1e-4) and not model.evaluate("a_t", x=places).any()
    found = model.to_torch()(torch.tensor(np.column_stack([places, places]))).detach().T
    np.testing.assert_allclose(found, [model.evaluate(name, x=places, t=places) for name in "ua"], rtol=1e-12)


def test_a_run_resumes_to_the_same_bits_while_the_datas_weight_falls(decay):
    paused = trained(decay, pause=lambda state: state.get("optimizer.slack", [1])[0] < 1e-2)
    assert paused.checkpoint.estimates == trained(decay).checkpoint.estimates
