"""Outputs at fixed paths. A stamp beside them says which job made them, and of what bytes they consist."""

from dataclasses import dataclass
from pathlib import Path

from pinnsweep.files import digest, file_digest, write_bytes


@dataclass(frozen=True)
class Outputs:
    """What one job writes into `folder`."""

    folder: Path
    patterns: tuple[str, ...]
    stamp: Path
    made_from: tuple["Outputs", ...] = ()

    def present(self) -> list[Path]:
        """Files and folders, the stamp among them."""
        return [path for pattern in (*self.patterns, self.stamp.name) for path in sorted(self.folder.glob(pattern))]

    def seal(self, job: str) -> None:
        write_bytes(self.stamp, self._seal(job))

    def made_by(self, job: str) -> bool:
        """Whether they are just as that job left them, and so are the stamps of what it read."""
        stamps = [self.stamp, *(source.stamp for source in self.made_from)]
        return all(stamp.is_file() for stamp in stamps) and self.stamp.read_bytes() == self._seal(job)

    def _seal(self, job: str) -> bytes:
        paths = [each for path in self.present() for each in (path, *path.rglob("*"))]
        # File managers and Snakemake leave hidden files about.
        files = [path for path in paths if path.is_file() and not path.name.startswith(".")]
        contents = {path.relative_to(self.folder).as_posix(): file_digest(path) for path in files}
        return digest([job, contents, [file_digest(source.stamp) for source in self.made_from]]).encode()
