"""The run folder of a command that was given none. Each source has its own."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

MARK = Path("drawn", "source.txt")  # has a digest of the source's path, which could hold someone's name


@contextmanager
def folder_for(out: Path | None, source: str, name: str, digest: str = "") -> Iterator[Path]:
    """`out`, or runs/NAME. If another source has that, the folder's name gains a prefix or a number."""
    if out:
        yield out
        return
    path = Path(source) / "study.toml" if Path(source, "study.toml").is_file() else Path(source)
    place = os.path.normcase(path.resolve()).removeprefix(os.path.normcase(Path.cwd().resolve()))
    mark = hashlib.sha256(os.fsencode(Path(place).as_posix())).hexdigest()[:16]
    parents = [x.name for x in path.resolve().parents if x.name not in ("", name)] if path.is_file() else []
    names = chain([name], [f"{x}-{name}" for x in parents[:1]], (f"{name}-{i}" for i in count(2)))
    signs = [f" {source} ", *filter(None, [digest])]
    folder = next(x for x in (Path("runs", x) for x in names) if _claimed(x, mark, signs))
    if folder.name != name:
        logging.getLogger("fitkit").info(
            f"{Path('runs', name)} is another source's, so this run is in {folder}."
        )
    try:
        yield folder
    finally:
        if [x for x in folder.rglob("*") if x.is_file()] == [folder / MARK]:  # the run was refused
            (folder / MARK).unlink()
            with suppress(OSError):
                os.removedirs((folder / MARK).parent)


def _claimed(folder: Path, mark: str, signs: list[str]) -> bool:
    """Take the folder if it is free, in one step, since two runs may start at once."""
    from fitkit.analyses.migration.ownership import has_runs_of_others

    file = folder / MARK
    if not file.exists() and has_runs_of_others(folder, signs):
        return False
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x") as opened:
            opened.write(mark)
    except FileExistsError:
        return file.is_file() and file.read_text() == mark
    except OSError:  # the run itself will say why it cannot write there
        pass
    return True
