"""A small language for vector code: Python arithmetic on these objects emits LLVM IR."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

INT, ADDRESS, DOUBLE, VOID = ir.IntType(64), ir.PointerType(), ir.DoubleType(), ir.VoidType()
_LANE = ir.IntType(32)


class Code:
    """One function being written."""

    def __init__(self, module: ir.Module, name: str, signature: ir.FunctionType, vector: ir.VectorType) -> None:
        self.module, self.vector, self.scalar, self.lanes = module, vector, vector.element, vector.count
        self.function = ir.Function(module, signature, name)
        self.function.attributes.add("nounwind")
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self.arguments = [Value(self, argument) for argument in self.function.args]
        # Never the flags that assume away NaN: it must reach the loss.
        self.flags: tuple[str, ...] = ("contract", "reassoc", "nsz")

    def of_type(self, value: Any, kind: ir.Type) -> ir.Value:
        return value.ir if isinstance(value, Value) else ir.Constant(kind, value)

    def as_vector(self, value: Any) -> Value:
        return Value(self, self.of_type(value, self.vector))

    def variable(self, initial: Any, kind: ir.Type | None = None) -> Pointer:
        """A cell, read and written at index 0, which LLVM keeps in a register."""
        kind = kind or self.vector
        with self.builder.goto_entry_block():
            self.builder.position_at_start(self.builder.block)
            cell = Pointer(self, self.builder.alloca(kind), kind)
        cell[0] = initial
        return cell

    @contextmanager
    def loop(self, stop: Any, start: Any = 0, step: Any = 1) -> Iterator[Value]:
        counter = self.variable(start, INT)
        test, body, done = (self.function.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        index = counter[0]
        self.builder.cbranch((index < stop).ir, body, done)
        self.builder.position_at_end(body)
        yield index
        counter[0] = index + step
        self.builder.branch(test)
        self.builder.position_at_end(done)

    def when(self, condition: Value) -> Any:
        return self.builder.if_then(condition.ir)

    def where(self, condition: Value, then: Any, otherwise: Any) -> Value:
        kind = next((value.ir.type for value in (then, otherwise) if isinstance(value, Value)), self.vector)
        return Value(self, self.builder.select(condition.ir, self.of_type(then, kind), self.of_type(otherwise, kind)))

    def declared(self, name: str, result: ir.Type, *arguments: Value) -> Value:
        """Call one of LLVM's or the C library's functions."""
        signature = ir.FunctionType(result, [argument.ir.type for argument in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, signature, name)
        return Value(self, self.builder.call(function, [argument.ir for argument in arguments]))

    def call(self, address: Value, signature: ir.FunctionType, *arguments: Any) -> Value:
        """Call a function of another module, by its address."""
        callee = self.builder.inttoptr(address.ir, ir.PointerType(signature))
        values = [a.ir if isinstance(a, Pointer) else self.of_type(a, t) for a, t in zip(arguments, signature.args)]
        return Value(self, self.builder.call(callee, values))

    def shuffle(self, first: Value, second: Value, lanes: Sequence[int]) -> Value:
        mask = ir.Constant(ir.VectorType(_LANE, len(lanes)), list(lanes))
        return Value(self, self.builder.shuffle_vector(first.ir, second.ir, mask))

    def lane_sums(self, vectors: list[Value]) -> list[Value]:
        """Vectors whose successive lanes are the sums of the successive `vectors`."""
        for _ in range(self.lanes.bit_length() - 1):
            pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]])
            even, odd = range(0, 2 * self.lanes, 2), range(1, 2 * self.lanes, 2)
            vectors = [self.shuffle(a, b, even) + self.shuffle(a, b, odd) for a, b in pairs]
        return vectors

    def sums(self, vectors: list[Value]) -> list[Value]:
        packed = self.lane_sums(vectors) if vectors else []
        return [packed[i // self.lanes].lane(i % self.lanes) for i in range(len(vectors))]

    def finish(self, result: Value | None = None) -> None:
        self.builder.ret_void() if result is None else self.builder.ret(result.ir)


class Value:
    """An integer, a real or a vector of reals. A Python 0 or 1 beside it is folded away."""

    def __init__(self, code: Code, value: ir.Value) -> None:
        self.code, self.ir = code, value

    def _apply(self, integer: str, real: str, left: Any, right: Any) -> Value:
        operands = [self.code.of_type(value, self.ir.type) for value in (left, right)]
        if self.ir.type == INT:
            return Value(self.code, getattr(self.code.builder, integer)(*operands))
        return Value(self.code, getattr(self.code.builder, real)(*operands, flags=self.code.flags))

    def __add__(self, other: Any) -> Value:
        return self if other == 0 else self._apply("add", "fadd", self, other)

    def __mul__(self, other: Any) -> Any:
        return other if other == 0 else self if other == 1 else self._apply("mul", "fmul", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> Value:
        return self._apply("sub", "fsub", self, other)

    def __rsub__(self, other: Any) -> Value:
        return self._apply("sub", "fsub", other, self)

    def __truediv__(self, other: Any) -> Value:
        return self._apply("sdiv", "fdiv", self, other)

    def __rtruediv__(self, other: Any) -> Value:
        return self._apply("sdiv", "fdiv", other, self)

    def __mod__(self, other: Any) -> Value:
        return self._apply("srem", "frem", self, other)

    def compare(self, relation: str, other: Any) -> Value:
        builder = self.code.builder
        compare = builder.icmp_signed if self.ir.type == INT else builder.fcmp_ordered
        return Value(self.code, compare(relation, self.ir, self.code.of_type(other, self.ir.type)))

    def __lt__(self, other: Any) -> Value:
        return self.compare("<", other)

    def __gt__(self, other: Any) -> Value:
        return self.compare(">", other)

    def at_most(self, limit: Any) -> Value:
        return self.code.where(self > limit, limit, self)

    def at_least(self, limit: Any) -> Value:
        return self.code.where(self < limit, limit, self)

    def lane(self, index: int) -> Value:
        return Value(self.code, self.code.builder.extract_element(self.ir, ir.Constant(_LANE, index)))

    def with_lane(self, index: int, value: Value) -> Value:
        return Value(self.code, self.code.builder.insert_element(self.ir, value.ir, ir.Constant(_LANE, index)))

    def splat(self) -> Value:
        single = self.code.as_vector(0.0).with_lane(0, self)
        return self.code.shuffle(single, single, [0] * self.code.lanes)

    def converted(self, kind: ir.Type) -> Value:
        """Between float32 and float64."""
        convert = self.code.builder.fpext if kind == DOUBLE else self.code.builder.fptrunc
        return self if kind == self.ir.type else Value(self.code, convert(self.ir, kind))

    def pointer(self, element: ir.Type) -> Pointer:
        address = self.code.builder.inttoptr(self.ir, ADDRESS) if self.ir.type == INT else self.ir
        return Pointer(self.code, address, element)


class Pointer:
    def __init__(self, code: Code, address: ir.Value, element: ir.Type) -> None:
        self.code, self.ir, self.element = code, address, element

    def __add__(self, offset: Any) -> Pointer:
        if offset == 0:
            return self
        moved = self.code.builder.gep(self.ir, [self.code.of_type(offset, INT)], source_etype=self.element)
        moved.type = ADDRESS
        return Pointer(self.code, moved, self.element)

    def __getitem__(self, index: Any) -> Value:
        return Value(self.code, self.code.builder.load((self + index).ir, typ=self.element, align=4))

    def __setitem__(self, index: Any, value: Any) -> None:
        self.code.builder.store(self.code.of_type(value, self.element), (self + index).ir, align=4)

    def to(self, element: ir.Type) -> Pointer:
        return Pointer(self.code, self.ir, element)
