"""Networks against the reference."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from pinnsweep.checkpoint.store import read_result
from pinnsweep.figures.study import Study
from pinnsweep.figures.style import REFERENCE_LINE, SHADE, Drawn, colours, legend, panels
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.solids import named_axes

MOST_FIELDS = 3
CUT = 0.3
"""Where a map cuts the other coordinates. The middle is often a plane of symmetry, on which a field is zero."""


def solution(study: Study) -> Iterator[Drawn]:
    if study.problem.dimensions > 1:
        yield _maps(study)
    elif not study.reference.has_fields:
        yield _examples(study)
    else:
        yield _bands(study, "solution", [0])
        if order := study.manifest.derivatives:
            yield _bands(study, "derivatives", list(range(1, order + 1)))


def _at_last_load(study: Study) -> str:
    problem = study.problem
    return f" At {problem.load_name} = {problem.loads[-1]:g}." if problem.load_name else ""


def _line(study: Study, count: int) -> np.ndarray:
    """With points on both sides of each breakpoint, and NaN, which leaves a gap, outside the region."""
    domain = study.problem.pieces_of(study.problem.domain, study.problem.loads[-1])
    edges = domain.cuts.pieces(0, *domain.interval(0))[1:-1, None] + 1e-9 * domain.lengths * [-1, 1]
    x = np.union1d(np.linspace(*domain.interval(0), count), edges)
    return np.where(domain.contains(x[:, None]), x, np.nan)


def _shade(axes: Axes, study: Study, cell: int) -> None:
    if study.cells[cell].region:
        axes.axvspan(*study.training(cell).interval(0), color=SHADE, zorder=0, label="training domain")


def _bands(study: Study, name: str, orders: list[int]) -> Drawn:
    """Values beside errors or, where the bands would cover each other outside, a column per cell."""
    problem, cells = study.problem, list(study.shown())
    jets = [problem.field(i, (n,)) for n in orders for i in range(min(len(problem.fields), MOST_FIELDS))][:4]
    symbols, x = [jet.symbol for jet in jets], _line(study, 801)
    truth = study.reference.evaluate(symbols, x[:, None], problem.loads[-1])
    outside = any(cell.region for cell in study.cells.values())
    apart = outside and len(cells) > (1 if "train_on" in study.factors else 2)
    columns, width = (len(cells), 3.2 if len(cells) < 4 else 1.9) if apart else (2, 3.6)
    figure, grid = panels(
        len(jets), columns, width, 2.4 if len(jets) < 3 else 1.8, sharex=True, sharey="row" if apart else False
    )
    for column, (cell, own) in enumerate(cells):
        colour = "C0" if apart else own
        predicted = study.predict(study.checkpoints[cell], symbols, x[:, None])
        for row, values, exact in zip(grid, predicted.swapaxes(0, 1), truth):
            axes = row[column if apart else 0]
            with np.errstate(all="ignore"):
                mean, spread = values.mean(axis=0), values.std(axis=0)
            axes.fill_between(x, mean - spread, mean + spread, color=colour, alpha=0.25 if apart else 0.12, linewidth=0)
            axes.plot(x, mean, color=colour, label=None if apart else study.label(cell))
            if not apart:
                errors = np.maximum(np.median(np.abs(values - exact), axis=0), 1e-17)
                row[1].plot(x, np.log10(errors), color=colour, linewidth=0.8)
                row[1].set(ylabel="log10 median error")
        if apart:
            grid[0, column].set(title=study.label(cell).removeprefix("training on "))
    for row, jet, exact in zip(grid, jets, truth):
        finite = exact[np.isfinite(exact)]
        margin = (np.ptp(finite) or 1) * (0.6 if outside else 0.1)
        for column, axes in enumerate(row):
            if apart or column == 0:
                axes.plot(x, exact, label="reference", **REFERENCE_LINE)
                axes.set(ylim=(finite.min() - margin, finite.max() + margin), xlim=problem.domain.interval(0))
            _shade(axes, study, cells[column if apart else 0][0])
        row[0].set(ylabel=problem.derivative_name(jet.component, jet.orders))
    for axes in grid[-1]:
        axes.set(xlabel=problem.coordinates[0])
    legend(figure, grid[0])
    caption = f"The mean prediction over the seeds, in a band of one standard deviation.{_at_last_load(study)}"
    return Drawn(name, caption, figure)


def _examples(study: Study) -> Drawn:
    problem, runs = study.problem, study.small_and_large()
    x, symbols = _line(study, 2001), problem.field_symbols[:MOST_FIELDS]
    figure, [row] = panels(1, len(symbols))
    for run, colour, line in zip(runs, colours(2, ordered=False), ("-", "--")):
        for axes, values in zip(row, study.predict([read_result(run["checkpoint"])], symbols, x[:, None])[0]):
            axes.plot(
                x, values, line, color=colour, label=f"{study.label(run['cell'])}\n({run['parameters']} parameters)"
            )
    for axes, field in zip(row, problem.fields):
        axes.set(xlabel=problem.coordinates[0], ylabel=field)
    legend(figure, row)
    return Drawn(
        "solution",
        f"The fields of a small network and a large one, each its cell's median seed.{_at_last_load(study)}",
        figure,
    )


def _plane(domain: Region) -> tuple[list[int], np.ndarray]:
    """The two coordinates of a map, and a point that it goes through: the shapes' own, or the first and the last."""
    shaped = named_axes(domain.solid) if domain.solid else []
    plane = [shaped[0], shaped[-1]] if len(shaped) > 1 else [0, domain.dimensions - 1]
    usual, others = domain.centre + (CUT - 0.5) * domain.lengths, np.isin(domain.axes, plane, invert=True)
    if not domain.solid:
        return plane, usual
    # A cut that misses a thin part would be blank, so it goes through the nearest point of the region.
    points = domain.survey().points
    is_blank = domain.at(tuple(x if other else None for x, other in zip(usual, others))).is_empty
    return plane, points[np.argmin(np.abs((points - usual) / domain.lengths) @ others)] if is_blank else usual


