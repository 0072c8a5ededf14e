"""A study's main tables, for a paper."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

from pinnsweep.report.tables import Table

ROWS = 36
"""Of one float, which must fit on a page."""
_START = "% For \\input. It needs \\usepackage{booktabs, graphicx}.\n"
_FLOAT = r"""
\begin{table}[htbp]
\centering\small
\caption{%s}
\sbox0{\begin{tabular}{%s}
\toprule
%s \\
\midrule
%s \\
\bottomrule
\end{tabular}}
\resizebox{\ifdim\wd0>\linewidth\linewidth\else\wd0\fi}{!}{\usebox0}
\end{table}
"""
_SPECIAL = {letter: f"\\{letter}" for letter in "#$%&_{}"} | {letter: f"{{{letter}}}" for letter in "[]*-'"}
_SPECIAL |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_SPECIAL |= {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"}
_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau"
_GREEK += " upsilon varphi chi psi omega"
for _place, _name in enumerate(_GREEK.split()):
    _SPECIAL[chr(0x3B1 + _place)] = f"$\\{_name}$" if _name != "o" else "$o$"
for _name in ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"):
    _SPECIAL[unicodedata.lookup(f"GREEK CAPITAL LETTER {_name.replace('mbd', 'md')}")] = f"$\\{_name}$"


def latex(study: str, tables: Sequence[Table]) -> str:
    return _START + "".join(_floats(study, table) for table in tables if table.is_main)


def escaped(text: str) -> str:
    """Brackets and stars are braced too, since at the start of a row they would belong to the line break."""
    return "".join(_SPECIAL.get(letter, letter if letter.isprintable() else " ") for letter in text)


def _floats(study: str, table: Table) -> str:
    wordy = table.wordy
    columns = "".join("l" if is_wordy else "r" for is_wordy in wordy)
    head = " & ".join(map(_heading, table.headings, columns))
    cells = [escaped if is_wordy else _number for is_wordy in wordy]
    rows = [" & ".join(typeset(text) for typeset, text in zip(cells, row)) for row in table.rows()]
    caption = escaped(f"{study}: {table.title[0].lower()}{table.title[1:]}")
    return "".join(
        _FLOAT
        % (caption + (", continued." if start else "."), columns, head, " \\\\\n".join(rows[start : start + ROWS]))
        for start in range(0, len(rows), ROWS)
    )


def _heading(text: str, side: str) -> str:
    lines = [
        re.sub(r"\b([gG])\\_l\b", r"$\1_l$", escaped(line)) for line in textwrap.wrap(text, 10, break_long_words=False)
    ]
    return lines[0] if len(lines) == 1 else f"\\shortstack[{side}]{{" + "\\\\".join(lines) + "}"


def _number(text: str) -> str:
    if found := re.fullmatch(r"(-?[\d.]+)(?:e([+-]?\d+))?", text):
        return f"${found[1]}\\times10^{{{int(found[2])}}}$" if found[2] else f"${text}$"
    return r"$\infty$" if text == "inf" else escaped(text).replace("{-}", "--")
