"""The `pinnsweep` command. Running studies is Snakemake's job."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from pinnsweep import __version__
from pinnsweep.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("pinnsweep", description="Run the studies with `snakemake --cores 8`.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="make a working folder")
    init.add_argument("folder", type=Path)
    check = commands.add_parser("check", help="validate a config, and print its grid and cost")
    check.add_argument("config", type=Path, nargs="?", default=Path("config.yaml"))
    prune = commands.add_parser("prune", help="list the checkpoints that none of the configs uses")
    prune.add_argument("configs", type=Path, nargs="*", help="by default, all that have run in this folder")
    prune.add_argument("--remove", action="store_true", help="remove them too")
    arguments = vars(parser.parse_args(argv))
    try:
        import_module(f"pinnsweep.commands.{arguments.pop('command')}").run(**arguments)
    except (InputError, OSError) as error:
        print(f"pinnsweep: {error}", file=sys.stderr)
        return 1
    return 0
