"""Compiles a user's plain functions into a kernel, with the helpers that they call, and explains failures."""

import dis
import hashlib
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import EnumType
from functools import cached_property, lru_cache, partial
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.compiler import Compiler

from fitkit.simd.compiling import INLINED

LIBRARIES = re.compile(r"(fitkit\.simd|numpy|numba|math)\b")  # whose functions Numba knows already
UNDEFINED = r"name '(\w+)' is not defined"

# What Numba's message holds, and what that means to the author of a kernel.
ADVICE = {
    r"Unknown attribute '(\w+)'": "there is no '{}' here. Check it against the parameters and the state",
    UNDEFINED: "the name '{}' is not defined",
    r"<class 'bool'>|function not_": (
        "learners can differ, so `if`, `while`, `and`, `or` and `not` cannot test their values. "
        "Use where(condition, a, b), and combine conditions with &, | and ~"
    ),
    r">>> (?:getitem\(.*d, A\), .*Lanes|setitem\(.*?d, A\), .*Lanes.*, )": (
        "an index must be the same for all learners. Loop over it, and choose with where(label == k, a, b)"
    ),
    r"getitem\(none": "`seen` needs a model with chooses_looks=True",
    r"function i?pow": "a kernel has no **. Write x * x, or exp(y * log(x))",
    r"(?:<ufunc '|<built-in function |<function )(\w+)": (
        "'{}' cannot take these values. Work on one number at a time, with arithmetic, abs and the "
        "functions of fitkit.kernels"
    ),
}


