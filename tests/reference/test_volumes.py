import numpy as np
import pytest
from helpers import problem_of
from scipy.optimize import brentq

from pinnsweep.reference.base import Unsuited
from pinnsweep.reference.volumes.law import law_of
from pinnsweep.reference.volumes.solver import Volumes

BURGERS = ["u_t + u*u_x = 0"]
MASS = "h_t + diff(h*u, x) = 0"
WATER = [MASS, "diff(h*u, t) + diff(h*u^2 + g*h^2/2, x) = 0"]
GAS = ["r_t + diff(r*u, x) = 0", "diff(r*u, t) + diff(r*u^2 + p, x) = 0", "E_t + diff(u*(E + p), x) = 0"]
DAM = {"x": (0, 10), "t": (0, 6), "constants": {"g": 9.81}}
DEPTH = "h(x, 0) = 0.005 if x < 5 else 0.001"


def law(fields, equations, *conditions, x=(0, 1), t=(0, 1), **more):
    domain = {"x": list(x), "t": list(t)}
    own = {"domain": domain, "fields": list(fields), "equations": equations, "conditions": list(conditions)}
    return problem_of(own | more)


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(Volumes, "seconds", 0.5)
    monkeypatch.setattr(Volumes, "overview_points", 2**14)


def solved(problem, exact, most):
    """Its error is under `most`, and within three times the estimate."""
    reference = Volumes.solve(problem)
    points = problem.domain.place(np.random.default_rng(1).random((20000, problem.dimensions)))
    truth = np.atleast_2d(exact(*points.T))
    errors = reference.fields(points, problem.loads[-1])[: len(truth)] - truth
    error = (np.linalg.norm(errors, axis=1) / np.linalg.norm(truth, axis=1)).max()
    assert error < min(most, 3 * reference.accuracy.relative)
    return reference


def stoker(x, t, left=0.005, right=0.001, g=9.81):
    def speed(h):
        return 2 * (np.sqrt(g * left) - np.sqrt(g * h))

    middle = brentq(lambda h: speed(h) - (h - right) * np.sqrt(g * (h + right) / (2 * h * right)), right, left)
    ray, head = (x - 5) / t, np.sqrt(g * left)
    depth = np.clip((2 * head - ray) / 3, np.sqrt(g * middle), head) ** 2 / g
    return np.where(ray < middle * speed(middle) / (middle - right), [depth, speed(depth)], [[right], [0]])


def test_a_dam_break_is_stokers(monkeypatch):
    monkeypatch.setattr(Volumes, "seconds", 0.9)
    reference = solved(law("hu", WATER, DEPTH, "u(x, 0) = 0", **DAM), stoker, 0.05)
    assert "Waves can enter at x = 0 and x = 10" in reference.notes[0]
    stored = Volumes(reference.problem, reference.arrays)
    assert stored.fields(np.array([[5.5, 6]]), 0)[0, 0] == pytest.approx(0.00253936, rel=1e-3)


def test_a_dam_breaks_onto_a_dry_bed():
    equations = ["h_t + q_x = 0", "q_t + diff(q^2/h + g*h^2/2, x) = 0"]
    problem = law("hq", equations, "h(x, 0) = 0.005*(x < 5)", "q(x, 0) = 0", **DAM)
    head = np.sqrt(9.81 * 0.005)
    reference = solved(problem, lambda x, t: np.clip((2 * head - (x - 5) / t) / 3, 0, head) ** 2 / 9.81, 0.01)
    assert "starts at zero" in reference.notes[0]


def test_sods_tube_with_an_equation_of_state():
    def sod(x, t):
        ray, sound = (x - 0.5) / t, np.sqrt(1.4)
        speed = np.clip((ray + sound) / 1.2, 0, 0.92745)
        density = np.where(ray < 0.92745, (1 - 0.2 * speed / sound) ** 5, 0.26557)
        return np.where(ray < 1.75216, [density, speed], [[0.125], [0]])

    start = "r(x, 0) = 1 if x < 0.5 else 0.125", "u(x, 0) = 0", "p(x, 0) = 1 if x < 0.5 else 0.1"
    problem = law("rupE", [*GAS, "p = 0.4*(E - r*u^2/2)"], *start, "u(0, t) = u(1, t) = 0", t=(0, 0.2))
    reference = solved(problem, sod, 0.07)
    assert reference.fields(np.array([[0.6, 0.2]]), 0)[3, 0] == pytest.approx(0.94118, rel=5e-3)
    assert not reference.notes


def test_a_fan_opens_through_the_sonic_point_at_each_load():
    problem = law("u", BURGERS, "u(x, 0) = -a/2 if x < 0.4 else a", t=(0, 0.5), load={"a": [0.5, 1]})
    reference = solved(problem, lambda x, t: np.clip((x - 0.4) / t, -0.5, 1), 0.01)
    assert reference.fields(np.array([[0.9, 0.5]]), 0.5)[0, 0] == pytest.approx(0.5)


