import numpy as np
import pytest
from helpers import DECAY, HEAT, grid_of, problem_of, reference_of
from scipy.special import ellipj

from pinnsweep.config.load import built_in
from pinnsweep.errors import InputError
from pinnsweep.optimizers import presets
from pinnsweep.reference import build_reference, network, read_reference, write_reference
from pinnsweep.reference.cole_hopf import cole_hopf, spectral
from pinnsweep.solution.norms import norm


def curves_of(reference):
    return {name: each.value for name, each in reference.integrals(reference.problem.domain).items()}


def test_burgers_has_the_checked_values():
    reference = reference_of("burgers")
    points = np.array([(x, t) for t in (0.5, 2) for x in (0.0625, 0.25, 0.75)])
    expected = [-0.94220638, -0.83803313, -0.30115145, -0.34559618, -0.32128202, -0.10738138]
    np.testing.assert_allclose(reference.fields(points, 0)[0], expected, atol=6e-9)
    assert 0 < reference.accuracy.relative < 2e-9
    x, by_modes = spectral(0.01, 2)
    np.testing.assert_allclose(cole_hopf(x, np.full_like(x, 2), 0.01), by_modes, atol=1e-9)


def test_burgers_has_basdevants_slope():
    left, right = cole_hopf(np.array([-1e-6, 1e-6]), np.full(2, 1.6037 / np.pi), 0.01 / np.pi)
    assert (right - left) / 2e-6 == pytest.approx(-152.00516, abs=1e-4)


def test_a_solver_is_refused_for_another_equation():
    source = built_in("burgers").model_dump(exclude_defaults=True) | {"equations": ["u_t + 2*u*u_x = nu*u_xx"]}
    with pytest.raises(InputError, match="solves Burgers' equation"):
        grid_of(source)


@pytest.mark.slow
def test_the_cube_has_the_checked_values(tmp_path):
    problem = problem_of("neohookean")
    write_reference(tmp_path / "r", *build_reference(problem))
    curves = curves_of(read_reference(tmp_path / "r", problem))
    np.testing.assert_allclose(curves["energy"][[0, 4, 9]], [0.010629, 0.236539, 0.856472], atol=3e-6)
    np.testing.assert_allclose(curves["stress"][[0, 4, 9]], [0.20884, 0.88921, 1.57141], atol=1e-5)
    at_one = [float(formula.subs("load", 1)) for formula in problem.published.values()]
    np.testing.assert_allclose(at_one, [0.866909, 1.58664], atol=5e-6)


def test_the_bar_breaks_at_the_root_of_three_eighths():
    reference = reference_of("fracture")
    curves = curves_of(reference)
    np.testing.assert_allclose(
        [curves["elastic_energy"][11:13], curves["fracture_energy"][11:13]], [[0.18, 0], [0, 0.05]]
    )


def test_the_zero_network_scores_63_over_512_on_the_regression():
    reference = reference_of(
        built_in("regression").model_dump(exclude_defaults=True) | {"quantities": {"zero": "u^2/2"}}
    )
    assert curves_of(reference)["zero"][0] == pytest.approx(63 / 512, rel=1e-12)


def test_the_pendulum_is_jacobis_function_within_the_stated_error():
    reference, t, k = reference_of("pendulum"), np.linspace(0, 6, 1001), np.sin(0.5)
    _, cn, dn, _ = ellipj(np.sqrt(10) * t, k**2)
    error = np.abs(reference.fields(t[:, None], 0)[0] - 2 * np.arcsin(k * cn / dn)).max()
    assert error <= reference.accuracy.absolute < 1e-8


@pytest.mark.parametrize(
    "source",
    [
        built_in("oscillator").model_dump(exclude_defaults=True),
        built_in("poisson").model_dump(exclude_defaults=True),
        DECAY | {"conditions": ["y(1) = exp(-1)"]},
        DECAY | {"conditions": [], "ansatz": "1 + t*N"},
        DECAY | {"equations": ["y' = -1e4*(y - cos(t)) - sin(t)"], "exact": "cos(t)"},
        DECAY | {"equations": ["y'' = y"], "conditions": ["y'(0) = -1", "y'(2) + y(2) = 0"]},
        DECAY
        | {
            "equations": ["y'' = y + 2*cos(pi*t)"],
            "conditions": ["y(0) = y(2)", "y'(0) = y'(2)"],
            "exact": "-2*cos(pi*t)/(1 + pi^2)",
        },
    ],
    ids=["initial", "boundary", "inner start", "ansatz", "stiff", "robin", "periodic"],
)
def test_scipy_matches_closed_forms(source):
    exact, (kind, solved) = reference_of(source), build_reference(problem_of(source | {"exact": {}}))
    points = np.linspace(*exact.problem.domain.interval(0), 301)[:, None]
    assert kind == "scipy"
    for order in range(2 if "1e4" in source["equations"][0] else 5):
        jet = exact.problem.field(0, (order,))
        truth = exact.jet(jet, points, 0)
        np.testing.assert_allclose(solved.jet(jet, points, 0), truth, atol=1e-7 * np.abs(truth).max())


def test_scipy_does_not_step_over_a_short_pulse():
    kick = {"domain": {"t": [0, 100]}, "equations": "y' = 100 if 40 < t < 40.01 else 0", "exact": {}}
    reference = reference_of(DECAY | kick)
    np.testing.assert_allclose(reference.fields(np.array([[39.9], [40.005], [50]]), 0)[0], [1, 1.5, 2], atol=1e-8)


def test_a_solution_that_blows_up_is_reported():
    with pytest.raises(InputError, match="blows up near t = 1"):
        reference_of(DECAY | {"equations": ["y' = y^2"], "exact": {}})


@pytest.mark.parametrize(
    "source",
    [
        HEAT,
        DECAY | {"equations": ["t*y'' + 2*y' + t*y = 0"], "conditions": ["y(0) = 1", "y'(0) = 0"], "exact": "sin(t)/t"},
        HEAT
        | {"fields": ["u", "v"], "equations": [*HEAT["equations"], "v = u*v/3"], "exact": HEAT["exact"] | {"v": 0}},
    ],
    ids=["pde", "singular ode", "a zero field"],
)
def test_a_network_stands_in_and_does_not_understate_its_error(source, monkeypatch):
    def smaller(shape, domain, points, *kind):
        full = presets.reference_settings(shape, domain, 100, *kind)
        stages = (presets.SSBROYDEN._replace(steps=1000),)
        return [type(each)(each.architecture._replace(width=6), domain, stages, 200, "sobol") for each in full]

    monkeypatch.setattr(network, "reference_settings", smaller)
    exact, (kind, solved) = (
        reference_of(source),
        build_reference(problem_of(source | {"exact": {}, "reference": "network"})),
    )
    assert kind == "network"
    points, weights = exact.problem.domain.quadrature()
    errors = norm(solved.fields(points, 0) - exact.fields(points, 0), weights)
    assert np.all(errors <= norm(solved.uncertainty(points, 0), weights)) and solved.accuracy.relative < 1e-2
