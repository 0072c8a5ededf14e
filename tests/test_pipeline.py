"""The real Snakemake, through each kind of edit."""

import copy
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import BIN, DECAY, ROOT

import pinnsweep

NOTHING = "Nothing to be done"


def base_config():
    return {
        "problems": {"decay": copy.deepcopy(DECAY), "growth": DECAY | {"equations": ["y' = y"], "exact": "exp(t)"}},
        "optimizers": {
            "quick": [{"method": "adam", "steps": 50, "lr": 0.01}],
            "newton": [{"method": "lm", "steps": 30}],
        },
        "studies": {
            "s": {
                "problem": ["decay", "growth"],
                "width": [2, 3],
                "optimizer": ["quick", "newton"],
                "seeds": 2,
                "sampler": "grid",
            }
        },
    }


def test_each_edit_trains_exactly_what_it_touches(project):
    def trained_by(config, study="s"):
        before = project.checkpoints()
        output = project.tables(config)
        after = project.checkpoints()
        assert before.items() <= after.items(), "a finished network was trained again"
        runs = project.table(study)
        new = runs[[project.folder / path not in before for path in runs["checkpoint"]]]
        assert len(new) == len(after) - len(before)
        assert ("Rule: train" in output) == bool(len(new))
        return new

    config = base_config()
    assert len(trained_by(config)) == 16
    first = project.untimed("s")
    assert NOTHING in project.tables(config)

    reordered = {key: dict(reversed(value.items())) for key, value in reversed(config.items())}
    reordered["studies"]["s"] = dict(reversed(config["studies"]["s"].items())) | {"seeds": [0, 1.0]}
    assert NOTHING in project.tables(reordered)

    config["studies"]["s"]["tolerance"] = 10
    assert trained_by(config).empty and (project.table("s", "sizes")["smallest_width"] == 2).all()
    assert trained_by(config | {"studies": {"a new name": config["studies"]["s"]}}, "a new name").empty

    config["studies"]["s"]["width"] = [2, 3, 4]
    assert trained_by(config)["width"].tolist() == [4] * 8
    config["studies"]["s"]["seeds"] = 3
    assert trained_by(config)["seed"].tolist() == [2] * 12
    config["optimizers"]["quick"][0]["lr"] = 0.02
    assert trained_by(config)["optimizer"].tolist() == ["quick"] * 18
    config["problems"]["decay"] |= {"equations": ["y' = -2*y"], "exact": "exp(-2*t)"}
    assert trained_by(config)["problem"].tolist() == ["decay"] * 18

    shutil.rmtree(project.folder / ".snakemake")  # Its memory of the inputs must not be needed.
    assert trained_by(base_config()).empty and project.untimed("s") == first


def test_results_do_not_depend_on_how_seeds_are_packed_and_lost_files_are_remade(project):
    config = base_config()
    project.tables(config)
    first, (lost, damaged, *_) = project.untimed("s"), sorted(project.checkpoints())
    lost.unlink()
    damaged.write_bytes(damaged.read_bytes()[:100])
    before = project.checkpoints()
    assert "training it again" in project.tables(config)
    assert {path for path, _ in project.checkpoints().items() - before.items()} == {lost, damaged}
    assert project.untimed("s") == first

    # Damaged before it was measured, it gives an error and no table, and then a retrain.
    shutil.rmtree(project.folder / "results/measurements")
    damaged.write_bytes(b"")
    assert "Run again, and it will be made anew" in project.tables(config, fails=True)
    project.tables(config)
    assert project.untimed("s") == first


