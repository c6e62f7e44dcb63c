"""The runs that a folder has seen. Each has a file in `history`, with its result and its list of files."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fitkit.runs.cache import checksum, read_fields, write_record
from fitkit.runs.record import Record

REVISION = 3  # of what a run's result holds; `migration` brings earlier ones up to it


class StoredRun(Record):
    kind: str
    revision: int = REVISION
    files: list[str]  # every saved piece of work that the run used
    fits: list[str]  # those of them that complete its result, as its field `fits`
    result: dict[str, Any] | None


class Entry(NamedTuple):
    number: int  # counts the runs in their order
    kind: str
    path: Path


def entries(folder: Path) -> list[Entry]:
    """The oldest first."""
    names = (re.fullmatch(r"(\d+)-([a-z]+)-[0-9a-f]{8}\.json", x.name) for x in folder.glob("history/*"))
    return sorted(Entry(int(x[1]), x[2], folder / "history" / x[0]) for x in names if x)


def save_run(
    folder: Path,
    kind: str,
    result: Record | None,
    fits: Mapping[str, Record],
    files: Collection[str] = (),
    number: int | None = None,
) -> None:
    """Add a run as the latest, or at `number`, while the folder is locked. `fits` go into files of their own.

    Repeating the latest run adds nothing.
    """
    for name, fit in fits.items():
        if number is None:  # a run that is being put into the history afterwards has its files already
            write_record(folder / name, fit)
    used = sorted({*fits, *(name for name in files if (folder / name).exists())})
    run = StoredRun(kind=kind, files=used, fits=list(fits), result=result.as_json() if result else None)
    ending = f"{kind}-{checksum(run.as_json())[:8]}.json"
    if number is None:
        last = max(entries(folder), default=Entry(0, "", Path()))
        number = last.number if last.path.name.endswith(ending) else last.number + 1
    write_record(folder / "history" / f"{number:04}-{ending}", run)


def read_run(entry: Entry) -> tuple[dict[str, Any], int]:
    """The fields of a run's result, and their revision."""
    stored = read_fields(entry.path)
    fits = [read_fields(entry.path.parents[1] / Path(name).name) for name in stored["fits"]]
    return (stored["result"] or {}) | ({"fits": fits} if fits else {}), stored.get("revision", 1)