def _maps(study: Study) -> Drawn:
    problem, runs, domain = study.problem, study.small_and_large(), study.problem.domain
    plane, through = _plane(domain)
    across, up = (np.linspace(*domain.interval(axis), count) for axis, count in zip(plane, (241, 181)))
    points = np.tile(through, (len(up) * len(across), 1))
    points[:, plane] = np.column_stack([each.ravel() for each in np.meshgrid(across, up)])
    symbols, inside = problem.field_symbols[:MOST_FIELDS], domain.contains(points)
    truth, *predictions = np.full((1 + len(runs), len(symbols), len(points)), np.nan)
    if study.is_judged:
        truth[:, inside] = study.reference.evaluate(symbols, points[inside], problem.loads[-1])
    for run, values in zip(runs, predictions):
        values[:, inside] = study.predict([read_result(run["checkpoint"])], symbols, points[inside])[0]
    outline = domain.outline(plane[0], plane[1], through) if domain.solid else []
    columns = len(runs) + 2 * study.is_judged
    figure, grid = panels(len(symbols), columns, width=2.6, height=2.4, sharex=True, sharey=True)

    def paint(axes: Axes, values: np.ndarray, title: str, **options: Any) -> Any:
        axes.set(title=title)
        axes.add_collection(LineCollection(outline, colors="black", linewidths=0.7))
        return axes.imshow(
            np.where(inside, values, np.nan).reshape(len(up), -1),
            origin="lower",
            aspect="equal" if outline and 1 / 4 < np.ptp(up) / np.ptp(across) < 4 else "auto",
            extent=(*across[[0, -1]], *up[[0, -1]]),
            **options,
        )

    for i, (row, field) in enumerate(zip(grid, problem.fields)):
        row[0].set(ylabel=problem.coordinates[plane[1]])
        if not study.is_judged:
            for axes, run, values in zip(row, runs, predictions):
                figure.colorbar(
                    paint(axes, values[i], f"{field}, {run['parameters']} parameters", cmap="cividis"), ax=axes
                )
            continue
        scale = {"cmap": "cividis", "vmin": np.nanmin(truth[i]), "vmax": np.nanmax(truth[i])}
        paint(row[0], truth[i], f"{field}, reference", **scale)
        figure.colorbar(
            paint(row[1], predictions[0][i], f"{field}, {runs[0]['parameters']} parameters", **scale), ax=row[1]
        )
        errors = np.log10(np.clip(np.nan_to_num(np.abs(np.array(predictions)[:, i] - truth[i]), nan=1e30), 1e-17, 1e30))
        for axes, run, error in zip(row[2:], runs, errors):
            image = paint(
                axes,
                error,
                f"error, {run['parameters']} parameters",
                cmap="magma",
                vmin=min(errors[:, inside].max(axis=1).min() - 3, np.quantile(errors[:, inside], 0.2)),
                vmax=errors[:, inside].max(),
            )
            if study.cells[run["cell"]].region:
                (left, right), (bottom, top) = map(study.training(run["cell"]).interval, plane)
                axes.add_patch(
                    Rectangle(
                        (left, bottom),
                        right - left,
                        top - bottom,
                        fill=False,
                        edgecolor="#56b4e9",
                        linestyle="--",
                        linewidth=2,
                    )
                )
        figure.colorbar(image, ax=row[-1], label="log10 absolute error")
    for axes in grid[-1]:
        axes.set(xlabel=problem.coordinates[plane[0]])
    others = [
        f"{name} = {at:.3g}" for axis, (name, at) in enumerate(zip(problem.coordinates, through)) if axis not in plane
    ]
    cut = f" At {', '.join(others)}." if others else ""
    dashed = " The dashed box is the training domain." if any(cell.region for cell in study.cells.values()) else ""
    which = " and of ".join(study.label(run["cell"]) for run in runs) if study.factors else "the study"
    lead = "The reference, and the" if study.is_judged else "The"
    return Drawn("solution", f"{lead} median seed of {which}.{cut}{dashed}{_at_last_load(study)}", figure)
