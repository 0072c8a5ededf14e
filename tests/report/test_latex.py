import re

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from pinnsweep.report.latex import ROWS, escaped, latex
from pinnsweep.report.tables import Table


@given(st.text("\\{}$&#^_%~[]*<>|`\n\r a\u03b2\u03a9"))
def test_a_name_is_only_ever_text(name):
    harmless = r"\\[#$%&_{}]|\\text[a-z]+\{\}|\{[][*]\}|\$\\(beta|Omega)\$|[a ]"
    assert not re.sub(harmless, "", escaped(name)) and len(re.findall(harmless, escaped(name))) == len(name)


def test_numbers_are_typeset_and_long_tables_go_on_in_another_float():
    frame = pd.DataFrame({"optimizer": "1e3", "median_error": [2.341e-5, np.inf, np.nan, -0.5] * ROWS, "level": 2.0})
    text = latex("a_b", [Table("Errors", frame, "runs", is_main=True), Table("Others", frame, "runs")])
    rows = re.findall(r"^1e3 & (.*) & \$2\$ \\\\$", text, re.M)
    assert rows == [r"$2.34\times10^{-5}$", r"$\infty$", "", "$-0.5$"] * ROWS
    assert re.findall(r"\\caption\{(.*)\}", text) == [r"a\_b: errors.", *[r"a\_b: errors, continued."] * 3]
    assert text.count("{lrr}") == text.count("& $G_l$ ") == 4
