"""Under a study's `constants`, its files have a column for each, where the code has a problem for each choice."""

import pandas as pd

from pinnsweep.records.manifest import Manifest
from pinnsweep.statistics.columns import VARIANT, constant_column


def by_constants(table: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    if not manifest.variants:
        return table
    own, taken = [manifest.variants[name] for name in table["problem"]], list(table)
    table = table.assign(**{VARIANT: table["problem"], "problem": [each.problem for each in own]})
    for place, name in enumerate(next(iter(manifest.variants.values())).constants, 1):
        table.insert(place, constant_column(name, taken), [each.constants[name] for each in own])
    return table


def by_variants(table: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Undoes `by_constants`."""
    if not manifest.variants:
        return table
    constants = table.columns[1 : 1 + len(next(iter(manifest.variants.values())).constants)]
    return table.assign(problem=table[VARIANT]).drop(columns=[*constants, VARIANT])
