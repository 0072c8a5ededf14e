"""Finds the table in a text file's first lines: what pandas must be told before it can read it."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from pinnsweep.datafiles.headings import Part, match_headings, resembles
from pinnsweep.datafiles.request import Request
from pinnsweep.errors import InputError, excerpt

SPACES = " "
NUMERIC_TITLES = 3
# A spreadsheet's #N/A and #DIV/0!, and a row's label #1, only look like comments.
COMMENT = re.compile(r'^[ \t"]*(?:%|#(?!N/A|[A-Z][A-Z/0]+[!?]|(?:#+|\d+)"?[,;\t])).*', re.MULTILINE)
_NUMBER = re.compile(r"[-+]?(?:[.,]?\d[\d.,]*(?<!,)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_HEADING = re.compile(
    r"""  "[^"]*"
        | [^\s,;|(\[@"]+ (?:\s*(?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\]))*                # a name and its unit
          (?:\s*@\s*(?:\d+:\s*)?\w+\s*=\s*[^\s,;]+ (?:[,;]\s*\w+\s*=\s*[^\s,;]+)*)?      # @ t=0, Re=100""",
    re.VERBOSE,
)


class Layout(NamedTuple):
    separator: str
    start: int
    """The number of lines above the rows."""
    header: list[str]
    """The header's line and those of the units, which may repeat further down."""
    width: int
    last_numeric: int
    parts: list[Part]


def find_layout(lines: list[str], request: Request) -> Layout:
    separator, rows = _split_rows(lines)
    numbers = [frozenset(i for i, cell in enumerate(row) if _NUMBER.fullmatch(cell)) for row in rows]
    patterns = Counter(each for each in numbers if len(each) > 1)
    numeric = max(patterns, key=lambda each: patterns[each] * len(each), default=frozenset())
    typical = [i for i, each in enumerate(numbers) if numeric and each >= numeric]
    widths = Counter(len(rows[i]) for i in typical)
    width = max(widths, key=widths.__getitem__, default=0)
    worded = [label for label in request.labels.values() if not label.isdecimal()]
    # A title may be all numbers, such as a date or a grid's size. A header below it shows that it is one.
    for i in range(max(typical[: NUMERIC_TITLES + 1], default=0)):
        if worded and _mentions(_headings(lines[i], separator, width), worded) == len(worded):
            typical = [row for row in typical if row > i]
            break
    start = typical[0] if typical else len(lines)

    above = {i: _headings(lines[i], separator, width) for i in range(start) if lines[i].strip(' \t,;|"#%')}
    header: int | None = None
    if not worded and typical and _heads_by_count(rows[start], [rows[i] for i in typical[1:]], start):
        header, start = start, start + 1
    elif not worded and start and rows[start - 1][:1] == [""] and _counts_columns(rows[start - 1][1:]):
        header = start - 1
    elif worded:
        header = _best_header(above, worded, width, request)
        # What has no number, right under the header, is its units.
        start = next((i for i in range(header + 1, start) if _starts_a_number(rows[i])), start)
    else:
        # A first row with a bad cell is to be reported, not taken for a title.
        while start and len(rows[start - 1]) == width and numbers[start - 1]:
            start -= 1

    headings = [""] * width if header is None else above.get(header, rows[header])
    if header is not None and separator == SPACES and widths and len(headings) not in widths:
        if len(headings) != width - 1 or [rows[i][0] for i in typical] != [str(i) for i in range(len(typical))]:
            raise InputError(
                f"line {header + 1}, {excerpt(lines[header].strip())}, has {len(headings)} headings over rows of "
                f"{width} cells; put headings with spaces in quotes, or give every column's position in `columns`"
            )
        headings = ["", *headings]  # An index column from pandas.
    parts = match_headings(headings, numeric, request, _positions(request, headings), "column")
    repeatable = [] if header is None or not worded else [line for line in lines[header:start] if line.strip()]
    return Layout(separator, start, repeatable, len(headings), max(numeric, default=0), parts)


def _cells(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line = " ".join(line.split())
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # One huge cell: the line has another separator.
        return [line]


def _split_rows(lines: list[str]) -> tuple[str, list[list[str]]]:
    """By the separator that leaves the most of the text in numbers."""
    bare = ["" if COMMENT.match(line) else line for line in lines]
    present = [separator for separator in ";\t|," if any(separator in line for line in bare)]
    splits = {separator: [_cells(line, separator) for line in bare] for separator in [*present, SPACES]}
    scores = {
        separator: sum(len(cell) for row in rows if len(row) > 1 for cell in row if _NUMBER.fullmatch(cell))
        for separator, rows in splits.items()
    }
    # Spaces also free the 3 of "run 3". Against another separator they count only if they stand between numbers.
    if any(scores[separator] for separator in present) and not re.search(r"[\d.] +[-+]?\.?\d", "\n".join(bare)):
        del scores[SPACES]
    best = max(scores, key=scores.__getitem__)
    return best, splits[best]


def _starts_a_number(row: list[str]) -> bool:
    return any(re.match(r"[-+]?[.,]?\d(?!/)", cell) for cell in row)


def _headings(line: str, separator: str, width: int) -> list[str]:
    """A header may have spaces in its headings or, from `savetxt`, another separator than the rows."""
    line = line.lstrip(" #%")
    words = [word.strip('"') for word in _HEADING.findall(line)]
    if separator == SPACES:
        aligned = [cell.strip('"') for cell in re.split(r"\s{2,}|\t", line.strip())]
        delimited = _cells(line, ",")
        return next((each for each in (aligned, words, delimited) if len(each) == width), words)
    cells = [cell.lstrip("#% ") for cell in _cells(line, separator)]
    split_inside = any(cell.count("(") != cell.count(")") or re.fullmatch(r"\w+=\S+", cell) for cell in cells)
    return words if len(words) == width != len(cells) and (len(cells) == 1 or split_inside) else cells


def _mentions(headings: list[str], labels: list[str]) -> int:
    return sum(any(resembles(heading, label) for heading in headings) for label in labels)


def _best_header(above: dict[int, list[str]], labels: list[str], width: int, request: Request) -> int:
    """A title may mention the names too, but it seldom has a word per column, and it comes first."""

    def merit(line: int) -> tuple[bool, int, bool, int]:
        count = _mentions(above[line], labels)
        fits = len(above[line]) == width
        return fits and count > 0, count, fits, line if width else -line

    best = max(above, key=merit, default=None)
    if best is None or not any(merit(best)[:3]):
        example = ", ".join(f"{name}: {place}" for place, name in enumerate(request.names, 1))
        raise InputError(
            f"it has no header row that names {', '.join(labels)}; add one, "
            f"or give the columns' positions, as in `columns: {{{example}}}`"
        )
    return best


def _counts_columns(row: list[str]) -> bool:
    """Whether it is 0, 1, 2..., as pandas heads columns that have no names."""
    return len(row) > 1 and row == [str(i) for i in range(len(row))]


def _heads_by_count(first: list[str], rest: list[list[str]], line: int) -> bool:
    """A first row of 0, 1 may just as well hold values. How the other rows write whole numbers tells."""
    cells = [cell for row in rest for cell in row]
    if not _counts_columns(first) or any(cell.lstrip("-").isdecimal() for cell in cells):
        return False
    if any(re.fullmatch(r"-?\d+[.,]0+", cell) for cell in cells):
        return True
    raise InputError(
        f"line {line + 1}, {excerpt(', '.join(first))}, may number the columns or hold values; "
        "if it numbers them, delete it, and otherwise write its 0 as 0.0"
    )


def _positions(request: Request, headings: list[str]) -> dict[str, int]:
    """Counted from 1, as in a spreadsheet, or from 0 if a 0 is among them."""
    numbers = {name: label for name, label in request.columns if label.isdecimal()}
    if set(numbers.values()) <= set(headings):
        return {}
    first = 0 if 0 in map(int, numbers.values()) else 1
    places = {name: int(label) - first for name, label in numbers.items()}
    for name, place in places.items():
        if place >= len(headings):
            raise InputError(
                f"`columns` takes {name} from column {numbers[name]}, "
                f"but it has {len(headings)} columns, counted from {first}"
            )
    return places
