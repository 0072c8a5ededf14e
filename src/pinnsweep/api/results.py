"""A working folder's finished studies."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from pinnsweep.config.vocabulary import TABLES
from pinnsweep.errors import InputError, excerpt, suggestion
from pinnsweep.records.codec import from_json, read_record
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.records.summary import Summary
from pinnsweep.store import STORE, Store
from pinnsweep.store.csv_file import read_table

if TYPE_CHECKING:
    from pinnsweep.api.model import Model
    from pinnsweep.api.truth import Truth


class Results:
    """Reads what `pinnsweep run` left in a working folder, and changes nothing there."""

    def __init__(self, folder: str | PathLike[str] = ".", studies: Iterable[str] | None = None) -> None:
        self.folder = Path(folder).expanduser().resolve()
        if self.folder.name == STORE.root.name and Store(self.folder).studies.is_dir():
            self.folder = self.folder.parent
        self._store = Store(self.folder / STORE.root)
        names = self._store.stored_studies() if studies is None else studies
        self.studies = tuple(name for name in names if self._store.summary(name).exists())
        if not self.studies:
            raise InputError(f"{folder} has no finished study; give the folder in which the pipeline ran")
        self.report = self._store.report

    def __repr__(self) -> str:
        lines = (f"{study}: {' '.join(self.verdict(study))}" for study in self.studies)
        return "\n".join([f"<Results in {self.folder}>", *lines])

    def _repr_html_(self) -> str:
        from pinnsweep.report.notebook import results_html

        return results_html([self._summary(study) for study in self.studies])

    def verdict(self, study: str) -> list[str]:
        return self._summary(study).verdict

    def table(self, study: str, name: str = "runs") -> pd.DataFrame:
        """One of the study's CSV files. Its `checkpoint` column can be loaded from any folder."""
        path = self._store.table(
            _known("study", study, self.studies), _known("table", str(name).removesuffix(".csv"), TABLES)
        )
        table = read_table(path)
        if "checkpoint" in table:
            table["checkpoint"] = [str(self.folder / each) for each in table["checkpoint"]]
        return table

    def claims(self) -> pd.DataFrame:
        if not self._store.claims.exists():
            raise InputError(f"{self._store.claims} is missing: the config has no `claims`, or the run is unfinished")
        return read_table(self._store.claims)

    def recommended(self, study: str, problem: str | None = None) -> Model:
        """The network to take away. A study of several problems has one for each."""
        from pinnsweep.api.model import Model
        from pinnsweep.checkpoint.store import read_checkpoint

        problems = self._summary(study).manifest.problems
        name = _one_of(study, problem, problems)
        path = self._store.recommended(study, name if len(problems) > 1 else None)
        if not path.exists():
            raise InputError(f"{study} recommends no network for {name}, because every seed diverged")
        return Model(read_checkpoint(path), partial(self.reference, study, name))

    def reference(self, study: str, problem: str | None = None) -> Truth:
        """What the study's networks were compared with, as `solve_reference` gives it."""
        from pinnsweep.api.truth import truth_of
        from pinnsweep.checkpoint.arrays import read_arrays

        manifest = self._summary(study).manifest
        name = _one_of(study, problem, manifest.problems)
        path = next(cell.reference for cell in manifest.cells if cell.axes.problem == name)
        arrays, text = read_arrays(self.folder / path, "reference")
        source = manifest.problems[name]
        data = [each.model_copy(update={"file": str(self.folder / each.file)}) for each in source.data]
        return truth_of(source.model_copy(update={"data": data}), arrays, from_json(ReferenceRecord, text))

    def _summary(self, study: str) -> Summary:
        path = self._store.summary(_known("study", study, self.studies))
        try:
            return read_record(path, Summary)
        except ValueError:
            raise InputError(f"{path} is damaged or from another version; run the pipeline again") from None


def _known(key: str, name: str, names: Collection[str]) -> str:
    if name not in names:
        raise InputError(f"{key}: unknown name {excerpt(name)}; {suggestion(str(name), names)}")
    return name


def _one_of(study: str, problem: str | None, problems: Collection[str]) -> str:
    if problem is None and len(problems) > 1:
        raise InputError(f"problem: {study} has several; give one of {', '.join(map(repr, problems))}")
    return next(iter(problems)) if problem is None else _known("problem", problem, problems)
