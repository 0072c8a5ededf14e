"""The `pinnsweep` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from pinnsweep import __version__
from pinnsweep.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("pinnsweep", description="How small can a physics-informed network be?")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "run",
        help="run a config's studies, and print their verdicts",
        usage="pinnsweep run [CONFIG] [Snakemake's flags and targets]",
        description="Runs CONFIG, or else config.yaml, into results/, on all cores. Common flags are --cores N, "
        "--dry-run, --keep-going, --directory DIR, --profile slurm and --verbose; `snakemake --help` lists the rest.",
        allow_abbrev=False,
    )
    init = commands.add_parser("init", help="make a working folder")
    init.add_argument("folder", type=Path)
    check = commands.add_parser("check", help="validate a config, and print its grid and cost")
    check.add_argument("config", type=Path, nargs="?", default=Path("config.yaml"))
    prune = commands.add_parser("prune", help="list the checkpoints that none of the configs uses")
    prune.add_argument("configs", type=Path, nargs="*", help="by default, all that have run in this folder")
    prune.add_argument("--remove", action="store_true", help="remove them too")
    export = commands.add_parser("export", help="write a trained model as C99 or ONNX")
    export.add_argument("checkpoint", type=Path)
    export.add_argument("file", type=Path, help="its suffix, .c or .onnx, chooses the format")
    export.add_argument("--load", type=float, help="for a problem with load steps; by default the last")
    known, others = parser.parse_known_args(argv)
    arguments = {"arguments": others} if known.command == "run" else vars(parser.parse_args(argv))
    arguments.pop("command", None)
    try:
        return import_module(f"pinnsweep.commands.{known.command}").run(**arguments) or 0
    except (InputError, OSError) as error:
        print(f"pinnsweep: {error}", file=sys.stderr)
        return 2 if known.command == "run" else 1  # There, 1 means that a job failed.
    except KeyboardInterrupt:
        return 130