@lru_cache(1024)
def names_in(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that some code names, including the functions defined within it."""
    inner = (name for part in code.co_consts if isinstance(part, CodeType) for name in names_in(part))
    return (*code.co_names, *inner)


def _unwrapped(value: Any) -> Any:
    """A helper under numba.njit is compiled afresh from its source, because its own cache may be stale."""
    return getattr(value, "py_func", value) if callable(value) else value


def _is_helper(value: Any) -> bool:
    """`normalise` counts as the user's own, so that it checks its indices too."""
    if not isinstance(value, FunctionType):
        return False
    return value.__name__ == "normalise" or not LIBRARIES.match(value.__module__ or "")


def _holds_helpers(value: Any) -> bool:
    return isinstance(value, ModuleType) and not LIBRARIES.match(value.__name__)


class _Reading:
    """All that the compiler would build into some functions, and where each thing was found."""

    def __init__(self, functions: tuple[Any, ...]) -> None:
        self.facts: list[Hashable] = []
        self.met: dict[Hashable, int] = {}
        self.places: list[tuple[Callable[[], Any], Any]] = []  # how to look each thing up, and what it was
        self.arrays: list[tuple[Any, bytes]] = []
        self._note(functions, ())
        self.code = UserCode(functions, tuple(self.facts))

    def is_current(self) -> bool:
        """In a notebook, any helper or constant may have changed. This is quicker than reading again."""
        return all(get() is was for get, was in self.places) and all(x.tobytes() == y for x, y in self.arrays)

    def _find(self, get: Callable[[], Any]) -> Any:
        self.places.append((get, get()))
        return self.places[-1][1]

    def _note_names(self, namespace: dict[str, Any], names: tuple[str, ...]) -> None:
        for name in dict.fromkeys(names):
            self._note(self._find(partial(namespace.get, name)), names)

    def _note(self, value: Any, names: tuple[str, ...]) -> None:
        """`names` are those that the calling code uses."""
        identity = (id(value), names) if isinstance(value, ModuleType) else id(value)
        if identity in self.met:
            self.facts.append(self.met[identity])
            return
        self.met[identity], value = len(self.met), _unwrapped(value)
        if _is_helper(value):
            code = self._find(partial(getattr, value, "__code__"))
            self.facts += code, code.co_filename
            self._note_names(value.__globals__, names_in(code))
            cells = [self._find(partial(getattr, x, "cell_contents")) for x in value.__closure__ or ()]
            for part in (*(value.__defaults__ or ()), *cells):
                self._note(part, names_in(code))
        elif isinstance(value, FunctionType | type):  # whose repr would say too little, or hold an address
            self.facts += value.__module__, value.__qualname__, getattr(value, "_fields", None)
            self.facts.append(repr(list(value)) if isinstance(value, EnumType) else None)
        elif _holds_helpers(value):
            self._note_names(vars(value), names)
        elif isinstance(value, tuple):
            self.facts.append(getattr(value, "_fields", len(value)))
            for part in value:
                self._note(part, names)
        elif isinstance(value, np.ndarray):
            self.arrays.append((value, value.tobytes()))
            self.facts += value.dtype, value.shape, value.tobytes()
        else:
            self.facts.append(repr(value))


@lru_cache(64)
def _latest_reading(functions: tuple[Any, ...]) -> list[_Reading]:
    return [_Reading(functions)]


def _spelled_out(fact: Any) -> object:
    """A fact in a form that is the same in every process."""
    if isinstance(fact, CodeType):
        return fact.co_code, fact.co_names, fact.co_varnames, fact.co_freevars, _spelled_out(fact.co_consts)
    return [_spelled_out(x) for x in fact] if isinstance(fact, tuple) else fact


@dataclass(frozen=True)
class UserCode:
    """Some functions as they stand now. Two are equal if they would compile to the same thing."""

    functions: tuple[Any, ...] = field(compare=False)
    facts: tuple[Hashable, ...]

    @classmethod
    def of(cls, *functions: Any) -> "UserCode":
        latest = _latest_reading(functions)
        if not latest[0].is_current():
            latest[0] = _Reading(functions)
        return latest[0].code

    def __hash__(self) -> int:
        return len(self.facts)  # hashing them all would take longer than a small batch of learners does

    @cached_property
    def names(self) -> set[str]:
        return {name for code in self.facts if isinstance(code, CodeType) for name in names_in(code)}

    @property
    def digest(self) -> str | None:
        """It is None if they hold something that is known only by its place in memory."""
        text = repr(_spelled_out(self.facts))
        return None if " at 0x" in text else hashlib.sha256(text.encode()).hexdigest()

    def inlined(self) -> list[Any]:
        """The functions, ready for a kernel to call. They check their indices, unlike fitkit's own."""
        done: dict[Any, Any] = {}

        def ready(value: Any, names: tuple[str, ...], modules: tuple[Any, ...] = ()) -> Any:
            value = _unwrapped(value)
            if _holds_helpers(value) and value not in modules:
                copy, held = ModuleType(value.__name__), vars(value)
                vars(copy).update({x: ready(held[x], names, (*modules, value)) for x in names if x in held})
                return copy
            if not _is_helper(value):
                return value
            if value not in done:
                done[value] = value  # so that a function that calls itself is refused by the compiler
                names, known = names_in(value.__code__), value.__globals__
                used = {x: ready(known[x], names) for x in names if x in known}
                used["__name__"] = __name__  # machine code on disk must name a module that can be imported
                cells = tuple(CellType(ready(cell.cell_contents, names)) for cell in value.__closure__ or ())
                function = FunctionType(value.__code__, used, None, value.__defaults__, cells)
                # Numba's usual compiler optimises each helper alone, which removes many checks of indices.
                options = INLINED | {"pipeline_class": Compiler, "boundscheck": True, "_nrt": True}
                done[value] = numba.njit(function, **options)
            return done[value]

        return [ready(function, ()) for function in self.functions]

    def explain(self, error: Exception) -> str:
        """The user's line and the reason, from Numba's long message, which names the innermost call first."""
        text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
        codes = [x for x in self.facts if isinstance(x, CodeType)]
        own = {Path(code.co_filename).name for code in codes} - {"kernel_loop.py", "elementary.py"}
        places = re.findall(r'File "(.+?)", line (\d+)', text) or re.findall(r"at (\S+) \((\d+)\)", text)
        if missing := re.search(UNDEFINED, text):  # Numba gives only the line of the outermost call
            steps = ((code, step) for code in codes for step in dis.get_instructions(code))
            places[:0] = [
                (x.co_filename, y.positions.lineno)
                for x, y in steps
                if y.positions and y.argval == missing[1]
            ]
        places += [(code.co_filename, code.co_firstlineno) for code in codes]
        file, line = next((Path(file).name, line) for file, line in places if Path(file).name in own)
        for pattern, advice in ADVICE.items():
            if found := re.search(pattern, text):
                return f"{file}, line {line}: {advice.format(*found.groups())}"
        reasons = (x.strip() for x in text.splitlines() if x.strip() and not x.startswith("Failed in"))
        return f"{file}, line {line}: this cannot be compiled ({next(reasons, type(error).__name__)[:120]})"
