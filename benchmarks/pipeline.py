"""A whole run of the default config: how much of it is not training?"""

import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.timing import row, table
from benchmarks.workflow import ROOT, snakemake
from pinnsweep.checkpoint.store import read_checkpoint


def main():
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "config.yaml", folder)
        shutil.copytree(ROOT / "examples", Path(folder) / "examples")
        with mock.patch.dict(os.environ, PINNSWEEP_CACHE=str(Path(folder) / "cache")):
            wall, cpu, megabytes = snakemake(folder)
        checkpoints = list(Path(folder).glob("results/checkpoints/*/*.safetensors"))
        training = sum(read_checkpoint(path).seconds for path in checkpoints)
        columns = (
            "networks",
            "seconds",
            "CPU seconds",
            "of which training",
            "all else",
            "largest process, MB",
            "second run, s",
        )
        table("config.yaml on all cores, from an empty kernel cache", *columns)
        row(len(checkpoints), wall, cpu, training, f"{1 - training / cpu:.0%}", megabytes, snakemake(folder)[0])
