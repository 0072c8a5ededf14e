"""What a network is compared with. Each kind of reference estimates its own error."""

from importlib import import_module
from pathlib import Path

import numpy as np

from pinnsweep.checkpoint.arrays import read_arrays, remade_if_damaged, write_arrays
from pinnsweep.problem.model import Problem
from pinnsweep.records.codec import from_json, to_json
from pinnsweep.records.reference import DEFAULT_GOAL, ReferenceRecord
from pinnsweep.reference.base import Reference, Unsuited

import logging
log = logging.getLogger("pinnsweep")
GOOD_ENOUGH = 1e-3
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
    module, name = _CLASSES[kind].rsplit(".", 1)
    return getattr(import_module(f"{__name__}.{module}"), name)


def reference_kind(problem: Problem) -> str:
    """The one that is tried first."""
    if chosen := problem.source.reference:
        return chosen.solver or "data"
    if problem.exact:
        return "exact"
    return next((kind for kind in classical_kinds(problem) if not _refusal(kind, problem)), "network")


def classical_kinds(problem: Problem) -> list[str]:
    """Those that may suit a problem of this structure, the most promising first."""
    time = problem.structure.time
    if problem.dimensions == 1:
        return ["scipy"] * bool(problem.equations) + ["spectral_elements"] * (not time) + ["least_squares"]
    on_box = "method_of_lines" if time else "spectral_elements"
    # A mesh follows curves, and closes in on single points. On a smooth box, a product of axes does with less.
    is_flat = not any(problem.pieces_of(problem.domain, load).cuts.curves for load in problem.loads[-1:])
    prefers_box = is_flat and bool(time)
    kinds = [on_box, "finite_elements"] if prefers_box else ["finite_elements", on_box]
    if time:
        kinds.insert(0 if reference_class("finite_volumes").expects_shocks(problem) else 1, "finite_volumes")
    return [*kinds, "least_squares"]


def _refusal(kind: str, problem: Problem) -> str | None:
    try:
        reference_class(kind).check(problem, [problem.domain])
    except Unsuited as error:
        return str(error)
    return None


def build_reference(problem: Problem, goal: float = DEFAULT_GOAL) -> tuple[str, Reference]:
    if problem.source.reference or problem.exact:
        kind = reference_kind(problem)
        return kind, reference_class(kind).solve(problem, goal)
    solved, causes = [], []
    for kind in classical_kinds(problem):
        try:
            reference_class(kind).check(problem, [problem.domain])
            reference = reference_class(kind).solve(problem, goal)
        except Unsuited as error:
            log.info("%s: %s", kind, error)
            causes.append(f"{kind}: {error}")
            continue
        solved.append((reference.accuracy.relative, len(solved), kind, reference))
        if reference.accuracy.relative <= GOOD_ENOUGH or kind == "finite_volumes":
            break
    if solved:
        return min(solved)[2:]
    reference = reference_class("network").solve(problem, goal)
    reference.notes = (f"No classical solver could give the reference ({'; '.join(causes)}).",)
    return "network", reference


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
