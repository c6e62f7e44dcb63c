"""A folder that knows which files fitkit wrote. Nothing else in it is ever replaced or deleted.

A ledger holds a digest of each file as it was written. A file is fitkit's only while it still has that
digest, so one that the user has edited becomes theirs.
"""

import hashlib
import os
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from filelock import FileLock
from pydantic import Field

from fitkit.errors import InputError, listed
from fitkit.runs.cache import read_record, write_record
from fitkit.runs.record import Record
from fitkit.saving import all_or_none, check_folder, write

Files = Mapping[str, bytes | None]  # by their paths within a folder; None for one that must not be there
Vouching = Callable[[Path, str], bool]  # says of a file in a folder, which no ledger knows, if it is fitkit's


class Drawing(Record):
    """Some files that were made together, such as one figure's, and need not be made again."""

    key: str  # a digest of all that they depend on
    files: list[str]
    layout: Any = None  # what a page must know to place a figure


class Ledger(Record):
    digests: dict[str, list[str]] = Field(default={})  # a file has two while it is being replaced
    drawings: dict[str, Drawing] = Field(default={})


def content_digest(content: bytes) -> str:
    """Line ends do not count, because git may change them when a folder is shared."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


@dataclass(frozen=True)
class Folder:
    path: Path
    inputs: Collection[str] = ()  # the files that were read, which no output may replace
    from_earlier_release: Vouching = lambda folder, name: False
    ledger_folder: str = "drawn"

    @classmethod
    def around(cls, file: Path, inputs: Collection[str], from_earlier_release: Vouching) -> Self:
        """For a single file that goes among the user's own, where the ledger is kept out of sight."""
        return cls(file.parent, inputs, from_earlier_release, ".fitkit")

    @cached_property
    def _lock(self) -> AbstractContextManager[object]:
        """Some network drives have no locks. Files are still written whole there, so work goes on without."""
        folder = self.path / self.ledger_folder
        probe = folder / f".{uuid.uuid4().hex}.lock"  # nobody else can hold this one
        try:
            with FileLock(probe, timeout=0):
                return FileLock(folder / "fitkit.lock")
        except (OSError, NotImplementedError):
            return nullcontext()
        finally:
            probe.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make any other run that is about to write here wait."""
        check_folder(self.path / self.ledger_folder)
        with self._lock:
            yield

    @property
    def _ledger_file(self) -> Path:
        return self.path / self.ledger_folder / "fitkit.json"

    def ledger(self) -> Ledger:
        """Without a sound ledger, no file is known to be fitkit's."""
        try:
            return read_record(self._ledger_file, Ledger)
        except InputError:
            return Ledger()

    def check(self, names: Iterable[str]) -> None:
        """Refuse to go on if writing any of these files could lose something."""
        if self.path.is_file():
            raise InputError(f"Cannot write in {self.path}: it is a file. Choose another folder with --out.")
        ledger, names = self.ledger(), list(names)
        for path in (self.path / name for name in names):
            if path.exists() and any(Path(x).exists() and path.samefile(x) for x in self.inputs):
                raise InputError(
                    f"{path} is one of the input files, and would be lost. Choose another --out."
                )
        obstacles = {self._obstacle(name, ledger) for name in names}
        clashes = sorted(path for path in obstacles if path)
        if clashes:
            which = "that file" if len(clashes) == 1 else "those files"
            raise InputError(
                f"This would replace {listed(clashes)}, which fitkit did not write, or which changed since. "
                f"Choose another --out, or move or delete {which}."
            )

    def _obstacle(self, name: str, ledger: Ledger) -> Path | None:
        """What stands in the way of a file: itself, or a file in the place of its subfolder."""
        path = self.path / name
        if os.path.lexists(path.parent) and not path.parent.is_dir():
            return path.parent
        return path if os.path.lexists(path) and not self._owns(name, ledger) else None

    def _owns(self, name: str, ledger: Ledger) -> bool:
        path = self.path / name
        if path.is_symlink() or not path.is_file():
            return False
        if name in ledger.digests:
            return self._is_intact(name, ledger) or path.stat().st_size == 0
        return self.from_earlier_release(self.path, name)

    def _is_intact(self, name: str, ledger: Ledger) -> bool:
        path = self.path / name
        return path.is_file() and content_digest(path.read_bytes()) in ledger.digests.get(name, ())

    def current_drawings(self, keys: Mapping[str, str]) -> dict[str, Drawing]:
        """Those of some drawings that still have these keys, and all of their files."""
        ledger = self.ledger()
        return {
            name: drawing
            for name, drawing in ledger.drawings.items()
            if drawing.key == keys.get(name) and all(self._is_intact(x, ledger) for x in drawing.files)
        }

    def write(self, files: Files, drawings: Mapping[str, Drawing] | None = None) -> None:
        """Write all of the files or none. One that must not be there is deleted only if it is fitkit's."""
        with self.locked():
            ledger = self.ledger()
            new = {name: content for name, content in files.items() if content is not None}
            self.check(name for name, content in new.items() if not self._holds(name, content))
            stale = [name for name in files if name not in new and self._may_delete(name, ledger)]
            # An empty list says that no version of a file is fitkit's, whatever an earlier release did.
            digests = {name: [content_digest(new[name])] if name in new else [] for name in files}
            # If the run is killed halfway, each file is either as it was or as it will be.
            either = {name: [*ledger.digests.get(name, ()), *x] for name, x in digests.items()}
            for name in (x for x in (*new, *stale) if (self.path / x).is_file()):
                either[name].append(content_digest((self.path / name).read_bytes()))
            write_record(self._ledger_file, Ledger(digests=ledger.digests | either))
            with all_or_none():
                for name in (*new, *stale):
                    write(self.path / name, new.get(name))
            drawn = ledger.drawings | dict(drawings or {})
            write_record(self._ledger_file, Ledger(digests=ledger.digests | digests, drawings=drawn))

    def _holds(self, name: str, content: bytes) -> bool:
        return (self.path / name).is_file() and (self.path / name).read_bytes() == content

    def _may_delete(self, name: str, ledger: Ledger) -> bool:
        path = self.path / name
        return self._owns(name, ledger) and not any(
            Path(x).exists() and path.samefile(x) for x in self.inputs
        )
