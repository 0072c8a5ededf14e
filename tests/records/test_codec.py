import json
import math

from helpers import HEAT

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.records.codec import from_json, read_if_whole, to_json
from pinnsweep.records.measurement import Judged, Measurement, QuantityRow
from pinnsweep.records.problem import WrittenProblem
from pinnsweep.store import Store


def test_nan_infinity_and_booleans_survive():
    errors, judged = {"rel_l2": math.inf, "zero_solution": False}, {"rel_l2": Judged(math.inf, math.nan, 0.0)}
    quantities = [QuantityRow(math.nan, "q", -math.inf, 1.0, 0.0)]
    measured = Measurement(9, 1, "diverged", 3, math.nan, 0.1, math.inf, True, errors, judged, quantities, [], {})
    assert repr(from_json(Measurement, to_json(measured))) == repr(measured)


def test_the_order_of_the_coordinates_is_in_keys_and_survives_sorting():
    problem = ProblemConfig.model_validate(HEAT)
    swapped = ProblemConfig.model_validate(HEAT | {"domain": dict(reversed(HEAT["domain"].items()))})
    assert Store.checkpoint_key("n", problem) != Store.checkpoint_key("n", swapped)
    text = json.dumps(problem.model_dump(exclude_defaults=True) | {"coordinates": ["x", "t"]}, sort_keys=True)
    assert from_json(WrittenProblem, text).coordinates == ("x", "t")


def test_a_file_that_is_not_the_record_is_removed(tmp_path):
    for text in ('{"steps": ', '{"steps": 3}'):
        (path := tmp_path / "seed-0.json").write_text(text)
        assert read_if_whole(path, Measurement) is None and not path.exists()
