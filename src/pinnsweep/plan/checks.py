"""Refuses a grid that is too large, or a study that does not suit its problem."""

from math import prod

from pinnsweep.config.schema import MAX_NETWORKS, MAX_POINTS, Config, StudyConfig
from pinnsweep.config.vocabulary import AXES
from pinnsweep.errors import InputError, suggestion
from pinnsweep.plan.train_on import reach_region, train_on_label
from pinnsweep.records.facts import Facts
from pinnsweep.records.manifest import Variant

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


def variants(study: StudyConfig, facts: dict[str, list[Facts]]) -> dict[str, Variant]:
    found: dict[str, Variant] = {}
    for name, problem in study.variants.items():
        known = facts[name][0].constants
        for stray in sorted(study.constants.keys() - known):
            raise InputError(f"{stray} must be a number, which it is not in {name}")
        if (new := Variant(problem, {each: known[each] for each in study.constants})) in found.values():
            raise InputError(f"a value is listed twice, as in {name}")
        found[name] = new
    return found


def require_suited(study_name: str, study: StudyConfig, problem: str, all_facts: list[Facts]) -> None:
    key, facts = f"studies.{study_name}", all_facts[0]
    if facts.reference_kind == "none":
        _require_no_judging(key, study, f"{problem} has `reference: none`")
    for name in study.sides.keys() - set(facts.coordinates):
        raise InputError(f"{key}.sides: unknown coordinate '{name}'; {suggestion(name, facts.coordinates)}")
    if len({train_on_label(each) for each in all_facts}) < len(all_facts):
        raise InputError(f"{key}.train_on: a box is listed twice")
    if any(each.domain != each.box == reach_region(each, study.sides) for each in all_facts):
        raise InputError(f"{key}.sides: on those sides, `train_on` leaves no outside")
    for sampler in sorted({"adaptive", "auto"} & {*(study.sampler or ())}) if facts.energy else ():
        raise InputError(f"{key}.sampler: `{sampler}` follows a residual, and an energy has none; use `shifted`")
    for cause in (each.unchained for each in all_facts if each.unchained and study.windows != [1]):
        raise InputError(f"{key}.windows: {problem} cannot be trained in time windows: {cause}")
    if "auto" in study.windows and not study.scale:
        raise InputError(f"{key}.windows: `auto` goes by a loss relative to the solution's size, which needs `scale`")
    if study.metric == "curve_error" and not all(each.has_curves for each in all_facts):
        raise InputError(f"{key}.metric: `curve_error` needs `quantities` in `train_on`, that the reference can give")
    if study.density and study.density * max(each.volume for each in all_facts) > MAX_POINTS:
        raise InputError(f"{key}.density: it gives more than {MAX_POINTS:,} points")


def _require_no_judging(key: str, study: StudyConfig, cause: str) -> None:
    if not study.width:
        raise InputError(f"{key}.width: `auto` searches by the networks' errors, and {cause}; list the widths")
    if study.metric.endswith("_largest"):
        raise InputError(f"{key}.metric: {cause}, so nothing is judged; `against_largest: true` reports this distance")
    if study.metric == "curve_error":
        raise InputError(f"{key}.metric: `curve_error` compares with the reference's curves, and {cause}")
    for name in sorted(study.model_fields_set & {"epsilons", "sides"}) if len(study.problem) == 1 else ():
        raise InputError(f"{key}.{name}: reach is measured against the reference, and {cause}")
