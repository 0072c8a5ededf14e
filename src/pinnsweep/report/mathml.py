"""A problem's formulas as MathML, which browsers typeset offline and with no script."""

import ast
import math
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain

from markupsafe import Markup

from pinnsweep.problem.clauses import Clauses, all_clauses
from pinnsweep.problem.syntax import PRIME, name_of, parse_tree, sides

_CASES, _LOGIC, _TEST, _SUM, _PRODUCT, _POWER, _ATOM = range(7)
_SIGNS = {
    ast.Add: "+",
    ast.Sub: "\u2212",
    ast.USub: "\u2212",
    ast.UAdd: "+",
    ast.Not: "\u00ac",
    ast.And: "and",
    ast.Or: "or",
}
_SIGNS |= {ast.Lt: "<", ast.LtE: "\u2264", ast.Gt: ">", ast.GtE: "\u2265"}


LONG = 16
"""Letters, digits and signs. A formula with more may break between its terms."""
Pieces = list[Markup]


def typeset(text: str, left: str | None = None) -> Markup:
    """`left` is a name that the text defines. Browsers do not break a <math>, so a long formula is several."""
    pieces = _after_commas([_equation(each, left) for each in all_clauses(text)])
    return Markup("<wbr>").join(_tag("math", piece) for piece in _whole_if_short(pieces))


def _equation(parts: Clauses, left: str | None) -> Pieces:
    first, *rest = [*([[_identifier(left)]] if left else []), *(_pieces(parse_tree(s)) for s in sides(parts.body))]
    line = [*first, *(piece for side in rest for piece in _led(_infix("="), side))]
    if parts.on:
        line += [_tag("mtext", f"\u00a0{'+' if i else 'on'}\u00a0{name}") for i, name in enumerate(parts.on)]
    if parts.where:
        line += _led(_word("for"), _pieces(parse_tree(parts.where)))
    return line


def _tag(name: str, *children: str) -> Markup:
    """Children that are not markup already are escaped."""
    return Markup("<{0}>{1}</{0}>").format(name, Markup().join(children))


def _infix(sign: str) -> Markup:
    """At the start of a piece, it would otherwise be spaced as a prefix."""
    return Markup('<mo form="infix">{}</mo>').format(sign)


def _word(word: str) -> Markup:
    return _tag("mtext", f"\u00a0{word}\u00a0")


def _length(pieces: Pieces) -> int:
    return sum(len(piece.striptags()) for piece in pieces)


def _whole_if_short(pieces: Pieces) -> Pieces:
    return [_tag("mrow", *pieces)] if _length(pieces) <= LONG else pieces


def _led(lead: Markup, pieces: Pieces) -> Pieces:
    return [lead + pieces[0], *pieces[1:]]


def _after_commas(items: Sequence[Pieces]) -> Pieces:
    ended = [[*item[:-1], item[-1] + _tag("mtext", ",\u00a0")] for item in items[:-1]]
    return [piece for item in (*ended, *items[-1:]) for piece in item]


def _fenced(pieces: Pieces, fences: str = "()") -> Pieces:
    if len(pieces) <= 1 or _length(pieces) <= LONG:
        return [_tag("mrow", _tag("mo", fences[0]), *pieces, _tag("mo", fences[1]))]
    opening, closing = (Markup('<mo stretchy="false">{}</mo>').format(fence) for fence in fences)
    return [opening + pieces[0], *pieces[1:-1], pieces[-1] + closing]


def _letter(word: str) -> str:
    try:
        case = "CAPITAL" if word[:1].isupper() else "SMALL"
        return unicodedata.lookup(f"GREEK {case} LETTER {word.upper().replace('LAMBDA', 'LAMDA')}")
    except KeyError:
        return word


def _identifier(name: str) -> Markup:
    bare = name.rstrip(PRIME)
    stem, _, index = bare.partition("_")
    typeset_ = (
        _tag("msub", _tag("mi", _letter(stem)), _tag("mi", index)) if stem and index else _tag("mi", _letter(bare))
    )
    return _tag("mrow", typeset_, *[_tag("mo", "\u2032")] * (len(name) - len(bare))) if name != bare else typeset_


def _binding(node: ast.expr) -> int:
    if isinstance(node, ast.BinOp):
        return _SUM if isinstance(node.op, ast.Add | ast.Sub) else _POWER if isinstance(node.op, ast.Pow) else _PRODUCT
    return {ast.UnaryOp: _SUM, ast.Compare: _TEST, ast.BoolOp: _LOGIC, ast.IfExp: _CASES}.get(type(node), _ATOM)


