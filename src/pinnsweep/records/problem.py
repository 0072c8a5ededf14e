"""A problem as written, in records and in keys."""

from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

from pinnsweep.config.schema import ProblemConfig


def written(problem: ProblemConfig) -> dict[str, object]:
    """The coordinates' order has meaning, so it is also kept as a list, which sorting the keys spares."""
    return problem.model_dump(by_alias=True, exclude_defaults=True) | {"coordinates": problem.coordinates}


def _with_ordered_domain(data: Any) -> Any:
    if not isinstance(data, dict) or "coordinates" not in data:
        return data
    rest = {key: value for key, value in data.items() if key != "coordinates"}
    return rest | {"domain": {name: data["domain"][name] for name in data["coordinates"]}}


WrittenProblem = Annotated[ProblemConfig, BeforeValidator(_with_ordered_domain), PlainSerializer(written)]


def without_judging(problem: ProblemConfig) -> ProblemConfig:
    """The part of a problem that its checkpoints hold. The rest only judges them."""
    return problem.model_copy(update={"quantities": {}, "published": {}, "exact": {}, "reference": None})
