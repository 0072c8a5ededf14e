"""What planning knows of each study's problems. Checking takes SymPy and a second or so, so its outcome is kept."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from pinnsweep.config.schema import Config
from pinnsweep.errors import under
from pinnsweep.files import file_digest, require_unchanged
from pinnsweep.records.codec import read_if_whole, write_record
from pinnsweep.records.facts import Facts
from pinnsweep.store import Store


def study_facts(config: Config, store: Store | None) -> dict[str, dict[str, list[Facts]]]:
    """By study and problem, for each `train_on`. Without a store, nothing is read from results/ or kept there."""
    hashed = cache(file_digest)
    names = dict.fromkeys(name for study in config.studies.values() for name in study.problem)
    found = {name: _problem_facts(config, name, store, hashed) for name in names}
    return {key: {name: found[name][key] for name in study.problem} for key, study in config.studies.items()}


def _problem_facts(
    config: Config, name: str, store: Store | None, hashed: Callable[[Path], str]
) -> dict[str, list[Facts]]:
    """By study. One check serves them all, so that a data file is read once."""
    source, content = config.problems[name], None
    if file := source.data_file:
        with under(f"problems.{name}.reference.file"):
            content = hashed(Path(file))
    keys: dict[str, list[str]] = {}
    boxes: dict[str, tuple[str, dict[str, list[str]]]] = {}
    for study, settings in config.studies.items():
        if name in settings.problem:
            keys[study] = [Store.facts_key(source, content, intervals) for intervals in settings.train_on]
            for key, intervals in zip(keys[study], settings.train_on):
                boxes.setdefault(key, (study, intervals))
    known = {key: facts for key in boxes if store and (facts := read_if_whole(store.facts(key), Facts))}
    if unknown := {key: box for key, box in boxes.items() if key not in known}:
        from pinnsweep.plan.inspection import inspect
        from pinnsweep.reference import write_reference

        found, data = inspect(name, source, content, list(unknown.values()))
        new = dict(zip(unknown, found))
        if store:
            if data and file:
                require_unchanged(Path(file), content)
                write_reference(store.reference(store.reference_key(new[min(new)], source)), "data", data)
            for key, facts in new.items():
                write_record(store.facts(key), facts)
        known |= new
    return {study: [known[key] for key in own] for study, own in keys.items()}
