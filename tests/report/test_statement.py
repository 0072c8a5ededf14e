"""The problem can be written down from the page."""

import copy
import math
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.report.mathml import LONG, typeset
from pinnsweep.report.statement import statement
from pinnsweep.report.terms import Glossary

COMMON = {
    "domain": {"x": [0, 1], "y": [0, 2], "s": [0, 3]},
    "fields": {"u": ["x", "y"]},
    "time": "s",
    "shapes": {
        "disc": {"centre": {"x": 0.5, "y": 1}, "radius": 0.2},
        "slot": {"box": {"x": [0.1, 0.2]}},
        "vane": {"corners": {"x": [0, 0.5, 1], "y": [1, 2, 1.5]}},
    },
    "region": "box - disc",
    "constants": {"k": 2},
    "definitions": {"flux": "k*u_x"},
    "conditions": ["u = 0 on disc for y > 1"],
    "ansatz": {"u": "x*N1"},
    "quantities": {"total": "u"},
    "exact": {"u": "x*y"},
}
PROBLEMS = [
    COMMON
    | {
        "equations": ["u_xx = c*f"],
        "unknowns": {"c": {"start": 1, "min": 0, "max": 9}},
        "tables": {"f": {"values": {"x": [0, 0.123456789, 1], "f": [4, 5, 6]}}},
        "data": [
            {"file": "a.csv", "columns": {"u": "heat"}, "at": {"s": 2}, "noise": 0.1},
            {"file": "b.npz", "axes": ["y", "x"], "noise": {"u": 0.3}},
        ],
    },
    COMMON
    | {
        "energy": "u_x^2",
        "boundary_energy": ["-u on slot"],
        "load": {"U": {"from": 0.1, "to": 1, "steps": 4}},
        "published": {"total": "2*U"},
    },
    COMMON | {"energy": "u_x^2", "load": {"U": [0.1, 0.7]}},
]


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path


def shown(problem):
    entries = statement(ProblemConfig.model_validate(problem))
    return [(label, lines, [table.rows() for table, _ in values]) for label, lines, values in entries]


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_change_to_any_value_of_a_problem_shows(problem):
    before = shown(problem)
    for *path, last in leaves(problem):
        holder = changed = copy.deepcopy(problem)
        for key in path:
            holder = holder[key]
        value = holder[last]
        holder[last] = f"{value}1" if isinstance(value, str) else value + 1 if isinstance(value, int) else value * 1.001
        assert shown(changed) != before, (*path, last)


def test_those_problems_have_every_key():
    assert {"arguments", "reference"}.union(*PROBLEMS) == {*ProblemConfig.model_fields}


def as_python(element):
    """What a reader sees: the grouping of an <mrow> is invisible."""
    parts = [*map(as_python, element)]
    forms = {"mfrac": "(({})/({}))", "msup": "{}**({})"}
    if element.tag == "msqrt":
        return f"sqrt({''.join(parts)})"
    if element.tag in forms:
        return forms[element.tag].format(*parts)
    return (element.text or "").translate({0x2212: "-", 0x22C5: "*", 0xA0: " ", ord("^"): "**"}) + "".join(parts)


FORMS = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "(-{} * {})", "(abs({})^sin({}))", "(({} - {})^2)"]
FORMS += ["hypot({}, {})", "sqrt(abs({}) + abs({}))"]
FORMULAS = st.recursive(
    st.sampled_from(["a", "bb", "long", "2.5", "3e-7"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=25,
)


@given(FORMULAS)
def test_a_typeset_formula_has_the_same_value_and_only_short_pieces(text):
    page = ElementTree.fromstring(f"<p>{typeset(text)}</p>".replace("<wbr>", ""))
    names = vars(math) | {"a": 0.7, "bb": -1.3, "long": 2.1}
    try:
        wanted = eval(text.replace("^", "**"), names)
    except ZeroDivisionError:
        return
    assert eval(as_python(page), names) == pytest.approx(wanted, rel=1e-6, abs=1e-6)
    assert all(width(piece) <= 3.5 * LONG for piece in page)


def width(element):
    return (max if element.tag == "mfrac" else sum)([len(element.text or ""), *map(width, element)])


def test_tests_matrices_and_names_keep_their_meaning():
    def letters(text):
        return re.sub("<[^>]*>|\u00a0", "", typeset(text))

    assert letters("lambda*u'' < 1") == "\u03bb\u22c5u\u2032\u2032&lt;1"
    assert letters("(1 if x < 0 else 2) if (y < 0 or y > 1) and x > 2 else 2.1e11") == (
        "(1ifx&lt;0,else2)if(y&lt;0ory&gt;1)andx&gt;2,else2.1e11"
    )
    assert letters("P[2, 0]") == "P[2,0]" and [term.name for term in Glossary().new_in(typeset("P[2, 0]"))] == [
        "[i, j]"
    ]
    assert "<mtable>" in typeset("[[a, b], [c, d]]")
    wide = f"[[{'a' * 20}, {'b' * 20}], [c, d]]"
    assert letters(wide) == wide.replace(" ", "")
