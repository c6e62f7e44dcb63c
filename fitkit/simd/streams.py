"""Random numbers without state: each is a hash (SplitMix64) of a key and a counter.

A key is itself such a number, so keys nest: seed, condition, learner, purpose, trial, draw. Any number
can be had without making the ones before it, which is why results depend on neither the order of the
work nor how it is divided.
"""

import hashlib
import math
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import ArrayLike, NDArray

from fitkit.simd.compiling import compiled
from fitkit.simd.elementary import ONE, SINGLE_ONE
from fitkit.simd.lanes import COUNTER, DOUBLE, REAL, SINGLE_WIDTH, Form, constant_like, primitive, shaped_like

STRIDE, MIX_1, MIX_2 = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
SHORT_STRIDE, SHORT_MIX_1, SHORT_MIX_2 = 0x9E3779B9, 0x85EBCA6B, 0xC2B2AE35  # the last two are MurmurHash3's
BELOW_ONE = 1 - 2.0**-53  # taken from a number in [1, 2), it leaves one strictly between 0 and 1


class Purpose(IntEnum):
    """The independent branches of a learner's stream."""

    MODEL_START = 0
    MODEL_TRIALS = 1
    ORDER = 2
    RESPONSES = 3
    VIEWING = 4
    VARYING = 5
    LOOKS = 6


def random_key(*names: object) -> float:
    """The key for a seed and any labels."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode()).digest()
    return int.from_bytes(digest[:8]) / 2**64


def _mixed(builder: Any, z: Any, shift: int, factor: int = 1) -> Any:
    z = builder.xor(z, builder.lshr(z, constant_like(z, shift)))
    return builder.mul(z, constant_like(z, factor))


def _split_mix(builder: Any, key: Any, counter: Any) -> Any:
    steps = builder.mul(builder.add(counter, constant_like(counter, 1)), constant_like(counter, STRIDE))
    z = builder.add(builder.bitcast(key, counter.type), steps)
    z = _mixed(builder, _mixed(builder, _mixed(builder, z, 30, MIX_1), 27, MIX_2), 31)
    z = builder.or_(builder.lshr(z, constant_like(z, 12)), constant_like(z, ONE))
    return builder.fsub(builder.bitcast(z, key.type), constant_like(key, BELOW_ONE))


def _short_mix(builder: Any, key: Any, counter: Any) -> Any:
    """The same in 32 bits, which vector registers can multiply. The key's two halves go in one by one."""
    words, singles = shaped_like(key, ir.IntType(32)), shaped_like(key, ir.FloatType())
    bits = builder.bitcast(builder.fadd(key, constant_like(key, 1)), counter.type)
    low, high, counter = (
        builder.trunc(x, words) for x in (bits, builder.lshr(bits, constant_like(bits, 32)), counter)
    )
    z = builder.add(low, builder.mul(counter, constant_like(counter, SHORT_STRIDE)))
    z = _mixed(builder, builder.xor(_mixed(builder, z, 16, SHORT_MIX_1), high), 13, SHORT_MIX_2)
    z = builder.or_(builder.lshr(z, constant_like(z, 9)), constant_like(z, SINGLE_ONE))
    u = builder.bitcast(z, singles)
    u = builder.fsub(u, constant_like(u, 1 - 2.0**-24))
    return u if getattr(key.type, "count", 1) == SINGLE_WIDTH else builder.fpext(u, key.type)


def uniform(key: ArrayLike, counter: ArrayLike, coarse: bool = False) -> NDArray[np.float64]:
    """Numbers in (0, 1), one for each key and counter, which broadcast."""
    shape = np.broadcast(key, counter).shape or (1,)
    keys, counters = np.empty(shape), np.empty(shape, np.uint64)
    keys[...], counters[...] = key, counter
    _draw_in_place(keys.reshape(-1), counters.reshape(-1), coarse)
    return keys


def uniforms(key: NDArray[np.float64], *shape: int) -> NDArray[np.float64]:
    """An array of this shape for each key, with the keys' axis last."""
    return uniform(key, np.arange(math.prod(shape)).reshape(*shape, 1))


# `uniform` for one key and counter, in compiled code. It is in double precision in any kernel, so that both
# precisions get the same numbers, and so that its result can serve as a key in its turn.
draw = primitive("draw", Form((DOUBLE, COUNTER), DOUBLE, _split_mix), uniform)
# This one is several times as quick. Its numbers have 23 random bits, which is too few for a key.
coarse_draw = primitive(
    "coarse_draw", Form((DOUBLE, COUNTER), REAL, _short_mix), partial(uniform, coarse=True)
)
draw.__module__ = coarse_draw.__module__ = __name__  # so that a model can be sent to other processes


@compiled
def _draw_in_place(keys: NDArray[np.float64], counters: NDArray[np.uint64], coarse: bool) -> None:
    for i in range(len(keys)):
        keys[i] = coarse_draw(keys[i], counters[i]) if coarse else draw(keys[i], counters[i])
