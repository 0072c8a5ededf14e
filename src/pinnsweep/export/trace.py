"""One window's arithmetic as a list of steps: Python's operators on a `Variable` record them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import EllipsisType
from typing import Any

from pinnsweep.checkpoint.formulas import Formulas, through_layers
from pinnsweep.objective.chain_rule import Channels


class Variable:
    """A number per point or, with a `width`, a layer of them.

    Its `operation` is one of + - * / >, the name of a function, or one of these:

    coordinate  the one at index `detail`
    stack       a layer of its operands
    entry       the layer's, at index `detail`
    product     the matrix of layer `detail` times the operand
    affine      the same, plus the bias
    """

    __array_ufunc__ = None  # So that NumPy's numbers leave the operators to it.

    def __init__(self, trace: Trace, operation: str, operands: tuple[Operand, ...], width: int, detail: int) -> None:
        self.trace, self.operation, self.operands, self.width, self.detail = trace, operation, operands, width, detail

    def apply(self, name: str, *others: Operand) -> Variable:
        return self.trace.step(name, self, *others)

    def __add__(self, other: Operand) -> Variable:
        return self if other == 0 else self.apply("+", other)

    def __mul__(self, other: Operand) -> Variable:
        return self if other == 1 else self.apply("*", other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Operand) -> Variable:
        return self if other == 0 else self.apply("-", other)

    def __rsub__(self, other: float) -> Variable:
        return self.trace.step("-", other, self)

    def __truediv__(self, other: Operand) -> Variable:
        return self if other == 1 else self.apply("/", other)

    def __rtruediv__(self, other: float) -> Variable:
        return self.trace.step("/", other, self)

    def __neg__(self) -> Variable:
        return self * -1.0

    def __gt__(self, other: Operand) -> Variable:
        return self.apply(">", other)

    def __lt__(self, other: Operand) -> Variable:
        return self.trace.step(">", other, self)

    def __getitem__(self, index: tuple[EllipsisType, int]) -> Variable:
        return self.trace.step("entry", self, width=0, detail=index[1])


Operand = Variable | float


def where(test: Variable, then: Operand, otherwise: Operand) -> Variable:
    return test.apply("where", then, otherwise)


_IN_NO_FORMAT: dict[str, Callable[..., Variable]] = {
    "step": lambda x: where(x > 0.0, 1.0, 0.0),
    "sigmoid": lambda x: 1.0 / (1.0 + (-x).apply("exp")),
}


class Trace:
    """`composed` has the functions that a format lacks, in terms of those that it has."""

    def __init__(self, formulas: Formulas, composed: Mapping[str, Callable[..., Variable]]) -> None:
        self.layers, self._architecture = formulas.layers, formulas.architecture
        self._composed = {**_IN_NO_FORMAT, **composed}
        self._known: dict[tuple[object, ...], Variable] = {}
        point = [self.step("coordinate", detail=axis) for axis in range(self._architecture.inputs)]
        self.fields: list[Operand] = formulas.fields(point, self)

    @property
    def steps(self) -> list[Variable]:
        """Those that the fields need, each after its operands."""
        needed = set(self.fields)
        for each in reversed(self._known.values()):
            if each in needed:
                needed.update(each.operands)
        return [each for each in self._known.values() if each in needed]

    def step(self, operation: str, *given: Operand, width: int | None = None, detail: int = 0) -> Variable:
        """The same step is recorded once. Unless it is told, it is as wide as its operands."""
        operands = tuple(each if isinstance(each, Variable) else float(each) for each in given)
        if width is None:
            width = max((each.width for each in operands if isinstance(each, Variable)), default=0)
        new = Variable(self, operation, operands, width, detail)
        return self._known.setdefault((operation, detail, *operands), new)

    def function(self, name: str) -> Callable[..., Variable]:
        return self._composed.get(name) or partial(self.step, name)

    def outputs(self, channels: Channels, inputs: list[Sequence[Any]]) -> list[Any]:
        vectors = [self.step("stack", *each, width=len(each)) for each in inputs]
        linears = [partial(self._linear, layer) for layer in range(len(self.layers))]
        return through_layers(self._architecture.activation, channels, vectors, linears, self.function)

    def _linear(self, layer: int, vector: Variable, biased: bool) -> Variable:
        matrix, bias = self.layers[layer]
        return self.step("affine" if biased and len(bias) else "product", vector, width=len(matrix), detail=layer)
