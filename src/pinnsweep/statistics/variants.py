"""Under a study's `constants`, its files have a column for each, where the code has a problem for each choice."""

import math

import pandas as pd

from pinnsweep.records.manifest import Manifest, Variant
from pinnsweep.statistics.columns import VARIANT, constant_column


def constant_names(manifest: Manifest) -> list[str]:
    return next((list(each.constants) for each in manifest.variants.values()), [])


def across(table: pd.DataFrame, manifest: Manifest, name: str) -> pd.DataFrame:
    """The variants that differ only in this constant become one problem, and its value their `level`."""
    own = [manifest.variants[each] for each in table["problem"]]
    return table.assign(
        problem=[_label(each, name) for each in own], level=[f"{each.constants[name]:.15g}" for each in own]
    )


def _label(variant: Variant, free: str) -> str:
    parts = (f"any {name}" if name == free else f"{name} = {value:.15g}" for name, value in variant.constants.items())
    return ", ".join([variant.problem, *parts])


def by_constants(table: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """A constant that a row goes `across` is empty there."""
    if not (names := constant_names(manifest)):
        return table
    variants = manifest.variants | {
        _label(each, name): Variant(each.problem, each.constants | {name: math.nan})
        for each in manifest.variants.values()
        for name in names
    }
    own, taken = [variants[name] for name in table["problem"]], list(table)
    table = table.assign(**{VARIANT: table["problem"], "problem": [each.problem for each in own]})
    for place, name in enumerate(names, 1):
        table.insert(place, constant_column(name, taken), [each.constants[name] for each in own])
    return table


def by_variants(table: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Undoes `by_constants`."""
    if not (names := constant_names(manifest)):
        return table
    return table.assign(problem=table[VARIANT]).drop(columns=[*table.columns[1 : 1 + len(names)], VARIANT])
