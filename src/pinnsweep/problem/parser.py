"""From a syntax tree to SymPy, through a list of allowed nodes."""

import ast
import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp

from pinnsweep.errors import InputError, excerpt, suggestion
from pinnsweep.geometry.region import Region
from pinnsweep.geometry.shapes import Shape
from pinnsweep.problem import matrices
from pinnsweep.problem.breakpoints import switch_tests
from pinnsweep.problem.calculus import at_site, total_derivative, unplaced
from pinnsweep.problem.evaluate import on_points
from pinnsweep.problem.functions import MAX_EXPONENT, SCALAR_FUNCTIONS, Select, number, power
from pinnsweep.problem.sheets import Sheets
from pinnsweep.problem.solids import inside, named_shape
from pinnsweep.problem.symbols import (
    LOAD,
    MAX_ORDER,
    Integrated,
    coordinate,
    jets_in,
    nodes,
    normal,
    sites_in,
    standing_for,
)
from pinnsweep.problem.syntax import MAX_NESTING, PRIME, equations_in, name_of, parse_tree, sides, spelled
from pinnsweep.problem.tables import Tabulated
from pinnsweep.problem.unknowns import Unknown

MAX_SIZE = 100_000
MAX_DEPTH = 100
CONSTANTS = {"pi": math.pi, "\u03c0": math.pi, "e": math.e}
FUNCTIONS = {**SCALAR_FUNCTIONS, **matrices.MATRIX_FUNCTIONS}
_OPERATORS = ("diff", "dn", "inside", "integral")
_HINTS = {
    **dict.fromkeys(("inf", "infinity", "oo"), "domains are finite, so choose a far bound"),
    **dict.fromkeys(("i", "j"), "fields are real, so split a complex one into two"),
    **dict.fromkeys(("laplacian", "div", "grad", "curl", "nabla"), "write it out, as in u_xx + u_yy"),
}

Value = Any
"""A SymPy expression or matrix."""


