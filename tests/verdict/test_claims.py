import numpy as np
import pandas as pd
import pytest

from pinnsweep.config.schema import Claim
from pinnsweep.verdict.claims import judged
from pinnsweep.verdict.criteria import holds


def test_claims():
    table = pd.DataFrame(
        {"width": [2, 2, 4, 4, 8, 8], "rel_l2": [4.0, 6, 2, 0, 1, 1], "status": ["ok"] * 3 + ["diverged", "ok", "ok"]}
    )
    base = {"study": "s", "table": "runs", "column": "rel_l2", "where": {}, "take": "median", "along": "width"}
    measure = {"a": base | {"where": {"width": [2.0]}}, "b": base | {"where": {"width": [4.0]}}}
    measure |= {"none": base | {"where": {"width": [3.0]}}, "trend": base | {"take": "trend"}}
    criteria = [["a >= 5", "b > 1e9", "trend <= -0.5"], ["a > 5", "a < 6"], ["none <= 1", "none >= 1"]]
    result = judged([Claim(claim="c", measure=measure, criteria=each) for each in criteria], lambda *_: table)
    assert result["result"].tolist() == ["reproduced", "partly", "not reproduced"]


@pytest.mark.parametrize("criterion", ["z/y <= 1", "z/y >= 1", "big - huge <= 0", "0*none <= 1", "not log(-one) > 0"])
def test_a_comparison_with_no_value_fails(criterion):
    assert not holds(criterion, {"z": 0, "y": 0, "one": 1, "big": np.inf, "huge": np.inf, "none": np.nan})
