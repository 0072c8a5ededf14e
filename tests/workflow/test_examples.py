"""Every file in examples/, through Snakemake, with fewer seeds."""

import pandas as pd
import pytest
from helpers import ROOT

from pinnsweep.config.yaml_file import read_yaml

OWN = ["logistic", "cosine", "swing", "wave", "kovasznay", "advection"]


def example(name):
    return read_yaml(ROOT / "examples" / f"{name}.yaml")


def test_every_example_is_tested():
    assert {path.stem for path in (ROOT / "examples").iterdir()} == {
        *OWN,
        "textbook",
        "small-networks",
        "generalization",
    }


def test_own_equations_on_default_settings(project):
    config = {key: {k: v for name in OWN for k, v in example(name)[key].items()} for key in ("problems", "studies")}
    for study in config["studies"].values():
        study["seeds"] = 1
    project.tables(config)
    for name in OWN[:-1]:
        assert project.table(name)["rel_l2"].item() < (1e-2 if name == "wave" else 1e-3), name
    assert "Within 1e-3 up to" in project.verdict("cosine") and "past x = 6.283" in project.verdict("cosine")
    assert project.table("advection", "sizes")["smallest_width"].isna().all()
    assert "No width up to 4 suffices" in project.verdict("advection")


def test_textbook_problems(project):
    config = example("textbook")
    config["studies"]["textbook"] |= {"seeds": 1, "width": 16}
    project.tables(config)
    errors = project.table("textbook").set_index("problem")["rel_l2"]
    assert len(errors) == 13 and errors[~(errors < 1e-3)].to_dict() == {}


@pytest.mark.parametrize("name", ["small-networks", "generalization"])
def test_the_papers_protocols_cut_down(project, name):
    config = example(name)
    for stages in config["optimizers"].values():
        for stage in stages if isinstance(stages, list) else [stages]:
            stage["steps"] = 3
    config["optimizers"]["auto"] = {"method": "lm", "steps": 1}
    for study in config["studies"].values():
        study["seeds"] = 2 if name == "generalization" else 1
    project.write(config)
    project.run()
    claims = pd.read_csv(project.folder / "results/claims.csv")
    assert len(claims) == len(config["claims"])
    # After three steps every reach is 0, so only the tests on reach may be missing.
    assert (
        not claims.loc[~claims["claim"].str.contains("blocks|significant"), "measured"]
        .str.contains("no such rows")
        .any()
    )
