"""Which solver a problem gets, whether it knows its error, and what it says when it fails."""

import numpy as np
import pytest
from helpers import HEAT, problem_of, reference_of, refusal, solved_without_exact
from scipy.special import ellipk

from benchmarks.manufactured import FAMILIES, manufactured
from pinnsweep.errors import InputError
from pinnsweep.reference import build_reference, checked_kind, reference_class
from pinnsweep.reference.base import Unsuited

pytestmark = pytest.mark.usefixtures("no_needless_refining")
ROD = {"domain": {"x": [0, 1], "t": [0, 1]}, "fields": ["u"], "equations": "u_t = u_xx"}
SQUARE = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"], "equations": "u_xx + u_yy = 0"}
LINE = {"domain": {"x": [0, 1]}, "fields": ["u"]}
SEEDS = {each.__name__: 1000 * len(FAMILIES) + i for i, each in enumerate(FAMILIES)}
"""Others than the benchmark's."""
KINDS = {
    "scipy": ["layered_wall"],
    "spectral_elements": ["cantilever_energy", "anisotropic_box", "membrane_energy", "clamped_plate"],
    "method_of_lines": [
        "cooling_slab",
        "reaction_diffusion",
        "vibrating_beam",
        "third_order",
        "layered_heat",
        "heated_plate",
    ],
    "finite_elements": ["heated_disc", "polygon", "l_shape", "kovasznay"],
    "finite_volumes": ["rarefaction"],
    "least_squares": ["singular_ode"],
}


@pytest.mark.parametrize(("kind", "family"), [(kind, each) for kind in KINDS for each in KINDS[kind]])
def test_a_manufactured_problem_is_solved_within_three_times_the_estimate(kind, family):
    goal = 0.05 if kind == "finite_volumes" else 1e-4
    assert solved_without_exact(manufactured(SEEDS[family])[1], goal)[0] == kind


def test_a_finer_goal_gives_a_finer_solution():
    crude, fine = (solved_without_exact(manufactured(SEEDS["l_shape"])[1], goal)[1] for goal in (1e-2, 1e-5))
    assert fine.accuracy.relative < crude.accuracy.relative / 30


@pytest.mark.parametrize(
    ("solver", "source", "cause"),
    [
        ("finite_elements", SQUARE | {"conditions": "dn(u) = n_x on box"}, "do not determine one solution"),
        ("spectral_elements", SQUARE | {"conditions": "dn(u) = n_x on box"}, "do not determine one solution"),
        ("finite_elements", SQUARE | {"conditions": ["u = x on box", "u_x(1, y) = 2"]}, r"misses conditions\[1\]"),
        (
            "spectral_elements",
            {
                "domain": {"x": [0, 1]},
                "fields": ["u"],
                "equations": "u'' + 4*exp(u) = 0",
                "conditions": "u(0) = u(1) = 0",
            },
            "of the way to a solution; there may be none",
        ),
        (
            "spectral_elements",
            {
                "domain": {"x": [0, 1]},
                "fields": ["u"],
                "energy": "u_x^2/2 - 10*u^2 - u",
                "conditions": "u(0) = u(1) = 0",
            },
            "is no minimum",
        ),
        (
            "spectral_elements",
            LINE | {"energy": "u_x^2/2 - u", "ansatz": "x*(x - 0.5)*N"},
            "ansatz decides near x = 0.5",
        ),
        (
            "method_of_lines",
            ROD
            | {
                "equations": "(1 + 5e3*exp(-((u - 0.7)/1e-4)^2))*u_t = u_xx + 1",
                "conditions": ["u(x, 0) = 0", "dn(u) = 0 on box"],
            },
            "where a field passes a threshold",
        ),
        (
            "finite_elements",
            SQUARE
            | {
                "equations": [],
                "energy": "(1e-9 if 0.5 < x < 0.5 + 1e-9 else 1)*(u_x^2 + u_y^2)",
                "conditions": ["u(0, y) = 0", "u(1, y) = 1"],
            },
            "misses the continuity of the flux",
        ),
    ],
)
def test_a_solver_that_fails_names_the_cause(solver, source, cause):
    with pytest.raises(InputError, match=f"reference: {solver} cannot solve this problem: .*{cause}"):
        build_reference(problem_of(source | {"reference": solver}))


def test_an_energy_with_several_wells_gets_the_lowest_and_a_note():
    """Zero is a minimum too, with an energy of 0 against -0.1."""
    reference = reference_of(LINE | {"energy": "0.005*u_x^2 + u^2*(u - 1)^2 - 0.1*u^2*(3 - 2*u)"})
    assert reference.fields(np.array([[0.3]]), 0)[0, 0] == pytest.approx(1) and "not convex" in reference.notes[0]


def test_a_column_buckles_as_eulers_elastica():
    """It is straight at the first load. At the second, its tip turns by the angle whose period fits."""
    source = LINE | {"energy": "u_x^2/2 + P*cos(u)", "conditions": "u(0) = 0", "load": {"P": [1, 4]}}
    reference = reference_of(source)
    straight, tip = (reference.fields(np.ones((1, 1)), load)[0, 0] for load in (1, 4))
    assert straight == pytest.approx(0, abs=1e-9) and ellipk(np.sin(tip / 2) ** 2) == pytest.approx(2)


def test_the_error_is_that_of_the_worst_load():
    source = LINE | {"energy": "e^2*u_x^2 + (u - 1)^2", "conditions": "u(0) = 0", "load": {"e": [1, 1, 0.01, 1, 1]}}
    reference, x = build_reference(problem_of(source), 1e-3)[1], np.linspace(0, 1, 2001)
    error = reference.fields(x[:, None], 0.01)[0] - (1 - np.exp(-x / 0.01))
    assert np.sqrt(np.mean(error**2)) <= 3 * reference.accuracy.relative < 3e-3


def test_a_solution_that_blows_up_is_refused_with_the_time():
    """u = 1/(1/2 - t), whatever x is."""
    source = ROD | {"equations": "u_t = u_xx + u^2", "conditions": ["u(x, 0) = 2", "dn(u) = 0 on box"]}
    with pytest.raises(InputError, match=r"blows up near t = 0\.5;") as raised:
        build_reference(problem_of(source))
    assert not isinstance(raised.value, Unsuited)


def test_a_stated_solver_that_cannot_serve_is_refused_before_training():
    assert "finite_elements cannot solve this problem: it needs two or three" in refusal(
        HEAT | {"exact": {}, "reference": "finite_elements"}
    )


def test_networks_are_the_last_resort_and_say_why(monkeypatch):
    network = reference_class("network")
    monkeypatch.setattr(network, "solve", classmethod(lambda cls, problem, goal: cls(problem, {})))
    problem = problem_of(ROD | {"conditions": ["u(x, 0) = sin(x)", "u(0, t) = 0"]})
    kind, reference = build_reference(problem)
    assert kind == checked_kind(problem, []) == "network"
    assert "method_of_lines: it needs 2 condition(s) along x, not 1" in reference.notes[0]
