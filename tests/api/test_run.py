"""The docs' tests run a whole study through `pinnsweep.run`."""

import os
import signal
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import DECAY, csv

import pinnsweep
from pinnsweep import InputError, RunError

QUICK = {"problem": "p", "width": 2, "depth": 1, "seeds": 1, "optimizer": "lm", "sampler": "grid", "fit_effort": 0}


def config(problem=DECAY, **keys):
    return {"problems": {"p": problem}, "studies": {"s": QUICK | keys}}


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ("absent.yaml", {}, "^absent.yaml: cannot be read"),
        ([1], {}, "^config: keys with values"),
        (config(widht=3), {}, "^studies.s: unknown key 'widht'; did you mean 'width'"),
        (config(DECAY | {"equations": "y' = -z"}), {}, r"^problems.p.equations\[0\]: unknown name 'z'"),
        (config(), {"cores": 0}, "^cores: "),
        (config(), {"flags": "-n"}, "^flags: give a list"),
    ],
)
def test_bad_input(tmp_path, given, options, message):
    with pytest.raises(InputError, match=message):
        pinnsweep.run(given, tmp_path, **options)
    assert not list(tmp_path.glob("results/checkpoints/*"))


def test_a_failed_job_raises_its_cause_and_a_log_that_the_caller_can_open(tmp_path):
    pole = DECAY | {"equations": "y' = y^2", "exact": {}, "reference": "scipy"}
    with pytest.raises(RunError, match=r"^a reference job failed: problems\.p") as raised:
        pinnsweep.run(config(pole), tmp_path / "my work", cores=1)
    cause, log = str(raised.value).splitlines()
    assert cause.partition("failed: ")[2] in Path(log.removeprefix("  log: ")).read_text()


def test_ctrl_c_leaves_no_process_and_no_lock(tmp_path, monkeypatch):
    started = []

    def press(_):
        started.extend(psutil.Process().children(recursive=True))
        os.kill(os.getpid(), signal.SIGINT)

    before = psutil.Process().children(recursive=True)
    monkeypatch.setattr("pinnsweep.api.pipeline.progress_bar", lambda _: nullcontext(press))
    with pytest.raises(KeyboardInterrupt):
        pinnsweep.run(config(), tmp_path, cores=1)
    assert (own := {*started} - {*before}) and not any(each.is_running() for each in own)
    assert not list(tmp_path.glob(".snakemake/locks/*")) and not (tmp_path / "results/report.html").exists()


def test_results_are_read_from_any_folder(folder, monkeypatch):
    csv("y.csv", t=[0.5, 1, 1.5], y=np.exp([-0.5, -1, -1.5]))
    problems = {
        "p": DECAY | {"data": [{"file": "y.csv"}]},
        "q": DECAY | {"equations": "y' = -2*y", "exact": "exp(-2*t)"},
    }
    folder.tables({"problems": problems, "studies": {"s": QUICK | {"problem": ["p", "q"]}}})
    monkeypatch.chdir(folder.folder.parent)
    results = pinnsweep.Results("work")
    assert results.studies == pinnsweep.Results("work/results").studies == ("s",)
    runs = results.table("s")
    for rate, (name, error, path) in enumerate(runs[["problem", "error", "checkpoint"]].to_numpy(), 1):
        model = results.recommended("s", name)
        assert model.trust["error"] == pytest.approx(error) and len(model.plot().axes) == 2
        assert model.evaluate("y", t=1) == pinnsweep.load(path).evaluate("y", t=1)
        assert results.reference("s", name).evaluate("y", t=1) == pytest.approx(np.exp(-rate))
    assert len(runs) == 2 and folder.verdict("s") in repr(results)
    for call, message in (
        (lambda: results.table("t"), "^study: unknown name 't'"),
        (lambda: results.table("s", "run"), "^table: .*did you mean 'runs'"),
        (lambda: results.recommended("s"), "^problem: s has several; give one of 'p', 'q'"),
        (results.claims, "no `claims`"),
        (lambda: pinnsweep.Results("."), "has no finished study"),
    ):
        with pytest.raises(InputError, match=message):
            call()
