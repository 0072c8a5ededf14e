"""The real Snakemake. store/test_store.py has each kind of edit, without its start-up time."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from filelock import FileLock
from helpers import BIN, DECAY, MODULE, ROOT

import pinnsweep
from pinnsweep.config.load import load_config
from pinnsweep.config.vocabulary import TABLES
from pinnsweep.plan.grid import checked_grids
from pinnsweep.statistics.columns import columns

NOTHING = "Nothing to be done"


QUICK = {"problem": "decay", "width": 2, "depth": 1, "seeds": 1, "optimizer": "lm", "sampler": "grid"}
LONG = "热" * 80
PAIR = DECAY | {
    "fields": ["y", "z"],
    "equations": ["y' = z", "z' = -y"],
    "conditions": ["y(0) = 0", "z(0) = 1"],
    "exact": {"y": "sin(t)", "z": "cos(t)"},
    "quantities": {"total": "y"},
}


def base_config(**studies):
    return {"problems": {"decay": DECAY}, "studies": studies or {"s": QUICK}}


def outputs(project):
    """All that is at a fixed path, or was."""
    results = project.folder / "results"
    paths = [*results.glob("*.*"), *results.glob("studies/**/*"), *results.glob("outdated/**/*")]
    return {path: path.read_bytes() for path in paths if path.is_file()}


def assert_columns_are_as_predicted(project, config):
    for name, grid in checked_grids(load_config(project.folder / config), None).items():
        for table in TABLES:
            predicted = columns(table, grid.study, [cell.facts for cell in grid.cells])
            assert sorted(project.table(name, table).columns) == sorted(predicted), (name, table)


@pytest.mark.slow
def test_named_targets_follow_an_edit_whatever_the_times_say(project):
    def config(tolerance):
        claim = {"claim": f"Within {tolerance}", "criteria": "error < 1"}
        claim["measure"] = {"error": {"study": LONG, "table": "runs", "column": "max_error"}}
        return base_config(**{LONG: QUICK | {"width": "auto", "max_width": 1, "tolerance": tolerance}}) | {
            "claims": [claim]
        }

    results = project.folder / "results"
    network = f"results/studies/{LONG}/recommended.safetensors"
    project.write(config(0.5))
    project.run("results/claims.csv")
    older, before, trained = shutil.copytree(results, project.folder / "older"), outputs(project), project.checkpoints()

    project.write(config(0.25))
    assert "tables" in project.run("results/report.html", "--dry-run")
    assert "are outdated" in project.run("--report", "snakemake.html", fails=True)
    project.run("--unlock")
    with FileLock(results / "work/locks/folder"):
        assert "Snakemake is running in this folder" in project.run(fails=True)
    assert outputs(project) == before

    project.run("--touch")
    assert not (results / "report.html").exists() and sorted(outputs(project).values()) == sorted(before.values())
    project.run(network)
    assert pinnsweep.load(project.folder / network).trust["tolerance"] == 0.25

    shutil.copytree(older, results, dirs_exist_ok=True)
    for path in outputs(project):
        os.utime(path)
    project.run("results/report.html")
    assert "meets 0.25" in (results / "report.html").read_text() and "0.25" in (results / "claims.csv").read_text()
    assert project.checkpoints() == trained

    for path in results.glob("work/specs/*"):
        os.utime(path)
    assert NOTHING in project.run(network, "all")


@pytest.mark.slow
def test_a_failed_reference_leaves_the_other_studies_report(project):
    project.tables(base_config(good=QUICK, bad=QUICK, gone=QUICK))
    trained = project.checkpoints()
    config = base_config(good=QUICK, bad=QUICK | {"problem": "pole"})
    config["problems"]["pole"] = DECAY | {"equations": ["y' = y^2"], "exact": {}, "reference": "scipy"}
    config["claims"] = [
        {"claim": f"About {name}", "measure": {"a": {"study": name, "table": "runs", "column": "loss"}}}
        | {"criteria": "a < 1"}
        for name in config["studies"]
    ]
    project.write(config)
    output = project.run("--keep-going", "--forceall", fails=True)

    report = (project.folder / "results/report.html").read_text()
    assert "Not finished: bad" in report and re.search("A reference job failed: problems.pole.*blows up", report)
    assert "Width 2" in report and "Width 2" in output and "About good" in report and "About bad" not in report
    assert [path.parent.name for path in project.folder.glob("results/studies/*/summary.json")] == ["good"]
    assert len(list(project.folder.glob("results/outdated/*/studies/*/summary.json"))) == 3
    assert project.checkpoints().keys() == trained.keys() and project.checkpoints() != trained

    assert NOTHING in project.run("results/studies/good/figures")
    assert not (project.folder / "results/report.html").exists()


def test_a_whole_run_with_a_search_and_divergence(project):
    project.write("studies: {leak: {problem: poisson}}")
    wild = {"problem": "pair", "derivatives": 2, "width": 3, "seeds": 2, "optimizer": "wild", "train_on": {"t": [0, 1]}}
    search = {
        "problem": "decay",
        "width": "auto",
        "depth": 1,
        "seeds": 4,
        "optimizer": "lm",
        "tolerance": 1e-5,
        "activation": "sin",
        "sampler": "grid",
        "train_on": {"t": [0, 1]},
    }
    config = {
        "problems": {"decay": DECAY, "pair": PAIR},
        "optimizers": {"wild": {"method": "adam", "steps": 30, "lr": 1e300}},
    }
    project.write(config | {"studies": {"wild": wild, "search": search}}, "my.yaml")
    output = project.run("--configfile", "my.yaml")

    assert not (project.folder / "results/studies/leak").exists()
    assert project.table("wild")["status"].tolist() == ["diverged"] * 2 and "2 of 2 networks diverged" in output
    assert project.table("wild", "generalization")["level"].tolist() == [0, 0]
    runs, width = project.table("search"), project.table("search", "sizes")["smallest_width"].item()
    assert runs.loc[runs["width"] == width, "seed"].tolist() == list(range(8)) and "4 of 4 fresh seeds" in output
    assert project.table("search", "sizes")["fit_width"].item() <= width and set(runs["reference_kind"]) == {"exact"}
    assert (runs.loc[runs["width"] == width - 1, "rel_l2"] > 1e-5).any()
    for name in ("error", "solution", "loss", "generalization"):
        for kind in ("png", "pdf"):
            assert (project.folder / f"results/studies/search/figures/{name}.{kind}").stat().st_size > 5000
    assert_columns_are_as_predicted(project, "my.yaml")
    assert NOTHING in project.run("--configfile", "my.yaml")

    model = pinnsweep.load(project.folder / "results/studies/search/recommended.safetensors")
    edge = 1 + model.trust["distance"]
    epsilon = 1e-3 * (1 - np.exp(-1))  # A share of the field's range in the training domain.
    assert abs(model.evaluate("y", t=edge) - np.exp(-edge)) == pytest.approx(epsilon, rel=1e-3)
    with pytest.warns(pinnsweep.ExtrapolationWarning, match="1 of 2 points"):
        model.evaluate("y", t=[edge, edge + 0.01])

    project.run("--configfile", "my.yaml", "--report", "snakemake.html")
    assert "solution.png" in (project.folder / "snakemake.html").read_text()

    def prune(*arguments):
        return subprocess.check_output([BIN / "pinnsweep", "prune", *arguments], cwd=project.folder, text=True)

    project.write(config | {"studies": {"search": search}}, "less.yaml")
    before = project.checkpoints()
    assert prune("my.yaml").startswith("0 of") and len(prune("less.yaml").splitlines()) == 3
    assert prune("--remove").startswith("0 of"), "my.yaml has run here"
    assert project.checkpoints() == before
    prune("less.yaml", "--remove")
    assert set(project.checkpoints()) == {project.folder / path for path in runs["checkpoint"]}


def test_a_search_goes_ahead_of_a_grid_and_only_jobs_wake_the_scheduler(project):
    search = QUICK | {"width": "auto", "max_width": 4, "fit_effort": 0}
    config = base_config(grid=QUICK | {"width": 5, "fit_effort": 0}, search=search)
    output = project.tables(config, "--cores", "1", "--verbose")
    assert 0 < output.count("Ready jobs:") <= 1 + output.count("Finished jobid:")
    grid, searched = (
        [(project.folder / path).stat().st_mtime for path in project.table(study)["checkpoint"]]
        for study in ("grid", "search")
    )
    assert len(searched) > 2 and max(searched) < min(grid)


def test_a_bad_config_stops_everything_with_one_line(project):
    project.write(
        {
            "problems": {"p": DECAY | {"exact": "1 - t"}},
            "studies": {"good": {"problem": "poisson"}, "bad": {"problem": "p"}},
        }
    )
    output = project.run(fails=True)
    assert "problems.p.exact: it does not satisfy" in output and "Traceback" not in output
    assert not project.checkpoints()


@pytest.mark.slow
def test_lint_and_a_working_folder_elsewhere(project):
    config = base_config()
    config["studies"]["search"] = config["studies"]["s"] | {"width": "auto"}
    project.write(config)
    command = [BIN / "snakemake", "-s", ROOT / "Snakefile", "-d", project.folder]
    assert subprocess.run([*command, "--lint"], capture_output=True, text=True, check=False).returncode == 0
    assert "train" in subprocess.check_output([*command, "--dry-run"], text=True)
    assert (project.folder / "results/work/specs").is_dir()


@pytest.mark.slow
def test_a_module_plans_the_given_config_and_refuses_a_prefix(project):
    def dry_run(text):
        (project.folder / "Snakefile").write_text(text)
        command = [BIN / "snakemake", "--dry-run"]
        return subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=False)

    project.write("studies: {other: {problem: poisson}}")
    text = MODULE.format(config=base_config())
    listed = dry_run(text + "\nuse rule train from pinnsweep as pinn_train with:\n    threads: 2\n").stdout
    assert "pinn_train" in listed and "results/studies/s/" in listed and "studies/other" not in listed
    assert "takes no prefix" in dry_run(text.replace("    config:", '    prefix: "in"\n    config:')).stderr


def test_planning_imports_nothing_heavy(project):
    project.write(base_config())
    code = (
        "import sys, pathlib, pinnsweep.plan.snakemake as s;"
        "config = s.load_config(pathlib.Path('config.yaml'));"
        "s.Planner(config, s.checked_grids(config, s.STORE), False, 2).outdated();"
        "print(*sorted({'torch', 'numba', 'sympy', 'numpy'} & set(sys.modules)))"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", code], cwd=project.folder, text=True).split() for _ in range(2)
    ]
    assert runs == [["numpy", "sympy"], []]
