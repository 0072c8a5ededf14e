"""From text to a syntax tree. Nothing here, or after, runs the text."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Iterable

from pinnsweep.errors import InputError, excerpt

MAX_LENGTH = 10_000
MAX_NESTING = 50
PRIME = "\u02b9"  # A letter, to Python, that looks like the apostrophe it stands for.
_KEYWORDS = {"if", "else", "and", "or", "not"}
_TYPED = str.maketrans(
    {"^": "**", "'": PRIME, "\u2019": PRIME, "\u2032": PRIME, "\u2033": 2 * PRIME, "\u2034": 3 * PRIME}
    | {"\u2212": "-", "\u2013": "-", "\u00d7": "*", "\u00b7": "*", "\u22c5": "*", "\u2264": "<=", "\u2265": ">="}
)
_RAISED = re.compile("[\u207a\u207b]?[\u2070\u00b9\u00b2\u00b3\u2074-\u2079\u207f]+")
_WORD = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|([^\W\d]\w*)")
_EQUALS = re.compile(r"(?<![<>!=])==?(?!=)")


def is_name(text: str) -> bool:
    word = _WORD.fullmatch(text)
    return bool(word and word[1]) and text not in _KEYWORDS and PRIME not in text and not _RAISED.search(text)


def spelled(word: str, names: Iterable[str]) -> str:
    """`word` in the letters of `names`, where it has look-alikes of them, such as the micro sign for mu."""
    if word.isascii():
        return word
    letters = set("".join(names))
    own = {unicodedata.normalize("NFKC", letter): letter for letter in sorted(letters)}
    plain = [unicodedata.normalize("NFKC", letter) for letter in word]
    return "".join(letter if letter in letters else own.get(each, each) for letter, each in zip(word, plain))


def sides(text: str) -> list[str]:
    """An equation's text, cut at each lone equals sign."""
    return _EQUALS.split(text)


def equations_in(text: str) -> list[str]:
    """`a = 1 and b = 2` holds two, as does the same with a comma or a semicolon."""
    found, start, depth = [], 0, 0
    for token in re.finditer(r"[(\[\]),;]|\b(?:if|else|and)\b", text):
        depth += (token[0] in ("(", "[", "if")) - (token[0] in (")", "]", "else"))
        if depth == 0 and token[0] in ("and", ",", ";") and _EQUALS.search(text, start, token.start()):
            following = re.split(r"\band\b|;", text[token.end() :], maxsplit=1)[0]
            if _EQUALS.search(following) and not (token[0] == "," and following[:1].isdigit()):
                found.append(text[start : token.start()])
                start = token.end()
    return [*found, text[start:]]


def parse_tree(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"longer than {MAX_LENGTH} characters; name its parts under `definitions`")
    powers = _RAISED.sub(lambda raised: f"^({unicodedata.normalize('NFKC', raised[0])})", text)
    source = " ".join(powers.translate(_TYPED).split())
    if not source:
        raise InputError("an expression is missing")
    if stray := re.search(r"[^\w\s.,+\-*/@()\[\]<>=]", source):
        raise InputError(f"the character {stray[0]!r} has no meaning in {excerpt(text.strip())}")
    # Python never sees a name: it would take `lambda` for its own, and two forms of phi for one.
    marked = _WORD.sub(lambda m: f" n{m[1].encode().hex()}" if m[1] and m[1] not in _KEYWORDS else m[0], source)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(marked.strip(), mode="eval").body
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
    return bytes.fromhex(node.id[1:]).decode()


def names_in(text: str) -> set[str]:
    return {name_of(node) for node in ast.walk(parse_tree(text)) if isinstance(node, ast.Name)}
