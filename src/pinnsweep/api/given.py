"""A problem and a study's keys as a Python caller gives them, checked as a config's are."""

import os
import re
from collections.abc import Mapping

from pinnsweep.config.load import validated
from pinnsweep.config.schema import ProblemConfig, StudyConfig
from pinnsweep.errors import InputError

_NAME = "given"


def given(problem: object, **study: object) -> tuple[ProblemConfig, StudyConfig]:
    """`problem` is a built-in name, or a dict in the config's language. Errors name the caller's own keys."""
    name, own = (problem, {}) if isinstance(problem, str) else (_NAME, {_NAME: _as_yaml(problem)})
    try:
        config = validated({"problems": own, "studies": {_NAME: {"problem": [name]} | study}})
    except InputError as error:
        message = re.sub(rf"^(problems|studies)\.{_NAME}\.", "", str(error), flags=re.MULTILINE)
        raise InputError(message.replace(f"problems.{_NAME}:", "problem:")) from None
    checked = config.studies[_NAME]
    return config.problems[checked.problem[0]], checked


def _as_yaml(value: object) -> object:
    """Python has more ways to write a list, a number or a file's name."""
    if isinstance(value, Mapping):
        return {key: _as_yaml(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_yaml(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value
