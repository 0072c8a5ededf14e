"""One network's fields, against the reference where there is one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from pinnsweep.figures.style import (
    PALETTE,
    REFERENCE_LINE,
    SHADE,
    TRUSTED,
    TRUSTED_SHADE,
    legend,
    log_axis,
    panels,
    style,
)
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.solids import named_axes
from pinnsweep.problem.model import Problem
from pinnsweep.records.trust import Trust
from pinnsweep.reference.base import Reference
from pinnsweep.reference.wrapped import upright
from pinnsweep.solution.network import Network
from pinnsweep.solution.query import UNTRAINED, load_step
from pinnsweep.verdict.wording import rounded_down, stated

MOST_FIELDS = 6
CUT = 0.3
"""Where a map cuts the other coordinates. The middle is often a plane of symmetry, on which a field is zero."""
Trusted = tuple[float, Region, str]
"""How far past the training domain, within which region, and a label."""


def draw_fields(
    solution: Network,
    training: Region,
    reference: Reference | None = None,
    load: float | None = None,
    trust: Trust | None = None,
    beside: Network | None = None,
) -> Figure:
    """Curves in one coordinate, and maps in more, at the last load unless one is given.

    With `trust`, the trusted range is marked. `beside` is a second network to compare it with.
    """
    problem = solution.problem
    scene = _Scene(
        problem,
        [solution, beside] if beside else [solution],
        training,
        upright(reference) if reference and reference.has_fields else None,
        problem.loads[load_step(problem, load, UNTRAINED)],
        trust,
    )
    with style():
        return _maps(scene) if problem.dimensions > 1 else _curves(scene)


def line(problem: Problem, load: float, count: int) -> np.ndarray:
    """With points on both sides of each breakpoint, and NaN, which leaves a gap, outside the region."""
    domain = problem.pieces_of(problem.domain, load)
    edges = domain.cuts.pieces(0, *domain.interval(0))[1:-1, None] + 1e-9 * domain.lengths * [-1, 1]
    x = np.union1d(np.linspace(*domain.interval(0), count), edges)
    return np.where(domain.contains(x[:, None]), x, np.nan)


def frame_on(axes: Axes, values: np.ndarray, margin: float) -> None:
    """A network that strays must not flatten the reference. `margin` is a share of the values' range."""
    if len(finite := values[np.isfinite(values)]):
        room = (np.ptp(finite) or 1) * margin
        axes.set(ylim=(finite.min() - room, finite.max() + room))


def shade(axes: Axes, training: Region, trusted: Trusted | None) -> None:
    """The training domain and the trusted range, in one coordinate."""
    low, high = training.interval(0)
    axes.axvspan(low, high, color=SHADE, linewidth=0, zorder=0, label="training domain")
    if trusted and trusted[0] > 0:
        distance, measured, label = trusted
        ends = np.clip([low - distance, high + distance], *measured.interval(0))
        axes.axvspan(*ends, facecolor=TRUSTED_SHADE, edgecolor=TRUSTED, linewidth=0.8, zorder=-1, label=label)


