"""Random numbers without state: each is a hash (SplitMix64) of a key and a counter.

A key is itself such a number, so keys nest: seed, condition, learner, purpose, trial, draw. Any number
can be had without making the ones before it, which is why results depend on neither the order of the
work nor how it is divided.
"""

import hashlib
import math
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fitkit.simd.compiling import compiled
from fitkit.simd.elementary import ONE
from fitkit.simd.lanes import COUNTER, DOUBLE, Form, constant_like, primitive

STRIDE, MIX_1, MIX_2 = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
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


def _split_mix(builder: Any, key: Any, counter: Any) -> Any:
    def mixed(z: Any, shift: int) -> Any:
        return builder.xor(z, builder.lshr(z, constant_like(z, shift)))

    steps = builder.mul(builder.add(counter, constant_like(counter, 1)), constant_like(counter, STRIDE))
    z = builder.add(builder.bitcast(key, counter.type), steps)
    z = builder.mul(mixed(z, 30), constant_like(z, MIX_1))
    z = builder.mul(mixed(z, 27), constant_like(z, MIX_2))
    z = builder.or_(builder.lshr(mixed(z, 31), constant_like(z, 12)), constant_like(z, ONE))
    return builder.fsub(builder.bitcast(z, key.type), constant_like(key, BELOW_ONE))


def uniform(key: ArrayLike, counter: ArrayLike) -> NDArray[np.float64]:
    """Numbers in (0, 1), one for each key and counter, which broadcast."""
    shape = np.broadcast(key, counter).shape or (1,)
    keys, counters = np.empty(shape), np.empty(shape, np.uint64)
    keys[...], counters[...] = key, counter
    _draw_in_place(keys.reshape(-1), counters.reshape(-1))
    return keys


def uniforms(key: NDArray[np.float64], *shape: int) -> NDArray[np.float64]:
    """An array of this shape for each key, with the keys' axis last."""
    return uniform(key, np.arange(math.prod(shape)).reshape(*shape, 1))


# `uniform` for one key and counter, in compiled code. It is in double precision in any kernel, so that both
# precisions get the same numbers, and so that its result can serve as a key in its turn.
draw = primitive("draw", Form((DOUBLE, COUNTER), DOUBLE, _split_mix), uniform)
draw.__module__ = __name__  # so that a model that uses it can be sent to other processes


@compiled
def _draw_in_place(keys: NDArray[np.float64], counters: NDArray[np.uint64]) -> None:
    for i in range(len(keys)):
        keys[i] = draw(keys[i], counters[i])
