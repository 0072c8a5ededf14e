"""A claim's criteria: comparisons, in the problem language, of its measured figures."""

from collections.abc import Mapping, Sequence

import numpy as np
import sympy as sp

from pinnsweep.config.schema import Config
from pinnsweep.errors import InputError, excerpt, suggestion, under
from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.evaluate import evaluate
from pinnsweep.problem.parser import Scope
from pinnsweep.problem.syntax import names_in, spelled
from pinnsweep.records.facts import Facts
from pinnsweep.statistics.columns import columns


def holds(criterion: str, figures: Mapping[str, float]) -> bool:
    """False where a figure that it names is missing, or a side of a comparison has no value, as 0/0 has none."""
    symbols = {name: sp.Symbol(f"figure{i}") for i, name in enumerate(figures)}
    expression = Scope(names=symbols).scalar(criterion)
    values = {symbols[name]: np.float64(value) for name, value in figures.items()}
    named = [figures.get(spelled(name, figures), 0.0) for name in names_in(criterion)]
    with np.errstate(all="ignore"):
        result, *tests = evaluate([expression, *switch_tests([expression])], values)
    return bool(result > 0 and not np.isnan([*named, *tests]).any())


def check_claims(config: Config, facts: Mapping[str, Sequence[Facts]]) -> None:
    """`facts` has, by study, those of its cells."""
    for i, claim in enumerate(config.claims):
        for name, measure in claim.measure.items():
            known = columns(measure.table, config.studies[measure.study], facts[measure.study])
            used = [("column", measure.column), *(("where", column) for column in measure.where)]
            if measure.take == "trend":
                used.append(("along", measure.along))
            for key, column in used:
                if column not in known:
                    raise InputError(
                        f"claims[{i}].measure.{name}.{key}: {measure.table}.csv of {measure.study} has no column "
                        f"{excerpt(column)}; {suggestion(column, known)}"
                    )
        for j, criterion in enumerate(claim.criteria):
            with under(f"claims[{i}].criteria[{j}]"):
                holds(criterion, dict.fromkeys(claim.measure, 1.0))
