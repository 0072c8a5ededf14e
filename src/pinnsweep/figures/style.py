"""One look for all figures: colour-blind safe, and fit for print."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from pinnsweep.verdict.wording import scientific

MARKERS = "osD^vP*X"
SHADE = "0.92"
REFERENCE_LINE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.1, "zorder": 5}


class Drawn(NamedTuple):
    name: str
    caption: str
    figure: Figure


def use_style() -> None:
    sns.set_theme("paper", "ticks", "colorblind", font="DejaVu Sans")
    # Labels hold users' names, in which a $ is not mathematics.
    mpl.rcParams.update({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
    mpl.rcParams.update({"legend.frameon": False, "pdf.fonttype": 42, "axes.titlesize": "medium"})


def panels(
    rows: int, columns: int, width: float = 3.6, height: float = 2.8, **options: Any
) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(width * columns + 1.3, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def colours(count: int, ordered: bool) -> list[Any]:
    if count == 1 or (not ordered and count <= 10):
        return list(sns.color_palette("colorblind", count))
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.88, count)))


def power_label(value: float, _: Any = None) -> str:
    return f"{value:.3g}" if 0.01 <= value < 999 else scientific(value)


def log_axis(axes: Axes, which: str) -> None:
    """Call it after drawing. Plain labels and no minor ticks: those take most of a figure's time."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    decades = np.ptp(np.log10(axis.get_view_interval()))
    subs = (
        (1.0,)
        if decades > 2.2
        else (1.0, 2.0, 5.0)
        if decades > 0.7
        else tuple(np.arange(1, 10, 0.5 if decades < 0.3 else 1))
    )
    axis.set_major_locator(mpl.ticker.LogLocator(subs=subs, numticks=7 if decades > 2.2 else 12))
    axis.set_major_formatter(power_label)
    axis.set_minor_locator(NullLocator())


def with_spread(axes: Axes, x: pd.Series, y: pd.Series, colour: Any, index: int, label: str | None) -> None:
    """The median over seeds, in a band from the least to the greatest. Failed seeds, infinite, rank last."""
    groups = y.groupby(x)
    worst = y[np.isfinite(y)].groupby(x).max().reindex(groups.min().index)
    median = groups.median().replace(np.inf, np.nan)
    axes.fill_between(median.index, groups.min().replace(np.inf, np.nan), worst, color=colour, alpha=0.2, linewidth=0)
    axes.plot(median.index, median, color=colour, marker=MARKERS[index % len(MARKERS)], markersize=4, label=label)


def legend(figure: Figure, all_axes: Sequence[Axes]) -> None:
    entries = {label: handle for axes in all_axes for handle, label in zip(*axes.get_legend_handles_labels())}
    if entries:
        figure.legend(entries.values(), entries.keys(), loc="outside right upper")


def save(drawn: Drawn, folder: Path) -> None:
    drawn.figure.savefig(folder / f"{drawn.name}.png", dpi=150)
    drawn.figure.set_layout_engine("none")  # Laid out once, for both files.
    drawn.figure.savefig(folder / f"{drawn.name}.pdf", dpi=150, metadata={"CreationDate": None})