@dataclass
class Scope:
    """What names mean. The user's names hide the language's own."""

    coordinates: Sequence[str] = ()
    frame: Region = field(default_factory=lambda: Region(()))
    names: dict[str, Value] = field(default_factory=dict)
    loads: Sequence[float] = (0.0,)
    shapes: dict[str, Shape] = field(default_factory=dict)
    sheets: Sheets | None = None
    """If given, derivatives also mark the deltas that jumps would add."""
    unknowns: dict[str, Unknown] = field(default_factory=dict)
    tables: dict[str, Tabulated] = field(default_factory=dict)
    arguments: dict[str, list[int]] = field(default_factory=dict)
    """The axes of each field or table that has its own."""

    def value(self, text: str) -> Value:
        return self._build(parse_tree(text), 0)

    def scalar(self, text: str) -> sp.Expr:
        return _scalar(self.value(text))

    def constant(self, text: str) -> float:
        value = self.scalar(text)
        if not value.is_Number:
            raise InputError(f"{excerpt(text)} must be a number")
        return float(value)

    def interval(self, bounds: Sequence[str]) -> tuple[float, float]:
        low, high = map(self.constant, bounds)
        if not low < high:
            raise InputError(f"[{low:g}, {high:g}] is empty; the lower bound comes first")
        return low, high

    def residuals(self, text: str) -> list[sp.Expr]:
        """Left side minus right, per entry. `a = b = c` says that both a and b are c."""
        if re.search(r"[(,]\s*\w+\s*=[^()=]*[),]", text):
            raise InputError(f"in {excerpt(text)}, give the arguments by position, as in u(x, 0)")
        found = []
        for equation in equations_in(text):
            *lefts, right = (self._side(side) for side in sides(equation))
            if not lefts:
                raise InputError(f"{excerpt(text)} has no '='; write it as lhs = rhs")
            found += [_bounded(entry) for left in lefts for entry in matrices.differences(left, right)]
        return found

    def _side(self, text: str) -> Value:
        """In `u(0) = 1 or u(0) = 2`, the `or` would join 1 and u(0) into a truth value."""
        tree = parse_tree(text)
        if isinstance(tree, ast.BoolOp):
            for value in (_scalar(self._build(child, 1)) for child in tree.values):
                if value.is_Number or (jets_in(value) and not switch_tests([value])):
                    raise InputError(
                        f"{excerpt(text.strip())} joins values with `and` or `or`; write each equation whole, "
                        "and a truth value in where(...)"
                    )
        return self._build(tree, 0)

    def _build(self, node: ast.expr, depth: int) -> Value:
        if depth > MAX_NESTING:
            raise InputError(f"nested more than {MAX_NESTING} deep")
        return matrices.each(self._node(node, lambda child: self._build(child, depth + 1)), _bounded)

    def _node(self, node: ast.expr, build: Callable[[ast.expr], Value]) -> Value:
        match node:
            case ast.Constant(value=int() | float() as value):
                return number(float(value) if abs(value) < 1e308 else math.inf)
            case ast.Name():
                return self._name(spelled(name_of(node), self.names))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return build(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return matrices.total([sign * build(term) for sign, term in _summands(node)])
            case ast.BinOp(op=ast.Mult() | ast.MatMult()):
                return matrices.product(build(node.left), build(node.right))
            case ast.BinOp(op=ast.Div()):
                return build(node.left) * power(_scalar(build(node.right)), sp.S.NegativeOne)
            case ast.BinOp(op=ast.Pow()):
                return power(_scalar(build(node.left)), _scalar(build(node.right)))
            case ast.Compare():
                values = [_scalar(build(child)) for child in (node.left, *node.comparators)]
                return sp.Mul(*map(_comparison, node.ops, values, values[1:]))
            case ast.BoolOp():
                join = operator.mul if isinstance(node.op, ast.And) else operator.add
                return Select(reduce(join, (_scalar(build(child)) for child in node.values)), 1, 0)
            case ast.UnaryOp(op=ast.Not()):
                return Select(_scalar(build(node.operand)), 0, 1)
            case ast.IfExp():
                return matrices.either(_scalar(build(node.test)), build(node.body), build(node.orelse))
            case ast.List():
                return matrices.from_rows([build(child) for child in node.elts])
            case ast.Subscript():
                indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                return matrices.entry(build(node.value), [_scalar(build(child)) for child in indices])
            case ast.Call(func=ast.Name() as callee) if name_of(callee) == "inside" and "inside" not in self.names:
                if len(node.args) != 1 or not isinstance(node.args[0], ast.Name):
                    raise InputError("inside takes one shape's name; join several with `and`, `or` and `not`")
                return inside(named_shape(name_of(node.args[0]), self.shapes), self.frame)
            case ast.Call(keywords=[]):
                return self._call(node.func, [build(child) for child in node.args], build)
            case ast.Tuple():
                raise InputError("a comma stands outside a call; write decimals with a point, as in 0.5")
        raise InputError("only numbers, names, + - * / ^, comparisons, matrices and calls are allowed")

    def _name(self, name: str) -> Value:
        if name in self.names:
            return self.names[name]
        if name in CONSTANTS:
            return number(CONSTANTS[name])
        # A constant `n`, such as an exponent, has no derivative worth the name.
        owner = self.names.get("n", sp.S.Zero)
        if (
            name.startswith("n_")
            and name[2:] in self.coordinates
            and (owner == LOAD or getattr(owner, "is_Number", False))
        ):
            return normal(list(self.coordinates).index(name[2:]))
        if derivative := self.derivative_name(name):
            return self._differentiate(self.names[derivative[0]], derivative[1])
        if name in FUNCTIONS or name in _OPERATORS:
            raise InputError(f"'{name}' is a function; call it as {name}(...)")
        stem, underscore, _ = name.rpartition("_")
        if PRIME in name and len(self.coordinates) > 1:
            raise InputError("a prime is ambiguous with several coordinates; write u_x or diff(u, x)")
        if underscore and stem in self.names:
            raise InputError(f"unknown name '{name}'; derivatives are along {', '.join(self.coordinates)}")
        if name[0] == "d" and name.lstrip("d0123456789") in self.names:
            raise InputError(f"unknown name '{name}'; write a derivative as u_x or diff(u, x)")
        if hint := _HINTS.get(name.lower()):
            raise InputError(f"unknown name '{name}'; {hint}")
        known = [*self.names, *CONSTANTS, *FUNCTIONS, *_OPERATORS]
        raise InputError(f"unknown name {excerpt(name)}; {suggestion(name, known)}")

    def derivative_name(self, name: str) -> tuple[str, list[int]] | None:
        """`u_xt` as u and its axes; `u''` too, where there is one coordinate."""
        stem = name.rstrip(PRIME)
        if stem != name and stem in self.names and len(self.coordinates) == 1:
            return stem, [0] * (len(name) - len(stem))
        for cut in range(len(name) - 1, 0, -1):
            if name[cut] == "_" and name[:cut] in self.names and len(name) - cut < 200:
                readings = self._readings(name[cut + 1 :], MAX_ORDER + 1)
                if len({tuple(sorted(axes)) for axes in readings}) > 1:
                    raise InputError(f"'{name}' can be read in several ways; write it with diff")
                if readings and readings[0]:
                    return name[:cut], readings[0]
        return None

    def _readings(self, suffix: str, most: int) -> list[list[int]]:
        if not suffix or not most:
            return [] if suffix else [[]]
        return [
            [axis, *rest]
            for axis, name in enumerate(self.coordinates)
            if suffix.startswith(name)
            for rest in self._readings(suffix[len(name) :].removeprefix("_"), most - 1)
        ]

    def _differentiate(self, value: Value, axes: list[int]) -> Value:
        def once(entry: sp.Expr, axis: int) -> sp.Expr:
            return _bounded(self.sheets.derivative(entry, axis) if self.sheets else total_derivative(entry, axis))

        too_high = InputError(f"derivatives go up to order {MAX_ORDER}")
        if len(axes) > MAX_ORDER:
            raise too_high
        value = matrices.each(value, lambda entry: reduce(once, axes, entry))
        if any(sum(jet.orders) > MAX_ORDER for jet in jets_in(*matrices.entries(value))):
            raise too_high
        return value

    def _call(self, callee: ast.expr, arguments: list[Value], build: Callable[[ast.expr], Value]) -> Value:
        name = spelled(name_of(callee), self.names) if isinstance(callee, ast.Name) else "the expression"
        if name == "diff" and name not in self.names:
            axes = self._axes(arguments[1:])
            return self._differentiate(arguments[0], axes)
        if name == "dn" and name not in self.names:
            if len(arguments) != 1:
                raise InputError(f"dn takes 1 argument, not {len(arguments)}")
            return matrices.each(arguments[0], self._normal_derivative)
        if name == "integral" and name not in self.names:
            return self._integral(arguments)
        if name in FUNCTIONS and name not in self.names:
            count, function = FUNCTIONS[name]
            if name in ("min", "max") and len(arguments) > count:
                return reduce(lambda a, b: _bounded(function(a, b)), map(_scalar, arguments))
            if len(arguments) != count:
                raise InputError(f"{name} takes {count} argument(s), not {len(arguments)}")
            return function(*(map(_scalar, arguments) if name in SCALAR_FUNCTIONS else arguments))
        return self._evaluate_at(
            name, build(callee), arguments, isinstance(callee, ast.Name | ast.Call | ast.Subscript)
        )

    def _integral(self, arguments: list[Value]) -> Value:
        symbols, along = [coordinate(axis) for axis in range(len(self.coordinates))], [*map(_scalar, arguments[1:])]
        if len(arguments) not in (1, 2, 4) or (along and along[0] not in symbols):
            raise InputError("write integral(f) for the region, integral(f, x) along x, or integral(f, x, from, to)")
        axis = symbols.index(along[0]) if along else None
        limits = [] if axis is None else along[1:] or [*map(number, self.frame.interval(axis))]
        if any(not each.is_Number and each != along[0] for each in limits):
            raise InputError("an integral's limits are numbers, or the coordinate that it runs along")

        def of(integrand: sp.Expr) -> sp.Expr:
            integrand = self.sheets.classical(integrand) if self.sheets else integrand
            if len(sites := sites_in(integrand)) > 1 or (axis is not None and sites and sites[0][axis] is not None):
                raise InputError("the fields in an integral must have the same arguments, and vary along it")
            if axis is None:
                return Integrated(integrand).symbol
            low, high = (self._inside(axis, float(each)) if each.is_Number else None for each in limits)
            if low is None:
                return sp.S.Zero if high is None else -Integrated(integrand, axis, high).symbol
            return Integrated(integrand, axis, low, high).symbol

        return matrices.each(arguments[0], of)

    def _normal_derivative(self, entry: sp.Expr) -> sp.Expr:
        """dn(u(1, y)) is taken on that face, though u(1, y) does not vary along x."""
        site, *more = sites_in(entry) or ((None,) * len(self.coordinates),)
        if more:
            raise InputError("the fields in dn(...) must have the same arguments")
        return at_site(sp.Add(*(normal(a) * self._differentiate(unplaced(entry), [a]) for a in range(len(site)))), site)

    def _axes(self, arguments: list[Value]) -> list[int]:
        symbols = [coordinate(axis) for axis in range(len(self.coordinates))]
        axes: list[int] = []
        for argument in map(_scalar, arguments):
            if argument in symbols:
                axes.append(symbols.index(argument))
            elif axes and argument.is_Integer and argument > 0:
                axes += axes[-1:] * min(int(argument) - 1, MAX_ORDER)
            else:
                axes = []
                break
        if not axes:
            raise InputError("diff takes an expression and coordinates, as in diff(u, x) or diff(u, x, 2)")
        return axes

    def _evaluate_at(self, name: str, value: Value, arguments: list[Value], callable_: bool) -> Value:
        """`u(0, t)`: each argument is its own coordinate, or a number that fixes it."""
        symbols = [coordinate(axis) for axis in range(len(self.coordinates))]
        own = self.arguments.get(name if name in self.names else (self.derivative_name(name) or [""])[0])
        is_plain = (
            e.is_Number or e in symbols or isinstance(standing_for(e), Unknown) for e in matrices.entries(value)
        )
        if not callable_ or (not own and all(is_plain)):
            raise InputError(f"{name} is not a function; write a product with *")
        axes = range(len(symbols)) if not own or len(own) < len(arguments) == len(symbols) else own
        signature = f"({', '.join(self.coordinates[axis] for axis in axes)})"
        if len(arguments) != len(axes):
            raise InputError(f"{name} takes {len(axes)} argument(s), {signature}, not {len(arguments)}")
        site: list[float | None] = [None] * len(symbols)
        for place, (axis, argument) in enumerate(zip(axes, map(_scalar, arguments)), 1):
            if argument != symbols[axis] and not argument.is_Number:
                raise InputError(
                    f"argument {place} of {name} must be {self.coordinates[axis]} or a number: the "
                    f"order is {signature}, and delays are not supported. If you mean a product, write it with *"
                )
            site[axis] = self._inside(axis, float(argument)) if argument.is_Number else None
        if table := self.tables.get(name):
            point = np.array([[table.ranges.get(a, (0,))[0] if at is None else at for a, at in enumerate(site)]])
            if not table.covers(point)[0]:
                raise table.refusal(point[0], self.coordinates)
        return matrices.each(value, lambda entry: at_site(entry, tuple(site)))

    def _inside(self, axis: int, value: float) -> float:
        low, high = self.frame.interval(axis)
        for bound in (low, high):
            if abs(value - bound) <= 1e-12 * (high - low):
                return bound
        if not low < value < high:
            raise InputError(f"{self.coordinates[axis]} = {value:g} is outside the domain [{low:g}, {high:g}]")
        return value


def _scalar(value: Value) -> sp.Expr:
    if matrices.is_matrix(value):
        raise InputError("a matrix stands where a single value is needed")
    return value


def _summands(node: ast.expr) -> list[tuple[int, ast.expr]]:
    """A long sum is a deep tree to Python, but is not nested to the user."""
    terms = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        terms.append((1 if isinstance(node.op, ast.Add) else -1, node.right))
        node = node.left
    return [(1, node), *reversed(terms)]


def _comparison(relation: ast.cmpop, left: sp.Expr, right: sp.Expr) -> sp.Expr:
    """1 where it holds, else 0."""
    match relation:
        case ast.Gt() | ast.LtE():
            excess = left - right
        case ast.Lt() | ast.GtE():
            excess = right - left
        case _:
            raise InputError("compare with <, <=, > or >=")
    return Select(excess, 1, 0) if isinstance(relation, ast.Gt | ast.Lt) else Select(excess, 0, 1)


def _bounded(expression: sp.Expr) -> sp.Expr:
    """Refuse what has grown absurd, before the next operation multiplies it."""
    extent: dict[sp.Expr, tuple[int, int]] = {}
    for node in nodes([expression]):
        if not node.args and not node.is_Symbol and not (node.is_Number and math.isfinite(float(node))):
            raise InputError("a part of this has no finite real value")
        if node.is_Rational and max(abs(node.p), node.q).bit_length() > 2000:
            raise InputError("a number here is too large or too small")
        if node.is_Pow and abs(node.exp) > MAX_EXPONENT:
            raise InputError(f"an exponent is larger than {MAX_EXPONENT}")
        children = [extent[child] for child in node.args] or [(0, 0)]
        extent[node] = 1 + sum(size for size, _ in children), 1 + max(depth for _, depth in children)
    size, depth = extent[expression]
    if size > MAX_SIZE or depth > MAX_DEPTH:
        raise InputError(f"written out, this has over {MAX_SIZE} parts or nests over {MAX_DEPTH} deep")
    if any(node.is_Symbol for node in extent):
        return expression
    return number(float(on_points([expression], np.zeros((1, 0)))[0, 0] if expression.args else expression))
