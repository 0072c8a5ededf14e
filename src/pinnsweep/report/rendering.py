"""Fills the templates. All that is not markup already is escaped."""

import math
import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from pinnsweep.verdict.wording import METRIC_NAMES, counted, near, short, stated, with_error

MOST_ROWS = 200
"""Of each table, so that the page stays quick. The CSV files are whole."""


def rendered(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {each.__name__: each for each in (counted, near, prose, short, stated, with_error)}
    environment.tests |= {"finite": math.isfinite, "nan": math.isnan}
    environment.globals |= {"metrics": METRIC_NAMES, "most_rows": MOST_ROWS}
    return environment


def prose(sentence: str) -> Markup:
    """A config's keys, which a verdict has in backticks, become code. No line ends within a number such as 1e-3."""
    html = re.sub(r"`([\w :]+)`", r"<code>\1</code>", escape(sentence))
    return Markup(re.sub(r"\b[\d.]+e-\d+", r'<span class="number">\g<0></span>', html))
