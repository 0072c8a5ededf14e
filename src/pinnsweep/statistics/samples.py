"""The start of a problem's measurements, for readers who do not have its files."""

from pathlib import Path

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.problem.build import parse_problem
from pinnsweep.records.summary import DataSample

MOST_ROWS = 200


def samples(source: ProblemConfig) -> list[DataSample]:
    files, found = {f"data[{i}]": Path(each.file).name for i, each in enumerate(source.data)}, []
    for series in parse_problem(source).data:
        columns = dict(zip(source.coordinates, series.points[:MOST_ROWS].T.tolist()))
        columns[series.name] = series.values[:MOST_ROWS].tolist()
        found.append(DataSample(series.name, files[series.key], len(series.values), columns))
    return found
