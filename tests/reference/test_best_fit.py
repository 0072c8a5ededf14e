"""References of inverse problems. In a search, closed forms stand in for the solver, and numbers for the guess."""

import numpy as np
import pytest
from helpers import csv, ode, reference_of
from scipy.optimize import curve_fit

from pinnsweep.measure.curves import Curves
from pinnsweep.reference import best_fit

X = np.linspace(0, 5, 30)


def logistic(x, r, top, first):
    return top / (1 + (top / first - 1) * np.exp(-r * x))


COUNTS = logistic(X, 2, 30, 0.6) + 0.5 * np.random.default_rng(3).normal(size=len(X))
BEST, _ = curve_fit(logistic, X, COUNTS, [2, 30, 0.6], xtol=1e-14, ftol=1e-14)


@pytest.fixture
def fitted(tmp_path, monkeypatch):
    def from_guess(guess, top="K", **unknowns):
        solves, forward = [], best_fit.forward
        monkeypatch.setattr(best_fit, "_guessed", lambda *_: (np.array(guess), []))
        monkeypatch.setattr(best_fit, "forward", lambda *arguments: solves.append(arguments) or forward(*arguments))
        source = ode(f"u' = r*u*(1 - u/({top}))", "u(0) = a", span=(0, 5), exact=f"{top}/(1 + (K/a - 1)*exp(-r*x))")
        source |= {"unknowns": {"r": 1, "K": 1, "a": 7} | unknowns, "data": csv(tmp_path / "d.csv", x=X, u=COUNTS)}
        return [*reference_of(source).constants(0).values()], len(solves)

    return from_guess


def test_a_right_guess_is_confirmed_with_one_set_of_slopes(fitted):
    found, solves = fitted(BEST)
    assert found == pytest.approx(BEST, rel=1e-6) and solves <= 8


def test_after_a_guess_that_ran_off_the_starts_lead_to_the_fit(fitted):
    assert fitted([0.34, -5e8, 7.1])[0] == pytest.approx(BEST, rel=1e-5)


def test_a_bound_is_reached_and_not_passed(fitted):
    found, _ = fitted([1.5, 29, 1], r={"start": 1, "max": 1.7})
    rest, _ = curve_fit(lambda x, *own: logistic(x, 1.7, *own), X, COUNTS, [30, 1], xtol=1e-14, ftol=1e-14)
    assert found == pytest.approx([1.7, *rest], rel=1e-5) and found[0] <= 1.7


def test_a_constant_without_effect_stays_and_slows_nothing(fitted):
    found, solves = fitted([1.98, 30.1, 0.59, 5], idle=5, top="K*(1 if x < 9 else idle)")
    assert found == pytest.approx([*BEST, 5], rel=1e-5) and solves < 30


def test_a_quantity_is_as_uncertain_at_the_true_constants_as_in_the_forward_problem(tmp_path):
    source = ode("u' = -k*u", "u(0) = 1", quantities={"mass": "u"})
    inverse = {"unknowns": {"k": 1}, "exact": {"k": 3}, "data": csv(tmp_path / "d.csv", x=[0.5], u=[0.2])}
    references = map(reference_of, (source | inverse, source | {"constants": {"k": 3}}))
    own, plain = (Curves(each, each.problem.domain).uncertainty["rel_l2"] for each in references)
    assert own == pytest.approx(plain, rel=1e-2, abs=0)
