"""What a network is compared with. Each kind of reference estimates its own error."""

from pathlib import Path

import numpy as np

from pinnsweep.checkpoint.arrays import read_arrays, remade_if_damaged, write_arrays
from pinnsweep.problem.model import Problem
from pinnsweep.records.codec import from_json, to_json
from pinnsweep.records.reference import ReferenceRecord
from pinnsweep.reference.base import Reference
from pinnsweep.reference.choice import build_reference, checked_kind
from pinnsweep.reference.forward import AtConstants
from pinnsweep.reference.kinds import reference_class

__all__ = [
    "build_reference",
    "checked_kind",
    "read_reference",
    "read_stored",
    "record_of",
    "reference_class",
    "restored",
    "write_reference",
]


def record_of(kind: str, reference: Reference) -> ReferenceRecord:
    return ReferenceRecord(kind, reference.description, reference.accuracy, reference.notes, reference.estimates)


def write_reference(path: Path, kind: str, reference: Reference) -> None:
    write_arrays(path, "reference", reference.arrays, to_json(record_of(kind, reference)))


def read_stored(path: Path) -> tuple[dict[str, np.ndarray], ReferenceRecord]:
    with remade_if_damaged(path):
        arrays, text = read_arrays(path, "reference")
    return arrays, from_json(ReferenceRecord, text)


def restored(problem: Problem, arrays: dict[str, np.ndarray], record: ReferenceRecord) -> Reference:
    kind = reference_class(record.kind)
    reference = AtConstants(problem, arrays, kind) if "starts" in arrays else kind(problem, arrays)
    reference.description, reference.notes = record.description, record.notes
    return reference


def read_reference(path: Path, problem: Problem) -> Reference:
    return restored(problem, *read_stored(path))
