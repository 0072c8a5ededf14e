"""One look for all figures: colour-blind safe, and fit for print."""

import io
import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from pinnsweep.verdict.wording import scientific

MARKERS = "osD^vP*X"
PALETTE = ["#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc", "#ca9161", "#fbafe4", "#949494", "#ece133", "#56b4e9"]
SHADE, TRUSTED_SHADE, TRUSTED = "0.92", "#c9ecd9", "#00a85a"
REFERENCE_LINE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.1, "zorder": 5}
RECOMMENDED_LINE: dict[str, Any] = {"color": PALETTE[4], "linewidth": 1.2, "zorder": 1}
STAR: dict[str, Any] = {"marker": "*", "markersize": 12, "color": PALETTE[4], "markeredgecolor": "black", "zorder": 6}
STAR |= {"markeredgewidth": 0.6, "linestyle": "none", "clip_on": False}
WIDEST_PANEL = 3.6
"""In inches. A phone shows that much at full size."""
_LOOK: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "font.size": 9.6,
    "legend.fontsize": 9,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # Labels hold users' names, in which a $ is not mathematics.
}


class Drawn(NamedTuple):
    name: str
    caption: str
    figure: Figure


class Picture(Figure):
    """A notebook shows a plain `Figure` only once pyplot has drawn something."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png", dpi=130)
        return buffer.getvalue()


def style() -> AbstractContextManager[None]:
    return matplotlib.style.context(_LOOK, after_reset=True)


def panels(
    rows: int, columns: int, width: float = WIDEST_PANEL, height: float = 2.8, **options: Any
) -> tuple[Figure, np.ndarray]:
    """Each keeps its own ticks, and needs its own labels: on a narrow screen, the report shows it alone."""
    figure = Picture(figsize=(width * columns, height * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **options)
    for axes in grid.flat:
        axes.tick_params(labelbottom=True, labelleft=True)
        axes.xaxis.offsetText.set_visible(True)
        axes.yaxis.offsetText.set_visible(True)
    return figure, grid


def colours(count: int, ordered: bool) -> list[Any]:
    if count == 1 or (not ordered and count <= len(PALETTE)):
        return PALETTE[:count]
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.88, count)))


def wrapped(label: str, letters: int = 26) -> str:
    """Users' names can be long, and must not make a tile wider than a phone."""
    return "\n".join(textwrap.fill(line, letters, break_on_hyphens=False) for line in label.splitlines())


def name_ticks(figure: Figure, names: Sequence[str]) -> None:
    """At 0, 1, ... in every panel. Names that do not fit side by side stand upright, and add to the height alone."""
    is_crowded = len(names) * max(map(len, names)) > 26
    letters = 22 if len(names) <= 4 else 32
    labels = [wrapped(name, letters) for name in names]
    for axes in figure.axes:
        axes.set_xticks(range(len(names)), labels, rotation=90 if is_crowded else 0)
    if is_crowded:
        figure.set_figheight(figure.get_figheight() + 0.06 * min(letters, max(map(len, names))))


def power_label(value: float, _: Any = None) -> str:
    return f"{value:.3g}" if 0.01 <= value < 999 else scientific(value)


def log_axis(axes: Axes, which: str) -> None:
    """Call it after drawing. Plain labels and no minor ticks: those take most of a figure's time."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    decades = np.ptp(np.log10(axis.get_view_interval()))
    many, few = LogLocator(numticks=7), LogLocator(subs=(1, 2, 5), numticks=12)
    axis.set_major_locator(many if decades > 2.2 else few if decades > 0.7 else MaxNLocator(5, steps=[1, 2, 5]))
    axis.set_major_formatter(power_label)
    axis.set_minor_locator(NullLocator())


def with_spread(axes: Axes, x: pd.Series, y: pd.Series, colour: Any, index: int, label: str | None) -> None:
    """The median over seeds, in a band from the least to the greatest. Failed seeds, infinite, rank last."""
    groups = y.groupby(x)
    worst = y[np.isfinite(y)].groupby(x).max().reindex(groups.min().index)
    median = groups.median().replace(np.inf, np.nan)
    axes.fill_between(median.index, groups.min().replace(np.inf, np.nan), worst, color=colour, alpha=0.2, linewidth=0)
    axes.plot(median.index, median, color=colour, marker=MARKERS[index % len(MARKERS)], markersize=4, label=label)


def legend(figure: Figure, all_axes: Sequence[Axes], title: str | None = None) -> None:
    """The figure grows by it, so that the panels keep their size."""
    entries = {label: handle for axes in all_axes for handle, label in zip(*axes.get_legend_handles_labels())}
    if entries or title:
        box = figure.legend(entries.values(), [*map(wrapped, entries)], title=title, loc="outside right upper")
        width, height = np.array(box.get_window_extent().size) / figure.dpi + 0.15
        figure.set_size_inches(figure.get_figwidth() + width, max(figure.get_figheight(), height))
