"""Which of fitkit's own files lie behind a module, so that caches can tell when its code has changed."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
IMPORT = re.compile(r"^\s*from (fitkit[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _file_of(module: str) -> Path | None:
    stem = PACKAGE.parent.joinpath(*module.split("."))
    return next((x for x in (stem.with_suffix(".py"), stem / "__init__.py") if x.is_file()), None)


@cache
def _imported_by(file: Path) -> list[str]:
    """The modules that a file imports. A name that it takes from a package may be a module too."""

    def named() -> Iterator[str]:
        for module, names in IMPORT.findall(file.read_text("utf-8")):
            yield module
            yield from (f"{module}.{name}" for name in re.findall(r"\w+", names))

    return [module for module in named() if _file_of(module)]


def import_closure(module: str, leaving_out: tuple[str, ...] = ()) -> list[Path]:
    """A module's file, and those of all that it imports, without entering the packages in `leaving_out`."""
    files, due = set[Path](), [module]
    while due:
        file = _file_of(due.pop())
        assert file, f"{module} is not one of fitkit's modules"
        if file not in files:
            files.add(file)
            due += [x for x in _imported_by(file) if not x.startswith(leaving_out)]
    return sorted(files)
