"""The loss is the problem's: nothing is dropped, and the solution is where it is least."""

import numpy as np
import pytest
from helpers import HEAT, Bench, ode, problem_of, reference_of
from hypothesis import given, settings
from hypothesis import strategies as st

from pinnsweep.api.model import Model
from pinnsweep.geometry.region import Region
from pinnsweep.objective.loss import Loss
from pinnsweep.objective.terms import loss_terms, reference_jets
from pinnsweep.optimizers.presets import LM
from pinnsweep.problem.calculus import at_site, differentiate, partial
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.symbols import coordinate

UNIT = {"domain": {"x": [0, 1]}, "fields": ["u"]}
SQUARE = {"domain": {"x": [0, 1], "y": [0, 1]}, "fields": ["u"]}
BEAM = UNIT | {"energy": "u_xx^2/2 - u", "conditions": ["u(0) = 0", "u_x(0) = 0"], "ansatz": "x^2*N"}
BEAM |= {"exact": "x^2*(6 - 4*x + x^2)/24"}

# Each problem, and the output that its ansatz needs to give the exact solution.
SOLVED = [
    (BEAM, "(6 - 4*x + x^2)/24"),
    (UNIT | {"energy": "u_x^2/2 - u", "boundary_energy": "-u(1)", "ansatz": "x*N", "exact": "2*x - x^2/2"}, "2 - x/2"),
    (
        UNIT
        | {
            "energy": "(1 if x < 0.5 else 2)*u_x^2/2 + u^2/2 - u*min(2*x, x + 0.5)",
            "boundary_energy": "2*u(0) - 2*u(1)",
        },
        "min(2*x, x + 0.5)",
    ),
    (UNIT | {"energy": "u_x^2/2", "boundary_energy": "-u(0.5)", "ansatz": "x*N"}, "min(1, 0.5/x)"),
    (SQUARE | {"energy": "(u_x^2 + u_y^2)/2 - 2*pi^2*cos(pi*x)*cos(pi*y)*u"}, "cos(pi*x)*cos(pi*y)"),
    (SQUARE | {"energy": "(u_xx^2 + 2*u_xy^2 + u_yy^2)/2 - u_xy + u^2 - u*x*y"}, "x*y/2"),
    (HEAT | {"ansatz": "sin(pi*x)*(1 + t*N)"}, "(exp(-kappa*pi^2*t) - 1)/t"),
    (ode("u'' = -u", ansatz="1 + x^2*N"), "(cos(x) - 1)/x^2"),
    (ode("u' = -u^n", "u(0) = -1", span=(0, 0.4), load={"n": [1, 3]}), "-1/sqrt(1 + 2*x)"),
]
SHARES = st.tuples(st.sampled_from([0, 0.1, 0.37, 0.5]), st.sampled_from([0.5, 0.62, 1])).filter(lambda p: p[0] < p[1])


@pytest.mark.parametrize(("source", "output"), SOLVED)
@settings(max_examples=6)
@given(st.tuples(SHARES, SHARES), st.integers(0, 99))
def test_the_exact_solution_is_stationary_on_any_training_box(source, output, shares, seed):
    exact = source.get("ansatz", "N").replace("N", f"({output})")
    reference = reference_of(source | {"exact": source.get("exact", exact)})
    problem, random = reference.problem, np.random.default_rng(seed)
    box = tuple(tuple(low + s * (high - low) for s in ends) for (low, high), ends in zip(problem.domain.window, shares))
    phase = sum(random.uniform(1, 3) * coordinate(axis) for axis in range(len(box)))
    solution, variation, load = problem.scope.scalar(output), (random.uniform(1, 2) + phase) ** 3, problem.loads[-1]
    slope = size = 0
    for term in loss_terms(problem, Region(box)):
        region = term.where(load, *problem.kinks)
        (points, weights), jets = region.quadrature(-1), term.unknowns
        values, changes = (
            on_points([at_site(differentiate(each, jet.orders), jet.site) for jet in jets], points, load)
            for each in (solution, variation)
        )
        known = dict(zip((jet.symbol for jet in jets), values))
        known |= reference_jets(term.expression, points, load, reference.jet)
        value, *partials = on_points(
            [term.expression, *(partial(term.expression, j.symbol) for j in jets)], points, load, known
        )
        if term.role == "energy":
            slope += region.size * (partials * changes).sum(axis=0) @ weights
            size += region.size * np.abs(changes).sum(axis=0) @ weights
        else:
            assert np.abs(value) @ weights < 1e-7, term.key
    assert abs(slope) <= 1e-9 * size


