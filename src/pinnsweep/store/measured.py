"""Reads measurements that a job has been promised."""

from pinnsweep.errors import InputError
from pinnsweep.records.codec import read_if_whole
from pinnsweep.records.measurement import Measurement
from pinnsweep.store import STORE


def read_measurement(key: str, seed: int) -> Measurement:
    path = STORE.measurement(key, seed)
    if (measured := read_if_whole(path, Measurement)) is None:
        raise InputError(f"{path} is missing or damaged. Run again, and it will be made anew")
    return measured
