"""The decorators that compile numeric code, and keep the machine code between runs."""

import ctypes
import hashlib
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from fitkit.simd.lanes import WIDTH
from fitkit.simd.layouts import layout_of, on_group

NUMERIC = "simd", "concepts/hierarchy", "models", "measures", "simulation"  # where compiled code lives
P = ParamSpec("P")
R = TypeVar("R")

# glibc keeps freed memory for reuse up to twice the largest block that it has freed so far (see mallopt).
# This block is never touched, and spares every evaluation hundreds of page faults.
np.empty(30 << 20, np.uint8)


@cache
def numeric_source() -> str:
    """A digest of the models, the measures and their helpers."""
    package = Path(__file__).parents[1]
    files = sorted(x for name in NUMERIC for x in (package / name).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a helper into the kernels that call it."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Callable[P, R], numba.njit(function, forceinline=True, error_model="numpy", **options))


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function of plain numbers and arrays that allocates nothing, and so counts no references."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "forceinline": True}
    return cast(Callable[P, R], numba.njit(function, error_model="numpy", **options))


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function on first use, and cache it on disk where some folder is writable."""
    # Numba's cache watches only the function's own file. The digest makes it watch the helpers too.
    function.__qualname__ += "_" + numeric_source()
    dispatcher = numba.njit(function, error_model="numpy")
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(Callable[P, R], dispatcher)


def blank(*shape: int) -> NDArray[np.float64]:
    """An empty array that starts on a cache line. Kernels take any array, but run a third faster on these."""
    room = np.empty(math.prod(shape) + 8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64 // 8  # quicker than room.ctypes
    return room[start : start + len(room) - 8].reshape(shape)


def aligned(values: NDArray[Any]) -> NDArray[np.float64]:
    """A copy that starts on a cache line."""
    copy = blank(*values.shape)
    copy[...] = values
    return copy


def _each_group(n: int, arguments: tuple[Any, ...]) -> None:
    for first in range(0, n - WIDTH + 1, WIDTH):
        body(arguments, first)  # type: ignore[name-defined]  # noqa: F821


def kernel(function: Callable[P, None]) -> Callable[P, None]:
    """Compile a function of one learner into a function of any number; `lanes.py` explains how.

    Arguments are numbers, arrays with the learner axis last, and named tuples of those. Results are
    written into arrays of two or more axes.
    """
    body = inline(function)

    @cache
    def compiled_for(layout: tuple[Any, ...]) -> Callable[..., None]:
        # The body goes in as a global because Numba cannot cache a closure over a compiled function.
        loop = FunctionType(_each_group.__code__, {**globals(), "body": on_group(body, layout)})
        digest = hashlib.sha256(repr(layout).encode()).hexdigest()[:12]
        loop.__qualname__ = f"{function.__module__}.{function.__name__}_{digest}"
        return compiled(loop)

    @wraps(function)
    def call(*arguments: Any) -> None:
        layout, arrays = layout_of(arguments)
        n, run = arrays[0].shape[-1], compiled_for(layout)
        if any(array.shape[-1] != n or not array.flags.c_contiguous for array in arrays):
            raise ValueError("A kernel's arrays must be contiguous and share their last axis.")
        run(n, arguments)
        if rest := n % WIDTH:  # the last few learners run in a copy, padded with repeats
            last = np.minimum(np.arange(n - rest, n - rest + WIDTH), n - 1)
            copies = {id(array): array.take(last, axis=-1) for array in arrays}
            run(WIDTH, _replaced(arguments, copies))
            for array in arrays:
                array[..., -rest:] = copies[id(array)][..., :rest]

    return cast(Callable[P, None], call)


def _replaced(nest: Any, copies: dict[int, Any]) -> Any:
    if isinstance(nest, tuple):
        return getattr(nest, "_make", tuple)(_replaced(member, copies) for member in nest)
    return copies.get(id(nest), nest)
