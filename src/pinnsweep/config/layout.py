"""Where everything lies, relative to the working folder."""

from pathlib import Path

RESULTS = Path("results")
CHECKPOINTS = RESULTS / "checkpoints"
MEASUREMENTS = RESULTS / "measurements"
REFERENCES = RESULTS / "references"
STUDIES = RESULTS / "studies"
WORK = RESULTS / "work"
REPORT = RESULTS / "report.html"
CLAIMS = RESULTS / "claims.csv"
TABLES = ("runs", "quantities", "sizes", "reach", "generalization", "markov", "tests")
AXES = ("problem", "width", "depth", "activation", "optimizer", "points", "sampler", "train_on")


def checkpoint_name(seed: int) -> str:
    return f"seed-{seed}.safetensors"


def measurement_name(seed: int) -> str:
    return f"seed-{seed}.json"


def checkpoint(cell: str, seed: int) -> Path:
    return CHECKPOINTS / cell / checkpoint_name(seed)


def measurement(key: str, seed: int) -> Path:
    return MEASUREMENTS / key / measurement_name(seed)


def reference(key: str) -> Path:
    return REFERENCES / f"{key}.safetensors"


def spec(job: str) -> Path:
    """All that a job reads of the config. Its name is a hash of its content."""
    return WORK / "specs" / f"{job}.json"


def done(rule: str, job: str) -> Path:
    return WORK / rule / f"{job}.done"


def latest(study: str) -> Path:
    """Names the spec that last made a study's tables or, for the study "", the report."""
    return WORK / "latest" / f"made-{study}.json"
