"""Which solver a problem gets, whether it knows its error, and what it says when it fails."""

import pytest
from helpers import HEAT, problem_of, refusal, solved_without_exact

from benchmarks.manufactured import FAMILIES, manufactured
from pinnsweep.errors import InputError
from pinnsweep.reference import build_reference, checked_kind, reference_class
from pinnsweep.reference.base import Unsuited

pytestmark = pytest.mark.usefixtures("no_needless_refining")
ROD = {"domain": {"x": [0, 1], "t": [0, 1]}, "fields": ["u"], "equations": "u_t = u_xx"}
SQUARE = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"], "equations": "u_xx + u_yy = 0"}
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
    ],
)
def test_a_solver_that_fails_names_the_cause(solver, source, cause):
    with pytest.raises(InputError, match=f"reference: {solver} cannot solve this problem: .*{cause}"):
        build_reference(problem_of(source | {"reference": solver}))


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
