"""`reference: none`."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import DECAY, HEAT, ROOT, example, grid_of, refusal

import pinnsweep
from pinnsweep.config.vocabulary import TABLES
from pinnsweep.figures import size, solution
from pinnsweep.figures.study import Study
from pinnsweep.records.codec import read_record
from pinnsweep.records.summary import Summary
from pinnsweep.report.page import render
from pinnsweep.statistics.columns import columns
from pinnsweep.store import STORE
from pinnsweep.store.csv_file import read_table

BLIND = HEAT | {"exact": {}, "reference": "None", "quantities": {"heat": "u"}}
STUDY = {"width": [2, 3], "depth": 1, "seeds": 2, "points": 64, "train_on": {"t": [0, 1]}, "fit_effort": 0.01}


def test_losses_and_spread_are_reported_and_no_accuracy(folder):
    study = STUDY | {"optimizer": "newton", "problem": "blind"}
    config = {"problems": {"blind": BLIND, "known": HEAT}, "optimizers": {"newton": {"method": "lm", "steps": 20}}}
    folder.tables(config | {"studies": {"s": study, "mixed": study | {"problem": ["known", "blind"]}}})
    runs, text = folder.table("s"), folder.verdict("s")
    assert set(runs["reference_kind"]) == {"none"} and not runs["meets_tolerance"].any()
    assert runs.filter(regex="error|rel_l").isna().all(axis=None) and folder.table("s", "reach").empty
    assert folder.table("s", "sizes")[["smallest_width", "pass_share", "limited_by"]].isna().all(axis=None)
    assert "There is no reference" in text and "median loss on unseen points" in text
    assert not any(word in text for word in ("meets", "suffice", "tolerance", "fail", "nan"))
    grid = grid_of(BLIND, **STUDY)
    for table in TABLES:
        assert sorted(folder.table("s", table)) == sorted(columns(table, grid.study, [grid.cells[0].facts])), table

    x, t = np.meshgrid(*[(np.arange(100) + 0.5) / 100] * 2)
    first, second = (model.evaluate("u", x=x, t=t) for model in folder.models()[:2])
    assert runs["spread"][0] == pytest.approx(np.mean((first - second) ** 2) ** 0.5 / np.std(first + second), rel=0.02)
    trust = pinnsweep.load(STORE.recommended("s")).trust
    assert np.isnan(trust["error"]) and not trust["meets_tolerance"]
    assert trust["checkpoint"] == runs["checkpoint"][runs["test_loss"].idxmin()]

    mixed = folder.table("mixed")
    assert mixed["error"].isna().tolist() == (mixed["problem"] == "blind").tolist()
    assert "For known: no width up to 3 suffices" in folder.verdict("mixed")
    tables = {name: read_table(STORE.table("mixed", name)) for name in ("runs", "fits")}
    for problem in ("blind", "known"):
        drawn = Study(read_record(STORE.summary("mixed"), Summary), tables, problem)
        (error,), (maps,) = size.error_against_size(drawn), solution.solution(drawn)
        labels = " ".join([*error.figure.axes[0].get_legend_handles_labels()[1], maps.caption])
        assert [word in labels for word in ("tolerance", "fitted", "the reference")] == [problem == "known"] * 3
    page = render(["s"], pd.DataFrame(), [])
    assert "least loss on unseen points" in page and "median spread" in page and "the tolerance" not in page


def test_a_network_that_bends_to_the_noise_is_not_taken_for_the_best(folder):
    outbreak = example("inverse")["problems"]["outbreak"] | {"reference": "none"}
    outbreak["data"][0]["file"] = str(ROOT / "examples/influenza.csv")
    optimizers = {"loose": {"method": "ssbroyden", "steps": 600}}  # It never lowers the data's weight.
    study = {"problem": "p", "width": 4, "seeds": 1, "optimizer": ["loose", "auto"]}
    folder.tables({"problems": {"p": outbreak}, "optimizers": optimizers, "studies": {"s": study}})
    runs = folder.table("s")
    assert runs["test_loss"].idxmin() == 0
    assert (runs["equations_loss"] + runs["misfit"] ** 2).tolist() == pytest.approx(runs["test_loss"].tolist())
    model = pinnsweep.load(STORE.recommended("s"))
    assert model.unknowns["beta"] == pytest.approx(1.669, abs=1e-3) and "beta is 1.669 " in folder.verdict("s")
    days, counts = np.loadtxt(ROOT / "examples/influenza.csv", delimiter=",", skiprows=2).T
    misfit = np.mean((model.evaluate("I", t=days) - counts) ** 2) ** 0.5 / counts.std()
    (answer,) = read_record(STORE.summary("s"), Summary).overview.answers
    assert float(re.search(r"differs by (\d+)% of their variation", answer)[1]) == pytest.approx(100 * misfit, abs=1)


@pytest.mark.parametrize(
    ("study", "key"),
    [
        ({"width": "auto"}, "width"),
        ({"train_on": {"t": [1, 2]}}, "train_on"),
        ({"train_on": {"t": [0, 1]}, "epsilons": 0.1}, "epsilons"),
        ({"metric": "rel_l2_largest"}, "metric"),
        ({"metric": "curve_error"}, "metric"),
    ],
)
def test_what_needs_a_reference_is_refused(study, key):
    message = refusal(DECAY | {"exact": {}, "reference": "none"}, **study)
    assert message.startswith(f"studies.s.{key}: ") and "own has `reference: none`" in message
