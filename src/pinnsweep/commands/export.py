"""Writes a checkpoint's model as C or ONNX."""

from pathlib import Path

from pinnsweep.checkpoint.store import read_checkpoint
from pinnsweep.export import export


def run(checkpoint: Path, file: Path, load: float | None) -> None:
    export(read_checkpoint(checkpoint), file, load)
    print(f"wrote {file}")
