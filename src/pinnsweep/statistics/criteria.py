"""A claim's criteria: comparisons, in the problem language, of its measured figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp

from pinnsweep.config.schema import Config
from pinnsweep.errors import under
from pinnsweep.problem.evaluate import evaluate
from pinnsweep.problem.parser import Scope


def holds(criterion: str, figures: Mapping[str, float]) -> bool:
    """False where a figure that it uses is missing."""
    symbols = {name: sp.Symbol(f"figure{i}") for i, name in enumerate(figures)}
    expression = Scope(names=symbols).scalar(criterion)
    values = {symbols[name]: np.float64(value) for name, value in figures.items()}
    with np.errstate(all="ignore"):
        return not any(np.isnan(values[s]) for s in expression.free_symbols) and bool(
            evaluate([expression], values)[0] > 0
        )


def check_claims(config: Config, facts: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    for i, claim in enumerate(config.model_dump()["claims"]):
        for j, criterion in enumerate(claim["criteria"]):
            with under(f"claims[{i}].criteria[{j}]"):
                holds(criterion, dict.fromkeys(claim["measure"], 1.0))
