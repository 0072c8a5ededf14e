"""The docs' examples run, their links lead somewhere, and every key is described."""

import re
import shutil

import nbclient
import nbformat
import numpy as np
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


@pytest.mark.slow
def test_the_readmes_equation_gets_both_verdicts(project):
    project.write(blocks("yaml", PAGES[:1])[0], "my.yaml")
    output = project.run("--configfile", "my.yaml")
    assert re.search(r"Width \d .* meets 1e-3 in \d+ of 10 fresh seeds", output)
    assert re.search(r"Within 1e-3 up to \S+ past t = 5 in all 10 seeds", output)


def test_the_notebook_and_the_python_examples(tmp_path, monkeypatch):
    """In one folder, since they run the same study."""
    monkeypatch.chdir(tmp_path)
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    nbclient.execute(notebook, cwd=tmp_path, timeout=400)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    model, figure, energy, fitted, results, _ = (each.data for each in outputs if each.output_type == "execute_result")
    assert "past t = 2.5" in model["text/html"] and "image/png" in figure and "Width 4" in results["text/html"]
    assert eval(energy["text/plain"], vars(np).copy()) == pytest.approx(1 - np.cos(1), rel=1e-3)
    unknowns, std_errors = eval(fitted["text/plain"])
    assert unknowns["k"] == pytest.approx(0.7, abs=2 * std_errors["k"])
    assert "which meets the tolerance" in outputs[-1].text and "Warning" not in str(outputs)

    first, names = [ROOT / "README.md", ROOT / "docs/python.md"], {}
    for code in blocks("python", dict.fromkeys([*first, *PAGES])):
        exec(code, names)
    peak = np.exp(-0.05 * np.pi**2)
    assert [names["u"][50], names["fields"].item()] == pytest.approx([peak, peak], abs=0.01)
    assert abs(names["residual"]).max() < 0.1 and (tmp_path / "oscillator.c").exists()
    assert names["best"].evaluate("u", t=4) == pytest.approx(names["reference"].evaluate("u", t=4), abs=1e-3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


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