@pytest.mark.parametrize(
    ("source", "box", "most"),
    [
        (BEAM, [0, 0.5], 1e-7),
        (BEAM, [0.3, 0.8], 1e-6),
        (ode("u'' = -u", ansatz="1 + x^2*N", exact="cos(x)"), [0.5, 1], 1e-6),
        (ode("u'' = -u", "u(0) = 0", "u(0.3) = sin(0.3)", exact="sin(x)"), [0.5, 1], 1e-6),
    ],
)
def test_a_cut_face_gets_all_that_the_old_one_carried(source, box, most):
    assert np.median([run["error"] for run in Bench(source).runs(range(3), width=6, train_on={"x": box})]) < most


def test_a_singular_face_that_needed_no_condition_gets_one_when_it_moves():
    source = HEAT | {"equations": "u_t = u_xx + u_x/x", "conditions": ["u(x, 0) = x^2", "u(1, t) = 1 + 4*t"]}
    terms = loss_terms(problem_of(source | {"exact": {}}), Region(((0.5, 1.0), (0.0, 2.0))))
    assert [term.sites for term in terms if term.key == "train_on"] == [((0.5, None),)]


@pytest.mark.parametrize("support", ["(0.49 < x < 0.51)", "(abs(x - 0.3) < 1e-6)", "exp(-((x - 0.7)/1e-5)^2)"])
@pytest.mark.parametrize("sampler", ["sobol", "grid"])
def test_a_condition_on_a_sliver_is_kept_and_gets_points(support, sampler):
    conditions = ["u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", f"{support}*(u(x, 1) - 1) = 0"]
    problem = problem_of(SQUARE | {"equations": "u_xx + u_yy = 0", "conditions": conditions})
    loss = Loss(problem, problem.domain, scale=True)
    sample = loss.sample(sampler, 100, 0, np.random.default_rng(0))
    inputs = np.concatenate([points.inputs[0, 0] for points in sample], axis=1)
    top = np.column_stack([(inputs[0, inputs[1] == 1] + 1) / 2, np.ones((inputs[1] == 1).sum())])
    assert (on_points([problem.scope.scalar(support)], top)[0] > 0.3).sum() >= 5


def test_a_condition_on_a_sliver_is_met():
    conditions = ["u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", "(0.49 < x < 0.51)*(u(x, 1) - 1) = 0"]
    bench = Bench(SQUARE | {"equations": "u_xx + u_yy = 0", "conditions": conditions, "exact": 0})
    model = Model(bench.train(bench.settings([LM._replace(steps=60)], width=8, points=256)))
    assert model.evaluate("u", x=0.5, y=1) == pytest.approx(1, abs=0.02)


def test_an_ansatz_that_is_small_on_a_face_does_not_drop_its_condition():
    problem = problem_of(ode("u' = 40*u", "u(0) = 1", ansatz="exp(40*x)*N"))
    assert [term.key for term in loss_terms(problem, problem.domain)] == ["equations[0]", "conditions[0]"]


def test_a_whole_power_that_is_a_load_keeps_a_negative_bases_sign():
    bench = Bench(ode("u' = -u^n", "u(0) = -1", span=(0, 0.4), load={"n": [2, 3]}))
    np.testing.assert_allclose(bench.truths.reference.fields(np.array([[0.4]]), 2), [[-1 / 0.6]], rtol=1e-9)
    assert bench.runs(width=8)[0]["meets_tolerance"]
