"""The files that a problem names: where they are, and what the problem keeps of them."""

from pathlib import Path

from pinnsweep.config.schema import ProblemConfig, TableConfig
from pinnsweep.errors import InputError, suggestion, under
from pinnsweep.files import file_digest

MAX_TABLE_ROWS = 100_000
"""Each checkpoint holds them."""


def attach(problem: ProblemConfig, folder: Path) -> None:
    """`folder` is where files are looked for first. Errors name keys below the `problems` entry."""

    def found(name: str) -> Path:
        path = Path(name).expanduser()
        return folder / path if (folder / path).exists() else path

    if problem.reference and problem.reference.file:
        problem.reference.file = str(found(problem.reference.file))
    for i, data in enumerate(problem.data):
        with under(f"data[{i}].file"):
            data.file, data.content = str(found(data.file)), file_digest(found(data.file))
    for name, table in problem.tables.items():
        with under(f"tables.{name}"):
            if table.file is not None:
                values = _read(found(table.file), name, table, problem.coordinates)
                problem.tables[name] = TableConfig(values=values, interpolation=table.interpolation)
            _require_short(max(map(len, problem.tables[name].values.values())))


def _read(path: Path, name: str, table: TableConfig, coordinates: tuple[str, ...]) -> dict[str, list[float]]:
    from pinnsweep.datafiles import Request, read_table  # Planning other problems needs no NumPy.

    for stray in sorted(table.columns.keys() - {name, *coordinates}):
        raise InputError(
            f"columns: '{stray}' is no coordinate, nor the table; {suggestion(stray, [*coordinates, name])}"
        )
    optional = frozenset(coordinates if len(coordinates) > 1 else ())
    request = Request(coordinates, (name,), tuple(sorted(table.columns.items())), tuple(table.axes or ()), optional)
    with under(str(path)):
        columns = read_table(path, request).columns
        _require_short(len(columns[name]))
    return {label: column.tolist() for label, column in columns.items()}


def _require_short(rows: int) -> None:
    if rows > MAX_TABLE_ROWS:
        raise InputError(f"it has {rows:,} rows, and the limit is {MAX_TABLE_ROWS:,}; thin it out")
