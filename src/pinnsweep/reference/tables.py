"""Reads a user's data file into one column per name."""

import csv
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from pinnsweep.errors import InputError, excerpt, suggestion

MAX_BYTES = 2**28
MAX_ROWS = 5_000_000
HEADER_WITHIN = 100
_NUMBER = re.compile(r"\s*[-+\u2212]?[.,]?\d[\d.,eE+-]*\s*$")


def read_columns(
    path: Path, coordinates: Sequence[str], fields: Sequence[str], axes: Sequence[str] | None
) -> np.ndarray:
    """[coordinates + fields, points]. Names are as in the file; `axes` orders a grid's array."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"larger than {MAX_BYTES >> 20} MiB")
    if path.suffix.lower() in (".npz", ".mat"):
        return _from_arrays(_arrays(path), coordinates, fields, axes)
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError("save the sheet as CSV")
    return _from_text(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), [*coordinates, *fields])


def _find(name: str, labels: Sequence[str]) -> int | None:
    """The label that is `name`, allowing for case and for a unit in brackets."""
    bare = [re.sub(r"\s*[(\[].*[)\]]$", "", label.strip().lstrip("#%").strip()) for label in labels]
    for matches in (
        [label.strip() == name for label in labels],
        [b == name for b in bare],
        [b.lower() == name.lower() for b in bare],
    ):
        if sum(matches) > 1:
            raise InputError(f"several columns could be '{name}'; rename all but one")
        if any(matches):
            return matches.index(True)
    return None


def _rows(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = [line.strip().lstrip("#%").replace("\t", " ").strip() for line in lines]
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")


def _header(lines: list[str], names: Sequence[str]) -> tuple[int, str, list[int], int]:
    """Its line, its separator, each name's column, and the number of columns."""
    found, nearest = [], (0, names[0], [""])
    for number, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in ",;\t| ":
            labels = next(_rows([line], separator), [])
            places = [_find(name, labels) for name in names]
            if None not in places and len(set(places)) == len(names):
                found.append((number, separator, [place or 0 for place in places], len(labels)))
                break
            if (count := len(set(places) - {None})) > nearest[0] and None in places:
                nearest = count, names[places.index(None)], labels
    if found:  # A title may mention the names too, but is not followed by numbers.
        followed = [
            each
            for each in found
            if re.match(r"[\s\"',;|]*[-+\u2212]?[.,]?\d", "".join(lines[each[0] + 1 : each[0] + 9]))
        ]
        return (followed or found)[0]
    hint = f" ({suggestion(nearest[1], nearest[2])})" if nearest[0] else ""
    raise InputError(
        f"no column is headed '{nearest[1]}'{hint}. It needs UTF-8 text with a header row of "
        f"{', '.join(names)}; `columns` maps these to other headings"
    )


def _from_text(lines: list[str], names: Sequence[str]) -> np.ndarray:
    if len(lines) > MAX_ROWS:
        raise InputError(f"more than {MAX_ROWS} rows")
    try:
        start, separator, places, width = _header(lines, names)
        rows = list(_rows(lines[start:], separator))
    except csv.Error as error:
        raise InputError(f"not a CSV file: {error}") from None
    numbers, cells = [], []
    for number, row in enumerate(rows[1:], start + 2):
        if not "".join(row).strip() or row == rows[0]:
            continue
        # A spreadsheet's #N/A starts like a comment, but stands beside numbers.
        aside = row[0].startswith("#") or number == start + 2
        if aside and (row[0][:2].rstrip() == "#" or not any(map(_NUMBER.match, row))):
            continue  # A comment, or the units under the header.
        if len(row) > width and "".join(row[width:]).strip():
            raise InputError(f"line {number} has more cells than the header; are its decimals written with commas?")
        numbers.append(number)
        cells.append([row[place] if place < len(row) else "" for place in places])
    if not cells:
        raise InputError("no rows follow the header")
    return np.array([_numbers(name, column, numbers) for name, column in zip(names, zip(*cells))])


