"""The docs' examples run, as do the last release's. Their links lead somewhere, and every key is described."""

import re
import shlex
import shutil
import subprocess
import tomllib
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import nbclient
import nbformat
import numpy as np
import pytest
import snakemake.cli
from helpers import BIN, ROOT
from in_process import planned

from benchmarks.__main__ import PARTS
from pinnsweep import cli
from pinnsweep.commands.run import _parsed
from pinnsweep.config import schema
from pinnsweep.config.types import listed
from pinnsweep.config.vocabulary import AXES, PRESET_NAMES
from pinnsweep.config.yaml_file import read_yaml
from pinnsweep.statistics import columns as known

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = ROOT / "tests/data/manual-0.1.0.md"
FENCED = re.compile(r"^ *```(.*?)\n(.*?)```", re.S | re.M)


def blocks(language, pages=PAGES):
    return [text for page in pages for found, text in FENCED.findall(page.read_text()) if found == language]


def each_config(pages):
    found = {}
    for page in pages:
        for i, text in enumerate(blocks("yaml", [page])):
            found.setdefault(text, f"{page.stem}-{i}")
    return pytest.mark.parametrize("text", found, ids=found.values())


def commands():
    """The lines of the shell blocks, and the commands in running text."""
    pages = [*PAGES, RELEASED]
    lines = [line for block in blocks("sh", pages) for line in block.splitlines()]
    spans = [span for page in pages for span in re.findall(r"`([^`]+)`", FENCED.sub("", page.read_text()))]
    lines += filter(re.compile(r"(\.venv/bin/)?(pinnsweep |snakemake |pip |python |make\b)|--\w|PARTS=").match, spans)
    # Brackets around an argument say that it may be left out.
    return sorted({shlex.join(shlex.split(re.sub(r" \[(.*?)( \.\.\.)?]", r" \1", each), True)) for each in lines})


def config_in(folder, text):
    folder.write(text)
    shutil.copy(ROOT / "examples/influenza.csv", folder.folder)
    return read_yaml(Path("config.yaml"))


def test_no_block_is_of_a_kind_that_no_test_takes():
    languages = {language for page in PAGES for language, _ in FENCED.findall(page.read_text())}
    assert languages <= {"yaml", "python", "sh", "snakemake", "c"}


@each_config([*PAGES, RELEASED])
def test_configs_are_checked_and_planned(folder, text):
    config = config_in(folder, text)
    assert cli.main(["check"]) == 0
    planner = planned(config)
    assert all(planner.search_round(study) or planner.tables_job(study).markers for study in config["studies"])


@pytest.mark.slow
@each_config(PAGES)
def test_configs_give_a_report_with_their_training_cut_short(folder, no_needless_refining, text):
    config = config_in(folder, text)
    config["optimizers"] = {name: {"method": "lm"} for name in PRESET_NAMES} | config.get("optimizers", {})
    for stages in config["optimizers"].values():
        for stage in listed(stages):
            stage["steps"] = 2
    for study in config["studies"].values():
        study |= {"seeds": 1, "max_width": 2, "fit_effort": 0}
    folder.report(config)
    for study in config["studies"]:
        assert set(folder.table(study)["status"]) == {"ok"} and study in Path("results/report.html").read_text()


def test_commands_are_taken_by_their_parsers(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    runner = SimpleNamespace(run=lambda arguments=(), **_: _parsed(arguments) and 0)
    monkeypatch.setattr(cli, "import_module", lambda _: runner)
    for command in ("export", "prune"):
        with pytest.raises(SystemExit):
            cli.main([command, "--help"])
    flags = re.findall(r"--[\w-]+", capsys.readouterr().out + _parsed([])[0].format_help())
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for command in commands():
        assert all(Path(path).exists() for path in re.findall(r"examples/\S+", command)), command
        assert set(" ".join(re.findall(r"PARTS=([\w ]+)", command)).split()) <= set(PARTS), command
        match words := shlex.split(command.removeprefix(".venv/bin/")):
            case ["pinnsweep", "export" | "init"]:  # Its name alone.
                pass
            case ["pinnsweep", *arguments]:
                assert cli.main(arguments) == 0, command
            case ["snakemake", *arguments]:
                snakemake.cli.parse_args(arguments)
            case ["make", *arguments]:
                subprocess.run(["make", "--dry-run", *arguments], check=True, capture_output=True)
            case ["python", "-m", module, *_]:
                assert find_spec(module), command
            case ["pip", "install", package]:
                assert set(re.findall(r"\[(\w+)]", package)) <= set(extras), command
            case [word]:
                assert word in flags or word.startswith("PARTS="), command
            case _:
                assert words[0] in flags and _parsed(words), command


@pytest.mark.parametrize("text", blocks("snakemake"), ids=lambda text: text[:20])
def test_snakefiles_plan_their_training(tmp_path, text):
    (tmp_path / "Snakefile").write_text(text)
    output = subprocess.check_output([BIN / "snakemake", "--dry-run", "--cores", "1"], cwd=tmp_path, text=True)
    assert re.search(r"train +\d", output)


def test_what_the_docs_do_with_a_studys_files(folder):
    """The study is the first config's, cut down."""
    config = read_yaml(ROOT / "src/pinnsweep/commands/starter/config.yaml")
    config["studies"] = {"rod-size": config["studies"]["rod-reach"] | {"width": 4, "seeds": 1, "fit_effort": 0}}
    folder.tables(config)
    for table, columns in re.findall(r"^\| ([a-z]+) \| (.*) \|$", RELEASED.read_text(), re.M):
        assert set(columns.split()) <= set(folder.table("rod-size", table))
    exec(*blocks("python", [RELEASED]), names := {})
    assert names["u"][50] == pytest.approx(np.exp(-0.05 * np.pi**2), abs=0.01)
    for command in (each for each in commands() if each.startswith("pinnsweep export results/")):
        assert cli.main(shlex.split(command)[1:]) == 0
    for declaration in blocks("c"):
        assert declaration.strip(";\n") in Path("rod.c").read_text()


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
        schema.Config,
        schema.ProblemConfig,
        schema.ReferenceConfig,
        schema.UnknownConfig,
        schema.DataConfig,
        schema.TableConfig,
        schema.StudyConfig,
        schema.StageConfig,
        schema.ResourcesConfig,
        schema.Measure,
    ):
        assert [key for key in model.model_fields if not re.search(rf"[`{{]{key}[`:]", text)] == []


def test_every_column_is_described():
    text = (ROOT / "docs/results.md").read_text()
    tables = [AXES, known.RUNS, known.QUANTITIES, known.ESTIMATES, known.REACH, known.SIZES, known.LIMITS, known.FITS]
    tables += [known.LEVELS, known.MARKOV, known.TESTS]
    assert [column for table in tables for column in table if f"`{column}`" not in text] == []
