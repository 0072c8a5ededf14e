"""Gathers the studies' results into one HTML file."""

import base64
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from PIL import Image

from pinnsweep.config.settings import Stage
from pinnsweep.records.codec import read_record
from pinnsweep.records.figure import SavedFigure, SavedFigures
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.records.summary import Summary
from pinnsweep.report import usage
from pinnsweep.report.rendering import rendered
from pinnsweep.report.statement import statement
from pinnsweep.report.tables import Table, shown_tables
from pinnsweep.report.terms import Glossary
from pinnsweep.statistics.runs import AXES, has_reference
from pinnsweep.statistics.variants import by_variants
from pinnsweep.store import STORE
from pinnsweep.store.csv_file import read_table
from pinnsweep.store.specs import Failure
from pinnsweep.verdict.references import caveats, quality
from pinnsweep.verdict.wording import levels

_READ = ("runs", "estimates", "sizes", "fits", "generalization", "tests")


def render(studies: Sequence[str], claims: pd.DataFrame, failures: Sequence[Failure]) -> str:
    return rendered(
        "report.html",
        studies=[_study(name) for name in studies],
        claims=Table("Claims", claims),
        failures=failures,
        glossary=Glossary(),
        store=STORE,
        link=_link,
    )


def _link(path: Path) -> str:
    return quote(path.relative_to(STORE.report.parent).as_posix())


def _study(name: str) -> dict[str, Any]:
    summary, index = read_record(STORE.summary(name), Summary), STORE.figure_index(name)
    manifest = summary.manifest
    tables = {key: by_variants(read_table(STORE.table(name, key)), manifest) for key in _READ}
    figures = read_record(index, SavedFigures).figures if index.exists() else []  # Drawing may have failed.
    return {
        "name": name,
        "summary": summary,
        "problems": [_problem(summary, problem, tables["runs"]) for problem in manifest.problems],
        "figures": [(figure, list(_tiles(STORE.figures(name), figure))) for figure in figures],
        "tables": shown_tables(manifest, tables),
        "settings": _settings(manifest, tables["runs"]),
    }


def _problem(summary: Summary, name: str, runs: pd.DataFrame) -> dict[str, Any]:
    manifest, reference = summary.manifest, summary.references[name]
    source, network = manifest.problems[name], next((n for n in summary.recommended if n.problem == name), None)
    found = {
        "name": name,
        "entries": statement(source, summary.data.get(name, ())),
        "reference": _reference(manifest, reference, runs[runs["problem"] == name]),
        "network": network,
    }
    if network:
        found["trained"] = manifest.cells[network.cell].axes.optimizer
        found["python"], found["export"] = usage.python(network, source.fields), usage.export(network, manifest.study)
    return found


def _reference(manifest: Manifest, reference: ReferenceRecord, runs: pd.DataFrame) -> list[str]:
    if reference.kind == "none":
        return caveats(reference)
    description = f"{reference.description[:1].upper()}{reference.description[1:]}."
    return [description, *quality(manifest, reference, runs), *caveats(reference)]


def _tiles(folder: Path, figure: SavedFigure) -> Iterator[list[dict[str, Any]]]:
    """With a palette, a plot takes a third of the bytes."""
    with Image.open(folder / f"{figure.name}.png") as whole:
        for row in figure.rows:
            yield [_encoded(whole.crop(tile).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)) for tile in row]


def _encoded(image: Image.Image) -> dict[str, Any]:
    image.save(buffer := io.BytesIO(), "PNG")
    return {"data": base64.b64encode(buffer.getvalue()).decode(), "width": image.width, "height": image.height}


def _settings(manifest: Manifest, runs: pd.DataFrame) -> dict[str, str]:
    settings = {axis: ", ".join(map(str, runs[axis].unique()[:30])) for axis in AXES}
    settings |= {"networks": str(len(runs))} | {
        key: str(getattr(manifest, key)) for key in ("metric", "tolerance", "share") if has_reference(runs).any()
    }
    for key in ("scale", "init", "precision", "engine", "device"):
        settings[key] = ", ".join(dict.fromkeys(str(getattr(cell.settings, key)) for cell in manifest.cells))
    plans: dict[tuple[str, str], str] = {}
    for cell in manifest.cells:
        stages = [_in_words(stage) for stage in cell.settings.stages]
        plans.setdefault((cell.axes.optimizer, ", then ".join(stages)), levels(cell.axes.columns(), ["width"]))
    for (name, plan), first in plans.items():
        settings[f"stages of {name}, from {first}"] = plan
    return settings


def _in_words(stage: Stage) -> str:
    used = (f"{key}={value}" for key, value in stage._asdict().items() if value != stage._field_defaults.get(key))
    return " ".join(used).removeprefix("method=")