def _numbers(name: str, column: Sequence[str], lines: list[int]) -> np.ndarray:
    text = "\n".join(column)
    if "," in text:
        grouped = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")
        if "." in text or all(grouped.fullmatch(cell) for cell in column if "," in cell):
            line, cell = next((line, cell) for line, cell in zip(lines, column) if "," in cell)
            raise InputError(
                f"line {line}: the comma in {excerpt(cell)} may mark thousands or decimals; "
                f"save {name} without grouping"
            )
    values = np.empty(len(column))
    for i, cell in enumerate(column):
        try:
            values[i] = float(cell.replace(",", ".").replace("\u2212", "-"))
        except ValueError:
            values[i] = np.nan
    if not (finite := np.isfinite(values)).all():
        first = int(np.argmin(finite))
        raise InputError(
            f"line {lines[first]}: {name} is {excerpt(column[first])}, not a number; mend or remove the row"
        )
    return values


def _arrays(path: Path) -> Mapping[str, np.ndarray]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        if path.suffix.lower() == ".mat":
            return {name: value for name, value in loadmat(path).items() if not name.startswith("__")}
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        if unpacked <= 4 * MAX_BYTES:
            return dict(np.load(path, allow_pickle=False))
    except NotImplementedError:
        raise InputError("MATLAB's 7.3 format is not read; save it with -v7") from None
    except (OSError, ValueError, IndexError, EOFError, MatReadError, zipfile.BadZipFile) as error:
        raise InputError(f"not a readable {path.suffix} file: {error}") from None
    raise InputError(f"larger than {MAX_BYTES >> 18} MiB when unpacked")


def _from_arrays(
    arrays: Mapping[str, np.ndarray], coordinates: Sequence[str], fields: Sequence[str], axes: Sequence[str] | None
) -> np.ndarray:
    labels = list(arrays)
    places = {name: _find(name, labels) for name in [*coordinates, *fields]}
    spare = [label for i, label in enumerate(labels) if i not in places.values()]
    columns = {}
    for name, place in places.items():
        # One field and one array left over, as with Raissi's `usol`, can only be each other.
        label = labels[place] if place is not None else spare[0] if [name] == list(fields) and len(spare) == 1 else None
        if label is None:
            raise InputError(f"no array is named '{name}'; {suggestion(name, labels)}. `columns` maps names to others")
        array = np.real_if_close(arrays[label], 1e6).squeeze()
        if array.dtype.kind not in "fiu" or not np.isfinite(array).all() or array.size > MAX_ROWS:
            raise InputError(f"'{label}' must hold finite real numbers, at most {MAX_ROWS}")
        columns[name] = array if array.dtype.kind == "f" else array.astype(float)
    if len({array.shape for array in columns.values()}) > 1:
        order = _grid_order(
            {name: columns[name].size for name in coordinates}, {columns[name].shape for name in fields}, axes
        )
        columns |= dict(zip(order, np.meshgrid(*(columns[name].ravel() for name in order), indexing="ij")))
    return np.array([columns[name].ravel() for name in places], float)


def _grid_order(lengths: dict[str, int], shapes: set[tuple[int, ...]], axes: Sequence[str] | None) -> Sequence[str]:
    shape = min(shapes)
    if len(shapes) > 1 or sorted(shape) != sorted(lengths.values()):
        raise InputError(
            f"the fields have shape {' and '.join(map(str, shapes))}, "
            f"which is no grid of the coordinates' lengths {lengths}"
        )
    if axes:
        if sorted(axes) != sorted(lengths) or tuple(lengths[name] for name in axes) != shape:
            raise InputError(f"`axes` must list {', '.join(lengths)} in the order of the fields' shape {shape}")
        return axes
    if len(set(shape)) < len(shape):
        raise InputError(
            f"a grid of shape {shape} could run either way; state its order, as in `axes: [{', '.join(lengths)}]`"
        )
    return sorted(lengths, key=lambda name: shape.index(lengths[name]))
