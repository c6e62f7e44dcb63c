"""A model's code, followed into the user's own modules: to tell when it changes, and to send it to workers.

Both work on the code that is loaded, not on files, which may have been edited since.
"""

import dis
import hashlib
import io
import marshal
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
from numba.extending import is_jitted

from fitkit.contract.local_modules import IN_USE, Among, LocalModules, is_installed, is_users_file
from fitkit.contract.model import Model
from fitkit.errors import InputError
from fitkit.runs.own_code import code_behind
from fitkit.simd.user_code import names_in

CACHED = type(lru_cache(int))  # a function under functools.lru_cache or functools.cache


def _is_users_module(module: ModuleType) -> bool:
    """Whether it is a script, a notebook or a local file, and not installed."""
    places = [file] if (file := vars(module).get("__file__")) else vars(module).get("__path__", ())
    return module.__name__ == "__main__" or any(is_users_file(Path(place)) for place in places)


def _is_users(name: str | None) -> bool:
    module = sys.modules.get(name or "")
    return module is None or _is_users_module(module)


def _steps(code: CodeType) -> list[tuple[str, object]]:
    """The instructions with their values. No instruction loads a docstring, so it is left out."""
    steps = [(step.opname, step.argval) for step in dis.get_instructions(code)]
    return [(name, sorted(map(repr, x)) if isinstance(x, frozenset) else x) for name, x in steps]


def _imports(code: CodeType) -> Iterator[tuple[str, tuple[str, ...], int]]:
    """What some code imports as it runs: each module, the names taken from it, and its leading dots."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield step.argval, names.argval or (), level.argval
        elif step.opname == "LOAD_CONST" and names.argval in ("import_module", "__import__"):
            yield str(step.argval), (), 0
    for part in code.co_consts:
        if isinstance(part, CodeType):
            yield from _imports(part)


class _Describer(pickle.Pickler):
    """Pickles what code does and not where it stands. The result is for hashing, and cannot be loaded."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()  # the user's own that it met
        self.imported: set[str] = set()  # the top-level ones among those that functions import as they run

    def reducer_override(self, thing: Any) -> Any:
        facts = self._facts(thing)
        return NotImplemented if facts is None else (list, (), facts)  # as state, which may refer back

    def _facts(self, thing: Any) -> object:
        if isinstance(thing, CodeType):
            return _steps(thing), thing.co_varnames
        if isinstance(thing, ModuleType):
            if not self._follow(thing.__name__):
                return thing.__name__, str(vars(thing).get("__version__"))
            return [(name, value) for name, value in vars(thing).items() if not name.startswith("__")]
        if isinstance(thing, FunctionType) and (self._follow(thing.__module__) or "<" in thing.__qualname__):
            used = {
                name: thing.__globals__[name]
                for name in names_in(thing.__code__)
                if name in thing.__globals__
            }
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            defaults = thing.__defaults__, thing.__kwdefaults__
            return thing.__code__, used, cells, defaults, self._imported_by(thing)
        if isinstance(thing, FunctionType):  # Pickle would refuse one that is not found under its own name.
            module = thing.__module__
            return thing.__qualname__, code_behind(module) if module.startswith("fitkit.") else module
        if isinstance(thing, type) and self._follow(thing.__module__):
            members = [
                (name, value) for name, value in vars(thing).items() if callable(value) or name[0] != "_"
            ]
            return thing.__bases__, members
        if isinstance(thing, property):
            return (thing.fget,)
        if isinstance(thing, staticmethod | classmethod):
            return (thing.__func__,)
        if isinstance(thing, CACHED):
            return (thing.__wrapped__,)
        return (thing.py_func,) if is_jitted(thing) else None

    def _imported_by(self, function: FunctionType) -> list[ModuleType]:
        """Load the user's modules that a function would import when it is called."""
        found = []
        for name, taken, level in _imports(function.__code__):
            if level or not is_installed(name.partition(".")[0]):
                with suppress(Exception):  # the function will meet the same error, and may expect it
                    found.append(module := __import__(name, function.__globals__, None, taken, level))
                    if _is_users_module(module):
                        self.imported.add(module.__name__.partition(".")[0])
        return found

    def _follow(self, module: str | None) -> bool:
        if users := _is_users(module):
            self.modules.add(module or "")
        return users


def _describe(*functions: Callable[..., Any]) -> tuple[str, _Describer]:
    file = io.BytesIO()
    describer = _Describer(file)
    with ExitStack() as stack:
        for modules in {x.modules for x in functions if isinstance(x, Among)}:
            stack.enter_context(modules.in_place())
        try:
            describer.dump([x.function if isinstance(x, Among) else x for x in functions])
        except Exception:  # it holds something that cannot be compared, so it never counts as unchanged
            return uuid.uuid4().hex, describer
    return hashlib.sha256(file.getvalue()).hexdigest(), describer


def fingerprint(model: Model) -> str:
    """A digest of how a model learns: its functions, and all the values and local code that they use."""
    return _describe(model.start, model.advance)[0] + " single" * model.single


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


def _among(modules: LocalModules, fields: dict[str, Any]) -> Model:
    return modules.around(Model(**fields))


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Also sends by value what cloudpickle would send by name: local modules, and cached functions."""

    def __init__(self, file: io.BytesIO, model: Model, imported: LocalModules | None) -> None:
        super().__init__(file)
        self.model, self.imported = model, imported

    def reducer_override(self, thing: Any) -> Any:
        if thing is self.model and self.imported:
            return _among, (self.imported, vars(thing))
        if isinstance(thing, ModuleType) and thing.__name__ != "__main__" and _is_users_module(thing):
            held = {x: value for x, value in vars(thing).items() if x not in ("__builtins__", "__loader__")}
            return ModuleType, (thing.__name__,), held | {"__spec__": None}
        if isinstance(thing, CodeType):  # cloudpickle would drop the file's name, which messages need
            return marshal.loads, (marshal.dumps(thing),)
        if isinstance(thing, CACHED) and _is_users(thing.__module__):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        return super().reducer_override(thing)


@contextmanager
def _by_value(module: ModuleType) -> Iterator[None]:
    """Have cloudpickle send a module's functions and classes whole, and then leave its list as it was."""
    with ExitStack() as afterwards:
        with suppress(ValueError):  # which says that the user has not registered it
            cloudpickle.unregister_pickle_by_value(module)
            afterwards.callback(cloudpickle.register_pickle_by_value, module)
        cloudpickle.register_pickle_by_value(module)
        afterwards.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def packed(thing: object, model: Model) -> bytes:
    """A pickle that carries the model's local modules along. A worker's own copies could be stale."""
    file = io.BytesIO()
    with IN_USE, ExitStack() as stack:  # the lock also guards cloudpickle's list, which all threads share
        found = _describe(model.parameters, model.start, model.advance)[1]
        for name in found.modules & sys.modules.keys() - {"__main__"}:
            stack.enter_context(_by_value(sys.modules[name]))
        names = found.imported - (model.start.modules.names if isinstance(model.start, Among) else set())
        loaded = {name: x for name, x in list(sys.modules.items()) if name.partition(".")[0] in names}
        try:
            _Packer(file, model, LocalModules(None, frozenset(names), loaded) if names else None).dump(thing)
        except Exception as error:
            raise InputError(f"A model cannot be sent to other processes ({error}). Use --jobs 1.") from None
    return file.getvalue()
