"""How far the seeds can be trusted: their distances, the generalization level, and the tests on it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pinnsweep.figures.study import Study
from pinnsweep.figures.style import (
    MARKERS,
    PALETTE,
    REFERENCE_LINE,
    STAR,
    TRUSTED,
    TRUSTED_SHADE,
    Drawn,
    colours,
    legend,
    log_axis,
    name_ticks,
    panels,
    wrapped,
)
from pinnsweep.verdict.wording import faces, levels, rounded_down, stated

MOST_BARS, MOST_PANELS = 16, 6
RELATIVE = " \u03b5 is a share of each field's range in the training domain."


def distances(study: Study) -> Iterator[Drawn]:
    """Each bar is one of the verdict's sentences on reach."""
    table = study.tables["generalization"]
    if table.empty:
        return
    groups = list(table.groupby("epsilon", sort=False))[:MOST_PANELS]
    count = min(table["cell"].nunique(), MOST_BARS)
    lines = max(len(_label(study, level).splitlines()) for _, level in table.iterrows())
    pitch = 0.35 + 0.15 * lines  # In inches, as is a bar's thickness.
    figure, [row] = panels(1, len(groups), width=3.2, height=1.1 + pitch * count)
    for axes, (epsilon, group) in zip(row, groups):
        furthest = group.sort_values("distance", ascending=False, kind="stable").head(MOST_BARS).sort_index()
        for place, (_, level) in enumerate(furthest.iterrows()):
            _bar(axes, study, level, place, 0.21 / pitch)
        cells = [study.cells[cell] for cell in furthest["cell"]]
        ends = {faces(study.problem.coordinates, each.settings.box, each.region or ()) for each in cells}
        axes.set(xlabel=f"distance past {ends.pop() if len(ends) == 1 else 'the training domain'}")
        axes.set(title=f"error within \u03b5 = {stated(epsilon)}", xlim=(0, None), yticks=[])
        axes.set(ylim=(count - 1 + 0.18 / pitch, 0.12 / pitch - 1))
        axes.locator_params(axis="x", nbins=4)
    legend(figure, row)
    caption = (
        "How far past the training domain the error stays within \u03b5. Each dot is one seed's distance. The green "
        "bar ends at the least of them: it is the trusted range that the verdict gives, with the same number."
    )
    if table["relative"].any():
        caption += RELATIVE
    if table["cell"].nunique() > MOST_BARS:
        caption += f" Only the {MOST_BARS} cells that reach furthest are drawn."
    yield Drawn("reach", caption, figure)


def _bar(axes: Axes, study: Study, level: pd.Series, place: int, thickness: float) -> None:
    reach, distance = study.tables["reach"], level["distance"]
    own = reach[(reach["cell"] == level["cell"]) & (reach["epsilon"] == level["epsilon"])]
    axes.barh(place, distance, thickness, color=TRUSTED_SHADE, edgecolor=TRUSTED, label="trusted in all seeds")
    axes.plot(own["distance"], np.full(len(own), place), ".", color="0.2", alpha=0.6, clip_on=False, label="one seed")
    if (chosen := study.recommended) and chosen.cell == level["cell"]:
        axes.plot(own.loc[own["seed"] == chosen.seed, "distance"], place, label=f"{study.chosen_as}\nnetwork", **STAR)
    above = place - 0.6 * thickness
    axes.text(0.02, above, _label(study, level), transform=axes.get_yaxis_transform(), va="bottom", fontsize=9)


def _label(study: Study, level: pd.Series) -> str:
    distance = level["distance"]
    extent = f"{'at least' if level['distance_censored'] else 'up to'} {rounded_down(distance)}"
    extent = extent if distance > 0 else "none" if distance == 0 else "not known"
    text = f"{study.label(level['cell']).removeprefix('training on ')}: {extent}" if study.factors else extent
    return wrapped(text, 40)


def generalization(study: Study) -> Iterator[Drawn]:
    table = study.tables["generalization"]
    if table.empty:
        return
    cells = [cell for cell, _ in study.shown() if cell in set(table["cell"])] or [table["cell"].iloc[0]]
    table, epsilon = table[table["cell"].isin(cells)], study.central_epsilon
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
    row[-2].boxplot(spreads, positions=range(len(cells)), whis=(0, 100), medianprops={"color": PALETTE[0]})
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
    name_ticks(figure, names)
    for axes in row:
        axes.set(xlabel=(single or "").replace("train_on", "training domain"), xlim=(-0.5, len(cells) - 0.5))
        axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
    legend(figure, row[:1])
    yield Drawn(
        "generalization",
        "The generalization level G_l at each \u03b5; the quartiles and range of the seeds' reach g_l; "
        "and the mean training time with its standard deviation." + (RELATIVE if table["relative"].any() else ""),
        figure,
    )


def markov_bounds(study: Study) -> Iterator[Drawn]:
    table = study.tables["markov"]
    if table.empty or not (table := table[(table["epsilon"] == study.central_epsilon) & (table["bound"] > 0)]).size:
        return
    figure, [[axes]] = panels(1, 1)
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
        "markov", f"Markov's bounds from the seeds' moments, for \u03b5 = {stated(study.central_epsilon)}.", figure
    )


def pairwise_tests(study: Study, tests: pd.DataFrame) -> Iterator[Drawn]:
    pairs = tests[(tests["outcome"] == "reach") & (tests["test"] == "mannwhitney")]
    if len(study.factors) != 1 or not 3 <= len(study.cells) <= 12 or pairs["p_adjusted"].isna().all():
        return
    names = [str(cell.axes.columns()[study.factors[0]]) for cell in study.cells.values()]
    groups = list(pairs.groupby("epsilon", sort=False))[:4]
    figure, [row] = panels(1, len(groups), height=3.4 if len(names[0]) > 8 else 2.9)
    for axes, (epsilon, group) in zip(row, groups):
        matrix = pd.DataFrame(np.nan, names[1:], names[:-1])
        for pair, p in zip(group["groups"], group["p_adjusted"]):
            matrix.loc[*pair.split(" | ")[::-1]] = np.log10(max(p, 1e-10))
        level = np.log10(study.manifest.significance)
        image = axes.imshow(matrix, vmin=-10, vmax=0, cmap="cividis", aspect="auto")
        for down, across in np.argwhere(matrix < level):
            colour = "white" if matrix.iloc[down, across] < -5 else "black"
            axes.text(across, down, "*", color=colour, ha="center", va="center")
        axes.set_xticks(range(len(matrix)), matrix.columns, rotation=90 if len("".join(names)) > 24 else 0)
        axes.set_yticks(range(len(matrix)), matrix.index)
        axes.set(title=f"\u03b5 = {stated(epsilon)}", xlabel=study.factors[0].replace("train_on", "training domain"))
        figure.colorbar(image, ax=axes, label="log10 adjusted p")
    yield Drawn(
        "tests",
        f"Pairwise Mann-Whitney tests on g_l, with Holm's correction. "
        f"A star marks p < {study.manifest.significance:g}; a blank pair is not testable.",
        figure,
    )
