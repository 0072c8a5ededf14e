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
from pinnsweep.records.summary import Summary
from pinnsweep.reference import read_reference
from pinnsweep.reference.wrapped import upright
from pinnsweep.solution.network import predictions
from pinnsweep.statistics.runs import AXES, best_first, has_reference
from pinnsweep.verdict.wording import levels, nearest

MOST_CELLS = 8
MOST_SEEDS = 100
"""That a figure of predictions or of losses draws on."""


class Study:
    def __init__(self, summary: Summary, tables: Mapping[str, pd.DataFrame], name: str) -> None:
        manifest = summary.manifest
        self.recommended = next((each for each in summary.recommended if each.problem == name), None)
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
        """A few cells, evenly spread over the grid and the recommended one among them, each with its colour."""
        cells = list(self.cells)
        places = np.unique(np.linspace(0, len(cells) - 1, MOST_CELLS).round().astype(int))
        if self.recommended:
            wanted = cells.index(self.recommended.cell)
            places[np.abs(places - wanted).argmin()] = wanted
        return zip([cells[i] for i in places], colours(len(places), self.ordered))

    @property
    def chosen_as(self) -> str:
        """A network that is not shown to meet the tolerance is not called recommended."""
        return "recommended" if self.recommended and self.recommended.trust["meets_tolerance"] else "best"

    @property
    def central_epsilon(self) -> float:
        return nearest(self.tables["generalization"]["epsilon"], self.manifest.tolerance)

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

    def counterpart(self) -> pd.Series | None:
        """The best of the largest networks on the recommended one's training domain or, if it is one, of the least."""
        assert self.recommended
        runs, own = best_first(self.runs), self.recommended.parameters
        runs = runs[(runs["train_on"] == self.cells[self.recommended.cell].axes.train_on) & (runs["status"] == "ok")]
        sizes = runs.loc[runs["cell"] != self.recommended.cell, "parameters"]
        wanted = sizes.max() if sizes.max() > own else sizes.min()
        return runs[runs["parameters"] == wanted].iloc[0] if len(sizes) and wanted != own else None
