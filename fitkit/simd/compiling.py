"""The decorators that compile numeric code, and keep the machine code between runs."""

import ctypes
import hashlib
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

from fitkit.garbage import uncollected
from fitkit.simd.caching import CodeCache
from fitkit.simd.inlining import HelperCompiler
from fitkit.simd.lanes import SINGLE_WIDTH, WIDTH
from fitkit.simd.layouts import layout_of, on_group
from fitkit.sources import import_closure

# Only compiled code calls a helper, so it is not worth the time to compile its entries from Python and C.
INLINED: dict[str, Any] = {
    "pipeline_class": HelperCompiler,
    "forceinline": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
SINGLE = np.dtype(np.float32)
P = ParamSpec("P")
R = TypeVar("R")

# glibc returns freed memory to the system unless it is under twice the largest block freed so far (see
# mallopt). Freeing one large block here makes it keep our arrays' memory, which spares every evaluation
# hundreds of page faults. The block is never touched, so it costs nothing on any system.
np.empty(30 << 20, np.uint8)


@cache
def source_behind(module: str) -> str:
    """A digest of a module and all that it imports. Numba itself notices changes only in the module."""
    files = import_closure(module if module.startswith("fitkit.") else "fitkit.kernels")
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a helper into the kernels that call it. It can allocate nothing, so it counts no references."""
    return cast(Callable[P, R], numba.njit(function, _nrt=False, **INLINED))


helper = inline  # the same for a function of plain numbers and arrays, outside any kernel


def compiled(function: Callable[P, R], on_disk: bool = True, **options: Any) -> Callable[P, R]:
    """Compile a function on first use, and cache it on disk where some folder is writable."""
    # Numba's cache watches only the function's own file. The digest makes it watch the helpers too.
    function.__qualname__ += "_" + source_behind(function.__module__)
    dispatcher = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
    dispatcher.compile = uncollected()(dispatcher.compile)
    if on_disk:
        with suppress(RuntimeError):
            dispatcher._cache = CodeCache(function)
    return cast(Callable[P, R], dispatcher)


def summing(function: Callable[P, R]) -> Callable[P, R]:
    """The same for long sums, which may then be taken in any order, and so in vector registers."""
    return compiled(function, fastmath={"reassoc", "contract"})


def real_type(values: NDArray[Any]) -> type[np.floating[Any]]:
    """The precision to carry on in: single for float32 values, and double for all others."""
    return np.float32 if values.dtype == SINGLE else np.float64


def blank(*shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """An empty array that starts on a cache line. Kernels take any array, but run a third faster on these."""
    room = np.empty(math.prod(shape) + 64, dtype)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64  # quicker than room.ctypes
    return np.ndarray(shape, dtype, room, start)


def aligned(values: NDArray[Any], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """A copy as real numbers that starts on a cache line."""
    copy = blank(*values.shape, dtype=dtype or real_type(values))
    copy[...] = values
    return copy


def shared(values: NDArray[Any], n: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """The same values for each of n learners, as a view that takes no room. Kernels keep it in the cache."""
    each = np.ascontiguousarray(values, dtype)
    view = np.ndarray((*each.shape, n), dtype, each, strides=(*each.strides, 0))  # quicker than broadcast_to
    view.flags.writeable = False
    return view


def is_shared(array: NDArray[Any]) -> bool:
    """Whether it is a view that `shared` made."""
    return not array.strides[-1] and not array.flags.writeable


def _one_group(array: NDArray[Any], width: int) -> NDArray[Any]:
    group = blank(*array.shape[:-1], width, dtype=array.dtype)
    group[...] = array[..., :1]
    return group


def _each_group(n: int, arguments: tuple[Any, ...]) -> None:
    for first in range(0, n - width + 1, width):  # type: ignore[name-defined]  # noqa: F821
        body(arguments, first)  # type: ignore[name-defined]  # noqa: F821


def kernel(function: Callable[P, None], built_in: str | None = "") -> Callable[P, None]:
    """Compile a function of one learner into a function of any number; `lanes.py` explains how.

    Arguments are numbers, arrays with the learner axis last, and named tuples of those. Results are
    written into arrays of two or more axes. It runs in single precision if any of the arrays is float32.
    An array from `shared` is the same for every learner, and whatever is written to it is lost.

    Machine code is kept on disk. `built_in` tells apart the functions that one closure makes, by what each
    has built into it. If that cannot be told, None keeps the code in memory alone.
    """
    body = inline(function)

    @cache
    def compiled_for(layout: tuple[Any, ...], width: int) -> Callable[..., None]:
        # The body goes in as a global because Numba cannot cache a closure over a compiled function.
        loop = FunctionType(
            _each_group.__code__, {"body": on_group(body, layout, width), "width": width, **globals()}
        )
        identity = layout, source_behind(function.__module__), built_in
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        loop.__qualname__ = f"{function.__module__}.{function.__name__}_{digest}"
        return compiled(loop, on_disk=built_in is not None)

    @wraps(function)
    def call(*arguments: Any) -> None:
        layout, arrays = layout_of(arguments)
        n, width, own, alike = arrays[0].shape[-1], WIDTH, list[Any](), list[Any]()
        for x in arrays:
            is_alike = is_shared(x)
            if x.shape[-1] != n or not (is_alike or x.flags.c_contiguous):
                raise ValueError("A kernel's arrays must be contiguous and share their last axis.")
            (alike if is_alike else own).append(x)
            width = SINGLE_WIDTH if x.dtype == SINGLE else width
        run, groups = compiled_for(layout, width), {id(x): _one_group(x, width) for x in alike}
        run(n, _replaced(arguments, groups) if groups else arguments)
        if rest := n % width:  # the last few learners run in a copy, padded with repeats
            last = np.minimum(np.arange(n - rest, n - rest + width), n - 1)
            copies = {id(array): array.take(last, axis=-1) for array in own}
            run(width, _replaced(arguments, groups | copies))
            for array in own:
                array[..., -rest:] = copies[id(array)][..., :rest]

    return cast(Callable[P, None], call)


def _replaced(nest: Any, copies: dict[int, Any]) -> Any:
    members = [_replaced(x, copies) if isinstance(x, tuple) else copies.get(id(x), x) for x in nest]
    return tuple.__new__(type(nest), members)
