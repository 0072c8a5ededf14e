"""Networks against the reference: the recommended one, and all the seeds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from pinnsweep.checkpoint.store import read_result
from pinnsweep.figures.fields import MOST_FIELDS, draw_fields, frame_on, line, shade
from pinnsweep.figures.study import Study
from pinnsweep.figures.style import PALETTE, REFERENCE_LINE, WIDEST_PANEL, Drawn, legend, panels, wrapped
from pinnsweep.verdict.wording import levels, stated

MOST_ROWS = 4


def solution(study: Study) -> Iterator[Drawn]:
    if not (chosen := study.recommended):
        return
    other, cell = study.counterpart(), study.cells[chosen.cell]
    figure = draw_fields(
        # A checkpoint's own problem has no equations, and so no breakpoints.
        replace(read_result(chosen.trust["checkpoint"]).solution, problem=study.problem),
        study.training(chosen.cell),
        study.reference,
        trust=chosen.trust,
        beside=None if other is None else read_result(other["checkpoint"]).solution,
    )
    which = levels(cell.axes.columns(), study.factors) or f"width {cell.axes.width}"
    caption = f"The {study.chosen_as} network ({which}; {chosen.parameters} parameters)"
    caption += " against the reference." if study.reference.has_fields else "."
    if other is not None:
        caption += f" For comparison, the best seed of {study.label(other['cell'])} ({other['parameters']} parameters)."
    if chosen.trust["distance"]:
        caption += f" Green marks its trusted range: {chosen.trust['range']}."
    if len(study.problem.fields) > MOST_FIELDS:
        caption += f" Only the first {MOST_FIELDS} fields are drawn."
    yield Drawn("solution", caption, figure)


def seeds(study: Study) -> Iterator[Drawn]:
    if study.problem.dimensions == 1 and study.reference.has_fields:
        yield _bands(study, "seeds", [0])
        if order := study.manifest.derivatives:
            yield _bands(study, "derivatives", list(range(1, order + 1)))


def _shade(axes: Axes, study: Study, cells: list[int]) -> None:
    """The trusted range is that of all these cells' seeds."""
    if region := study.cells[cells[0]].region:
        table, epsilon = study.tables["generalization"], study.central_epsilon
        distances = table.loc[table["cell"].isin(cells) & (table["epsilon"] == epsilon), "distance"]
        label = f"trusted in all seeds,\n\u03b5 = {stated(epsilon)}"
        measured = study.problem.domain.within(region)
        shade(axes, study.training(cells[0]), (distances.fillna(0).min(), measured, label))


def _bands(study: Study, name: str, orders: list[int]) -> Drawn:
    """Values beside errors or, where the bands would cover each other outside, a column per cell."""
    problem, cells = study.problem, list(study.shown())
    jets = [problem.field(i, (n,)) for n in orders for i in range(min(len(problem.fields), 3))][:MOST_ROWS]
    symbols, x = [jet.symbol for jet in jets], line(problem, problem.loads[-1], 801)
    truth = study.reference.evaluate(symbols, x[:, None], problem.loads[-1])
    outside = any(cell.region for cell in study.cells.values())
    apart = outside and len(cells) > (1 if "train_on" in study.factors else 2)
    columns, width = (len(cells), 3.2 if len(cells) < 4 else 2.4) if apart else (2, WIDEST_PANEL)
    figure, grid = panels(len(jets), columns, width, 2.4, sharex=True, sharey="row" if apart else False)
    for column, (cell, own) in enumerate(cells):
        colour = PALETTE[0] if apart else own
        predicted = study.predict(study.checkpoints[cell], symbols, x[:, None])
        for row, values, exact in zip(grid, predicted.swapaxes(0, 1), truth):
            axes = row[column if apart else 0]
            with np.errstate(all="ignore"):
                mean, spread = values.mean(axis=0), values.std(axis=0)
            axes.fill_between(x, mean - spread, mean + spread, color=colour, alpha=0.25 if apart else 0.12, linewidth=0)
            axes.plot(x, mean, color=colour, label=None if apart else study.label(cell))
            if apart:
                axes.set(title=wrapped(study.label(cell).removeprefix("training on "), 22))
            else:
                errors = np.maximum(np.median(np.abs(values - exact), axis=0), 1e-17)
                row[1].plot(x, np.log10(errors), color=colour, linewidth=0.8)
                row[1].set(ylabel="log10 median error")
    for row, jet, exact in zip(grid, jets, truth):
        for column, axes in enumerate(row):
            if apart or column == 0:
                axes.plot(x, exact, label="reference", **REFERENCE_LINE)
                axes.set(ylabel=problem.derivative_name(jet.component, jet.orders))
                frame_on(axes, exact, 0.6 if outside else 0.1)
            _shade(axes, study, [cells[column][0]] if apart else [cell for cell, _ in cells])
            axes.set(xlabel=problem.coordinates[0], xlim=problem.domain.interval(0))
    legend(figure, grid[0], f"at {problem.load_name} = {problem.loads[-1]:g}" if problem.load_name else None)
    caption = "The mean prediction over the seeds, in a band of one standard deviation"
    return Drawn(name, caption + ("." if apart else "; and the median of their absolute errors."), figure)
