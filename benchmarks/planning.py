"""Large grids: planning, a whole run and a run with nothing to do. Each network makes a single step."""

import json
import tempfile
from pathlib import Path

from benchmarks.timing import row, table
from benchmarks.workflow import snakemake


def _config(seeds, optimizer):
    study = {
        "problem": "poisson",
        "depth": 1,
        "width": list(range(1, 51)),
        "seeds": seeds,
        "sampler": "grid",
        "points": 16,
    }
    return json.dumps(
        {
            "optimizers": {"one-step": {"method": "adam", "steps": 1}},
            "studies": {"large": study | {"optimizer": optimizer}},
        }
    )


def main():
    columns = "planning under `auto`, s", "MB", "whole run, CPU s", "nothing to do, s", "MB"
    table("A grid of 50 widths; MB is the controller's peak", "Networks", *columns)
    for seeds in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "config.yaml").write_text(_config(seeds, "auto"))
            planning = snakemake(folder, "--dry-run")
            (Path(folder) / "config.yaml").write_text(_config(seeds, "one-step"))
            whole, idle = snakemake(folder), snakemake(folder)
            row(f"{50 * seeds:,}", planning[0], planning[2], whole[1], idle[0], idle[2])
