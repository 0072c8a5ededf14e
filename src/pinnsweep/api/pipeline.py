"""Runs the pipeline for a Python caller, as a process of its own: Snakemake takes over the folder and the signals."""

import io
import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from pinnsweep.api.given import as_yaml
from pinnsweep.api.results import Results
from pinnsweep.config.load import DEFAULT_CONFIG, validated
from pinnsweep.config.schema import ProblemConfig
from pinnsweep.config.yaml_file import read_yaml
from pinnsweep.errors import InputError, RunError, excerpt, under
from pinnsweep.files import digest, write_bytes
from pinnsweep.plan.bar import progress_bar
from pinnsweep.store import STORE

BAD_INPUT = 2
_PROGRESS = '{"share"'


def run(
    config: str | os.PathLike[str] | Mapping[str, object] = DEFAULT_CONFIG,
    folder: str | os.PathLike[str] = ".",
    cores: int | None = None,
    flags: Sequence[str] = (),
) -> Results:
    """Runs a config's studies in `folder`, by default on all cores. `flags` go to Snakemake.

    Whatever is finished there already is kept, so a second call after Ctrl-C goes on where the first stopped.
    """
    if cores is not None and not (str(cores).isdigit() and int(cores) > 0):
        raise InputError(f"cores: give a whole number from 1 up, not {excerpt(cores)}")
    if isinstance(flags, str):
        raise InputError('flags: give a list, such as ["--profile", "slurm"]')
    folder = Path(folder).expanduser().absolute()
    if isinstance(config, str | os.PathLike):
        path = Path(config).expanduser().absolute()
        with under(str(config)):
            data = read_yaml(path)
    else:
        path = _saved(data := as_yaml(config), folder)
    folder.mkdir(parents=True, exist_ok=True)
    # With --directory, the paths that it prints are whole.
    _follow([str(path), "--directory", str(folder), *(["--cores", str(cores)] if cores else []), *flags], folder)
    if not (studies := [name for name in map(str, data["studies"]) if (folder / STORE.summary(name)).exists()]):
        raise InputError("flags: with these, no study is finished; for a dry run or the like, use the command line")
    return Results(folder, studies)


def _saved(data: Any, folder: Path) -> Path:
    """Beside the results, where `pinnsweep prune` finds it. Its files stay those that the caller means."""
    validated(data, folder)
    data = data | {"problems": {name: _anchored(each) for name, each in data.get("problems", {}).items()}}
    yaml, text = YAML(pure=True), io.StringIO()
    yaml.dump(data, text)
    path = folder / STORE.root / "configs" / f"{digest(text.getvalue())}.yaml"
    write_bytes(path, text.getvalue().encode(), durable=True)
    return path


def _anchored(written: object) -> object:
    problem = ProblemConfig.model_validate(written)
    for each in (problem.reference, *problem.data, *problem.tables.values()):
        if each and each.file and Path(each.file).exists():
            each.file = str(Path(each.file).absolute())
    return as_yaml(problem.model_dump(by_alias=True, exclude_defaults=True))


def _follow(arguments: list[str], folder: Path) -> None:
    command, said = [sys.executable, "-P", "-m", "pinnsweep", "run", *arguments], []
    # In a session of its own, it gets Ctrl-C once, from here, in a terminal as in a notebook.
    with (
        subprocess.Popen(
            command, cwd=folder, env=os.environ | {"PINNSWEEP_PROGRESS": "json"}, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8",
        ) as process,
        progress_bar("Running") as show,
    ):  # fmt: skip
        try:
            for line in process.stderr or ():
                if line.startswith(_PROGRESS):
                    show(json.loads(line)["share"])
                else:
                    said.append(line.removeprefix("pinnsweep: "))
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGINT)
            process.communicate()
            raise
    if process.returncode:
        raise (InputError if process.returncode == BAD_INPUT else RunError)("".join(said).strip())
    sys.stderr.writelines(said)
