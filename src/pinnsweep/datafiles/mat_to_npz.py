"""A script: a .mat file on standard input becomes an .npz file on standard output."""

import io
import sys
import zipfile

import numpy as np
from scipy.io import loadmat


def convert(content: bytes) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, value in loadmat(io.BytesIO(content)).items():
            if not name.startswith("__"):
                plain = isinstance(value, np.ndarray) and not value.dtype.hasobject
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, value if plain else np.array(""))
    return result.getvalue()


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(convert(sys.stdin.buffer.read()))
    except NotImplementedError:
        sys.exit("MATLAB's 7.3 format is not read; save it with -v7")
    except Exception as error:
        sys.exit(f"it is damaged, or of another format ({str(error)[:200]})")
