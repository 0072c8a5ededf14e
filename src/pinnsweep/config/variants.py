"""A study's `constants`: each choice of them makes a problem of its own."""

import re
from itertools import product
from math import prod

from pinnsweep.config.schema import MAX_VARIANTS, Config, StudyConfig
from pinnsweep.errors import InputError, excerpt, suggestion

_IN_A_PATH = str.maketrans({"/": "\u00f7", "*": "\u00d7"})


def add_variants(config: Config, study: StudyConfig) -> None:
    if (count := prod(map(len, study.constants.values()))) > MAX_VARIANTS:
        raise InputError(f"they make {count:,} combinations, and the limit is {MAX_VARIANTS}")
    for name in study.problem:
        problem = config.problems[name]
        known = [each for each in problem.constants if each not in problem.load]
        for stray in (each for each in study.constants if each not in known):
            raise InputError(f"{excerpt(stray)} is not one of the constants of {name}; {suggestion(stray, known)}")
        for values in product(*study.constants.values()):
            chosen = dict(zip(study.constants, values))
            label = ", ".join([name, *(f"{key} = {value}" for key, value in chosen.items())])
            label = re.sub(r"[^\w .,=()^+\u00f7\u00d7-]", "_", label.translate(_IN_A_PATH))  # It names files too.
            config.problems[label] = problem.model_copy(update={"constants": problem.constants | chosen})
            study.variants[label] = name
    study.problem = list(study.variants)
