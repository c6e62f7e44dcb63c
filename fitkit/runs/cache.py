"""Records as files in a run folder, each named for a digest of all that it depends on."""

import hashlib
import json
import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from fitkit.errors import InputError
from fitkit.runs.record import Record
from fitkit.saving import write

FORMAT = 1
R = TypeVar("R", bound=Record)


def digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()


def file_name(label: str, key: str) -> str:
    safe = re.sub(r"[^\w.=-]+", "_", label).strip("._-")[:50]
    return f"{safe or 'fit'}-{key[:12]}.json"


def checksum(fields: dict[str, Any]) -> str:
    return _checksum_of(_as_lines(fields))


def _as_lines(fields: dict[str, Any]) -> list[str]:
    return [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items()]


def _checksum_of(lines: list[str]) -> str:
    return hashlib.sha256(("{" + ", ".join(lines) + "}").encode()).hexdigest()[:16]


def write_record(path: Path, record: Record) -> None:
    """Each field gets a line, so that the file can be read by eye."""
    lines = _as_lines({"format": FORMAT} | record.as_json())
    lines += _as_lines({"checksum": _checksum_of(lines)})
    write(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_fields(path: Path) -> dict[str, Any]:
    """A record's file as plain JSON, once it is known to be whole."""
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        found, written = fields["format"], fields.pop("checksum")
        if found > FORMAT:
            raise InputError(f"{path} has format {found}, from a newer fitkit. Upgrade fitkit to open it.")
        if written == checksum(fields):
            return fields
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise InputError(f"{path} is damaged or was edited.")


def read_record(path: Path, kind: type[R]) -> R:
    try:
        return kind.model_validate(read_fields(path))
    except ValidationError:
        raise InputError(f"{path} is damaged or was edited.") from None


@dataclass(frozen=True)
class Cache:
    """Without a folder, it finds nothing and keeps nothing."""

    folder: Path | None
    used: set[str] = field(default_factory=set)  # the files that the run has asked for

    def find(self, name: str, kind: type[R]) -> R | None:
        self.used.add(name)
        if self.folder and (self.folder / name).exists():
            try:
                return read_record(self.folder / name, kind)
            except InputError as error:
                logging.getLogger("fitkit").warning(f"{error} That work is being done again.")
        return None

    def keep(self, name: str, record: R) -> R:
        if self.folder:
            write_record(self.folder / name, record)
        return record
