"""Every path and every key under results/.

A key covers the inputs of what it names, and the code that makes it. Networks alone follow
NUMERICS_VERSION instead of the code, because they are costly.
"""

import json
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pinnsweep.config.schema import ProblemConfig
from pinnsweep.config.settings import NUMERICS_VERSION, Settings
from pinnsweep.config.vocabulary import TABLES
from pinnsweep.errors import InputError
from pinnsweep.files import digest, ordered_digest, read_json, write_bytes
from pinnsweep.records.cell import Measures
from pinnsweep.records.codec import plain
from pinnsweep.records.facts import Facts
from pinnsweep.records.fit import Sweep
from pinnsweep.records.problem import without_judging, written
from pinnsweep.store.code import code_digest
from pinnsweep.store.outputs import Outputs


@dataclass(frozen=True)
class Store:
    root: Path

    # Keys

    @staticmethod
    def facts_key(source: ProblemConfig, content: str | None, train_on: Mapping[str, list[str]]) -> str:
        """`content` is the hash of the problem's data file."""
        return ordered_digest([written(source), content, train_on, code_digest("plan.inspection")])

    @staticmethod
    def network_key(facts: Facts, settings: Settings, goal: float | None) -> str:
        """All that determines the weights, and nothing else."""
        solution = digest([facts.solution, facts.content, *([goal] if goal else [])]) if facts.needs_reference else None
        return digest([NUMERICS_VERSION, facts.loss, solution, plain(settings)])

    @staticmethod
    def checkpoint_key(network: str, source: ProblemConfig) -> str:
        """Problems that share networks may still mean different things by a name, so each has its own copy."""
        return f"{network}-{digest(written(without_judging(source)))[:10]}"

    @staticmethod
    def network_of(checkpoint_key: str) -> str:
        return checkpoint_key.partition("-")[0]

    @staticmethod
    def reference_key(facts: Facts, source: ProblemConfig, goal: float | None = None) -> str:
        options = source.reference.model_dump(exclude_defaults=True) if source.reference else {}
        options["file"] = Path(source.data_file or "").name  # The report names it; its folder does not matter.
        inputs = [facts.solution, facts.whole_loss, facts.content, options, goal]
        return digest([inputs, code_digest("jobs.reference")])

    @staticmethod
    def measurement_key(checkpoint: str, reference: str, source: ProblemConfig, measures: Measures) -> str:
        inputs = [checkpoint, reference, source.quantities, plain(measures)]
        return ordered_digest([inputs, code_digest("jobs.measure")])

    @staticmethod
    def fits_key(sweep: Sweep) -> str:
        """Its measurements' keys cover the problem and the reference."""
        return digest([plain(sweep, exclude={"problem", "reference"}), code_digest("jobs.fit")])

    @staticmethod
    def job_key(rule: str, spec: str) -> str:
        """`spec` is the text that the job reads."""
        return digest([spec, code_digest(f"jobs.{rule}")])

    # Files that are named by a key

    @property
    def checkpoints(self) -> Path:
        return self.root / "checkpoints"

    @staticmethod
    def checkpoint_name(seed: int) -> str:
        return f"seed-{seed}.safetensors"

    def checkpoint(self, key: str, seed: int) -> Path:
        return self.checkpoints / key / self.checkpoint_name(seed)

    def copies(self, key: str) -> list[Path]:
        """The folders that hold the same networks as `key`'s, for whichever problem."""
        return sorted(self.checkpoints.glob(f"{self.network_of(key)}*"))

    def training_state(self, key: str, seeds: Sequence[int], copies: Iterable[Path]) -> Path:
        """Where an interrupted run left it among the `copies`, or else beside the checkpoints to come."""
        name = f".{digest(seeds)}.resume"
        left = (folder / name for folder in copies if (folder / name).exists())
        return next(left, self.checkpoints / key / name)

    def measurements(self, key: str) -> Path:
        return self.root / "measurements" / key

    @staticmethod
    def measurement_name(seed: int) -> str:
        return f"seed-{seed}.json"

    def measurement(self, key: str, seed: int) -> Path:
        return self.measurements(key) / self.measurement_name(seed)

    def fits(self, key: str) -> Path:
        return self.root / "fits" / f"{key}.json"

    def stored_fits(self) -> list[Path]:
        return sorted(self.root.glob("fits/*.json"))

    def reference(self, key: str) -> Path:
        return self.root / "references" / f"{key}.safetensors"

    def facts(self, key: str) -> Path:
        return self.root / "work" / "checked" / f"{key}.json"

    def spec(self, job: str) -> Path:
        return self.root / "work" / "specs" / f"{job}.json"

    def keep_config(self, text: bytes) -> Path:
        """A copy that no edit reaches."""
        path = self.root / "work" / "configs" / f"{digest(text.hex())}.yaml"
        write_bytes(path, text)
        return path

    def done(self, rule: str, job: str) -> Path:
        return self.root / "work" / rule / f"{job}.done"

    def lock(self, *names: str) -> Path:
        return self.root.joinpath("work", "locks", *names)

    def log(self, *names: str) -> Path:
        return self.root.joinpath("logs", *names[:-1], f"{names[-1]}.log")

    # The configs that have run here

    @property
    def _configs(self) -> Path:
        return self.root / "configs"

    def remember_config(self, files: Sequence[Path]) -> None:
        """`files` were merged into one config. Those in the working folder are named from it, so that it may move."""
        folder = Path.cwd()
        paths = [file.parent.resolve() / file.name for file in files]
        names = [str(path.relative_to(folder) if path.is_relative_to(folder) else path) for path in paths]
        if not (entry := self._configs / f"{digest(names)}.json").exists():
            write_bytes(entry, json.dumps(names).encode(), durable=True)

    def remembered_configs(self) -> list[tuple[Path, ...]]:
        """Each as those of its files that still exist."""
        found = set()
        for entry in self._configs.glob("*.json"):
            try:
                names = read_json(entry)
            except ValueError:
                raise InputError(f"{entry} is damaged; delete it, and run each config again") from None
            found.add(tuple(path for path in map(Path, names) if path.exists()))
        return sorted(found - {()})

    # Outputs at fixed paths

    @property
    def studies(self) -> Path:
        return self.root / "studies"

    def table(self, study: str, name: str) -> Path:
        return self.studies / study / f"{name}.csv"

    def summary(self, study: str) -> Path:
        return self.studies / study / "summary.json"

    def latex(self, study: str) -> Path:
        return self.studies / study / "tables.tex"

    def recommended(self, study: str, problem: str | None = None) -> Path:
        """A study of several problems has one for each."""
        return self.studies / study / (f"recommended-{problem}.safetensors" if problem else "recommended.safetensors")

    def figures(self, study: str) -> Path:
        return self.studies / study / "figures"

    def figure_index(self, study: str) -> Path:
        return self.figures(study) / "index.json"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def claims(self) -> Path:
        return self.root / "claims.csv"

    def table_outputs(self, study: str) -> Outputs:
        paths = [*(self.table(study, name) for name in TABLES), self.summary(study), self.latex(study)]
        paths += [self.recommended(study), self.recommended(study, "*")]
        folder = self.studies / study
        return Outputs(folder, tuple(path.name for path in paths), folder / ".tables.stamp")

    def figure_outputs(self, study: str) -> Outputs:
        folder = self.studies / study
        return Outputs(folder, (self.figures(study).name,), folder / ".figures.stamp", (self.table_outputs(study),))

    def report_outputs(self, studies: Iterable[str]) -> Outputs:
        shown = tuple(each for study in studies for each in (self.table_outputs(study), self.figure_outputs(study)))
        return Outputs(self.root, (self.report.name, self.claims.name), self.root / ".report.stamp", shown)

    def stored_studies(self) -> list[str]:
        """Those that have outputs here, from whichever config."""
        names = sorted(path.name for path in self.studies.glob("*") if path.is_dir())
        return [name for name in names if self.table_outputs(name).present() or self.figure_outputs(name).present()]

    def set_aside(self, paths: Iterable[Path]) -> Path:
        """Moves them into a new folder, where they keep their paths below results/."""
        now = time.strftime("%Y-%m-%d_%H.%M.%S")
        folders = (self.root / "outdated" / (f"{now}_{n}" if n else now) for n in count())
        folder = next(each for each in folders if not each.exists())
        for path in paths:
            target = folder / path.relative_to(self.root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target)
        return folder


STORE = Store(Path("results"))
"""The working folder's."""
