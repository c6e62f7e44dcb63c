"""A model's code, followed into the user's own modules: to tell when it changes, and to send it to workers.

Both work on the code that is loaded, not on files, which may have been edited since.
"""

import dis
import hashlib
import io
import pickle
import sys
import threading
import uuid
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from fitkit.errors import InputError
from fitkit.models.model import Model
from fitkit.runs.own_code import theory_code
from fitkit.simulation.failures import PACKAGE, is_users_file

_REGISTRY = threading.Lock()  # cloudpickle's list of modules that travel by value is global


def _is_users(name: str | None) -> bool:
    """Whether a module is a script, a notebook or a local file, and not installed."""
    module = sys.modules.get(name or "")
    return (
        module is None or name == "__main__" or is_users_file(Path(vars(module).get("__file__") or PACKAGE))
    )


def _names(code: CodeType) -> list[str]:
    inner = (name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part))
    return [*code.co_names, *inner]


def _steps(code: CodeType) -> list[tuple[str, object]]:
    """The instructions with their values. A docstring is a constant that none of them loads, so it drops
    out."""
    steps = [(step.opname, step.argval) for step in dis.get_instructions(code)]
    return [(name, sorted(map(repr, x)) if isinstance(x, frozenset) else x) for name, x in steps]


class _Describer(pickle.Pickler):
    """Pickles what code does and not where it stands. The result is for hashing, and cannot be loaded."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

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
                name: thing.__globals__[name] for name in _names(thing.__code__) if name in thing.__globals__
            }
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            return thing.__code__, used, cells, thing.__defaults__, thing.__kwdefaults__
        if isinstance(thing, FunctionType) and thing.__module__.startswith("fitkit.models."):
            return thing.__qualname__, theory_code(thing.__module__)
        if isinstance(thing, type) and self._follow(thing.__module__):
            members = [
                (name, value) for name, value in vars(thing).items() if callable(value) or name[0] != "_"
            ]
            return thing.__bases__, members
        if isinstance(thing, property):
            return (thing.fget,)
        if isinstance(thing, staticmethod | classmethod):
            return (thing.__func__,)
        return (thing.py_func,) if type(thing).__module__.startswith("numba.core.registry") else None

    def _follow(self, module: str | None) -> bool:
        if users := _is_users(module):
            self.modules.add(module or "")
        return users


def _describe(thing: object) -> tuple[str, set[str]]:
    file = io.BytesIO()
    describer = _Describer(file)
    try:
        describer.dump(thing)
    except Exception:  # it holds something that cannot be compared, so it never counts as unchanged
        return uuid.uuid4().hex, describer.modules
    return hashlib.sha256(file.getvalue()).hexdigest(), describer.modules


def fingerprint(model: Model) -> str:
    """A digest of how a model learns: its functions, and all the values and local code that they use."""
    return _describe((model.start, model.advance))[0]


def packed(thing: object, model: object) -> bytes:
    """A pickle that carries the model's local modules along. A worker's own copies could be stale."""
    names = _describe(model)[1] & sys.modules.keys() - {"__main__"}
    with _REGISTRY:
        modules = [sys.modules[name] for name in names - cloudpickle.list_registry_pickle_by_value()]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(thing))
        except Exception as error:
            raise InputError(f"A model cannot be sent to other processes ({error}). Use --jobs 1.") from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