def test_an_edited_data_file_reruns_what_depends_on_it(project):
    def write(factor):
        rows = "".join(f"{t},{factor * np.exp(-t)}\n" for t in np.linspace(0, 2, 41))
        (project.folder / "my data.csv").write_text("t,y\n" + rows)

    study = {"problem": "p", "width": 3, "seeds": 1, "optimizer": "lm"}
    config = {"problems": {"p": DECAY | {"exact": {}, "reference": {"file": "my data.csv"}}}}
    config["studies"] = {"whole": study, "moved": study | {"train_on": {"t": [1, 2]}}}
    write(1)
    project.tables(config)
    assert project.table("whole")["rel_l2"].item() < 1e-4 and len(project.checkpoints()) == 2
    write(1.1)
    project.tables(config)
    # Only the moved face takes values from the file, so only that network is trained again.
    assert project.table("whole")["rel_l2"].item() == pytest.approx(0.1 / 1.1, abs=1e-4)
    assert project.table("moved")["rel_l2"].item() < 1e-4 and len(project.checkpoints()) == 3


def test_a_whole_run_with_a_search_and_divergence(project):
    project.write("studies: {leak: {problem: poisson}}")
    wild = {"problem": "decay", "width": 3, "seeds": 2, "optimizer": "wild", "train_on": {"t": [0, 1]}}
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
    config = {"problems": {"decay": DECAY}, "optimizers": {"wild": {"method": "adam", "steps": 30, "lr": 1e300}}}
    project.write(config | {"studies": {"wild": wild, "search": search}}, "my.yaml")
    output = project.run("--configfile", "my.yaml")

    assert not (project.folder / "results/studies/leak").exists()
    assert project.table("wild")["status"].tolist() == ["diverged"] * 2 and "2 of 2 networks diverged" in output
    assert project.table("wild", "generalization")["level"].tolist() == [0, 0]
    runs, width = project.table("search"), project.table("search", "sizes")["smallest_width"].item()
    assert runs.loc[runs["width"] == width, "seed"].tolist() == list(range(8)) and "4 of 4 fresh seeds" in output
    assert (runs.loc[runs["width"] == width - 1, "rel_l2"] > 1e-5).any()
    for name in ("error", "solution", "loss", "generalization"):
        for kind in ("png", "pdf"):
            assert (project.folder / f"results/studies/search/figures/{name}.{kind}").stat().st_size > 5000
    assert NOTHING in project.run("--configfile", "my.yaml")

    model = pinnsweep.load(project.folder / "results/studies/search/recommended.safetensors")
    edge = 1 + model.trust["distance"]
    assert abs(model.evaluate("y", t=edge) - np.exp(-edge)) == pytest.approx(1e-3, rel=1e-3)
    with pytest.warns(pinnsweep.ExtrapolationWarning, match="1 of 2 points"):
        model.evaluate("y", t=[edge, edge + 0.01])

    project.run("--configfile", "my.yaml", "--report", "snakemake.html")
    assert "solution.png" in (project.folder / "snakemake.html").read_text()

    def prune(*arguments):
        return subprocess.check_output([BIN / "pinnsweep", "prune", *arguments], cwd=project.folder, text=True)

    project.write(config | {"studies": {"search": search}}, "less.yaml")
    before = project.checkpoints()
    assert prune("my.yaml").startswith("0 of") and len(prune("less.yaml").splitlines()) == 3
    assert project.checkpoints() == before
    prune("less.yaml", "--remove")
    assert set(project.checkpoints()) == {project.folder / path for path in runs["checkpoint"]}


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


def test_lint_and_a_working_folder_elsewhere(project):
    project.write(base_config())
    command = [BIN / "snakemake", "-s", ROOT / "Snakefile", "-d", project.folder]
    assert subprocess.run([*command, "--lint"], capture_output=True, text=True, check=False).returncode == 0
    assert "train" in subprocess.check_output([*command, "--dry-run"], text=True)
    assert (project.folder / "results/work/specs").is_dir()


def test_planning_imports_nothing_heavy(project):
    project.write(base_config())
    code = (
        "import sys, pathlib, pinnsweep.plan.snakemake as s;"
        "s.Planner(s.load_config(pathlib.Path('config.yaml')), False, 2);"
        "print(*sorted({'torch', 'numba', 'sympy', 'numpy'} & set(sys.modules)))"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", code], cwd=project.folder, text=True).split() for _ in range(2)
    ]
    assert runs == [["numpy", "sympy"], []]
