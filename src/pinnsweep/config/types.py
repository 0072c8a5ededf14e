"""Value types for the schema. They take what people type, where its meaning is plain."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pinnsweep.errors import excerpt, suggestion


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key, value in data.items():
            if key not in known:
                raise ValueError(f"unknown key {excerpt(key)}; {suggestion(str(key), known)}")
            if value is None:
                raise ValueError(f"the key '{key}' has no value")
        return data


def _expression(value: Any) -> Any:
    if isinstance(value, list):  # A matrix, which YAML took for a list.
        return "[" + ", ".join(map(_expression, value)) + "]"
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("an expression is needed here; write `u(0) = 1`, not `u(0): 1`")
    return str(value)


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed here")
    return value


def _interval(value: Any) -> Any:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError("an interval is two bounds, as in [0, 1.5]")
    return value


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _words(value: Any) -> Any:
    """`adam, lm` without its brackets is still a list. `1,000` is not, nor is `max(1, 2)`."""
    if isinstance(value, str) and re.search(r",\D", value):
        return [word.strip() for word in re.split(r",(?![^(]*\))", value)]
    return listed(value)


def _distinct(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("the list is empty")
    if len(set(map(repr, values))) < len(values):
        raise ValueError("a value is listed twice")
    return values


def plain_word(word: str) -> str:
    """`L-BFGS` and `Adam + LBFGS`, as the schema spells them."""
    return re.sub(r"[\s-]", "", word).lower()


def one_of(*words: str) -> BeforeValidator:
    def check(value: Any) -> str:
        if (word := plain_word(str(value))) not in words:
            raise ValueError(f"unknown value {excerpt(value)}; {suggestion(word, words)}")
        return word

    return BeforeValidator(check)


def within(low: float, high: float) -> Any:
    return Field(ge=low, le=high)


Expression = Annotated[str, BeforeValidator(_expression)]
Expressions = Annotated[list[Expression], BeforeValidator(listed), Field(max_length=200)]
Formulas = Annotated[dict[str, Expression], Field(max_length=500)]
Interval = Annotated[list[Expression], BeforeValidator(_interval)]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Real = Annotated[float, BeforeValidator(_not_boolean)]
Positive = Annotated[Real, Field(gt=0)]
_Item = TypeVar("_Item")
Several = Annotated[list[_Item], BeforeValidator(_words), AfterValidator(_distinct)]
"""One value, or a list of different ones."""
