"""Runs Snakemake in a scratch folder, and measures it."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT, RELEASE = Path(__file__).parents[1], "5b1db94"


def released_tree(folder):
    """Version 0.1.0, from this repository's history."""
    Path(folder).mkdir(exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return Path(folder)


def snakemake(folder, *arguments, tree=ROOT):
    """Seconds on the clock, seconds of CPU with all its jobs, and the largest process's megabytes."""
    options = "-s", tree / "Snakefile", "-d", folder, "--cores", "all", *arguments
    environment = os.environ | {"PYTHONPATH": str(tree / "src")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    started = time.perf_counter()
    with (Path(folder) / "snakemake.log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "snakemake", *options], stdout=log, stderr=log, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, (Path(folder) / "snakemake.log").read_text()[-3000:]
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
