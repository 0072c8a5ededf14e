"""Brings the records of earlier formats up to date."""

import re
from typing import Any

Record = dict[str, Any]


def migrated(record: Record) -> Record:
    return _from_format_1(record) if record["format"] == 1 else record


def _from_format_1(record: Record) -> Record:
    """It has one network, of the coordinates alone. Adam had fixed betas."""
    window = {"scaling": record.pop("scaling")}
    problem = {key: value if key == "reference" else _powers_as_read(value) for key, value in record["problem"].items()}
    for stage in record["settings"]["stages"]:
        stage |= {"beta1": 0.9, "beta2": 0.999} if stage["method"] == "adam" else {}
    return record | {"format": 2, "windows": [window], "problem": problem}


def _powers_as_read(value: Any) -> Any:
    """The network was trained with each of two raised digits in a row taken for a power of its own."""
    if isinstance(value, dict):
        return {key: _powers_as_read(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_powers_as_read, value))
    if not isinstance(value, str):
        return value
    powers = str.maketrans({"\u00b2": "^2", "\u00b3": "^3"})
    return re.sub("[\u00b2\u00b3]{2,}", lambda raised: raised[0].translate(powers), value)
