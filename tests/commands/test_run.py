import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from helpers import DECAY, wait_for

from pinnsweep.cli import main
from pinnsweep.jobs.launch import QUIET

QUICK = {"problem": "decay", "width": 2, "depth": 1, "seeds": 1, "optimizer": "lm", "sampler": "grid"}


def start(folder, *arguments, **environment):
    command = [sys.executable, "-m", "pinnsweep", "run", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, env=os.environ | environment, **pipes)


def run(*arguments, **environment):
    process = start(*arguments, **environment)
    return *process.communicate(timeout=300), process.returncode


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv(QUIET, "")
    project.write({"problems": {"decay": DECAY}, "studies": {"s": QUICK}})
    return project


def test_a_run_prints_its_progress_its_verdicts_and_nothing_else(project):
    (project.folder / "Snakefile").write_text("raise SystemExit('another workflow')")
    study = QUICK | {"width": "auto", "max_width": 1, "tolerance": 0.5}
    project.write({"problems": {"decay": DECAY}, "studies": {"s": study}}, "my {config}.yaml")
    arguments = "--directory", "out", "my {config}.yaml"
    out, err, status = run(project.folder, *arguments, PINNSWEEP_PROGRESS="json")
    verdict = " ".join(json.loads((project.folder / "out/results/studies/s/summary.json").read_text())["verdict"])
    assert (out, status) == (f"s: {verdict}\nThe report is out/results/report.html\n", 0)
    shares = [json.loads(line)["share"] for line in err.splitlines()]
    assert shares == sorted(set(shares)) and len(shares) > 5 and shares[-1] == 1
    assert run(project.folder, *arguments) == (out, "", 0)


def test_a_failed_job_gives_its_cause_once_and_its_log(project):
    pole = DECAY | {"equations": ["y' = y^2"], "exact": {}, "reference": "scipy"}
    project.write({"problems": {"decay": pole}, "studies": {"s": QUICK}})
    out, err, status = run(project.folder)
    cause, log = err.splitlines()
    assert (out, status) == ("", 1) and cause.startswith("pinnsweep: a reference job failed: problems.decay")
    assert cause.partition("failed: ")[2] in (project.folder / log.removeprefix("  log: ")).read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.yaml"], "absent.yaml: cannot be read"),
        (["tabs.yaml"], "tabs.yaml: line 2: not valid YAML"),
        (["--config", "studies={s: {widht: 3}}"], "studies.s"),
        (["--coers", "2"], "unrecognized arguments: --coers"),
        (["--cores", "two"], "number of cores"),
        (["--profile", "absent"], "profile directory given (absent)"),
        (["results/studies/t/runs.csv"], "the config has no study 't'"),
        (["results/absent"], "No rule to produce results/absent"),
    ],
)
def test_bad_input(here, capsys, arguments, message):
    here.write("studies:\n\ts: 1", "tabs.yaml")
    assert main(["run", *arguments]) == 2
    out, err = capsys.readouterr()
    assert not out and err.startswith("pinnsweep: ") and message in err and len(err.splitlines()) <= 2


@pytest.mark.parametrize("flags", [[], ["--profile", "slurm"], ["--profile=slurm"]])
def test_a_dry_run_lists_the_jobs_and_runs_none(here, capsys, flags):
    assert main(["run", "--dry-run", *flags]) == 0
    assert "\ntrain " in capsys.readouterr().out and not here.checkpoints()


def test_ctrl_c_stops_the_jobs_though_only_the_command_gets_it(project):
    endless = {"endless": {"method": "adam", "steps": 10_000_000}}
    study = QUICK | {"optimizer": "endless", "width": 30}
    project.write({"problems": {"decay": DECAY}, "optimizers": endless, "studies": {"s": study}})
    process = start(project.folder, PINNSWEEP_SAVE_SECONDS="0")
    wait_for(lambda: list(project.folder.glob("results/checkpoints/*/.*.resume")))
    jobs = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=30)
    said = [line for line in err.splitlines() if not line.endswith(" left")]
    assert (out, said, process.returncode) == ("", ["pinnsweep: stopped; the same command continues from here"], 130)
    assert jobs and not any(job.is_running() for job in jobs) and not list(project.folder.glob(".snakemake/locks/*"))