def test_a_flux_that_is_not_convex_gets_the_entropy_solution(monkeypatch):
    monkeypatch.setattr(Volumes, "seconds", 0.9)

    def buckley_leverett(x, t):
        u = np.linspace(1, 3**-0.5, 500)
        return np.interp(x / t, u * (1 - u) / (u**2 + (1 - u) ** 2 / 2) ** 2, u, right=0)

    equation = "u_t + u*(1 - u)/(u^2 + (1 - u)^2/2)^2*u_x = 0"
    solved(law("u", [equation], "u(x, 0) = 0", "u(0, t) = 1", t=(0, 0.6)), buckley_leverett, 0.08)


def test_a_conserved_amount_need_not_be_invertible_by_formula():
    problem = law("u", ["diff(u + u/(1 + u), t) + u_x = 0"], "u(x, 0) = 0", "u(0, t) = 1")
    solved(problem, lambda x, t: 1.0 * (x < t / 1.5), 0.08)


def test_a_smooth_wave_and_its_slope_are_of_high_order():
    problem = law("u", ["u_t + u_x = -u"], "u(x, 0) = sin(2*pi*x)", "u(0, t) = u(1, t)")
    reference = solved(problem, lambda x, t: np.exp(-t) * np.sin(2 * np.pi * (x - t)), 1e-5)
    slope = reference.evaluate([problem.formula("u_x")], np.array([[0.3, 0.3]]), 0)
    assert slope[0, 0] == pytest.approx(2 * np.pi * np.exp(-0.3), rel=1e-4)
    assert not Volumes.expects_shocks(problem)


def test_a_value_that_the_outflow_contradicts_is_reported(monkeypatch):
    monkeypatch.setattr(Volumes, "seconds", 0.9)
    equation = "u_t + (2 if x < 0.5 else 1)*u_x = 0"
    problem = law("u", [equation], "u(x, 0) = 0", "u(0, t) = 1*(t > 0.1)", "u(1, t) = 0")
    reference = solved(problem, lambda x, t: 1.0 * (t > 0.1 + np.maximum(x / 2, x - 0.25)), 0.08)
    assert reference.replaced == {"conditions[2]"} and "does not meet conditions[2]" in reference.notes[0]
    assert Volumes.expects_shocks(problem)


def test_a_condition_between_fields_sets_the_wave_that_enters():
    start = "a(x, 0) = 1*(x < 0.5)", "b(x, 0) = 0"
    problem = law("ab", ["a_t + a_x = 0", "b_t = b_x"], *start, "a(0, t) = b(0, t) + 1", "a(1, t) = b(1, t)")
    solved(problem, lambda x, t: 1.0 * (x < 0.5 + t), 0.08)


def test_an_oblique_shock_in_a_plane(monkeypatch):
    monkeypatch.setattr(Volumes, "seconds", 0.9)
    conditions = "u(x, y, 0) = 1*(x + y < 1)", "u(0, y, t) = 1", "u(x, 0, t) = 1"
    domain = {"x": [0, 1], "y": [0, 1], "t": [0, 0.3]}
    problem = law("u", ["u_t + u*u_x + u*u_y = 0"], *conditions, domain=domain)
    solved(problem, lambda x, y, t: 1.0 * (x + y < 1 + t), 0.1)


def test_a_system_that_is_written_out_has_its_fluxes_recovered():
    def fluxes(momentum):
        found = law_of(law("hu", [MASS, momentum], DEPTH, "u(x, 0) = 0", **DAM))
        return [each.subs(dict(zip(found.symbols, (2, 3)))) for each in (found.conserved[1], found.fluxes[0][1])]

    assert fluxes("h*u_t + u*h_t + u^2*h_x + 2*h*u*u_x + g*h*h_x = 0") == pytest.approx([6, 18 + 2 * 9.81])
    assert fluxes("u_t + u*u_x + g*h_x = 0") == pytest.approx([3, 4.5 + 2 * 9.81])


@pytest.mark.parametrize(
    ("fields", "equations", "conditions", "cause"),
    [
        ("u", ["u_t = u_xx"], [], "linear in first derivatives"),
        ("u", BURGERS, ["u_x(1, t) + u(1, t) = 0"], "values, zero slopes or periodicity"),
        ("hu", [MASS, "u_t + u*h_x = 0"], [], "leaves a shock's speed open"),
        ("hu", [MASS, "u_t + h_x = h*diff(1*(x < 0.5), x)"], [], "jump times a derivative"),
        ("hu", ["h_t + u_x = 0", "u_t = h_x"], [], "real and finite speed"),
        ("hu", ["h_t + h_x = 0", "u_t = u_x"], ["h(0, t) = h(1, t) = 1.5"], "misses conditions"),
        ("u", ["u_t + u_x = 1e6*u*(1 - u)*(u - 0.5)"], [], "sources that act no faster"),
        ("u", ["u_t + u_x = 1e3*(0.8 < x < 0.8001)"], [], "sources that are wider"),
    ],
)
def test_what_it_cannot_solve_is_refused_with_the_cause(fields, equations, conditions, cause):
    start = [f"{name}(x, 0) = 1*(x < 0.3)" for name in fields]
    with pytest.raises(Unsuited, match=cause):
        Volumes.solve(law(fields, equations, *start, *conditions))
