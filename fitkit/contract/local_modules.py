"""The modules beside a model's file. Each model has its own, which Python sees only while that model runs.

Python keeps one module of each name, and never reads it again. Two folders' `helper.py` would then be
confused, and an edit would go unnoticed.
"""

import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from fitkit.contract.model import Model
from fitkit.sources import PACKAGE

STANDARD_LIBRARY = sysconfig.get_path("stdlib")
IN_USE = threading.RLock()  # all threads share sys.modules


def is_users_file(file: Path) -> bool:
    installed = file.is_relative_to(STANDARD_LIBRARY) or file.is_relative_to(PACKAGE)
    return not installed and not {"site-packages", "dist-packages"} & set(file.parts)


def is_installed(name: str) -> bool:
    """Whether a top-level name belongs to Python or to an installed package."""
    if name in sys.stdlib_module_names or name == PACKAGE.name:
        return True
    spec = PathFinder.find_spec(name)
    places = [spec.origin] if spec and spec.origin else spec and spec.submodule_search_locations
    return not all(is_users_file(Path(place)) for place in places or ())


class _FromSource(SourceFileLoader):
    def get_code(self, name: str) -> CodeType:
        """Saved bytecode would hide an edit that keeps a file's size and falls within the same second."""
        return self.source_to_code(self.get_data(self.path), self.path)


@dataclass(frozen=True, eq=False)
class LocalModules:
    folder: str | None  # None if all are loaded already
    names: frozenset[str]  # at the top level
    loaded: dict[str, ModuleType] = field(default_factory=dict)

    @classmethod
    def beside(cls, file: Path) -> "LocalModules":
        folder = file.resolve().parent
        names = {x.stem for x in folder.iterdir() if x.suffix == ".py" or (not x.suffix and x.is_dir())}
        own = (name for name in names - {"__main__"} if name.isidentifier() and not is_installed(name))
        return cls(str(folder), frozenset(own))

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Python asks this of every entry in `sys.meta_path`."""
        if not self.folder or name.partition(".")[0] not in self.names:
            return None
        return FileFinder(next(iter(path or ()), self.folder), (_FromSource, [".py"])).find_spec(name)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        with IN_USE:
            others, extra = self._withdrawn(), [self.folder] if self.folder else []
            sys.modules.update(self.loaded)
            sys.meta_path.insert(0, self)
            sys.path += extra  # for compiled extensions, which `find_spec` leaves to Python
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                for folder in set(extra) & set(sys.path):
                    del sys.path[-1 - sys.path[::-1].index(folder)]
                self.loaded.update(self._withdrawn())
                sys.modules.update(others)

    def _withdrawn(self) -> dict[str, ModuleType]:
        """Take the modules that have these names out of Python's sight, with their submodules."""
        names = [name for name in self.names if name in sys.modules]
        if packages := tuple(f"{name}." for name in names if hasattr(sys.modules[name], "__path__")):
            names += [name for name in list(sys.modules) if name.startswith(packages)]
        return {name: sys.modules.pop(name) for name in names}

    def around(self, model: Model) -> Model:
        """The same model, with these modules in place whenever its code runs."""
        functions = {name: Among(self, getattr(model, name)) for name in ("parameters", "start", "advance")}
        return replace(model, **functions)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Among:
    """A function that runs among its own modules."""

    modules: LocalModules
    function: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        with self.modules.in_place():
            return self.function(*arguments)
