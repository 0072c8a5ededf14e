"""The smallest sufficient width against each of a study's `constants`."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.ticker import MaxNLocator

from pinnsweep.figures.study import MOST_CELLS
from pinnsweep.figures.style import MARKERS, Drawn, colours, legend, log_axis, panels
from pinnsweep.records.manifest import Manifest
from pinnsweep.verdict.wording import levels


def width_against_constants(manifest: Manifest, sizes: pd.DataFrame) -> Iterator[Drawn]:
    """`sizes` has the variants as its problems."""
    variants, sizes = manifest.variants, sizes.dropna(subset="shown_width")
    constants = next(iter(variants.values())).constants if variants and len(sizes) else {}
    names = [name for name in constants if len({each.constants[name] for each in variants.values()}) > 1]
    if not names:
        return
    figure, [row] = panels(1, len(names))
    factors = [factor for factor in manifest.factors if factor not in ("problem", "width")]
    is_mixed = len({each.problem for each in variants.values()}) > 1
    for axes, name in zip(row, names):

        def label(size: pd.Series, name: str = name) -> str:
            own = variants[size["problem"]]
            held = [f"{other} = {own.constants[other]:.3g}" for other in names if other != name]
            return ", ".join(filter(None, [own.problem if is_mixed else "", *held, levels(size, factors)]))

        table = sizes.assign(x=[variants[each].constants[name] for each in sizes["problem"]]).sort_values("x")
        groups = list(table.groupby(table.apply(label, axis=1), sort=False))[:MOST_CELLS]
        for (text, group), colour, marker in zip(groups, colours(len(groups), ordered=False), MARKERS):
            axes.plot(
                group["x"], group["smallest_width"].astype(float), color=colour, marker=marker, label=text or None
            )
            if len(failed := group[group["smallest_width"].isna()]):
                axes.plot(failed["x"], failed["widest_tried"], "x", color=colour, label="no width suffices")
        if table["x"].max() >= 10 * table["x"].min() > 0:
            log_axis(axes, "x")
        axes.set(xlabel=name, ylabel="smallest sufficient width", ylim=(0, None))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        if len(names) > 1:
            axes.legend(fontsize="small")
    if len(names) == 1:
        legend(figure, row)
    caption = "The smallest width that meets the tolerance. Where none does, a cross marks the widest that was tried."
    yield Drawn("constants", caption, figure)