def _pieces(node: ast.expr, least: int = 0) -> Pieces:
    """In brackets where it binds less tightly than `least`."""
    return _fenced(_bare(node)) if _binding(node) < least else _whole_if_short(_bare(node))


def _whole(node: ast.expr) -> Markup:
    return _tag("mrow", *_pieces(node))


def _bare(node: ast.expr) -> Pieces:
    match node:
        case ast.Name():
            return [_identifier(name_of(node))]
        case ast.Constant():
            return [_tag("mn", _number(node.value))]
        case ast.UnaryOp():
            sign = Markup('<mo form="prefix">{}</mo>').format(_SIGNS[type(node.op)])
            return _led(sign, _pieces(node.operand, _PRODUCT))
        case ast.BinOp(op=ast.Div()):
            return _fraction(node)
        case ast.BinOp(op=ast.Pow()):
            *start, last = _pieces(node.left, _ATOM)
            if _length(exponent := _pieces(node.right)) > 2 * LONG:
                return [*start, last, *_led(_infix("^"), _fenced(exponent))]
            return [*start, _tag("msup", _tag("mrow", last), _tag("mrow", *exponent))]
        case ast.BinOp(op=ast.Mult() | ast.MatMult()):
            left = _pieces(node.left, _SUM if isinstance(node.left, ast.UnaryOp) else _PRODUCT)
            return [*left, *_led(_infix("\u22c5"), _pieces(node.right, _PRODUCT))]
        case ast.BinOp():
            tail: Pieces = []
            while isinstance(node, ast.BinOp) and _binding(node) == _SUM:  # A loop: sums can be long.
                tail, node = [*_led(_infix(_SIGNS[type(node.op)]), _pieces(node.right, _PRODUCT)), *tail], node.left
            return [*_pieces(node, _SUM), *tail]
        case ast.Compare():
            rest = (_led(_infix(_SIGNS[type(op)]), _pieces(each, _SUM)) for op, each in zip(node.ops, node.comparators))
            return [*_pieces(node.left, _SUM), *chain(*rest)]
        case ast.BoolOp():
            first, *others = (_pieces(value, _TEST) for value in node.values)
            return [*first, *chain(*(_led(_word(_SIGNS[type(node.op)]), each) for each in others))]
        case ast.IfExp():
            case = [*_pieces(node.body, _LOGIC), *_led(_word("if"), _pieces(node.test, _LOGIC))]
            return _after_commas([case, _led(_tag("mtext", "else\u00a0"), _pieces(node.orelse))])
        case ast.Call(func=ast.Name() as name, args=[argument]) if name_of(name) == "sqrt":
            inner = _pieces(argument)
            return [_tag("msqrt", *inner)] if _length(inner) <= LONG else _led(_identifier("sqrt"), _fenced(inner))
        case ast.Call():
            *start, last = _pieces(node.func, _ATOM)
            return [*start, *_led(last, _fenced(_after_commas([*map(_pieces, node.args)])))]
        case ast.Subscript():  # In brackets: a subscript is a derivative, and would be taken to count from 1.
            indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            return [*_pieces(node.value, _ATOM), *_fenced(_after_commas([*map(_pieces, indices)]), "[]")]
        case ast.Tuple():
            return _fenced(_after_commas([*map(_pieces, node.elts)]))
    assert isinstance(node, ast.List)
    return _matrix([row.elts if isinstance(row, ast.List) else [row] for row in node.elts])


def _number(value: object) -> str:
    is_extreme = isinstance(value, float) and value and math.isfinite(value) and not 1e-3 <= value < 1e6
    return f"{Decimal(repr(value)).normalize():e}".replace("e+", "e") if is_extreme else str(value).removesuffix(".0")


def _fraction(node: ast.BinOp) -> Pieces:
    """With a slash where it would be too long for one line."""
    above, below = _pieces(node.left), _pieces(node.right)
    if max(_length(above), _length(below)) <= 1.5 * LONG:
        return [_tag("mfrac", _tag("mrow", *above), _tag("mrow", *below))]
    above = _fenced(above) if _binding(node.left) < _PRODUCT else above
    return [*above, *_led(_infix("/"), _fenced(below) if _binding(node.right) < _POWER else below)]


def _matrix(rows: list[list[ast.expr]]) -> Pieces:
    """As nested lists where it would be too wide for one line."""
    entries = [[_pieces(entry) for entry in row] for row in rows]
    if max(sum(map(_length, row)) for row in entries) > 1.5 * LONG:
        return _fenced(_after_commas([_fenced(_after_commas(row), "[]") for row in entries]), "[]")
    table = _tag("mtable", *(_tag("mtr", *(_tag("mtd", *entry) for entry in row)) for row in entries))
    return _fenced([table], "[]")
