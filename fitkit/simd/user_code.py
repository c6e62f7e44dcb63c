"""Compiles a user's plain functions into a kernel, with the helpers that they call, and explains failures."""

import dis
import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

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
    return isinstance(value, FunctionType) and not LIBRARIES.match(value.__module__ or "")


def _holds_helpers(value: Any) -> bool:
    return isinstance(value, ModuleType) and not LIBRARIES.match(value.__name__)


def _note(value: Any, names: tuple[str, ...], facts: list[Hashable], within: tuple[int, ...]) -> None:
    """Add to `facts` all that the compiler would build in. `names` are those that the calling code uses."""
    value, parts = _unwrapped(value), []
    if id(value) in within:
        return
    if _is_helper(value):
        facts += value.__code__, value.__code__.co_filename
        names, known = names_in(value.__code__), value.__globals__
        parts = [known[name] for name in names if name in known]
        parts += [*(value.__defaults__ or ()), *(cell.cell_contents for cell in value.__closure__ or ())]
    elif _holds_helpers(value):
        parts = [vars(value)[name] for name in names if name in vars(value)]
    elif isinstance(value, tuple):
        facts.append(getattr(value, "_fields", len(value)))
        parts = list(value)
    elif isinstance(value, np.ndarray):
        facts += value.dtype, value.shape, value.tobytes()
    else:
        facts.append(repr(value))
    for part in parts:
        _note(part, names, facts, (*within, id(value)))


@dataclass(frozen=True)
class UserCode:
    """Some functions as they stand now. Two are equal if they would compile to the same thing."""

    functions: tuple[Any, ...] = field(compare=False)
    facts: tuple[Hashable, ...]

    @classmethod
    def of(cls, *functions: Any) -> "UserCode":
        facts: list[Hashable] = []
        _note(functions, (), facts, ())
        return cls(functions, tuple(facts))

    @property
    def names(self) -> set[str]:
        return {name for code in self.facts if isinstance(code, CodeType) for name in names_in(code)}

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
                used = {x: ready(known[x], names) for x in ("__name__", *names) if x in known}
                cells = tuple(CellType(ready(cell.cell_contents, names)) for cell in value.__closure__ or ())
                function = FunctionType(value.__code__, used, None, value.__defaults__, cells)
                done[value] = numba.njit(function, boundscheck=True, _nrt=True, **INLINED)
            return done[value]

        return [ready(function, ()) for function in self.functions]

    def explain(self, error: Exception) -> str:
        """The user's line and the reason, from Numba's long message, which names the innermost call first."""
        text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
        codes = [x for x in self.facts if isinstance(x, CodeType)]
        own = {Path(code.co_filename).name for code in codes} - {"kernel_steps.py"}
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
