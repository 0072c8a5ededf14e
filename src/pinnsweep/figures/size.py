"""Error, loss and time against the network's size, and the course of training."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pinnsweep.config.vocabulary import NETWORK_AXES
from pinnsweep.figures.study import MOST_CELLS, Study
from pinnsweep.figures.style import (
    RECOMMENDED_LINE,
    REFERENCE_LINE,
    STAR,
    Drawn,
    colours,
    legend,
    log_axis,
    name_ticks,
    panels,
    with_spread,
)
from pinnsweep.records.measurement import EQUATIONS_LOSS, OUTSIDE, UNSEEN_LOSS
from pinnsweep.statistics.runs import scores
from pinnsweep.verdict.wording import METRIC_NAMES, levels, listed, stated

SPREAD = "Lines are medians over the seeds, and bands run from the least to the greatest."
FITS = (
    " Dotted is the least error found for a size once networks are also fitted directly to the reference. Fits stop"
    " soon after they meet the tolerance, so below it they show only that the size is enough."
)


def error_against_size(study: Study) -> Iterator[Drawn]:
    runs, metric = study.runs, study.manifest.metric
    sizing = next((factor for factor in ("width", "depth") if factor in study.factors), None)
    along = "parameters" if sizing or not study.factors else study.factors[0]
    series = [factor for factor in study.factors if factor != (sizing or along)]
    shown = {"error": METRIC_NAMES[metric]}
    if not study.is_judged:
        shown = {"spread": "distance to the seeds' median,\nover its variation"} if runs["spread"].notna().any() else {}
    elif not study.reference.has_fields and metric.startswith("rel"):
        shown["error"] = METRIC_NAMES[metric.removesuffix("_centred")] + "\nof the loading curves"
    if study.manifest.against_largest:
        twin = (
            metric.removesuffix("_largest")
            if metric.endswith("_largest")
            else "rel_l1_largest"
            if metric == "rel_l1"
            else "rel_l2_largest"
        )
        shown[twin] = METRIC_NAMES[twin].replace(" to the", "\nto the")
    outside_metric = metric if metric == "rel_l2_centred" else "rel_l2"
    if study.is_judged and OUTSIDE + outside_metric in runs:
        shown[OUTSIDE + outside_metric] = METRIC_NAMES[outside_metric] + ",\noutside the training domain"
    elif EQUATIONS_LOSS in runs and runs[EQUATIONS_LOSS].notna().any():
        shown[EQUATIONS_LOSS] = "loss on unseen points,\nwithout the data"
    elif not study.problem.energies:
        shown[UNSEEN_LOSS] = "loss on unseen points"
    shown["train_seconds"] = "CPU seconds per network"
    groups = list(runs.groupby(series, sort=False))[:MOST_CELLS] if series else [((), runs)]
    figure, grid = panels(1, len(shown), width=2.9)
    numeric = runs[along].dtype.kind in "if"
    names = list(runs[along].unique())
    is_shared = not {*series} & {*NETWORK_AXES} and len(groups) > 1
    for axes, (column, title) in zip(grid[0], shown.items()):
        for i, ((_, group), colour) in enumerate(zip(groups, colours(len(groups), ordered=False))):
            x = group[along] if numeric else group[along].map(names.index)
            y = group[column] if column == "train_seconds" else scores(group, column)
            with_spread(axes, x, y.where(y > 0), colour, i, levels(group.iloc[0], series) or None)
            if column == "error":
                _draw_fits(axes, study, group, x, i == 0, "0.35" if is_shared else colour)
            if runs[along].nunique() == 1:
                axes.plot(x, y.where(np.isfinite(y) & (y > 0)), ".", color=colour, alpha=0.5)
        if column == "error":
            tolerance = study.manifest.tolerance
            axes.axhline(tolerance, label=f"tolerance {stated(tolerance)}", **REFERENCE_LINE)
        if chosen := study.recommended:
            at = chosen.parameters if along == "parameters" else study.cells[chosen.cell].axes.columns()[along]
            _mark(axes, study, at if numeric else names.index(at), column == "error")
        if axes.dataLim.ymax > 0:
            log_axis(axes, "y")
        if numeric and len(names) > 1:
            log_axis(axes, "x")
        elif numeric:
            axes.set_xticks(names)
        axes.set(xlabel=along.replace("train_on", "training domain"), ylabel=title)
        if along == "parameters":
            _tick_sizes(axes, study, sizing or "width")
    if not numeric:
        name_ticks(figure, [*map(str, names)])
    legend(figure, grid[0])
    subjects = {"spread": "agreement between seeds", "train_seconds": "training time"}
    subjects |= {UNSEEN_LOSS: "loss", EQUATIONS_LOSS: "loss"}
    subject = listed([*dict.fromkeys(subjects.get(column, "error") for column in shown)]).capitalize()
    caption = f"{subject} against {along.replace('train_on', 'the training domain')}. {SPREAD}"
    if study.recommended and study.is_judged:
        caption += f" The dashed line is the tolerance, and the star is the {study.chosen_as} network."
    yield Drawn("error", caption + (FITS if len(study.fits) else ""), figure)


def _mark(axes: Axes, study: Study, x: Any, with_error: bool) -> None:
    assert study.recommended
    label = f"{study.chosen_as}:\nwidth {study.recommended.network.width}"
    axes.axvline(x, label=None if study.is_judged else label, **RECOMMENDED_LINE)
    if with_error and 0 < study.recommended.trust["error"] < np.inf:
        axes.plot(x, study.recommended.trust["error"], label=label, **STAR)


def _tick_sizes(axes: Axes, study: Study, sizing: str) -> None:
    """A verdict speaks of widths. So where each has one count of parameters, the ticks give both."""
    sizes = study.runs[[sizing, "parameters"]].drop_duplicates()
    if not (sizes[sizing].is_unique and sizes["parameters"].is_unique):
        return
    names, ticks = sizes.set_index("parameters")[sizing].sort_index(), []  # type: ignore[var-annotated]
    room = np.ptp(np.log(names.index)) / 7
    for count in [*([study.recommended.parameters] if study.recommended else []), *names.index[::-1]]:
        if all(abs(np.log(count / tick)) > room for tick in ticks):
            ticks.append(count)
    axes.set_xticks(ticks, [f"{names[count]}\n({count})" for count in ticks])
    axes.set(xlabel=f"{sizing} (parameters)")


def _draw_fits(axes: Axes, study: Study, runs: pd.DataFrame, x: pd.Series, labelled: bool, colour: Any) -> None:
    if len(study.fits):
        keys = [*NETWORK_AXES, "width"]
        errors = runs[keys].assign(x=x).merge(study.fits, on=keys).groupby("x")["error"].min()
        style = {"linestyle": ":", "marker": "o", "markersize": 4, "markerfacecolor": "none", "color": colour}
        axes.plot(
            errors.where(np.isfinite(errors) & (errors > 0)),
            label="fitted to\nthe reference" if labelled else None,
            **style,
        )


def loss_curves(study: Study) -> Iterator[Drawn]:
    figure, [[axes]] = panels(1, 1)
    positive = True
    for cell, colour in study.shown():
        histories = [checkpoint.history for checkpoint in study.checkpoints[cell]]
        steps = np.linspace(0, max(history[-1, 0] for history in histories), 400)
        losses = np.array([np.interp(steps, *history.T) for history in histories])
        losses[~np.isfinite(losses)] = np.finfo(np.float32).max
        low, middle, high = np.ma.masked_greater(np.quantile(losses, [0, 0.5, 1], axis=0), 1e30)
        axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
        axes.plot(steps, middle, color=colour, label=study.label(cell) if study.factors else None)
        positive &= bool((losses > 0).all() and losses.min() < 1e30)
    if positive:
        log_axis(axes, "y")
    axes.set(
        xlabel="step, over all loads" if study.problem.load_name else "step",
        ylabel="energy" if study.problem.energies else "loss",
    )
    legend(figure, [axes])
    caption = f"The loss on the training points. {SPREAD}"
    if study.problem.source.data:
        caption += " Training may lower the measurements' weight. The last value has it in full, and so may jump."
    if study.problem.load_name:
        caption += " It jumps with each new load."
    if (study.runs["window_count"] > 1).any():
        caption += " It starts anew in each of the time windows."
    yield Drawn("loss", caption, figure)
