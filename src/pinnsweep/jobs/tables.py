"""Writes a study's tables, its verdict and its recommended networks."""

import logging
from pathlib import Path
from typing import Any

from pinnsweep.checkpoint.store import read_result, write_checkpoint
from pinnsweep.config import layout
from pinnsweep.files import write_json
from pinnsweep.reference import read_stored
from pinnsweep.statistics.csv_file import write_table
from pinnsweep.statistics.recommendation import recommended
from pinnsweep.statistics.tables import study_tables
from pinnsweep.statistics.verdict import verdict

log = logging.getLogger("pinnsweep")


def run(manifest: dict[str, Any]) -> None:
    folder = layout.STUDIES / manifest["study"]
    layout.latest(manifest["study"]).unlink(missing_ok=True)
    for stale in folder.glob("recommended*.safetensors"):
        stale.unlink()
    tables = study_tables(manifest)
    for name in layout.TABLES:
        write_table(folder / f"{name}.csv", tables[name])
    exported = []
    for problem, checkpoint in recommended(manifest, tables):
        path = folder / (
            "recommended.safetensors" if len(manifest["problems"]) == 1 else f"recommended-{problem}.safetensors"
        )
        write_checkpoint(path, checkpoint)
        net = checkpoint.settings.architecture
        exported.append(
            {"path": str(path), "network": net._asdict(), "parameters": net.parameters, "trust": checkpoint.trust}
        )
    paths = {cell["axes"]["problem"]: Path(cell["reference"]) for cell in manifest["cells"]}
    summary: dict[str, Any] = {
        "verdict": verdict(manifest, tables),
        "recommended": exported,
        "references": {problem: read_stored(path)[1] for problem, path in paths.items()},
        "provenance": read_result(tables["runs"]["checkpoint"].iloc[-1]).provenance,
        "manifest": manifest,
    }
    write_json(folder / "summary.json", summary)
    write_json(layout.latest(manifest["study"]), manifest["job"])
    log.info("\n".join(summary["verdict"]))
