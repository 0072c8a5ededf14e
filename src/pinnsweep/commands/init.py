"""Makes a working folder for the installed workflow."""

import shlex
from pathlib import Path

from pinnsweep.errors import InputError
from pinnsweep.files import workflow_folder, write_bytes


def run(folder: Path) -> None:
    starter, workflow = Path(__file__).parent / "starter", workflow_folder()
    sources = {
        "Snakefile": starter / "Snakefile",
        "config.yaml": starter / "config.yaml",
        "profiles/default/config.yaml": workflow / "profiles/default/config.yaml",
        "slurm/config.yaml": workflow / "workflow/profiles/slurm/config.yaml",
    }
    if (folder / "Snakefile").exists() and (folder / "Snakefile").read_bytes() != sources["Snakefile"].read_bytes():
        raise InputError(f"{folder} has a Snakefile of its own; choose another folder")
    for name, source in sources.items():
        if (folder / name).exists():
            print(f"kept {folder / name}")
        else:
            write_bytes(folder / name, source.read_bytes())
    print(f"Edit {folder / 'config.yaml'}, then:\n  cd {shlex.quote(str(folder))}\n  pinnsweep run")
