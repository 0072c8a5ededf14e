"""Builds one problem's reference."""

import logging
from pathlib import Path

from pinnsweep.errors import under
from pinnsweep.files import require_unchanged
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import build_reference, write_reference
from pinnsweep.store.specs import ReferenceSpec

log = logging.getLogger("pinnsweep")


def run(spec: ReferenceSpec, job: str) -> None:
    problem = parse_problem(spec.problem)
    with under(f"problems.{spec.name}", "."):
        kind, reference = build_reference(problem, spec.goal)
    if file := spec.problem.data_file:
        require_unchanged(Path(file), spec.content)
    write_reference(spec.reference, kind, reference)
    log.info("%s: %s, with estimated errors %s", spec.name, reference.description, reference.accuracy)
