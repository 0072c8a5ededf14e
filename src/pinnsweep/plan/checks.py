"""Refuses a grid that is too large, or a study that does not suit its problem."""

from math import prod

from pinnsweep.config.schema import MAX_NETWORKS, MAX_POINTS, Config, StudyConfig
from pinnsweep.config.vocabulary import AXES
from pinnsweep.errors import InputError, suggestion
from pinnsweep.plan.train_on import reach_region, train_on_label
from pinnsweep.records.facts import Facts

MAX_CELLS = 20_000


def require_bounded(config: Config) -> None:
    cells = networks = 0
    for name, study in config.studies.items():
        count = prod(len(getattr(study, axis) or [0]) for axis in AXES)
        cells, networks = cells + count, networks + count * len(study.seeds)
        if cells > MAX_CELLS or networks > MAX_NETWORKS:
            raise InputError(
                f"studies.{name}: with it the config has {networks:,} networks in {cells:,} cells; "
                f"the limits are {MAX_NETWORKS:,} and {MAX_CELLS:,}"
            )


def require_suited(study_name: str, study: StudyConfig, all_facts: list[Facts]) -> None:
    key, facts = f"studies.{study_name}", all_facts[0]
    for name in study.sides.keys() - set(facts.coordinates):
        raise InputError(f"{key}.sides: unknown coordinate '{name}'; {suggestion(name, facts.coordinates)}")
    if len({train_on_label(each) for each in all_facts}) < len(all_facts):
        raise InputError(f"{key}.train_on: a box is listed twice")
    if any(each.domain != each.box == reach_region(each, study.sides) for each in all_facts):
        raise InputError(f"{key}.sides: on those sides, `train_on` leaves no outside")
    if facts.energy and "adaptive" in (study.sampler or ()):
        raise InputError(f"{key}.sampler: `adaptive` follows a residual, and an energy has none; use `shifted`")
    if study.metric == "curve_error" and not all(each.has_curves for each in all_facts):
        raise InputError(f"{key}.metric: `curve_error` needs `quantities` in `train_on`, that the reference can give")
    if study.density and study.density * max(each.volume for each in all_facts) > MAX_POINTS:
        raise InputError(f"{key}.density: it gives more than {MAX_POINTS:,} points")
