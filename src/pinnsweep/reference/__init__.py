"""What a network is compared with. Each kind of reference estimates its own error."""

from importlib import import_module
from pathlib import Path

import numpy as np

from pinnsweep.checkpoint.arrays import read_arrays, remade_if_damaged, write_arrays
from pinnsweep.problem.model import Problem
from pinnsweep.records.codec import from_json, to_json
from pinnsweep.records.reference import DEFAULT_GOAL, ReferenceRecord
from pinnsweep.reference.base import Reference, Unsuited

_CLASSES = {
    "exact": "exact.Exact",
    "data": "data.Data",
    "scipy": "ode.Ode",
    "method_of_lines": "spectral.solver.Lines",
    "spectral_elements": "spectral.solver.Spectral",
    "finite_elements": "elements.solver.Elements",
    "finite_volumes": "volumes.solver.Volumes",
    "least_squares": "least_squares.LeastSquares",
    "none": "absent.Absent",
    "network": "network.LargeNetwork",
    "ritz": "ritz.Ritz",
    "cole_hopf": "cole_hopf.ColeHopf",
    "cracked_bar": "cracked_bar.CrackedBar",
}


def reference_class(kind: str) -> type[Reference]:
    module, name = _CLASSES[kind].split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)


def reference_kind(problem: Problem) -> str:
    if chosen := problem.source.reference:
        return chosen.solver or "data"
    if problem.exact:
        return "exact"
    return "scipy" if problem.dimensions == 1 and problem.equations else "network"


def build_reference(problem: Problem, goal: float = DEFAULT_GOAL) -> tuple[str, Reference]:
    kind = reference_kind(problem)
    try:
        return kind, reference_class(kind).solve(problem, goal)
    except Unsuited:
        if problem.source.reference:
            raise
        return "network", reference_class("network").solve(problem, goal)


def write_reference(path: Path, kind: str, reference: Reference) -> None:
    record = ReferenceRecord(kind, reference.description, reference.accuracy, reference.notes)
    write_arrays(path, "reference", reference.arrays, to_json(record))


def read_stored(path: Path) -> tuple[dict[str, np.ndarray], ReferenceRecord]:
    with remade_if_damaged(path):
        arrays, text = read_arrays(path, "reference")
    return arrays, from_json(ReferenceRecord, text)


def read_reference(path: Path, problem: Problem) -> Reference:
    arrays, record = read_stored(path)
    reference = reference_class(record.kind)(problem, arrays)
    reference.description, reference.notes = record.description, record.notes
    return reference
