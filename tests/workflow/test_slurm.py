"""On a real, throwaway Slurm."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from helpers import BIN, DECAY, ROOT, Project, wait_for

pytestmark = pytest.mark.skipif(
    not (shutil.which("slurmctld") and shutil.which("munged") and os.geteuid() == 0),
    reason="needs root and Debian's slurmctld, slurmd, slurm-client, munge and iproute2",
)
QUICKLY = ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]


class Cluster(Project):
    """A folder made by `pinnsweep init`, whose commands run beside the Slurm."""

    def __init__(self, folder, holder):
        super().__init__(folder)
        subprocess.run([BIN / "pinnsweep", "init", folder], check=True, capture_output=True)
        self.enter = ["nsenter", f"--target={holder.pid}", "--net", "--mount", f"--wd={folder}"]

    def command(self, *arguments):
        return [*self.enter, BIN / "snakemake", *arguments, "--profile", "slurm", *QUICKLY]

    def slurm(self, *command):
        return subprocess.check_output([*self.enter, *command], text=True)

    def jobs(self, states="all"):
        lines = self.slurm("squeue", "-h", "-t", states, "-o", "%k|%P|%a|%i").splitlines()
        return [
            dict(zip(("rule", "partition", "account", "id"), line.removeprefix("rule_").split("|"))) for line in lines
        ]


@pytest.fixture
def cluster(tmp_path):
    command = [ROOT / "tests/workflow/with-slurm.sh", "sh", "-c", "echo up; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "up\n"
        yield Cluster(tmp_path / "cluster", holder)


def config(steps=200, lr=0.01, **study):
    return {
        "problems": {"decay": DECAY},
        "optimizers": {"own": [{"method": "adam", "steps": steps, "lr": lr}, {"method": "lm", "steps": 5}]},
        "studies": {
            "s": {"problem": "decay", "width": [3, 12], "seeds": 3, "optimizer": "own", "train_on": {"t": [0, 1]}}
            | study
        },
    }


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def test_a_cluster_run_equals_the_local_one_even_if_the_config_is_edited_meanwhile(cluster, tmp_path):
    local = Project(tmp_path / "local")
    local.tables(config())
    cluster.write(config())
    cluster.slurm("scontrol", "update", "partition=cpu", "state=down")
    process = cluster.start()
    wait_for(lambda: cluster.jobs("pending"))
    cluster.write(config(lr=0.5) | {"problems": {"decay": DECAY | {"conditions": ["y(0) = 2"], "exact": "2*exp(-t)"}}})
    cluster.slurm("scontrol", "update", "partition=cpu", "state=up")
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output
    assert cluster.untimed("s") == local.untimed("s")
    assert {job["rule"].split("_")[0] for job in cluster.jobs()} == {"reference", "train", "measure"}

    assert "train" in cluster.run("--dry-run")  # The edit has names of its own, still to be trained.
    cluster.write(config())
    assert "Nothing to be done" in cluster.run()


def test_only_train_jobs_of_a_gpu_study_ask_for_a_gpu(cluster):
    both = config() | {"resources": {"partition": "cpu", "gpu_partition": "gpu", "gpu_model": "fake"}}
    both["studies"]["gpu"] = both["studies"]["s"] | {"device": "cuda"}
    cluster.write(both)
    cluster.slurm("scontrol", "update", "partition=gpu", "state=down")
    process = cluster.start()
    wait_for(lambda: any(job["rule"].startswith("measure") for job in cluster.jobs()))
    kill(process)
    seen = {
        (job["rule"].split("_")[0], job["partition"], "gpu:fake" in cluster.slurm("scontrol", "show", "job", job["id"]))
        for job in cluster.jobs()
    }
    assert seen == {
        ("reference", "cpu", False),
        ("train", "cpu", False),
        ("train", "gpu", True),
        ("measure", "cpu", False),
    }


def test_ten_interruptions_lose_nothing(cluster, tmp_path):
    local, settings = Project(tmp_path / "local"), config(steps=80_000, width=12, seeds=22, sampler="grid")
    local.tables(settings)
    cluster.write(settings)
    cluster.environment, finished = {"PINNSWEEP_SAVE_SECONDS": "0.2"}, {}
    for moment in range(10):
        submitted = len(cluster.jobs())
        process = cluster.start("results/studies/s/runs.csv")
        wait_for(lambda submitted=submitted: len(cluster.jobs()) > submitted)
        if moment > 1 and len(finished) < 20:  # The first two come before training; the others, within it.
            wait_for(lambda finished=finished: len(cluster.checkpoints()) > len(finished))
        time.sleep(0.07 * moment)
        kill(process)
        if moment != 6:  # Once, the job lives on beside the next controller's.
            for job in cluster.jobs("pending,running"):
                cluster.slurm("scancel", *["--signal=KILL"] * (moment % 2), job["id"])
            wait_for(lambda: not cluster.jobs("pending,running,completing"))
        assert finished.items() <= cluster.checkpoints().items(), "a finished network was trained again"
        finished = cluster.checkpoints()
        if moment == 0:
            cluster.run("--unlock")
        else:  # The same, without Snakemake's start.
            shutil.rmtree(cluster.folder / ".snakemake/locks", ignore_errors=True)
    assert finished
    cluster.tables(settings)
    assert finished.items() <= cluster.checkpoints().items()
    assert cluster.untimed("s") == local.untimed("s")


def test_a_search_runs_on_the_cluster(cluster):
    cluster.tables(config(width="auto", max_width=1, seeds=1, tolerance=0.5))
    assert cluster.table("s")["seed"].tolist() == [0, 1] and cluster.table("s", "sizes")["smallest_width"].item() == 1
