"""One problem of one study, as the figures read it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp

from pinnsweep.checkpoint.store import Checkpoint, read_result
from pinnsweep.figures.style import colours
from pinnsweep.geometry.region import Region
from pinnsweep.problem.build import parse_problem
from pinnsweep.records.manifest import Manifest
from pinnsweep.reference import read_reference
from pinnsweep.reference.wrapped import upright
from pinnsweep.solution.network import predictions
from pinnsweep.statistics.collect import AXES, best_first, has_reference
from pinnsweep.verdict.wording import levels

MOST_CELLS = 8
MOST_SEEDS = 100
"""That a figure of predictions or of losses draws on."""


class Study:
    def __init__(self, manifest: Manifest, tables: Mapping[str, pd.DataFrame], name: str) -> None:
        self.manifest, self.problem = manifest, parse_problem(manifest.problems[name])
        self.factors = [factor for factor in manifest.factors if factor != "problem"]
        self.ordered = self.factors in (["width"], ["depth"], ["points"], ["train_on"])
        self.cells = {i: cell for i, cell in enumerate(manifest.cells) if cell.axes.problem == name}
        index = pd.DataFrame([cell.axes.columns() | {"cell": i} for i, cell in self.cells.items()])
        self.fits = tables["fits"][tables["fits"]["problem"] == name]
        tables = {key: table for key, table in tables.items() if key != "fits"}
        self.tables = {key: table.merge(index, on=AXES) if len(table) else table for key, table in tables.items()}
        self.runs = self.tables["runs"]
        self.is_judged = bool(has_reference(self.runs).all())
        self.reference = upright(read_reference(next(iter(self.cells.values())).reference, self.problem))

    def label(self, cell: int) -> str:
        return levels(self.cells[cell].axes.columns(), self.factors) or "networks"

    def shown(self) -> Iterator[tuple[int, Any]]:
        """A few cells, evenly spread over the grid, each with its colour."""
        cells = list(self.cells)
        chosen = [cells[i] for i in np.unique(np.linspace(0, len(cells) - 1, MOST_CELLS).round().astype(int))]
        return zip(chosen, colours(len(chosen), self.ordered))

    @cached_property
    def checkpoints(self) -> dict[int, list[Checkpoint]]:
        paths = self.runs.groupby("cell")["checkpoint"]
        return {cell: [*map(read_result, paths.get_group(cell)[:MOST_SEEDS])] for cell, _ in self.shown()}

    def predict(
        self, checkpoints: Sequence[Checkpoint], expressions: Sequence[sp.Expr], points: np.ndarray
    ) -> np.ndarray:
        """[networks, expressions, points] of one cell, at the last load."""
        return np.vstack([*predictions((each.solution for each in checkpoints), expressions, points)])

    def training(self, cell: int) -> Region:
        return self.problem.domain.within(self.cells[cell].settings.box)

    def small_and_large(self) -> list[pd.Series]:
        """The median seeds of the smallest sufficient cell, or else the smallest, and of the largest."""
        ordered = best_first(self.runs)
        typical = pd.DataFrame([group.iloc[(len(group) - 1) // 2] for _, group in ordered.groupby("cell")])
        enough = typical[typical["meets_tolerance"]]
        small = (enough if len(enough) else typical).sort_values(["parameters", "error"]).iloc[0]
        large = typical.sort_values(["parameters", "error"], ascending=[False, True]).iloc[0]
        if small["cell"] == large["cell"]:
            small = typical.sort_values(["parameters", "error"]).iloc[0]
        return [small] if small["cell"] == large["cell"] else [small, large]
