"""Small matrices in expressions, with errors in the user's terms."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from pinnsweep.errors import InputError
from pinnsweep.problem.functions import Select

MAX_SIDE = 6


def is_matrix(value: Any) -> bool:
    return isinstance(value, sp.MatrixBase)


def entries(value: Any) -> list[sp.Expr]:
    return list(value) if is_matrix(value) else [value]


def each(value: Any, function: Callable[[sp.Expr], sp.Expr]) -> Any:
    return value.applyfunc(function) if is_matrix(value) else function(value)


def _shape(value: Any) -> str:
    return f"a {value.rows} x {value.cols} matrix" if is_matrix(value) else "a single value"


def from_rows(rows: list[Any]) -> sp.Matrix:
    """`[a, b]` is a column; `[[a, b], [c, d]]` is written row by row."""
    if not 0 < len(rows) <= MAX_SIDE:
        raise InputError(f"a matrix has 1 to {MAX_SIDE} rows and columns")
    if len({_shape(row) for row in rows}) > 1 or (is_matrix(rows[0]) and rows[0].cols > 1):
        raise InputError("a matrix is a list of rows of equal length")
    return sp.Matrix([entries(row) for row in rows])


def total(terms: list[Any]) -> Any:
    if len(shapes := sorted({_shape(term) for term in terms})) > 1:
        raise InputError(f"cannot add {shapes[0]} and {shapes[1]}")
    return sum(terms[1:], terms[0]) if is_matrix(terms[0]) else sp.Add(*terms)


def either(test: sp.Expr, then: Any, otherwise: Any) -> Any:
    if _shape(then) != _shape(otherwise):
        raise InputError(f"`if` cannot choose between {_shape(then)} and {_shape(otherwise)}")
    chosen = [Select(test, *pair) for pair in zip(entries(then), entries(otherwise))]
    return sp.Matrix(*then.shape, chosen) if is_matrix(then) else chosen[0]


def differences(left: Any, right: Any) -> list[sp.Expr]:
    return entries(left if right == 0 else total([left, -right]))


def product(left: Any, right: Any) -> Any:
    if not (is_matrix(left) and is_matrix(right)):
        return left * right
    if left.cols != right.rows:
        raise InputError(f"cannot multiply {_shape(left)} by {_shape(right)}")
    result = left * right
    return result[0] if result.shape == (1, 1) else result


def entry(value: Any, indices: list[sp.Expr]) -> sp.Expr:
    shape = (value.shape[:1] if value.cols == 1 else value.shape) if is_matrix(value) else ()
    if len(indices) != len(shape) or not all(i.is_Integer and 0 <= i < n for i, n in zip(indices, shape)):
        raise InputError(f"{indices} is no entry of {_shape(value)}; indices start at 0")
    return value[tuple(indices)] if len(indices) == 2 else value[indices[0]]


def _square(value: Any) -> sp.Matrix:
    if not is_matrix(value) or not value.is_square:
        raise InputError(f"a square matrix is needed, not {_shape(value)}")
    return value


def _cofactor(matrix: sp.Matrix, row: int, column: int) -> sp.Expr:
    return (-1) ** (row + column) * _determinant(matrix.minor_submatrix(row, column))


def _determinant(matrix: sp.Matrix) -> sp.Expr:
    # By cofactors and left unexpanded, so that the inverse shares its subexpressions.
    if not matrix.rows:
        return sp.S.One
    return sp.Add(*(matrix[0, j] * _cofactor(matrix, 0, j) for j in range(matrix.cols)))


def _inverse(value: Any) -> sp.Matrix:
    matrix = _square(value)
    return sp.Matrix(*matrix.shape, lambda i, j: _cofactor(matrix, j, i)) / _determinant(matrix)


def _identity(size: Any) -> sp.Matrix:
    if is_matrix(size) or not size.is_Integer or not 0 < size <= MAX_SIDE:
        raise InputError(f"eye takes a size from 1 to {MAX_SIDE}")
    return sp.eye(size)


MATRIX_FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "det": (1, lambda value: _determinant(_square(value))),
    "trace": (1, lambda value: sp.Add(*_square(value).diagonal())),
    "transpose": (1, lambda value: value.T if is_matrix(value) else value),
    "inverse": (1, _inverse),
    "eye": (1, _identity),
}
