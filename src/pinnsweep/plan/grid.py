"""Expands a study into cells: networks that differ only in their seed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from pinnsweep.config import layout
from pinnsweep.config.presets import PRESETS, automatic, default_sampler, stage_from
from pinnsweep.config.schema import MAX_POINTS, Config
from pinnsweep.config.settings import NUMERICS_VERSION, Architecture, Settings
from pinnsweep.errors import InputError, suggestion, under
from pinnsweep.files import digest, file_digest, read_own_json, source_digest, write_json
from pinnsweep.plan import cost
from pinnsweep.plan.devices import choose_device

MAX_NETWORKS = 1_000_000
MAX_CELLS = 20_000
_MEASURING = ("objective", "checkpoint", "reference", "measure")
Facts = dict[str, Any]
"""See `inspection`."""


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
        """Names the checkpoints: all that determines them, and nothing else."""
        solution = self.facts["solution"] if self.facts["needs_reference"] else None
        return digest([NUMERICS_VERSION, self.facts["loss"], solution, self.settings.to_json()])

    def keys_on_any_device(self) -> list[str]:
        """`device: auto` chooses by the machine, which need not be the one that trained."""
        places = (("kernel", "cpu"), ("torch", "cpu"), ("torch", "cuda"))
        return [replace(self, settings=replace(self.settings, engine=e, device=d)).key for e, d in places]

    @cached_property
    def reference(self) -> str:
        return digest([NUMERICS_VERSION, self.facts["solution"], self.facts["measured"]])

    @cached_property
    def measure_key(self) -> str:
        return digest([self.key, self.reference, self.measures, source_digest(*_MEASURING)])


def require_bounded(config: Config) -> None:
    cells = networks = 0
    for name, study in config.studies.items():
        count = prod(len(getattr(study, axis) or [0]) for axis in layout.AXES)
        cells, networks = cells + count, networks + count * len(study.seeds)
        if cells > MAX_CELLS or networks > MAX_NETWORKS:
            raise InputError(
                f"studies.{name}: with it the config has {networks:,} networks in {cells:,} cells; "
                f"the limits are {MAX_NETWORKS:,} and {MAX_CELLS:,}"
            )


class Grid:
    """One study's cells. Making it checks the study and its problems."""

    def __init__(self, config: Config, name: str, cache: Path | None, cluster: bool = False) -> None:
        self.config, self.name, self.study, self.cluster = config, name, config.studies[name], cluster
        self.sources = {problem: config.problems[problem].source() for problem in self.study.problem}
        self.facts = {problem: self._facts(problem, cache) for problem in self.study.problem}
        self.combinations = list(self._combinations())
        """Of the axes other than width."""
        widths = self.study.width or [self.study.max_width]
        self.cells = [self.cell(combination, width) for combination in self.combinations for width in widths]
        """Under `width: auto`, the largest that the search may reach."""

    def _facts(self, problem: str, cache: Path | None) -> list[Facts]:
        """Checking takes SymPy and a second or so, so its outcome is kept."""
        source, content = self.sources[problem], None
        if file := source.get("reference", {}).get("file"):
            with under(f"problems.{problem}.reference.file"):
                content = file_digest(Path(file))
        code = source_digest("problem", "objective", "reference", "plan")
        path = cache and cache / f"{digest([source, content, self.study.train_on, code])}.json"
        if not (found := path and read_own_json(path)):
            from pinnsweep.plan.inspection import inspect

            found = json.loads(json.dumps(inspect(problem, source, self.name, self.study.train_on)))  # As if cached.
            if path:
                write_json(path, found)
        return [facts | {"content": content, "solution": digest([facts["solution"], content])} for facts in found]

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
        axes: dict[str, Any] = {axis: width if axis == "width" else combination[axis] for axis in layout.AXES}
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
            for axis in layout.AXES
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