@dataclass(frozen=True)
class _Scene:
    problem: Problem
    networks: list[Network]
    training: Region
    reference: Reference | None
    load: float
    trust: Trust | None

    @property
    def fields(self) -> tuple[str, ...]:
        return self.problem.fields[:MOST_FIELDS]

    @property
    def labels(self) -> list[str]:
        return [f"{each.weights.shape[1]} parameters" for each in self.networks]

    @property
    def is_partial(self) -> bool:
        return self.training.window != self.problem.domain.window

    def values(self, points: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The reference's [fields, points] and the networks' [networks, fields, points]. NaN where there are none."""
        symbols = self.problem.field_symbols[:MOST_FIELDS]
        found = np.full((1 + len(self.networks), len(symbols), len(points)), np.nan)
        for values, solution in zip(found, (self.reference, *self.networks)):
            if solution:
                values[:, inside] = solution.evaluate(symbols, points[inside], self.load)
        return found[0], found[1:]

    def trusted(self) -> Trusted | None:
        if not self.trust or not self.trust["distance"]:
            return None
        measured = self.problem.domain.within(tuple((low, high) for low, high in self.trust["measured_on"]))
        return self.trust["distance"], measured, f"trusted for {rounded_down(self.trust['distance'])}\nbeyond it"

    def held(self, *coordinates: str) -> str | None:
        """What a panel holds fixed."""
        held = [*coordinates, *([f"{self.problem.load_name} = {self.load:g}"] if self.problem.load_name else [])]
        return "at " + ",\n".join(held) if held else None


def _curves(scene: _Scene) -> Figure:
    x = line(scene.problem, scene.load, 2001)
    truths, predictions = scene.values(x[:, None], np.isfinite(x))
    count, is_judged = len(scene.fields), scene.reference is not None
    figure, grid = panels(count, 2, height=2.5) if is_judged else panels(1, count)
    for row, field, truth, predicted in zip(grid.reshape(count, -1), scene.fields, truths, predictions.swapaxes(0, 1)):
        for i, (values, label) in enumerate(zip(predicted, scene.labels)):
            row[0].plot(x, values, color=PALETTE[i], label=f"network of\n{label}", zorder=4 - i)
            if is_judged:
                errors = np.maximum(np.abs(values - truth), 1e-17)
                row[1].plot(x, errors, color=PALETTE[i], linewidth=0.8, zorder=4 - i)
        row[0].set(ylabel=field)
        if is_judged:
            row[0].plot(x, truth, label="reference", **REFERENCE_LINE)
            if scene.is_partial:
                frame_on(row[0], truth, 0.6)
            _mark_epsilon(row[1], scene, truth[scene.training.contains(x[:, None])])
            row[1].set(ylabel=f"absolute error of {field}")
            if row[1].dataLim.ymax > 0:
                log_axis(row[1], "y")
        for axes in row:
            if scene.is_partial:
                shade(axes, scene.training, scene.trusted())
            axes.set(xlabel=scene.problem.coordinates[0], xlim=scene.problem.domain.interval(0))
    legend(figure, list(grid.flat), scene.held())
    return figure


def _mark_epsilon(axes: Axes, scene: _Scene, truth: np.ndarray) -> None:
    if scene.trust and (epsilon := scene.trust["epsilon"]):
        is_share = scene.trust.get("relative_epsilon", False)
        label = f"\u03b5 = {stated(epsilon)}" + ("\nof the range" if is_share else "")
        if level := epsilon * (np.ptp(truth) if is_share and len(truth) else 1):
            axes.axhline(level, color=PALETTE[3], linestyle=":", linewidth=1.6, label=label, zorder=5)


def _plane(training: Region) -> tuple[list[int], np.ndarray]:
    """The two coordinates of a map, and a point that it goes through: the shapes' own, or the first and the last."""
    shaped = named_axes(training.solid) if training.solid else []
    plane = [shaped[0], shaped[-1]] if len(shaped) > 1 else [0, training.dimensions - 1]
    usual, others = training.centre + (CUT - 0.5) * training.lengths, np.isin(training.axes, plane, invert=True)
    if not training.solid:
        return plane, usual
    # A cut that misses a thin part would be blank, so it goes through the nearest point of the region.
    points = training.survey().points
    is_blank = training.at(tuple(x if other else None for x, other in zip(usual, others))).is_empty
    return plane, points[np.argmin(np.abs((points - usual) / training.lengths) @ others)] if is_blank else usual


def _maps(scene: _Scene) -> Figure:
    domain, names = scene.problem.domain, scene.problem.coordinates
    plane, through = _plane(scene.training)
    across, up = (np.linspace(*domain.interval(axis), count) for axis, count in zip(plane, (241, 181)))
    points = np.tile(through, (len(up) * len(across), 1))
    points[:, plane] = np.column_stack([each.ravel() for each in np.meshgrid(across, up)])
    inside = domain.contains(points)
    truths, predictions = scene.values(points, inside)
    outline = domain.outline(plane[0], plane[1], through) if domain.solid else []
    figure, grid = panels(len(scene.fields), len(scene.networks) + (2 if scene.reference else 0), 2.75, 2.4)

    def paint(axes: Axes, values: np.ndarray, title: str, bar: str = "", **options: Any) -> None:
        axes.add_collection(LineCollection(outline, colors="black", linewidths=0.7))
        image = axes.imshow(
            np.where(inside, values, np.nan).reshape(len(up), -1),
            origin="lower",
            aspect="equal" if outline and 1 / 4 < np.ptp(up) / np.ptp(across) < 4 else "auto",
            extent=(*across[[0, -1]], *up[[0, -1]]),
            **options,
        )
        figure.colorbar(image, ax=axes, label=bar)
        axes.set(title=title, xlabel=names[plane[0]], ylabel=names[plane[1]])

    for row, field, truth, predicted in zip(grid, scene.fields, truths, predictions.swapaxes(0, 1)):
        if not scene.reference:
            for axes, values, label in zip(row, predicted, scene.labels):
                paint(axes, values, f"{field}, {label}", cmap="cividis")
            continue
        scale = {"cmap": "cividis", "vmin": np.nanmin(truth), "vmax": np.nanmax(truth)}
        paint(row[0], truth, f"{field}, reference", **scale)
        paint(row[1], predicted[0], f"{field}, {scene.labels[0]}", **scale)
        errors = np.log10(np.clip(np.nan_to_num(np.abs(predicted - truth), nan=1e30), 1e-17, 1e30))
        peaks = errors[:, inside].max(axis=1)
        scale = {
            "cmap": "magma",
            "vmin": min(peaks.min() - 3, np.quantile(errors[:, inside], 0.2)),
            "vmax": peaks.max(),
        }
        for axes, error, label in zip(row[2:], errors, scene.labels):
            paint(axes, error, f"error of {field}, {label}", "log10 absolute error", **scale)
    for axes in grid[:, 1:3].flat if scene.reference else grid[:, 0]:
        _outline(axes, scene, plane, points.reshape(len(up), len(across), -1))
    others = [f"{name} = {at:.3g}" for axis, (name, at) in enumerate(zip(names, through)) if axis not in plane]
    legend(figure, list(grid.flat), scene.held(*others))
    return figure


def _outline(axes: Axes, scene: _Scene, plane: list[int], nodes: np.ndarray) -> None:
    """The first network's training domain and trusted range. `nodes` are [rows, columns, coordinates]."""
    if scene.is_partial:
        (left, right), (bottom, top) = map(scene.training.interval, plane)
        look: dict[str, Any] = {"fill": False, "edgecolor": PALETTE[9], "linestyle": "--", "linewidth": 2}
        axes.add_patch(Rectangle((left, bottom), right - left, top - bottom, label="training domain", **look))
    if trusted := scene.trusted():
        distance, measured, label = trusted
        away = np.ma.array(scene.training.distance(nodes), mask=~measured.contains(nodes))
        if away.max() > distance:
            axes.contour(*np.moveaxis(nodes[..., plane], -1, 0), away, [distance], colors=TRUSTED, linewidths=2)
        axes.plot([], [], color=TRUSTED, linewidth=2, label=label)
