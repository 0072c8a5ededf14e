"""Quantities against the load."""

from collections.abc import Iterator

import numpy as np

from pinnsweep.figures.study import Study
from pinnsweep.figures.style import PALETTE, REFERENCE_LINE, Drawn, legend, panels, with_spread
from pinnsweep.problem.evaluate import on_points


def loading_curves(study: Study) -> Iterator[Drawn]:
    problem, table = study.problem, study.tables["quantities"]
    if not problem.load_name or table.empty:
        return
    names, loads = list(problem.quantities)[:4], np.array(problem.loads)
    # Curves that the eye cannot tell apart need their differences shown too.
    close = "curve_error" in study.runs and study.runs["curve_error"].median() < 0.02
    figure, grid = panels(2 if close else 1, len(names), sharex=True)
    for column, name in zip(grid.T, names):
        rows = table[table["quantity"] == name]
        truth = rows["reference"].to_numpy(float)[: len(loads)]
        published = (
            on_points([problem.published[name]], np.zeros((len(loads), 0)), loads)[0]
            if name in problem.published
            else None
        )
        for axes, relative in zip(column, (False, True)):

            def shown(values: np.ndarray, truth: np.ndarray = truth, relative: bool = relative) -> np.ndarray:
                base = np.resize(truth, len(values))
                return 100 * (values / np.where(base == 0, np.nan, base) - 1) if relative else values

            for i, (cell, colour) in enumerate(study.shown()):
                own = rows[rows["cell"] == cell]
                with_spread(axes, own["load"], shown(own["value"]), colour, i, study.label(cell))
            if np.isfinite(truth).any():
                axes.plot(loads, shown(truth), label="reference", **REFERENCE_LINE)
                # A wild seed must not flatten the rest.
                if not relative and np.ptp(axes.get_ylim()) > 3 * (span := np.ptp([0, *truth])) > 0:
                    axes.set(ylim=(truth.min() - span / 2, truth.max() + span))
            if published is not None:
                axes.plot(loads, shown(published), color=PALETTE[3], linestyle=":", linewidth=1.8, label="published")
            axes.set(ylabel=f"{name}, % off the reference" if relative else name)
            axes.set(xlabel=f"load {problem.load_name}")
    legend(figure, grid[0])
    yield Drawn(
        "loading",
        "Quantities against the load, integrated on an independent rule: medians over the seeds, and their range.",
        figure,
    )
