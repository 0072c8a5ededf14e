"""Expands a study into cells: networks that differ only in their seed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from pinnsweep.config.schema import Config
from pinnsweep.config.settings import Settings
from pinnsweep.config.vocabulary import AXES
from pinnsweep.errors import require_torch, under
from pinnsweep.optimizers.presets import PRESETS, automatic, default_sampler, most_points, selecting, stage_from
from pinnsweep.plan import cost
from pinnsweep.plan.cell import Cell
from pinnsweep.plan.checks import require_bounded, require_suited, variants
from pinnsweep.plan.devices import choose_device
from pinnsweep.plan.facts import study_facts
from pinnsweep.plan.goal import reference_goal
from pinnsweep.plan.train_on import reach_region, train_on_label
from pinnsweep.records.cell import Axes, Measures
from pinnsweep.records.facts import Facts
from pinnsweep.store import Store


@dataclass(frozen=True)
class Combination:
    """Of the axes other than width."""

    others: Axes
    facts: Facts
    """Under its `train_on`."""

    def axes(self, width: int) -> Axes:
        return replace(self.others, width=width)


def checked_grids(config: Config, store: Store | None, cluster: bool = False) -> dict[str, "Grid"]:
    """Runs every check that precedes training. With a store, what the checks found is kept for the next run."""
    require_bounded(config)
    grids = {name: Grid(config, name, facts, cluster) for name, facts in study_facts(config, store).items()}
    if config.claims:
        from pinnsweep.verdict.criteria import check_claims

        check_claims(config, {name: [cell.facts for cell in grid.cells] for name, grid in grids.items()})
    return grids


class Grid:
    """One study's cells. Making it checks the study."""

    def __init__(self, config: Config, name: str, facts: dict[str, list[Facts]], cluster: bool) -> None:
        self.config, self.name, self.study, self.cluster = config, name, config.studies[name], cluster
        self.sources = {problem: config.problems[problem] for problem in self.study.problem}
        self.facts = facts
        with under(f"studies.{name}.constants"):
            self.variants = variants(self.study, facts)
        self.combinations = list(self._combinations())
        widths = self.study.width or [self.study.max_width]
        self.cells = [self.cell(combination, width) for combination in self.combinations for width in widths]
        """Under `width: auto`, the largest that the search may reach."""

    def _combinations(self) -> Iterator[Combination]:
        study = self.study
        for problem, all_facts in self.facts.items():
            require_suited(self.name, study, problem, all_facts)
            for depth, activation, optimizer, points, sampler, features, windows, facts in product(
                study.depth,
                study.activation,
                study.optimizer,
                study.points or [0],
                study.sampler or [""],
                study.features or ["auto" if study.scale else "none"],
                study.windows,
                all_facts,
            ):
                given = points or (max(1, round(study.density * facts.volume)) if study.density else 0)
                count, sampler = given or facts.points, sampler or default_sampler(facts.energy, bool(given))
                label = train_on_label(facts)
                axes = Axes(problem, 0, depth, activation, optimizer, count, sampler, features, windows, label)
                yield Combination(axes, facts)

    def cell(self, combination: Combination, width: int) -> Cell:
        study, facts = self.study, combination.facts
        axes = combination.axes(width)
        net = facts.network(axes.features, width, axes.depth)
        net = net._replace(activation=axes.activation, output_bias=study.output_bias)
        if (name := axes.optimizer) in self.config.optimizers:
            stages = tuple(map(stage_from, self.config.optimizers[name]))
        else:
            stages = PRESETS[name] or automatic(
                net, facts.energy, facts.loads, not facts.unchained, axes.windows, facts.measurements > 0
            )
        settings = Settings(
            architecture=net,
            box=facts.box,
            stages=selecting(stages, net, facts.measurements > 0),
            points=axes.points,
            sampler=axes.sampler,
            most_points=most_points(axes.points)
            if axes.sampler == "auto" and not (study.points or study.density)
            else 0,
            features=axes.features if net.features else "none",
            windows=axes.windows,
            scale=study.scale,
            init=study.init or ("spread" if study.scale else "glorot"),
            precision=study.precision,
        )
        pays = partial(cost.gpu_pays, settings, facts, self.config.resources, len(study.seeds))
        with under(f"studies.{self.name}.device"):
            device = choose_device(study, self.config.resources, self.cluster, pays)
        settings = replace(settings, device=device, engine="torch" if device == "cuda" else study.engine or "kernel")
        with under(f"studies.{self.name}"):
            cost.require_fit(settings, facts, self.config.resources)
        measures = Measures(study.derivatives)
        if facts.box != facts.domain and facts.has_fields:
            epsilons = tuple(sorted(study.epsilons, reverse=True))
            measures = Measures(study.derivatives, reach_region(facts, study.sides), epsilons, study.relative_epsilons)
        return Cell(
            axes, settings, self.sources[axes.problem], facts, measures, reference_goal(study, facts.reference_kind)
        )

    def require_libraries(self) -> None:
        """Apart from the other checks, because the jobs may run in another environment."""
        for settings in (cell.settings for cell in self.cells if cell.settings.engine == "torch"):
            key, what = ("device", "a GPU") if settings.device == "cuda" else ("engine", "`torch`")
            require_torch(f"studies.{self.name}.{key}: {what}")

    @property
    def factors(self) -> list[str]:
        """The axes that the study varies."""
        return [
            axis
            for axis in AXES
            if len(getattr(self.study, axis) or []) > 1 or (axis == "width" and not self.study.width)
        ]
