"""Splits `u = 0 on wall for y < 0.5` into what holds, and where."""

import re
from typing import NamedTuple

from pinnsweep.errors import InputError
from pinnsweep.problem.syntax import equations_in

# Where a value has just ended and no operator follows, these words cannot be a user's own names.
_CLAUSE = re.compile(r"(?<=[\w)\]'\u2032\u2019.])\s+(on|for)\b(?=\s*[\w(.+-]|\s*$)", re.IGNORECASE)
_AFTER_KEYWORD = re.compile(r"\b(if|else|and|or|not)$")


class Clauses(NamedTuple):
    body: str
    on: tuple[str, ...] = ()
    """The names of boundary parts."""
    where: str = ""
    """The test after `for`."""


def clauses(text: str) -> Clauses:
    cuts = [found for found in _CLAUSE.finditer(text) if not _AFTER_KEYWORD.search(text, 0, found.start())]
    parts = {
        found[1].lower(): text[found.end() : end] for found, end in zip(cuts, [*(c.start() for c in cuts[1:]), None])
    }
    if len(parts) < len(cuts):
        raise InputError("it has `on` or `for` twice; join parts with +, and tests with `and`")
    for word, rest in parts.items():
        if not rest.strip():
            raise InputError(f"nothing follows `{word}`")
    names = re.split(r"\s*(?:\+|,|\band\b)\s*", parts["on"].strip(" ()")) if "on" in parts else []
    if not all(re.fullmatch(r"\w+", name) for name in names):
        raise InputError("after `on` come shapes' names, `box` or `boundary`, joined by +; narrow them with `for`")
    return Clauses(text[: cuts[0].start()] if cuts else text, tuple(dict.fromkeys(names)), parts.get("for", ""))


def all_clauses(text: str) -> list[Clauses]:
    """Of each equation in the text. In `u = 0 and v = 0 on wall`, both are on the wall."""
    found = [clauses(each) for each in equations_in(text)]
    for i in reversed(range(len(found) - 1)):
        if not found[i].on and not found[i].where and found[i + 1].on:
            found[i] = found[i + 1]._replace(body=found[i].body)
    return found
