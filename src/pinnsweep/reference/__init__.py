"""What a network is compared with. Each kind of reference estimates its own error."""

from importlib import import_module
from pathlib import Path
from typing import Any

from pinnsweep.checkpoint.arrays import read_arrays, remade_if_damaged, write_arrays
from pinnsweep.problem.model import Problem
from pinnsweep.reference.base import Reference, Unsuited

_CLASSES = {
    "exact": "exact.Exact",
    "file": "data.Data",
    "scipy": "ode.Ode",
    "network": "network.LargeNetwork",
    "ritz": "ritz.Ritz",
    "cole_hopf": "cole_hopf.ColeHopf",
    "cracked_bar": "cracked_bar.CrackedBar",
}


def reference_class(kind: str) -> type[Reference]:
    module, name = _CLASSES[kind].split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)


def reference_kind(problem: Problem) -> str:
    chosen: dict[str, Any] = problem.source.get("reference", {})
    if chosen:
        return chosen.get("solver", "file")
    if problem.exact:
        return "exact"
    return "scipy" if problem.dimensions == 1 and problem.equations else "network"


def build_reference(problem: Problem) -> tuple[str, Reference]:
    kind = reference_kind(problem)
    try:
        return kind, reference_class(kind).solve(problem)
    except Unsuited:
        if "reference" in problem.source:
            raise
        return "network", reference_class("network").solve(problem)


def write_reference(path: Path, kind: str, reference: Reference) -> None:
    record = {"kind": kind, "description": reference.description, "accuracy": reference.accuracy}
    write_arrays(path, "reference", reference.arrays, record)


def read_stored(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    with remade_if_damaged(path):
        return read_arrays(path, "reference")


def read_reference(path: Path, problem: Problem) -> Reference:
    arrays, record = read_stored(path)
    reference = reference_class(record["kind"])(problem, arrays)
    reference.description = record["description"]
    return reference
