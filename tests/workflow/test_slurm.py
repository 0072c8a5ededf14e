"""On a real, throwaway Slurm."""

import os
import random
import re
import shutil
import signal
import subprocess
import time

import pytest
from helpers import BIN, DECAY, MODULE, ROOT, Project, kill, wait_for, write_mixed_config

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
        self.program = [BIN / "snakemake"]

    def command(self, *arguments):
        return [*self.enter, *self.program, *arguments, "--profile", "slurm", *QUICKLY]

    def slurm(self, *command):
        return subprocess.check_output([*self.enter, *command], text=True)

    def jobs(self, states="all"):
        """Snakemake's, with each task of an array apart."""
        codes = {"rule": "%k", "id": "%i", "state": "%T", "minutes": "%l"}
        lines = self.slurm("squeue", "-hr", "-t", states, "-o", "|".join(codes.values())).splitlines()
        jobs = [dict(zip(codes, line.split("|"))) for line in lines if line.startswith("rule_")]
        return [job | {"rule": job["rule"].removeprefix("rule_").partition("_wildcards")[0]} for job in jobs]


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


@pytest.mark.slow
def test_a_cluster_run_equals_the_local_one_though_its_config_is_edited_and_a_job_is_preempted(cluster, folder):
    folder.tables(config())
    cluster.program, given = [BIN / "pinnsweep", "run", "my.yaml"], config() | {"resources": {"max_minutes": 15}}
    cluster.write(given, "my.yaml")
    cluster.slurm("scontrol", "update", "partition=cpu", "state=down")
    process = cluster.start()
    wait_for(lambda: cluster.jobs("pending"))
    cluster.write("studies: {s: [half edited", "my.yaml")
    cluster.slurm("scontrol", "update", "partition=cpu", "state=up")
    wait_for(lambda: cluster.jobs("running"))
    cluster.slurm("sbatch", "-p", "urgent", "--exclusive", "--wrap", "true")
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output
    assert cluster.untimed("s") == folder.untimed("s")
    jobs = sorted(cluster.jobs(), key=lambda job: int(job["id"]))
    assert [job["rule"] for job in jobs] == ["reference", "reference", "train", "measure"]
    assert [(job["state"], job["minutes"]) for job in jobs[:2]] == [("PREEMPTED", "9:00"), ("COMPLETED", "15:00")]
    assert "a reference job failed: Slurm job 1 ended as PREEMPTED" in output and len(output.splitlines()) < 16


def test_each_job_gets_the_settings_meant_for_it_and_ctrl_c_cancels_them(cluster, tmp_path):
    given = {"constraint": "fast&roomy", "qos": "long", "gpu_partition": "gpu", "gpu_model": "fake-80gb"}
    both = config() | {"resources": given | {"gpu_constraint": "fast"}}
    both["studies"]["gpu"] = both["studies"]["s"] | {"device": "cuda"}
    cluster.write(both)
    # Without accounting, Slurm keeps no QoS, so a stand-in notes what sbatch is told.
    (tmp_path / "sbatch").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nexec {shutil.which("sbatch")} "$@"')
    (tmp_path / "sbatch").chmod(0o755)
    cluster.environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    cluster.slurm("scontrol", "update", "partition=gpu", "state=down")
    cluster.program = [BIN / "pinnsweep", "run"]
    process = cluster.start("--default-resources", "slurm_account=lab", "slurm_partition=other")
    wait_for(lambda: any(job["rule"] == "measure" for job in cluster.jobs()))
    process.send_signal(signal.SIGINT)
    output = process.communicate(timeout=20)[0]
    assert process.returncode == 130 and not cluster.jobs("pending,running"), output
    flags = r"--comment rule_(\w+)_wildcards\S+ -A (\S+) -p (\S+) -t \d+ -C (\S+) --qos=long .*?(--gpus=\S+ )?--wrap"
    calls = re.findall(flags, (tmp_path / "calls").read_text())
    on_cpus = {(rule, "lab", "other", "fast&roomy", "") for rule in ("reference", "train", "measure")}
    assert set(calls) == on_cpus | {("train", "lab", "gpu", "fast", "--gpus=fake-80gb:1 ")}
    assert len(calls) == len(cluster.jobs()), "Slurm took each"


@pytest.mark.slow
def test_interruptions_at_random_moments_lose_nothing_and_arrays_work(cluster, folder):
    folder.tables(write_mixed_config(folder))
    studies = write_mixed_config(cluster)["studies"]
    arguments = [*(f"results/studies/{name}/runs.csv" for name in studies), "--slurm-array-jobs", "all"]
    cluster.environment, finished, moments = {"PINNSWEEP_SAVE_SECONDS": "0.05"}, {}, random.Random(0)
    for moment in range(5):
        submitted = len(cluster.jobs())
        process = cluster.start(*arguments)
        wait_for(lambda submitted=submitted: len(cluster.jobs()) > submitted)
        if moment and len(finished) < 7:  # The first comes before training; the others, within it.
            wait_for(lambda finished=finished: len(cluster.checkpoints()) > len(finished), 300)
        time.sleep(moments.uniform(0, 0.5))
        kill(process)
        if moment != 3:  # Once, the jobs live on beside the next controller's.
            for job in cluster.jobs("pending,running"):
                cluster.slurm("scancel", *["--signal=KILL"] * (moment % 2 and job["state"] == "RUNNING"), job["id"])
            wait_for(lambda: not cluster.jobs("pending,running,completing"))
        assert finished.items() <= cluster.checkpoints().items(), "a finished network was trained again"
        finished = cluster.checkpoints()
        if moment == 0:
            cluster.run("--unlock")
        else:  # The same, without Snakemake's start.
            shutil.rmtree(cluster.folder / ".snakemake/locks", ignore_errors=True)
    cluster.run(*arguments, "--retries", "0")
    assert finished and finished.items() <= cluster.checkpoints().items()
    assert [cluster.untimed(name) for name in studies] == [folder.untimed(name) for name in studies]
    assert any("_" in job["id"] and job["state"] == "COMPLETED" for job in cluster.jobs())


@pytest.mark.slow
def test_as_a_module_it_takes_the_given_config_and_searches_on_the_cluster(cluster):
    given = config(width="auto", max_width=1, seeds=1, tolerance="5e-1")
    (cluster.folder / "Snakefile").write_text(MODULE.format(config=given))
    cluster.run()
    assert cluster.table("s")["seed"].tolist() == [0, 1] and cluster.table("s", "sizes")["smallest_width"].item() == 1
    assert (cluster.folder / "lines.txt").read_text().split() == ["3", "set"]
    assert {job["rule"] for job in cluster.jobs()} == {"pinn_reference", "pinn_train", "pinn_measure", "count"}
    assert "Nothing to be done" in cluster.run("--dry-run")
