"""Inverse problems and a study's constants, through the pipeline."""

import shutil

import numpy as np
import pytest
from helpers import DECAY, ROOT, csv, example, ode, refusal
from scipy.optimize import curve_fit

import pinnsweep

X = np.linspace(0, 2, 20)
NOISY = 2 * np.exp(-1.5 * X) + 0.02 * np.random.default_rng(0).normal(size=len(X))


@pytest.mark.slow
def test_influenza_gives_the_rates_of_least_squares(folder):
    shutil.copy(ROOT / "examples/influenza.csv", folder.folder)
    config = example("inverse")
    config["studies"] = {"s": config["studies"]["influenza"] | {"width": [1, 6], "seeds": 2}}
    folder.report(config)
    table = folder.table("s", "estimates").set_index(["width", "unknown"]).sort_index()
    # By SciPy's least_squares on solve_ivp, as benchmarks/suite_inverse.py finds them.
    for name, value, error in (("beta", 1.66923, 0.02571), ("gamma", 0.44345, 0.01557)):
        rows = table.loc[6, name]
        np.testing.assert_allclose(rows[["value", "reference"]], value, atol=1e-5)
        np.testing.assert_allclose(rows[["std_error", "reference_std_error"]], error, rtol=2e-3)
        assert rows["reaches"].all() and not table.loc[1, name]["reaches"].any()
    assert "The estimate of beta is 1.669 \u00b1 0.026" in folder.verdict(
        "s"
    ) and "reaches it has width 6" in folder.verdict("s")
    assert {"data.png", "estimates.png"} <= {each.name for each in folder.folder.glob("results/studies/s/figures/*")}
    assert "1.669226" in (folder.folder / "results/report.html").read_text()
    assert set(folder.table("s")["reference_kind"]) == {"scipy"}
    (folder.folder / "influenza.csv").unlink()
    assert pinnsweep.load("results/studies/s/recommended.safetensors").evaluate("beta/gamma") == pytest.approx(
        3.764, abs=1e-3
    )


def test_an_edit_trains_what_uses_the_file_and_a_product_gets_no_number(folder):
    product = ode("u' = -a*b*u", "u(0) = 2", span=(0, 2), unknowns={"a": 1, "b": 1}, exact={"u": "2*exp(-a*b*x)"})
    data = {"file": csv("d.csv", x=X, u=NOISY), "noise": 0.002}
    config = {
        "problems": {"fitted": product | {"data": data}, "plain": DECAY},
        "studies": {"s": {"problem": ["fitted", "plain"], "width": 3, "seeds": 1, "fit_effort": 0}},
    }
    assert folder.tables(config) == 2
    verdict = folder.verdict("s")
    assert "cannot tell a and b apart" in verdict and "estimate of" not in verdict and "times their `noise`" in verdict
    assert np.isinf(folder.table("s", "estimates")[["std_error", "reference_std_error"]]).all(axis=None)
    csv("d.csv", note=X, u=NOISY[::-1], x=X[::-1])
    assert folder.tables(config) == 0
    csv("d.csv", x=X, u=NOISY + 0.01)
    assert folder.tables(config) == 1


def test_the_reference_fits_missing_initial_values_and_takes_true_ones(tmp_path):
    source = ode("u' = -k*u", span=(0, 2), unknowns={"k": 1}, data=csv(tmp_path / "d.csv", x=X, u=NOISY))
    (k, start), covariance = curve_fit(lambda x, k, a: a * np.exp(-k * x), X, NOISY, xtol=1e-14, ftol=1e-14)
    truth = pinnsweep.solve_reference(source)
    assert (truth.unknowns["k"], truth.evaluate("u", x=0), truth.kind) == (
        pytest.approx(k),
        pytest.approx(start),
        "scipy",
    )
    assert truth.std_errors["k"] == pytest.approx(covariance[0, 0] ** 0.5, rel=1e-3)
    known = pinnsweep.solve_reference(source | {"conditions": "u(0) = 2", "exact": {"k": 1.5}})
    assert known.evaluate("k*u", x=1) == pytest.approx(3 * np.exp(-1.5)) and known.std_errors == {"k": 0}


@pytest.mark.slow
def test_a_constant_as_an_axis(folder):
    waves = ode("u' = epsilon*cos(epsilon*x)", "u(0) = c", constants={"epsilon": 1, "c": 0}, exact="c + sin(epsilon*x)")
    study = {
        "problem": "waves",
        "constants": {"epsilon": ["1/2", 9], "c": 1},
        "width": [1, 4],
        "seeds": 1,
        "fit_effort": 0,
    }
    measure = {"study": "s", "table": "sizes", "column": "smallest_width", "where": {"problem": "waves", "epsilon": 9}}
    claims = [{"claim": "More waves take more", "measure": {"width": measure}, "criteria": "width > 1"}]
    folder.report({"problems": {"waves": waves}, "studies": {"s": study}, "claims": claims})
    sizes = folder.table("s", "sizes")[["problem", "epsilon", "c", "smallest_width"]]
    assert sizes.to_numpy().tolist() == [["waves", 0.5, 1, 1], ["waves", 9, 1, 4]]
    assert {"epsilon", "constants.epsilon"} <= {*folder.table("s", "reach")}
    assert folder.models()[-1].evaluate("u", x=0.3) == pytest.approx(1 + np.sin(2.7), abs=1e-3)
    assert ",reproduced," in (folder.folder / "results/claims.csv").read_text()
    assert (folder.folder / "results/studies/s/figures/constants.png").exists()
    assert "not one of the constants of own; did you mean 'epsilon'" in refusal(waves, constants={"epsilom": 1})
    assert "listed twice" in refusal(waves, constants={"c": ["1/2", 0.5]})
    assert "the limit is 200" in refusal(waves, constants={"c": list(range(201))})
