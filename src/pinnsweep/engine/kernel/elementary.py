"""Functions of a vector. The activations are written out, accurate to a few ulp; the rest call libm."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from pinnsweep.engine.kernel.vectors import DOUBLE, Code, Value


class _Format(NamedTuple):
    bits: int
    fraction_bits: int
    exponent_bias: int
    odd: tuple[float, ...]
    even: tuple[float, ...]
    """tanh y = y odd(y^2) / even(y^2), a Pade approximant good to rounding for |y| < ln(2) / 4."""
    taylor_terms: int
    ln2: tuple[float, ...]
    half_pi: tuple[float, ...]
    """Constants in pieces, all but the last so short that their product with a count is exact."""
    reducible: float


_DOUBLE = _Format(
    64, 52, 1023, (10395, 1260, 21), (10395, 4725, 210, 1), 9,
    (6.93147180369123816490e-01, 1.90821492927058770002e-10),
    (1.57079632673412561417e00, 6.07710050630396597660e-11, 2.02226624879595063154e-21), 1e6,
)  # fmt: skip
_SINGLE = _Format(
    32, 23, 127, (15, 1), (15, 6), 6,
    (0.693359375, -2.12194440e-4),
    (1.5703125, 4.837512969970703125e-4, 7.549533620476723e-08, 2.5633440682570896e-12), 4e3,
)  # fmt: skip


class Elementary:
    """The library that expressions are evaluated with, for one function being written."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.format = _DOUBLE if code.scalar == DOUBLE else _SINGLE
        self.integers = ir.VectorType(ir.IntType(self.format.bits), code.lanes)
        self._circular: dict[Value, tuple[Value, Value]] = {}

    def __call__(self, name: str) -> Callable[..., Any]:
        return getattr(self, name, None) or partial(self._lane_by_lane, name)

    def where(self, condition: Value, then: Any, otherwise: Any) -> Value:
        return self.code.where(condition, then, otherwise)

    def step(self, x: Value) -> Value:
        return self.code.where(x > 0.0, 1.0, 0.0)

    def sqrt(self, x: Value) -> Value:
        return self.code.declared(f"llvm.sqrt.v{self.code.lanes}f{self.format.bits}", self.code.vector, x)

    def tanh(self, x: Value) -> Value:
        with self._exact_order():
            x = x.at_most(20.0).at_least(-20.0)
            count, scale = self._power_of_two(x, 2 / math.log(2))
            odd, even = self._pade(x - count * (math.log(2) / 2))
            less, more = scale - 1.0, scale + 1.0
            return (less * even + more * odd) / (more * even + less * odd)

    def sigmoid(self, x: Value) -> Value:
        with self._exact_order():
            x = x.at_most(40.0).at_least((1 - self.format.exponent_bias) * math.log(2))
            count, scale = self._power_of_two(x, 1 / math.log(2))
            odd, even = self._pade(_reduced(x, count, self.format.ln2) * 0.5)
            rising = scale * (even + odd)
            return rising / (rising + (even - odd))

    def sin(self, x: Value) -> Value:
        return self._sine_and_cosine(x)[0]

    def cos(self, x: Value) -> Value:
        return self._sine_and_cosine(x)[1]

    @contextmanager
    def _exact_order(self) -> Iterator[None]:
        """Range reduction depends on how each sum rounds."""
        flags, self.code.flags = self.code.flags, ("contract",)
        yield
        self.code.flags = flags

    def _rounded(self, x: Value, factor: float, offset: int = 0) -> tuple[Value, ir.Value]:
        """round(x * factor), and an integer whose low bits are that plus `offset`."""
        magic = 1.5 * 2.0**self.format.fraction_bits + offset
        shifted = x * factor + magic
        return shifted - magic, self.code.builder.bitcast(shifted.ir, self.integers)

    def _power_of_two(self, x: Value, factor: float) -> tuple[Value, Value]:
        builder = self.code.builder
        count, bits = self._rounded(x, factor, self.format.exponent_bias)
        power = builder.shl(bits, ir.Constant(self.integers, self.format.fraction_bits))
        return count, Value(self.code, builder.bitcast(power, self.code.vector))

    def _pade(self, y: Value) -> tuple[Value, Value]:
        square = y * y
        return y * _polynomial(square, self.format.odd), _polynomial(square, self.format.even)

    def _sine_and_cosine(self, x: Value) -> tuple[Value, Value]:
        if x in self._circular:
            return self._circular[x]
        code, builder = self.code, self.code.builder
        with self._exact_order():
            count, bits = self._rounded(x, 2 / math.pi)
            angle = _reduced(x, count, self.format.half_pi)
            square, orders = angle * angle, range(1, self.format.taylor_terms)
            sine = angle + angle * square * _polynomial(square, [(-1) ** k / math.factorial(2 * k + 1) for k in orders])
            cosine = 1.0 + square * _polynomial(square, [(-1) ** k / math.factorial(2 * k) for k in orders])

        def has_bit(bit: int) -> Value:
            masked = builder.and_(bits, ir.Constant(self.integers, bit))
            return Value(code, builder.icmp_unsigned("!=", masked, ir.Constant(self.integers, 0)))

        quarter = [code.where(has_bit(1), cosine, sine), code.where(has_bit(1), sine * -1.0, cosine)]
        cells = [code.variable(code.where(has_bit(2), value * -1.0, value)) for value in quarter]
        far = builder.bitcast((x * x > self.format.reducible**2).ir, ir.IntType(code.lanes))
        with builder.if_then(builder.icmp_unsigned("!=", far, ir.Constant(far.type, 0)), likely=False):
            cells[0][0], cells[1][0] = self._lane_by_lane("sin", x), self._lane_by_lane("cos", x)
        self._circular[x] = cells[0][0], cells[1][0]
        return self._circular[x]

    def _lane_by_lane(self, name: str, *arguments: Any) -> Value:
        code, suffix = self.code, "" if self.format is _DOUBLE else "f"
        vectors, result = [code.as_vector(argument) for argument in arguments], code.as_vector(np.nan)
        for lane in range(code.lanes):
            result = result.with_lane(lane, code.declared(name + suffix, code.scalar, *(v.lane(lane) for v in vectors)))
        return result


def _polynomial(x: Value, coefficients: Sequence[float]) -> Any:
    result: Any = float(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = x * result + float(coefficient)
    return result


def _reduced(x: Value, count: Value, pieces: Sequence[float]) -> Value:
    for piece in pieces:
        x = x - count * piece
    return x
