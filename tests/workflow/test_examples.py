"""Every file in examples/, with fewer seeds. Most run in this process, which spares each job's imports."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, example, ode

from pinnsweep.config.load import validated
from pinnsweep.plan.grid import checked_grids

OWN = ["logistic", "cosine", "swing", "wave", "kovasznay", "advection"]
PAPERS, QUESTIONS = ["small-networks", "generalization"], ["fourier-features", "plateaus", "reach"]


def test_every_example_is_tested():
    assert {path.stem for path in (ROOT / "examples").glob("*.yaml")} == {
        *OWN,
        "textbook",
        "shapes",
        "treacherous",
        "inverse",
        *PAPERS,
        *QUESTIONS,
    }


@pytest.mark.slow
def test_own_equations(folder):
    config = {key: {k: v for name in OWN for k, v in example(name)[key].items()} for key in ("problems", "studies")}
    for study in config["studies"].values():
        study |= {"seeds": 1, "fit_effort": 0}
    for name in OWN[:-1]:
        config["studies"][name]["width"] = 16
    folder.tables(config)
    for name in OWN[:-1]:
        assert folder.table(name)["rel_l2"].item() < 1e-3, name
    assert "Within 1e-3 up to" in folder.verdict("cosine") and "past x = 6.283" in folder.verdict("cosine")
    assert folder.table("advection", "sizes")["smallest_width"].isna().all()
    assert "No width up to 4 suffices" in folder.verdict("advection")


@pytest.mark.slow
def test_textbook_problems(folder):
    config = example("textbook")
    config["studies"]["textbook"] |= {"seeds": 1, "width": 12, "fit_effort": 0}
    folder.tables(config)
    errors = folder.table("textbook").set_index("problem")["rel_l2"]
    assert len(errors) == 13 and errors[~(errors < 1e-3)].to_dict() == {}


@pytest.mark.slow
def test_shapes_reach_the_report(project):
    config = example("shapes")
    del config["problems"]["annulus"]["exact"]
    config["problems"]["annulus"]["reference"] = {"file": "annulus.csv"}
    x, y = np.random.default_rng(0).uniform(-2, 2, (2, 4000))
    table = pd.DataFrame({"x": x, "y": y, "T": 400 - 100 * np.log(2 * np.hypot(x, y)) / (np.log(4) + 1 / 6)})
    table.query("0.25 < x**2 + y**2 < 4").to_csv(project.folder / "annulus.csv", index=False)
    quick = {"seeds": 1, "points": 512, "optimizer": "quick", "width": 8}
    config["optimizers"] = {"quick": {"method": "lm", "steps": 30}}
    config["studies"] = {name: config["studies"][name] | quick for name in ("parts", "pipe-reach")}
    config["studies"]["parts"] |= {"problem": "l-shape", "width": "auto", "max_width": 2}
    project.write(config)
    project.run()
    assert project.table("parts", "sizes")["smallest_width"].notna().all()
    assert project.table("pipe-reach")["error"].max() < 1e-3
    assert re.search(r"on\sbore", (project.folder / "results/report.html").read_text())


@pytest.mark.parametrize("name", PAPERS + QUESTIONS)
def test_the_published_studies_are_valid(name):
    assert all(grid.cells for grid in checked_grids(validated(example(name)), None).values())


@pytest.mark.slow
@pytest.mark.parametrize("name", PAPERS)
def test_the_papers_protocols_cut_down(folder, name):
    config = example(name)
    for stages in config["optimizers"].values():
        for stage in stages if isinstance(stages, list) else [stages]:
            stage["steps"] = 3
    for study in config["studies"].values():
        study |= {"seeds": 2 if name == "generalization" else 1, "fit_effort": 0}
    checked_grids(validated(config), None)
    # Those left out repeat the others' protocols.
    repeats = ("oscillator", "pendulum")
    config["studies"] = {key: study for key, study in config["studies"].items() if not key.startswith(repeats)}
    config["claims"] = [
        claim
        for claim in config["claims"]
        if all(each["study"] in config["studies"] for each in claim["measure"].values())
    ]
    folder.report(config)
    claims = pd.read_csv(folder.folder / "results/claims.csv")
    assert len(claims) == len(config["claims"]) > 5
    # After three steps every reach is 0, so only the tests on reach may be missing.
    assert (
        not claims.loc[~claims["claim"].str.contains("blocks|significant"), "measured"]
        .str.contains("no such rows")
        .any()
    )


@pytest.mark.slow
def test_a_wall_of_many_layers_reaches_the_report(folder):
    layers = "".join(f"{1 + 4 * (i % 2)} if x < {(i + 1) / 8} else " for i in range(7)) + "5"
    wall = ode("diff(k*u_x, x) = 0", "u(0) = 0", "u(1) = 1", definitions={"k": layers})
    wall["quantities"] = {"conductance": "k*u_x"}
    folder.report({"problems": {"wall": wall}, "studies": {"s": {"problem": "wall", "width": 2, "seeds": 1}}})
    assert folder.table("s")["reference_kind"].item() == "spectral_elements"
    assert folder.table("s", "quantities")["reference"].item() == pytest.approx(5 / 3, rel=1e-8)
    assert (folder.folder / "results/studies/s/figures/solution.png").exists()
