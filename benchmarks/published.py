"""The field's benchmark problems, and the public data files that go with them."""

import os
from pathlib import Path

from pinnsweep.config.yaml_file import read_yaml

VARIABLE = "PINNSWEEP_DATA"
"""Names the folder of the files."""
_STATED = read_yaml(Path(__file__).with_suffix(".yaml"))
PUBLISHED = {name: {key: each[key] for key in each if key != "reference"} for name, each in _STATED.items()}
"""Entries for `problems`, with no reference."""


def with_data(name):
    """The problem with its file for a reference; None if that is not there."""
    reference = _STATED[name]["reference"]
    if VARIABLE not in os.environ or not (path := Path(os.environ[VARIABLE], reference["file"])).exists():
        return None
    return PUBLISHED[name] | {"reference": reference | {"file": str(path)}}
