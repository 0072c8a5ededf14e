"""From text to a syntax tree. Nothing here, or after, runs the text."""

import ast
import re
import warnings

from pinnsweep.errors import InputError, excerpt

MAX_LENGTH = 10_000
MAX_NESTING = 50
PRIME = "\u02b9"  # A letter, to Python, that looks like the apostrophe it stands for.
_MARK = "\u4e00"  # Put before each name, so that `lambda` and `in` are names like any other.
_KEYWORDS = {"if", "else", "and", "or", "not"}
_TYPED = str.maketrans(
    {"^": "**", "'": PRIME, "\u2019": PRIME, "\u2032": PRIME, "\u2033": 2 * PRIME}
    | {"\u2212": "-", "\u2013": "-", "\u00d7": "*", "\u00b7": "*", "\u00b2": "**2", "\u00b3": "**3"}
    | {"\u2264": "<=", "\u2265": ">="}
)
_WORD = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|([^\W\d]\w*)")


def sides(text: str) -> list[str]:
    """An equation's text, cut at each lone equals sign."""
    return re.split(r"(?<![<>!=])==?(?!=)", text)


def parse_tree(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"longer than {MAX_LENGTH} characters; name its parts under `definitions`")
    source = " ".join(text.translate(_TYPED).split())
    if not source:
        raise InputError("an expression is missing")
    if stray := re.search(r"[^\w\s.,+\-*/@()\[\]<>=]", source):
        raise InputError(f"the character {stray[0]!r} has no meaning in {excerpt(text.strip())}")
    marked = _WORD.sub(lambda m: _MARK + m[0] if m[1] and m[1] not in _KEYWORDS else m[0], source)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(marked, mode="eval").body
    except (RecursionError, MemoryError):
        raise InputError(f"nested more than {MAX_NESTING} deep") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"cannot read {excerpt(text.strip())}: {_cause(source, error)}") from None


def _cause(source: str, error: Exception) -> str:
    if "too many nested" in str(error):
        return f"nested more than {MAX_NESTING} deep"
    if source.count("(") != source.count(")") or source.count("[") != source.count("]"):
        return "its brackets do not match"
    if "=" in re.sub("[<>]=", "", source):
        return "an expression is expected here, not an equation"
    if f"){PRIME}" in source:
        return "a prime goes on a name only; write diff(..., x)"
    if re.search(r"[\w)] +[\w(]|\)\w|\b\d+[^\W\deE]", source):
        return "write products with * and calls with brackets, as in 2*x and sin(u), and no units"
    return "it is not a whole expression"


def name_of(node: ast.Name) -> str:
    return node.id.removeprefix(_MARK)


def names_in(text: str) -> set[str]:
    return {name_of(node) for node in ast.walk(parse_tree(text)) if isinstance(node, ast.Name)}
