"""Reads a text table with pandas, in blocks, so that memory goes to the numbers and not to their text."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from pinnsweep.datafiles.layout import COMMENT, SPACES, Layout, find_layout
from pinnsweep.datafiles.request import Request, Table, require_point_limit
from pinnsweep.errors import InputError, excerpt

BLOCK_CHARACTERS = 2**22
HEAD_LINES = 300
_GROUPED = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_GAPS = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-"]


def read_text(path: Path, request: Request) -> Table:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        layout = find_layout(next(_blocks(file), "").split("\n", HEAD_LINES)[:HEAD_LINES], request)
        names = {place: name for part in layout.parts for name, place in part.columns.items()}
        pieces: dict[int, list[np.ndarray]] = {place: [] for place in names}
        lines = []
        file.seek(0)
        line, count, decimal = 1 + sum(1 for _ in islice(file, layout.start)), 0, "."
        for block in _blocks(file):
            text = _without_asides(block, layout)
            if _shows_decimal_commas(text, layout.separator):
                decimal = ","
            rows = _rows(text, line, layout, list(names), decimal)
            for place, name in names.items():
                pieces[place].append(_numbers(rows[place], name, decimal, request.allows_gaps(name)))
            lines.append(rows.index.to_numpy(np.int32))
            line, count = line + block.count("\n"), count + len(rows)
            require_point_limit(count * len(layout.parts))
    if not count:
        raise InputError("no rows of numbers follow the header")
    columns = {}
    for name in request.names:
        if name in layout.parts[0].columns:
            columns[name] = np.concatenate([piece for part in layout.parts for piece in pieces[part.columns[name]]])
        elif name in layout.parts[0].constants:
            columns[name] = np.repeat([part.constants[name] for part in layout.parts], count)
    return Table(columns, np.tile(np.concatenate(lines), len(layout.parts)))


def _blocks(file: TextIO) -> Iterator[str]:
    while block := file.read(BLOCK_CHARACTERS):
        block += file.readline()
        if block.count('"') % 2:  # A quoted cell may run over several lines.
            for line in file:
                block += line
                if '"' in line or len(block) > 2 * BLOCK_CHARACTERS:
                    break
        if "\0" in block:
            raise InputError("it is not UTF-8 text; save it as CSV in UTF-8, or as .npz or .mat")
        yield block.replace("\u2212", "-").replace("\u00a0", " ").replace("\ufeff", "")


def _without_asides(block: str, layout: Layout) -> str:
    """Comments and repeats of the header become blank lines, so that the rows keep their numbers."""
    if "#" in block or "%" in block:
        block = COMMENT.sub("", block)
    for line in layout.header:
        if line in block:
            block = re.sub(f"(?m)^{re.escape(line)}$", "", block)
    return block


def _shows_decimal_commas(block: str, separator: str) -> bool:
    """Whether some cell's comma cannot be one that groups thousands."""
    if "," not in block or (separator == "," and '"' not in block):
        return False
    edge = '"' if separator == "," else f'["\n{separator}]'
    number = rf"(?!{_GROUPED}(?![\deE]))[-+]?\d*,\d+(?:[eE][-+]?\d+)?"
    return bool(re.search(f"{edge} *{number} *{edge}", f"\n{block}\n"))


def _rows(block: str, first_line: int, layout: Layout, places: list[int], decimal: str) -> pd.DataFrame:
    """Those that are not blank, indexed by their line."""
    beyond = layout.width
    header = layout.separator.join(map(str, range(beyond + 1)))
    try:
        rows = pd.read_csv(
            io.BytesIO(f"{header}\n{block}".encode()),
            sep=r"\s+" if layout.separator == SPACES else layout.separator,
            decimal="." if layout.separator == "," else decimal,
            usecols=sorted({*places, min(layout.last_numeric, beyond), beyond}),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        ).rename(columns=int)
    except pd.errors.ParserError as error:
        unclosed = re.search(r"inside string starting at row (\d+)", str(error))
        cause = f"line {first_line + int(unclosed[1]) - 1} opens a quote that is never closed" if unclosed else error
        raise InputError(f"not a readable table: {cause}") from None
    rows.index += first_line
    if (overfull := rows[beyond].notna()).any():
        hint = "are its decimals written with commas?" if layout.separator == "," else "mend or remove the row"
        raise InputError(f"line {overfull.idxmax()} has more cells than the header or the other rows; {hint}")
    rows = rows.dropna(how="all", subset=places)
    if layout.separator == SPACES and (short := rows[layout.last_numeric].isna()).any():
        raise InputError(f"line {short.idxmax()} lacks a cell, and spaces do not show which; mend or remove the row")
    return rows


def _numbers(cells: pd.Series, name: str, decimal: str, gaps: bool) -> np.ndarray:
    if cells.dtype.kind in "fiu":
        values = cells.to_numpy(float, copy=True)
        allowed = np.isnan(values)
    else:
        cells = cells.fillna("").astype(str).str.strip()
        _require_one_decimal_mark(cells, name, decimal)
        dotted = cells.str.replace(",", ".")
        values = dotted.where(pd.to_numeric(dotted, errors="coerce").notna(), "nan").to_numpy(object).astype(float)
        allowed = cells.str.lower().isin(_GAPS).to_numpy()
    bad = ~np.isfinite(values)
    if gaps:
        bad &= ~allowed
    if bad.any():
        line = cells.index[bad.argmax()]
        found = "empty" if pd.isna(cells[line]) or cells[line] == "" else f"{excerpt(cells[line])}, not a number"
        raise InputError(f"line {line}: {name} is {found}; mend or remove the row")
    return values


def _require_one_decimal_mark(cells: pd.Series, name: str, decimal: str) -> None:
    marked = cells[cells.str.fullmatch(r"[-+]?[\d.,]*[.,]\d+(?:[eE][-+]?\d+)?")]
    commas, points = (marked[marked.str.contains(mark, regex=False)] for mark in ",.")
    if len(commas) and (len(points) or decimal == "."):
        both = commas[commas.index.isin(points.index)]
        mark, doubtful = "comma", both if len(both) else commas
    elif len(points) and decimal == "," and points.str.fullmatch(_GROUPED).all():
        mark, doubtful = "point", points
    else:
        return
    raise InputError(
        f"line {doubtful.index[0]}: the {mark} in {excerpt(doubtful.iloc[0])} may mark thousands or decimals; "
        f"save {name} without grouping, and with decimal points throughout"
    )
