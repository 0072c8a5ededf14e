"""A whole model as one file for another runtime. docs/export.md describes both formats."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from pinnsweep.checkpoint.store import Checkpoint
from pinnsweep.errors import InputError
from pinnsweep.export.c_names import function_name
from pinnsweep.export.c_source import c_source
from pinnsweep.export.facts import facts
from pinnsweep.files import write_bytes
from pinnsweep.records.trust import Trust
from pinnsweep.solution.query import UNTRAINED, load_step


def export(
    checkpoint: Checkpoint,
    path: str | PathLike[str],
    load: float | None = None,
    trust: Callable[[], Trust | None] | None = None,
) -> None:
    """The suffix chooses the format. The load defaults to the last. `trust` is called once nothing is refused."""
    path, network = Path(path).expanduser(), checkpoint.solution
    if (suffix := path.suffix.lower()) not in (".c", ".onnx"):
        raise InputError(f"{path}: the name must end in .c or .onnx, which chooses the format")
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file")
    step = load_step(network.problem, load, UNTRAINED)
    if not np.isfinite(network.weights[step]).all():
        raise InputError("this network cannot be exported: its training diverged, and its weights are not finite")
    name = function_name(path) if suffix == ".c" else None
    stated = facts(replace(checkpoint, trust=trust()) if trust else checkpoint, step)
    if name:
        content = c_source(network, step, name, stated).encode()
    else:
        from pinnsweep.export.onnx_model import onnx_model  # Only this format pays for the import.

        content = onnx_model(network, step, stated).SerializeToString()
    write_bytes(path, content)
