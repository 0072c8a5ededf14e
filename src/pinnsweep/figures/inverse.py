"""The data against the fit, and the unknown constants against the network's size."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pinnsweep.checkpoint.store import read_result
from pinnsweep.figures.size import SPREAD
from pinnsweep.figures.study import MOST_CELLS, Study
from pinnsweep.figures.style import RECOMMENDED_LINE, REFERENCE_LINE, SHADE, Drawn, colours, legend, panels, with_spread
from pinnsweep.problem.measurements import Series
from pinnsweep.solution.base import Solution
from pinnsweep.statistics.runs import best_first
from pinnsweep.verdict.wording import levels

MOST_PANELS, MOST_DOTS, COLUMNS = 9, 2000, 3


def _grid(count: int) -> tuple[Figure, list[Axes]]:
    figure, grid = panels(-(-count // COLUMNS), min(count, COLUMNS))
    for spare in grid.ravel()[count:]:
        spare.remove()
    return figure, list(grid.ravel()[:count])


def data_and_fit(study: Study) -> Iterator[Drawn]:
    if not (data := study.problem.data[:MOST_PANELS]):
        return
    run = best_first(study.runs).iloc[0]
    network, (figure, all_axes) = read_result(run["checkpoint"]).solution, _grid(len(data))
    for axes, series in zip(all_axes, data):
        _draw_series(axes, study, series, network)
    legend(figure, all_axes)
    caption = f"The measurements, and the best network, of {run['parameters']} parameters."
    yield Drawn("data", caption, figure)


def _draw_series(axes: Axes, study: Study, series: Series, network: Solution) -> None:
    """Along the one coordinate that its points differ in, or else against the network's values."""
    some, problem = np.random.default_rng(0).permutation(len(series.values))[:MOST_DOTS], study.problem
    points, values, varying = series.points[some], series.values[some], np.flatnonzero(np.ptp(series.points, axis=0))
    dots: dict[str, Any] = {
        "fmt": "o",
        "markersize": 4 if len(some) < 100 else 1.5,
        "color": "C1",
        "elinewidth": 0.7,
        "label": "measured",
    }
    noise = series.noise if len(some) < 100 else None
    if len(varying) == 1 or problem.dimensions == 1:
        axis, line = varying[0] if len(varying) else 0, np.repeat(points[:1], 801, axis=0)
        line[:, axis] = np.linspace(*problem.domain.interval(axis), len(line))
        line = line[problem.domain.contains(line)]
        axes.plot(line[:, axis], network.evaluate([series.expression], line, 0.0)[0], label="network", zorder=3)
        if study.is_judged:
            axes.plot(
                line[:, axis],
                study.reference.evaluate([series.expression], line, 0.0)[0],
                label="reference",
                **REFERENCE_LINE,
            )
        axes.errorbar(points[:, axis], values, noise, **dots)
        axes.set(xlabel=problem.coordinates[axis], ylabel=series.name)
    else:
        fitted = network.evaluate([series.expression], points, 0.0)[0]
        axes.errorbar(fitted, values, noise, **dots)
        axes.axline((values.mean(), values.mean()), slope=1, label="equal", **REFERENCE_LINE)
        axes.set(xlabel=f"{series.name}, the network's", ylabel=f"{series.name}, measured")
    if len(study.problem.source.data) > 1:
        axes.set(title=series.key)


def estimates_against_size(study: Study) -> Iterator[Drawn]:
    if not study.problem.unknowns:
        return
    table, others = study.tables["estimates"], [factor for factor in study.factors if factor != "width"]
    unknowns = list(table.groupby("unknown", sort=False))[:MOST_PANELS]
    figure, all_axes = _grid(len(unknowns))
    for axes, (name, rows) in zip(all_axes, unknowns):
        groups = list(rows.groupby(others, sort=False))[:MOST_CELLS] if others else [((), rows)]
        for i, ((_, group), colour) in enumerate(zip(groups, colours(len(groups), ordered=False))):
            with_spread(axes, group["width"], group["value"], colour, i, levels(group.iloc[0], others) or "networks")
        value, error = rows[["reference", "reference_std_error"]].iloc[0]
        is_open = np.isinf([error, rows["std_error"].median()]).any()
        if np.isfinite(value) and not is_open:
            axes.axhline(value, label="reference", **REFERENCE_LINE)
            if error > 0:
                axes.axhspan(value - error, value + error, color=SHADE, zorder=0, label="its standard error")
        if study.recommended:
            width = study.recommended.network.width
            axes.axvline(width, label=f"{study.chosen_as}:\nwidth {width}", **RECOMMENDED_LINE)
        axes.set(xlabel="width", ylabel=name, title="not decided" if is_open else "")
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    legend(figure, all_axes)
    yield Drawn("estimates", f"The unknown constants against the width. {SPREAD}", figure)
