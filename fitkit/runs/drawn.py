"""Remembers what a report's files were made from, so that nothing is made again that has not changed."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fitkit.errors import InputError
from fitkit.runs.cache import read_record, write_record
from fitkit.runs.record import Record


class Stamp(Record):
    key: str
    files: dict[str, str]  # each with a digest of its bytes, or "" if it must not exist


@dataclass(frozen=True)
class Drawn:
    """Some files in a run folder, under a name, and a digest of all that they depend on."""

    folder: Path
    name: str
    key: str

    @property
    def _path(self) -> Path:
        return self.folder / "drawn" / f"{self.name}.json"

    def _stamp(self, files: Iterable[str]) -> Stamp:
        paths = {name: self.folder / name for name in files}
        digests = {
            name: hashlib.sha256(x.read_bytes()).hexdigest() if x.is_file() else ""
            for name, x in paths.items()
        }
        return Stamp(key=self.key, files=digests)

    @property
    def is_current(self) -> bool:
        with suppress(InputError):
            return (saved := read_record(self._path, Stamp)) == self._stamp(saved.files)
        return False

    def remember(self, files: Iterable[str]) -> None:
        write_record(self._path, self._stamp(files))
