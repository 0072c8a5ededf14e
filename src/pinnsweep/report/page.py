"""Gathers the studies' results into one HTML file."""

import base64
import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from PIL import Image

from pinnsweep.config.schema import ProblemConfig, ShapeConfig
from pinnsweep.config.types import Strict
from pinnsweep.files import read_json
from pinnsweep.records.codec import read_record
from pinnsweep.records.manifest import Manifest
from pinnsweep.records.measurement import UNSEEN_LOSS
from pinnsweep.records.summary import Summary
from pinnsweep.report.mathml import typeset
from pinnsweep.statistics.collect import AXES, has_reference, scores
from pinnsweep.statistics.variants import by_variants
from pinnsweep.store import STORE
from pinnsweep.store.csv_file import read_table
from pinnsweep.store.specs import Failure
from pinnsweep.verdict.references import caveats
from pinnsweep.verdict.wording import METRIC_NAMES, levels, short

MOST_ROWS = 200
"""Of each table, so that the page stays quick. The CSV files are whole."""


def render(studies: Sequence[str], claims: pd.DataFrame, failures: Sequence[Failure]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"short": short, "caveats": caveats}
    template = environment.get_template("report.html")
    return template.render(
        studies=[_study(name) for name in studies],
        claims=_table("Claims", claims, None if failures else STORE.claims),
        failures=failures,
        metrics=METRIC_NAMES,
    )


def _study(name: str) -> dict[str, Any]:
    summary = read_record(STORE.summary(name), Summary)
    manifest, wanted = summary.manifest, ("runs", "estimates", "sizes", "fits", "generalization", "tests")
    read = {key: by_variants(read_table(STORE.table(name, key)), manifest) for key in wanted}
    runs, factors = read["runs"], manifest.factors
    judged = has_reference(runs)
    failed = runs.loc[
        (judged & ~runs["meets_tolerance"]) | (runs["status"] != "ok"),
        [*AXES, "seed", "status", "stop_reason", "loss", UNSEEN_LOSS, manifest.metric, "checkpoint"],
    ]
    shown = {
        "Smallest sufficient width": (read["sizes"].dropna(subset="shown_width"), "sizes"),
        "Unknown constants, as medians over the seeds": (_estimates(read["estimates"]), "estimates"),
        "Each cell": (_cells(runs[judged], manifest.metric), "runs"),
        "Each cell, without a reference": (_unjudged_cells(runs[~judged]), "runs"),
        "Fits to the reference, a diagnosis only": (read["fits"], "fits"),
        "Generalization level": (read["generalization"], "generalization"),
        "Tests": (read["tests"].drop(columns=["first", "second"]).sort_values("test", kind="stable"), "tests"),
        "Seeds that diverged or miss the tolerance": (failed.sort_values("status", kind="stable"), "runs"),
    }
    fixed = [axis for axis in AXES if axis not in factors]
    captions = read_json(STORE.captions(name)) if STORE.captions(name).exists() else {}  # Drawing may have failed.
    return vars(summary) | {
        "name": name,
        "unjudged": {
            STORE.recommended(name, each if len(manifest.problems) > 1 else None)
            for each in runs.loc[~judged, "problem"].unique()
        },
        "problems": {problem: list(_formulas(source)) for problem, source in manifest.problems.items()},
        "figures": [
            _figure(STORE.figures(name) / f"{figure}.png") | {"caption": caption}
            for figure, caption in captions.items()
        ],
        "tables": [
            _table(title, table.drop(columns=fixed, errors="ignore"), STORE.table(name, file))
            for title, (table, file) in shown.items()
            if len(table)
        ],
        "settings": _settings(manifest, runs),
    }


