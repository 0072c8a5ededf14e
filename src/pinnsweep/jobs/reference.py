"""Builds one problem's reference."""

import logging
from pathlib import Path
from typing import Any

from pinnsweep.config import layout
from pinnsweep.errors import InputError
from pinnsweep.files import file_digest
from pinnsweep.problem.build import parse_problem
from pinnsweep.reference import build_reference, write_reference

log = logging.getLogger("pinnsweep")


def run(spec: dict[str, Any]) -> None:
    problem = parse_problem(spec["problem"])
    try:
        kind, reference = build_reference(problem)
    except InputError as error:
        raise InputError(f"problems.{spec['name']}.{error}") from None
    if spec["content"] and file_digest(path := Path(problem.source["reference"]["file"])) != spec["content"]:
        raise InputError(f"{path} changed after this run was planned; run again")
    write_reference(layout.reference(spec["key"]), kind, reference)
    log.info("%s: %s, with estimated errors %s", spec["name"], reference.description, reference.accuracy)
