"""Stand-ins for tensors, whose operators write lines of Triton. No text of a user's gets here: only numbers do."""

from collections.abc import Callable
from functools import partial
from typing import Any

_SPELLED = {
    "where": "tl.where({}, {}, {})",
    "step": "({} > 0).to(REAL)",
    "sigmoid": "1 / (1 + libdevice.exp(-{}))",
    "isfinite": "tl.abs({}) < float('inf')",
    "across": "tl.sum(tl.where(in_lanes, {}, 0), 1)[:, None]",
}


class Trace:
    """It serves as the library of the function that it records."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        """Each value's, by its formula, in order."""

    def __call__(self, name: str) -> Callable[..., "Traced"]:
        if name in _SPELLED:
            return partial(self.value, _SPELLED[name])
        return lambda *operands: self.value(f"libdevice.{name}({', '.join('{}' for _ in operands)})", *operands)

    def value(self, template: str, *operands: Any) -> "Traced":
        formula = template.format(*map(self.name, operands))
        return Traced(self, self.names.setdefault(formula, f"v{len(self.names)}"))

    def name(self, operand: Any) -> str:
        if isinstance(operand, Traced):
            return operand.name
        # A bare literal would be rounded to float32.
        return f"tl.full((1, 1), float('{float(operand)!r}'), REAL)"


def _operator(template: str) -> Any:
    return lambda self, *other: self.trace.value(template, self, *other)


class Traced:
    def __init__(self, trace: Trace, name: str) -> None:
        self.trace, self.name = trace, name

    __add__ = __radd__ = _operator("{} + {}")
    __mul__ = __rmul__ = _operator("{} * {}")
    __sub__, __rsub__ = _operator("{0} - {1}"), _operator("{1} - {0}")
    __truediv__, __rtruediv__ = _operator("{0} / {1}"), _operator("{1} / {0}")
    __lt__, __gt__, __eq__ = _operator("{} < {}"), _operator("{} > {}"), _operator("{} == {}")
    __and__, __invert__ = _operator("{} & {}"), _operator("~{}")

    def __pow__(self, exponent: Any) -> "Traced":
        is_root = isinstance(exponent, float) and exponent == 0.5
        return self.trace("sqrt")(self) if is_root else self.trace("pow")(self, exponent)
