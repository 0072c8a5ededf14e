"""The generalization level, the spread of reach behind it, and the tests on it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns

from pinnsweep.figures.study import Study
from pinnsweep.figures.style import MARKERS, REFERENCE_LINE, Drawn, colours, legend, log_axis, panels
from pinnsweep.verdict.wording import levels, nearest, stated


def _central_epsilon(study: Study) -> float:
    return nearest(study.tables["generalization"]["epsilon"], study.manifest.tolerance)


def generalization(study: Study) -> Iterator[Drawn]:
    table = study.tables["generalization"]
    if table.empty:
        return
    cells = [cell for cell, _ in study.shown() if cell in set(table["cell"])] or [table["cell"].iloc[0]]
    table, epsilon = table[table["cell"].isin(cells)], _central_epsilon(study)
    size = {1: "length", 2: "area"}.get(study.problem.dimensions, "volume")
    columns = {"level": f"G_l ({size})"}
    columns |= {"relative_level": f"G_l over the training {size}"} if "train_on" in study.factors else {}
    columns |= (
        {"distance": "G_l (distance)"} if not np.allclose(table["level"], table["distance"], equal_nan=True) else {}
    )
    figure, [row] = panels(1, len(columns) + 2, width=2.9, height=3.1)
    line = "-" if study.ordered else "none"
    by_epsilon = list(table.groupby("epsilon", sort=False))
    for i, ((each, group), colour) in enumerate(zip(by_epsilon, colours(len(by_epsilon), ordered=False))):
        for axes, (column, title) in zip(row, columns.items()):
            axes.plot(
                group["cell"].map(cells.index),
                group[column],
                color=colour,
                marker=MARKERS[i % len(MARKERS)],
                markersize=4,
                linestyle=line,
                label=f"\u03b5 = {stated(each)}",
            )
            axes.set(ylabel=title)
    reach = study.tables["reach"]
    spreads = [reach.loc[(reach["cell"] == cell) & (reach["epsilon"] == epsilon), "reach"].dropna() for cell in cells]
    row[-2].boxplot(spreads, positions=range(len(cells)), whis=(0, 100), medianprops={"color": "#0173b2"})
    row[-2].set(ylabel=f"g_l of each seed, \u03b5 = {stated(epsilon)}")
    times = by_epsilon[0][1]
    row[-1].errorbar(
        times["cell"].map(cells.index),
        times["train_seconds"],
        times["train_seconds_std"].fillna(0),
        color="0.3",
        linestyle=line,
        marker="o",
        markersize=4,
        capsize=2,
    )
    row[-1].set(ylabel="CPU seconds per network")
    single = study.factors[0] if len(study.factors) == 1 else None
    names = [
        str(study.cells[cell].axes.columns()[single])
        if single
        else levels(study.cells[cell].axes.columns(), study.factors)
        for cell in cells
    ]
    if single == "train_on" and table["train_size"].round(9).nunique() == len(cells):
        single, names = f"training {size}", [f"{study.cells[cell].volume:.3g}" for cell in cells]
    for axes in row:
        axes.set_xticks(
            range(len(cells)), names, **({"rotation": 35, "ha": "right"} if len("".join(names)) > 30 else {})
        )
        axes.set(xlabel=(single or "").replace("train_on", "training domain"), xlim=(-0.5, len(cells) - 0.5))
        axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
    legend(figure, row[:1])
    yield Drawn(
        "generalization",
        "The generalization level G_l, which is the least reach g_l over the seeds; the quartiles and range of g_l; "
        "and the mean training time with its standard deviation."
        + (" \u03b5 is a share of each field's range in the training domain." if table["relative"].any() else ""),
        figure,
    )


def markov_bounds(study: Study) -> Iterator[Drawn]:
    table = study.tables["markov"]
    if table.empty or not (table := table[(table["epsilon"] == _central_epsilon(study)) & (table["bound"] > 0)]).size:
        return
    figure, [[axes]] = panels(1, 1, width=4.4)
    for i, (cell, colour) in enumerate(study.shown()):
        if len(own := table[table["cell"] == cell]):
            axes.plot(
                own["moment"], own["bound"], color=colour, marker=MARKERS[i], markersize=4, label=study.label(cell)
            )
    axes.axhline(1, label="no information", **REFERENCE_LINE)
    log_axis(axes, "y")
    axes.set(
        xlabel="moment m", ylabel=f"bound on P(g_l \u2265 {table['delta'].iloc[0]:g})", xticks=table["moment"].unique()
    )
    legend(figure, [axes])
    yield Drawn(
        "markov", f"Markov's bounds from the seeds' moments, for \u03b5 = {stated(_central_epsilon(study))}.", figure
    )


def pairwise_tests(study: Study, tests: pd.DataFrame) -> Iterator[Drawn]:
    pairs = tests[(tests["outcome"] == "reach") & (tests["test"] == "mannwhitney")]
    if len(study.factors) != 1 or not 3 <= len(study.cells) <= 12 or pairs["p_adjusted"].isna().all():
        return
    names = [str(cell.axes.columns()[study.factors[0]]) for cell in study.cells.values()]
    groups = list(pairs.groupby("epsilon", sort=False))[:4]
    figure, [row] = panels(1, len(groups), width=2.5, height=3.9 if len(names[0]) > 8 else 2.9, sharey=True)
    for axes, (epsilon, group) in zip(row, groups):
        matrix = pd.DataFrame(np.nan, names[1:], names[:-1])
        for pair, p in zip(group["groups"], group["p_adjusted"]):
            matrix.loc[*pair.split(" | ")[::-1]] = np.log10(max(p, 1e-10))
        level = np.log10(study.manifest.significance)
        marks = np.where(matrix < level, "*", "")
        sns.heatmap(matrix, ax=axes, vmin=-10, vmax=0, cmap="cividis", annot=marks, fmt="", linewidths=0.5, cbar=False)
        axes.set(title=f"\u03b5 = {stated(epsilon)}", xlabel=study.factors[0].replace("train_on", "training domain"))
    figure.colorbar(row[0].collections[0], ax=row, label="log10 adjusted p")
    yield Drawn(
        "tests",
        f"Pairwise Mann-Whitney tests on g_l, with Holm's correction. "
        f"A star marks p < {study.manifest.significance:g}; a blank pair is not testable.",
        figure,
    )
