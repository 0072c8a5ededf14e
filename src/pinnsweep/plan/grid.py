"""Expands a study into cells: networks that differ only in their seed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

from pinnsweep.config.presets import PRESETS, automatic, default_sampler, stage_from
from pinnsweep.config.schema import MAX_NETWORKS, MAX_POINTS, Config
from pinnsweep.config.settings import Architecture, Settings
from pinnsweep.config.vocabulary import AXES
from pinnsweep.errors import InputError, suggestion, under
from pinnsweep.plan import cost
from pinnsweep.plan.devices import choose_device
from pinnsweep.plan.facts import Facts, study_facts
from pinnsweep.store import Store

MAX_CELLS = 20_000


@dataclass(frozen=True)
class Cell:
    axes: dict[str, Any]
    settings: Settings
    problem: dict[str, Any]
    facts: Facts
    measures: dict[str, Any]
    """What is asked of each network beyond its errors."""

    @cached_property
    def key(self) -> str:
        """Of its networks, which other problems may share."""
        return Store.network_key(self.facts, self.settings)

    @cached_property
    def checkpoint_key(self) -> str:
        return Store.checkpoint_key(self.key, self.problem)

    def on_any_device(self) -> list["Cell"]:
        """`device: auto` chooses by the machine, which need not be the one that trained."""
        places = (("kernel", "cpu"), ("torch", "cpu"), ("torch", "cuda"))
        return [replace(self, settings=replace(self.settings, engine=e, device=d)) for e, d in places]

    @cached_property
    def reference(self) -> str:
        return Store.reference_key(self.facts, self.problem)

    @cached_property
    def measure_key(self) -> str:
        return Store.measurement_key(self.checkpoint_key, self.reference, self.problem, self.measures)


def checked_grids(config: Config, store: Store | None, cluster: bool = False) -> dict[str, "Grid"]:
    """Runs every check that precedes training. With a store, what the checks found is kept for the next run."""
    _require_bounded(config)
    grids = {name: Grid(config, name, facts, cluster) for name, facts in study_facts(config, store).items()}
    if config.claims:
        from pinnsweep.statistics.criteria import check_claims

        check_claims(config, {name: [cell.facts for cell in grid.cells] for name, grid in grids.items()})
    return grids


def _require_bounded(config: Config) -> None:
    cells = networks = 0
    for name, study in config.studies.items():
        count = prod(len(getattr(study, axis) or [0]) for axis in AXES)
        cells, networks = cells + count, networks + count * len(study.seeds)
        if cells > MAX_CELLS or networks > MAX_NETWORKS:
            raise InputError(
                f"studies.{name}: with it the config has {networks:,} networks in {cells:,} cells; "
                f"the limits are {MAX_NETWORKS:,} and {MAX_CELLS:,}"
            )


class Grid:
    """One study's cells. Making it checks the study."""

    def __init__(self, config: Config, name: str, facts: dict[str, list[Facts]], cluster: bool) -> None:
        self.config, self.name, self.study, self.cluster = config, name, config.studies[name], cluster
        self.sources = {problem: config.problems[problem].source() for problem in self.study.problem}
        self.facts = facts
        self.combinations = list(self._combinations())
        """Of the axes other than width."""
        widths = self.study.width or [self.study.max_width]
        self.cells = [self.cell(combination, width) for combination in self.combinations for width in widths]
        """Under `width: auto`, the largest that the search may reach."""

    def _combinations(self) -> Iterator[dict[str, Any]]:
        study = self.study
        for problem, all_facts in self.facts.items():
            self._check(all_facts)
            for depth, activation, optimizer, points, sampler, facts in product(
                study.depth, study.activation, study.optimizer, study.points or [0], study.sampler or [""], all_facts
            ):
                by_density = max(1, round(study.density * facts["volume"])) if study.density else None
                yield {
                    "problem": problem,
                    "depth": depth,
                    "activation": activation,
                    "optimizer": optimizer,
                    "points": points or by_density or facts["points"],
                    "sampler": sampler or default_sampler(facts["energy"]),
                    "train_on": _label(facts),
                    "facts": facts,
                }

    def _check(self, all_facts: list[Facts]) -> None:
        study, key, facts = self.study, f"studies.{self.name}", all_facts[0]
        for name in study.sides.keys() - set(facts["coordinates"]):
            raise InputError(f"{key}.sides: unknown coordinate '{name}'; {suggestion(name, facts['coordinates'])}")
        if len({_label(each) for each in all_facts}) < len(all_facts):
            raise InputError(f"{key}.train_on: a box is listed twice")
        if any(each["domain"] != each["box"] == _region(each, study.sides) for each in all_facts):
            raise InputError(f"{key}.sides: on those sides, `train_on` leaves no outside")
        if facts["energy"] and "adaptive" in (study.sampler or ()):
            raise InputError(f"{key}.sampler: `adaptive` follows a residual, and an energy has none; use `shifted`")
        if study.metric == "curve_error" and not all(each["has_curves"] for each in all_facts):
            raise InputError(
                f"{key}.metric: `curve_error` needs `quantities` in `train_on`, that the reference can give"
            )
        if study.density and study.density * max(each["volume"] for each in all_facts) > MAX_POINTS:
            raise InputError(f"{key}.density: it gives more than {MAX_POINTS:,} points")

    def cell(self, combination: dict[str, Any], width: int) -> Cell:
        study, facts = self.study, combination["facts"]
        axes: dict[str, Any] = {axis: width if axis == "width" else combination[axis] for axis in AXES}
        net = Architecture(
            len(facts["box"]), facts["outputs"], width, axes["depth"], axes["activation"], study.output_bias
        )
        if (name := axes["optimizer"]) in self.config.optimizers:
            stages = tuple(map(stage_from, self.config.optimizers[name]))
        else:
            stages = PRESETS[name] or automatic(net, facts["energy"], facts["loads"])
        settings = Settings(
            architecture=net,
            box=tuple((low, high) for low, high in facts["box"]),
            stages=stages,
            points=axes["points"],
            sampler=axes["sampler"],
            scale=study.scale,
            init=study.init or ("spread" if study.scale else "glorot"),
            precision=study.precision,
        )
        with under(f"studies.{self.name}.device"):
            device = choose_device(study, self.config.resources, self.cluster, cost.gradient_seconds(settings, facts))
        settings = replace(settings, device=device, engine="torch" if device == "cuda" else study.engine or "kernel")
        with under(f"studies.{self.name}"):
            cost.require_fit(settings, facts, self.config.resources)
        measures: dict[str, Any] = {"derivatives": study.derivatives}
        if facts["box"] != facts["domain"]:
            measures |= {"epsilons": sorted(study.epsilons, reverse=True), "region": _region(facts, study.sides)}
            measures["relative_epsilons"] = study.relative_epsilons
        return Cell(axes, settings, self.sources[axes["problem"]], facts, measures)

    @property
    def factors(self) -> list[str]:
        """The axes that the study varies."""
        return [
            axis
            for axis in AXES
            if len(getattr(self.study, axis) or []) > 1 or (axis == "width" and not self.study.width)
        ]


def _label(facts: Facts) -> str:
    parts = zip(facts["coordinates"], facts["box"], facts["domain"])
    return "; ".join(f"{name} in [{box[0]:.6g}, {box[1]:.6g}]" for name, box, whole in parts if box != whole) or "all"


def _region(facts: Facts, sides: dict[str, str]) -> list[list[float]]:
    """The part of the domain in which reach is measured."""
    return [
        [box[0] if sides.get(name) == "upper" else whole[0], box[1] if sides.get(name) == "lower" else whole[1]]
        for name, box, whole in zip(facts["coordinates"], facts["box"], facts["domain"])
    ]
