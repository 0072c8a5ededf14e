"""Reads named arrays: NumPy's .npz and MATLAB's .mat."""

import io
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from pinnsweep.datafiles.headings import match_headings, names_a_time, resembles
from pinnsweep.datafiles.request import MAX_BYTES, Request, require_point_limit
from pinnsweep.errors import InputError

MAX_UNPACKED_BYTES = 2 * MAX_BYTES


def read_arrays(path: Path, request: Request) -> dict[str, np.ndarray]:
    arrays = _unpacked(_as_npz(path) if path.suffix.lower() == ".mat" else path)
    labels = list(arrays)
    numeric = [i for i, array in enumerate(arrays.values()) if array.dtype.kind in "fiuc" and array.size > 1]
    request = _with_leftover(request, [labels[i] for i in numeric], labels)
    part, *more = match_headings(labels, numeric, request, {}, "array")
    if more or part.constants:
        raise InputError(f"{', '.join(part.constants)} must be an array of its own")
    columns = {
        name: _real(arrays[labels[part.columns[name]]], labels[part.columns[name]], request.allows_gaps(name))
        for name in request.names
        if name in part.columns
    }
    if len({array.shape for array in columns.values()}) > 1:
        lengths = {name: array.size for name, array in columns.items() if name in request.coordinates}
        shapes = {array.shape for name, array in columns.items() if name in request.values}
        order = _grid_order(lengths, shapes, request.axes)
        columns |= dict(zip(order, np.meshgrid(*(columns[name].ravel() for name in order), indexing="ij")))
    return {name: array.ravel() for name, array in columns.items()}


def _as_npz(path: Path) -> io.BytesIO:
    """In a process of its own, because a damaged file can crash SciPy's reader outright."""
    script = Path(__file__).with_name("mat_to_npz.py")
    with path.open("rb") as file:
        child = subprocess.run([sys.executable, "-P", script], stdin=file, capture_output=True, check=False)
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"not a readable .mat file: {said or 'it is damaged'}")
    return io.BytesIO(child.stdout)


def _unpacked(source: Path | io.BytesIO) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(entry.file_size for entry in archive.infolist()) <= MAX_UNPACKED_BYTES:
                # Reading an entry whole is what verifies its checksum.
                return {name.removesuffix(".npy"): _array(archive.read(name)) for name in archive.namelist()}
    except Exception as error:  # Damage surfaces as a dozen kinds of error, from zipfile, zlib and NumPy.
        raise InputError(f"not a readable .npz file: {str(error) or 'it is cut short'}") from None
    raise InputError(f"larger than {MAX_UNPACKED_BYTES >> 20} MiB when unpacked")


def _array(content: bytes) -> np.ndarray:
    try:
        return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except ValueError:  # Pickled objects, or no array at all: a fault only if it is asked for.
        return np.array(None)


def _with_leftover(request: Request, numeric: list[str], labels: list[str]) -> Request:
    """One value and one array left over, as with Raissi's `usol`, can only be each other."""
    name = request.values[0]
    if len(request.values) > 1 or name in dict(request.columns) or any(resembles(label, name) for label in labels):
        return request
    spare = [label for label in numeric if not any(resembles(label, each) for each in request.labels.values())]
    if len(spare) != 1 or names_a_time(spare[0]):
        return request
    return replace(request, columns=(*request.columns, (name, spare[0])))


def _real(array: np.ndarray, label: str, gaps: bool) -> np.ndarray:
    require_point_limit(array.size)
    # Spectral solvers leave an imaginary part of the size of rounding.
    if array.dtype.kind == "c" and np.abs(array.imag).max(initial=0) <= 1e-9 * np.abs(array.real).max(initial=0):
        array = array.real
    if array.dtype.kind not in "fiu" or not array.size or (np.isinf(array) if gaps else ~np.isfinite(array)).any():
        raise InputError(f"'{label}' must hold finite real numbers")
    return array.squeeze().astype(float, copy=False)


def _grid_order(lengths: dict[str, int], shapes: set[tuple[int, ...]], axes: tuple[str, ...]) -> list[str]:
    shape = min(shapes)
    if len(shapes) > 1 or sorted(shape) != sorted(lengths.values()):
        raise InputError(
            f"the values have shape {' and '.join(map(str, shapes))}, "
            f"which is no grid of the coordinates' lengths {lengths}"
        )
    if axes:
        if sorted(axes) != sorted(lengths) or tuple(lengths[name] for name in axes) != shape:
            raise InputError(f"`axes` must list {', '.join(lengths)} in the order of the values' shape {shape}")
        return list(axes)
    if len(set(shape)) < len(shape):
        raise InputError(
            f"a grid of shape {shape} could run either way; state its order, as in `axes: [{', '.join(lengths)}]`"
        )
    return sorted(lengths, key=lambda name: shape.index(lengths[name]))
