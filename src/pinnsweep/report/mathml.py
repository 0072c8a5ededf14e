"""A problem's formulas as MathML, which browsers typeset offline and with no script."""

import ast
import unicodedata
from collections.abc import Sequence

from markupsafe import Markup

from pinnsweep.problem.clauses import Clauses, all_clauses
from pinnsweep.problem.syntax import PRIME, name_of, parse_tree, sides

_SUM, _PRODUCT, _POWER, _ATOM = range(1, 5)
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


def typeset(text: str, left: str | None = None) -> Markup:
    """`left` is a name that the text defines."""
    return _tag("math", _tag("mtext", ",\u00a0").join(_equation(each, left) for each in all_clauses(text)))


def _equation(parts: Clauses, left: str | None) -> Markup:
    named = [_identifier(left)] if left else []
    line = _tag("mo", "=").join([*named, *(_node(parse_tree(side)) for side in sides(parts.body))])
    if parts.on:
        line += _tag("mtext", f"\u00a0on {' + '.join(parts.on)}")
    if parts.where:
        line += _tag("mtext", "\u00a0for\u00a0") + _node(parse_tree(parts.where))
    return line


def _tag(name: str, *children: str) -> Markup:
    """Children that are not markup already are escaped."""
    return Markup("<{0}>{1}</{0}>").format(name, Markup().join(children))


def _fenced(children: Sequence[Markup], fences: str = "()") -> Markup:
    return _tag("mrow", _tag("mo", fences[0]), _tag("mo", ",").join(children), _tag("mo", fences[1]))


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
    return _tag("mrow", typeset_, _tag("mo", "\u2032" * (len(name) - len(bare)))) if name != bare else typeset_


def _binding(node: ast.expr) -> int:
    if isinstance(node, ast.BinOp):
        return _SUM if isinstance(node.op, ast.Add | ast.Sub) else _POWER if isinstance(node.op, ast.Pow) else _PRODUCT
    return (
        _SUM
        if isinstance(node, ast.UnaryOp)
        else 0
        if isinstance(node, ast.Compare | ast.BoolOp | ast.IfExp)
        else _ATOM
    )


def _node(node: ast.expr, least: int = 0) -> Markup:
    """In brackets where it binds less tightly than `least`."""
    return _fenced([_bare(node)]) if _binding(node) < least else _tag("mrow", _bare(node))


def _bare(node: ast.expr) -> Markup:
    match node:
        case ast.Name():
            return _identifier(name_of(node))
        case ast.Constant():
            return _tag("mn", str(node.value))
        case ast.UnaryOp():
            return _tag("mo", _SIGNS[type(node.op)]) + _node(node.operand, _PRODUCT)
        case ast.BinOp(op=ast.Div()):
            return _tag("mfrac", _node(node.left), _node(node.right))
        case ast.BinOp(op=ast.Pow()):
            return _tag("msup", _node(node.left, _ATOM), _node(node.right))
        case ast.BinOp(op=ast.Mult() | ast.MatMult()):
            left = _node(node.left, _SUM if isinstance(node.left, ast.UnaryOp) else _PRODUCT)
            return left + _tag("mo", "\u22c5") + _node(node.right, _PRODUCT)
        case ast.BinOp():
            tail = Markup()
            while isinstance(node, ast.BinOp) and _binding(node) == _SUM:  # A loop: sums can be long.
                tail, node = _tag("mo", _SIGNS[type(node.op)]) + _node(node.right, _PRODUCT) + tail, node.left
            return _node(node, _SUM) + tail
        case ast.Compare():
            return _node(node.left) + Markup().join(
                _tag("mo", _SIGNS[type(o)]) + _node(c) for o, c in zip(node.ops, node.comparators)
            )
        case ast.BoolOp():
            return _tag("mtext", f"\u00a0{_SIGNS[type(node.op)]}\u00a0").join(
                _node(value, _SUM) for value in node.values
            )
        case ast.IfExp():
            return (
                _node(node.body)
                + _tag("mtext", "\u00a0if\u00a0")
                + _node(node.test)
                + _tag("mtext", ", else\u00a0")
                + _node(node.orelse)
            )
        case ast.Call():
            return _node(node.func, _ATOM) + _fenced([_node(argument) for argument in node.args])
        case ast.Subscript():
            return _tag("msub", _node(node.value, _ATOM), _node(node.slice))
        case ast.Tuple():
            return _tag("mo", ",").join(map(_node, node.elts))
    assert isinstance(node, ast.List)
    rows = [row.elts if isinstance(row, ast.List) else [row] for row in node.elts]
    return _fenced(
        [_tag("mtable", *(_tag("mtr", *(_tag("mtd", _node(entry)) for entry in row)) for row in rows))], "[]"
    )
