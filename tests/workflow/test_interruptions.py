import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import DECAY, ROOT, Project, kill, wait_for, write_mixed_config

from pinnsweep.checkpoint.store import read_checkpoint

CONFIG = {
    "problems": {"decay": DECAY},
    "optimizers": {"long": {"method": "adam", "steps": 150_000}},
    "studies": {"s": {"problem": "decay", "width": 12, "seeds": 2, "optimizer": "long", "sampler": "grid"}},
}


def train_job(project, log, **environment):
    """Starts the planned train job by hand, as a job that has outlived its controller would run."""
    (spec,) = (
        p for p in project.folder.glob("results/work/specs/*") if json.loads(p.read_text()).get("rule") == "train"
    )
    command = [sys.executable, "-P", ROOT / "src/pinnsweep/jobs/launch.py", "train", spec, log]
    return subprocess.Popen(
        command, cwd=project.folder, env=os.environ | environment, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.slow
def test_a_stopped_run_resumes_and_two_jobs_never_train_one_network(project):
    project.tables(CONFIG, "--dry-run")
    jobs = [train_job(project, name) for name in ("a.log", "b.log")]
    assert [job.wait() for job in jobs] == [0, 0]
    assert "".join((project.folder / name).read_text() for name in ("a.log", "b.log")).count("trained to") == 2
    paths = sorted(project.checkpoints())
    whole = [read_checkpoint(path).weights for path in paths]

    def saved():
        return list(paths[0].parent.glob(".*.resume"))

    for path in paths:
        path.unlink()
    job = train_job(project, "c.log")  # It saves only when told to stop.
    wait_for(paths[0].exists)
    job.send_signal(signal.SIGTERM)
    assert job.wait() == 128 + signal.SIGTERM and not paths[1].exists()
    finished = project.checkpoints()

    stamps = [path.stat().st_mtime_ns for path in saved()]
    job = train_job(project, "d.log", PINNSWEEP_SAVE_SECONDS="0")
    wait_for(lambda: [path.stat().st_mtime_ns for path in saved()] != stamps)
    job.kill()
    job.wait()

    assert train_job(project, "e.log").wait() == 0
    assert "resuming at step" in (project.folder / "e.log").read_text()
    assert finished.items() <= project.checkpoints().items() and not saved()
    assert all(np.array_equal(read_checkpoint(path).weights, weights) for path, weights in zip(paths, whole))


@pytest.mark.slow
def test_a_run_killed_at_random_moments_gives_the_tables_of_an_undisturbed_one(folder, tmp_path):
    folder.tables(write_mixed_config(folder))
    project, moments, finished = Project(tmp_path / "killed"), random.Random(0), {}
    project.environment, config = {"PINNSWEEP_SAVE_SECONDS": "0.05"}, write_mixed_config(project)
    resumed = set()
    while len(finished) < 8:
        process = project.start()
        wait_for(lambda finished=finished: len(project.checkpoints()) > len(finished))
        time.sleep(moments.uniform(0, 0.5))
        kill(process)
        assert finished.items() <= project.checkpoints().items(), "a finished network was trained again"
        finished = project.checkpoints()
        shutil.rmtree(project.folder / ".snakemake/locks")
        for log in project.folder.glob("results/logs/train/*"):
            resumed.update(re.findall(r"INFO (\w+) .* resuming at step", log.read_text()))
    project.tables(config)
    assert resumed == {"disc", "decay"}, "a kill fell within a network of each"
    assert all(project.untimed(name) == folder.untimed(name) for name in config["studies"])


@pytest.mark.slow
def test_local_jobs_take_a_gpu_each_and_never_fall_back_to_the_cpu(project):
    """With stand-in names: the jobs claim them, and then find that PyTorch has no such GPU."""
    project.environment = {"CUDA_VISIBLE_DEVICES": "GPU-none-1,GPU-none-2"}
    project.tables(CONFIG | {"studies": {"s": CONFIG["studies"]["s"] | {"device": "cuda", "seeds": 1}}}, "--dry-run")
    jobs = {name: train_job(project, name, **project.environment) for name in ("a.log", "b.log")}
    for job in jobs.values():
        assert "cuda is asked for, but PyTorch" in job.communicate()[1] and job.returncode == 1
    assert len({(project.folder / name).read_text().split("using GPU ")[1].split()[0] for name in jobs}) == 2
    assert not project.checkpoints()


@pytest.mark.skipif(not os.path.exists("/dev/nvidia0"), reason="no GPU")  # noqa: PTH110
def test_a_study_on_a_gpu(project):
    study = {"problem": "decay", "width": 6, "seeds": 3, "optimizer": ["adam+lbfgs", "lm"], "device": "cuda"}
    project.tables(CONFIG | {"studies": {"s": study}})
    assert project.table("s")["rel_l2"].max() < 1e-3
    assert "gpu" in read_checkpoint(min(project.checkpoints())).provenance
