"""Runs Snakemake in a scratch folder, and measures it."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]


def snakemake(folder, *arguments):
    """Seconds on the clock, seconds of CPU with all its jobs, and the largest process's megabytes."""
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "-d", folder, "--cores", "8", *arguments]
    started = time.perf_counter()
    with (Path(folder) / "snakemake.log").open("w") as log:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=log, stderr=log).pid, 0)
    assert status == 0, (Path(folder) / "snakemake.log").read_text()[-3000:]
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