def _cells(runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    return _by_cell(
        runs,
        metric,
        passed=("meets_tolerance", "sum"),
        least_error=("score", "min"),
        median_error=("score", "median"),
        greatest_error=("score", "max"),
    )


def _estimates(rows: pd.DataFrame) -> pd.DataFrame:
    medians = {name: (name, "median") for name in ("value", "std_error", "reference")}
    table = rows.groupby([*AXES, "unknown"], sort=False).agg(
        **medians, seeds=("seed", "size"), reached=("reaches", "sum")
    )
    is_open = (table["std_error"] == math.inf) | rows.groupby([*AXES, "unknown"], sort=False)[
        "reference_std_error"
    ].max().eq(math.inf)
    values = {
        name: table[name].map("{:.7g}".format, "ignore").mask(is_open, "not decided") for name in ("value", "reference")
    }
    return table.assign(**values).reset_index()


def _unjudged_cells(runs: pd.DataFrame) -> pd.DataFrame:
    if runs.empty:
        return runs
    return _by_cell(
        runs,
        UNSEEN_LOSS,
        median_test_loss=("score", "median"),
        median_spread=("spread", "median"),
        greatest_spread=("spread", "max"),
    )


def _by_cell(runs: pd.DataFrame, scored: str, **columns: tuple[str, str]) -> pd.DataFrame:
    """`score` is the column `scored`, with failed networks counted as the worst."""
    cells = runs.assign(score=scores(runs, scored)).groupby(AXES, sort=False)
    sizes = {"parameters": ("parameters", "first"), "seeds": ("seed", "size")}
    return cells.agg(**sizes, **columns, train_seconds=("train_seconds", "mean")).reset_index()


def _table(title: str, table: pd.DataFrame, file: Path | None) -> dict[str, Any]:
    def text(value: Any) -> str:
        if pd.isna(value):
            return ""
        return (
            (f"{value:.0f}" if value.is_integer() and abs(value) < 1e9 else f"{value:.3g}")
            if isinstance(value, float)
            else str(value)
        )

    rows = [[text(value) for value in row] for row in table.head(MOST_ROWS).itertuples(index=False)]
    link = quote(file.relative_to(STORE.report.parent).as_posix()) if file else None
    return {"title": title, "columns": list(table), "rows": rows, "count": len(table), "link": link}


def _figure(path: Path) -> dict[str, Any]:
    """With a palette, a plot takes a third of the bytes."""
    image, buffer = Image.open(path).convert("RGB"), io.BytesIO()
    image.quantize(256, Image.Quantize.FASTOCTREE).save(buffer, "PNG")
    return {"data": base64.b64encode(buffer.getvalue()).decode(), "width": image.width, "height": image.height}


def _shape(shape: ShapeConfig) -> str:
    if shape.centre:
        return f"radius {shape.radius} about {', '.join(f'{name} = {at}' for name, at in shape.centre.items())}"
    if shape.box:
        return ", ".join(f"{name} from {low} to {high}" for name, (low, high) in shape.box.items())
    assert shape.corners
    return f"corners ({', '.join(shape.corners)}) at " + ", ".join(map("({}, {})".format, *shape.corners.values()))


def _stated(entry: Strict, *left_out: str) -> str:
    given = entry.model_dump(exclude_defaults=True, exclude={*left_out})
    parts = {
        key: ", ".join(map("{0[0]} = {0[1]}".format, value.items())) if isinstance(value, dict) else value
        for key, value in given.items()
    }
    return "; ".join(f"{key} {value}" for key, value in parts.items())


def _formulas(source: ProblemConfig) -> Iterator[tuple[str, list[Markup]]]:
    yield "domain", [typeset(f"{low} <= {name} <= {high}") for name, (low, high) in source.domain.items()]
    if source.shapes:
        yield "shapes", [escape(f"{name}: {_shape(shape)}") for name, shape in source.shapes.items()]
    if source.region:
        yield "region", [escape(source.region)]
    if source.arguments:
        yield "fields", [escape(f"{name}({', '.join(own)})") for name, own in source.arguments.items()]
    if source.unknowns:
        yield "unknowns", [escape(f"{name}: {_stated(each)}") for name, each in source.unknowns.items()]
    if source.data:
        yield "data", [escape(f"{Path(each.file).name} {_stated(each, 'file', 'content')}") for each in source.data]
    if source.tables:
        yield (
            "tables",
            [
                escape(f"{name}: {each.interpolation}, through {len(each.values[name]):,} values")
                for name, each in source.tables.items()
            ],
        )
    for key in (
        "equations",
        "energy",
        "boundary_energy",
        "conditions",
        "ansatz",
        "definitions",
        "constants",
        "quantities",
        "exact",
    ):
        entries = getattr(source, key)
        if entries and isinstance(entries, dict):
            yield key, [typeset(text, name) for name, text in entries.items()]
        elif entries:
            yield key.replace("_", " "), [*map(typeset, [entries] if isinstance(entries, str) else entries)]


def _settings(manifest: Manifest, runs: pd.DataFrame) -> dict[str, str]:
    settings = {axis: ", ".join(map(str, runs[axis].unique()[:30])) for axis in AXES}
    settings |= {"networks": str(len(runs))} | {
        key: str(getattr(manifest, key)) for key in ("metric", "tolerance", "share") if has_reference(runs).any()
    }
    for key in ("scale", "init", "precision", "engine", "device"):
        settings[key] = ", ".join(dict.fromkeys(str(getattr(cell.settings, key)) for cell in manifest.cells))
    plans: dict[tuple[str, str], str] = {}
    for cell in manifest.cells:
        stages = [
            " ".join(f"{k}={v}" for k, v in stage._asdict().items() if v).removeprefix("method=")
            for stage in cell.settings.stages
        ]
        plans.setdefault((cell.axes.optimizer, ", then ".join(stages)), levels(cell.axes.columns(), ["width"]))
    for (name, plan), first in plans.items():
        settings[f"stages of {name}, from {first}"] = plan
    return settings
