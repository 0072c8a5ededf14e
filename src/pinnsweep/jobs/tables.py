"""Writes a study's tables, its verdict and its recommended networks."""

import logging
from pathlib import Path
from typing import Any

from pinnsweep.checkpoint.store import read_result, write_checkpoint
from pinnsweep.config import layout
from pinnsweep.files import write_json
from pinnsweep.reference import read_stored
from pinnsweep.statistics.collect import collect
from pinnsweep.statistics.csv_file import write_table
from pinnsweep.statistics.generalization import levels, markov
from pinnsweep.statistics.hypotheses import tests
from pinnsweep.statistics.largest import against_largest
from pinnsweep.statistics.passing import meets
from pinnsweep.statistics.recommendation import recommended
from pinnsweep.statistics.sizes import sizes
from pinnsweep.statistics.verdict import verdict

log = logging.getLogger("pinnsweep")


def run(manifest: dict[str, Any]) -> None:
    folder = layout.STUDIES / manifest["study"]
    layout.latest(manifest["study"]).unlink(missing_ok=True)
    for stale in folder.glob("recommended*.safetensors"):
        stale.unlink()
    runs, quantities, reach = collect(manifest)
    if manifest["against_largest"]:
        runs = runs.join(against_largest(manifest, runs, quantities))
    runs["meets_tolerance"] = [meets(row, manifest["metric"], manifest["tolerance"]) for row in runs.to_dict("records")]
    tables = {
        "runs": runs,
        "quantities": quantities,
        "reach": reach,
        "sizes": sizes(manifest, runs),
        "generalization": levels(manifest, runs, reach),
        "markov": markov(manifest, reach),
        "tests": tests(manifest, runs, reach),
    }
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
        "provenance": read_result(runs["checkpoint"].iloc[-1]).provenance,
        "manifest": manifest,
    }
    write_json(folder / "summary.json", summary)
    write_json(layout.latest(manifest["study"]), manifest["job"])
    log.info("\n".join(summary["verdict"]))
