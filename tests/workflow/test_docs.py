"""The docs' examples run, their links lead somewhere, and every key is described."""

import re
import shutil

import pytest
from helpers import ROOT

from pinnsweep.cli import main
from pinnsweep.config import schema

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


@pytest.mark.parametrize("text", blocks("yaml"), ids=lambda text: text[:30])
def test_configs_are_valid(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text)
    shutil.copy(ROOT / "examples/influenza.csv", tmp_path)
    assert main(["check", str(tmp_path / "c.yaml")]) == 0


def test_the_readmes_equation_gets_both_verdicts(project):
    project.write(blocks("yaml", PAGES[:1])[0], "my.yaml")
    output = project.run("--configfile", "my.yaml")
    assert re.search(r"Width \d .* meets 1e-3 in \d+ of 10 fresh seeds", output)
    assert re.search(r"Within 1e-3 up to \S+ past t = 5 in all 10 seeds", output)


def test_the_python_example_on_the_starters_results(project, monkeypatch):
    assert main(["init", str(project.folder)]) == 0
    project.run("results/studies/rod-size/runs.csv", "--config", "studies={rod-size: {width: 4, seeds: 1}}")
    monkeypatch.chdir(project.folder)
    (code,), names = blocks("python"), {}
    exec(code, names)
    assert names["u"].max() == pytest.approx(0.6105, abs=0.01) and abs(names["residual"]).max() < 0.1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in [h.lower().replace(" ", "-") for h in re.findall(r"^#+ (.*)", target.read_text(), re.M)]


def test_every_key_is_described():
    text = "".join(page.read_text() for page in PAGES)
    for model in (
        schema.ProblemConfig,
        schema.ReferenceConfig,
        schema.UnknownConfig,
        schema.DataConfig,
        schema.TableConfig,
        schema.StudyConfig,
        schema.StageConfig,
        schema.ResourcesConfig,
    ):
        assert [key for key in model.model_fields if not re.search(rf"[`{{]{key}[`:]", text)] == []
