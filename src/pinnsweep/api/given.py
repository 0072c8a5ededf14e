"""A problem and a study's keys as a Python caller gives them, checked as a config's are."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pinnsweep.config.load import validated
from pinnsweep.config.schema import Config
from pinnsweep.errors import InputError

GIVEN = "_given"
"""The name of the study, and of a problem or an optimizer that is written out."""
_REWORDINGS = (
    (rf"^problems\.{GIVEN}, ([^:]*?)\.([a-z_]{{2,}}[^:]*)", r"\2, with \1"),
    (rf"^studies\.{GIVEN}\.seeds\[0\]", "seed"),
    (rf"^(problems|studies)\.{GIVEN}\.|^studies\.{GIVEN}: ", ""),
    (rf"^(problem|optimizer)s\.{GIVEN}\b", r"\1"),
    (rf"\b{GIVEN}\b", "the problem"),
)


def given(problem: object, /, **keys: object) -> Config:
    """`problem` is a built-in name, or a dict in the config's language. An `optimizer` may be a list of stages."""
    own, study = {}, {key: as_yaml(value) for key, value in keys.items()}
    if not isinstance(problem, str):
        own["problems"], problem = {GIVEN: as_yaml(problem)}, GIVEN
    stages = study.get("optimizer")
    if isinstance(stages, dict) or (isinstance(stages, list) and any(isinstance(each, dict) for each in stages)):
        own["optimizers"], study["optimizer"] = {GIVEN: stages}, GIVEN
    with in_callers_terms():
        return validated(own | {"studies": {GIVEN: study | {"problem": [problem]}}})


@contextmanager
def in_callers_terms() -> Iterator[None]:
    """Errors name the caller's own keys, and not those of the config around them."""
    try:
        yield
    except InputError as error:
        message = str(error)
        for pattern, replacement in _REWORDINGS:
            message = re.sub(pattern, replacement, message, flags=re.MULTILINE)
        raise InputError(message) from None


def as_yaml(value: object) -> object:
    """Python has more ways to write a list, a number or a file's name."""
    if isinstance(value, Mapping):
        return {key: as_yaml(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_yaml(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value
