"""Random numbers without state: each is a hash (SplitMix64) of a key and a counter.

A key is itself such a number, so keys nest: seed, condition, learner, purpose, trial, draw. Any number
can be had without making the ones before it, which is why results depend on neither the order of the
work nor how it is divided.
"""

import hashlib
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fitkit.simd.compiling import helper, inline
from fitkit.simd.elementary import ONE
from fitkit.simd.lanes import Lanes, from_bits, to_bits

STRIDE, MIX_1, MIX_2 = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)
BELOW_ONE = 1 - 2.0**-53  # taken from a number in [1, 2), it leaves one strictly between 0 and 1


class Purpose(IntEnum):
    """The independent branches of a learner's stream."""

    MODEL_START = 0
    MODEL_TRIALS = 1
    ORDER = 2
    RESPONSES = 3
    VIEWING = 4
    VARYING = 5


def random_key(*names: object) -> float:
    """The key for a seed and any labels."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode()).digest()
    return int.from_bytes(digest[:8]) / 2**64


def uniform(key: ArrayLike, counter: ArrayLike) -> NDArray[np.float64]:
    """Numbers in (0, 1), one for each key and counter, which broadcast."""
    steps = (np.atleast_1d(counter).astype(np.uint64) + 1) * STRIDE
    z = np.asarray(key, np.float64).view(np.uint64) + steps
    z = (z ^ (z >> 30)) * MIX_1
    z = (z ^ (z >> 27)) * MIX_2
    result: NDArray[np.float64] = ((z ^ (z >> 31)) >> 12 | ONE).view(np.float64) - BELOW_ONE
    return result


def uniforms(key: NDArray[np.float64], *shape: int) -> NDArray[np.float64]:
    """An array of this shape for each key, with the keys' axis last."""
    return uniform(key, np.arange(np.prod(shape, dtype=int)).reshape(*shape, 1))


@inline
def draw(key: Lanes, counter: int) -> Lanes:
    """`uniform`, inside a kernel."""
    z = to_bits(key) + np.uint64(counter + 1) * STRIDE
    z = (z ^ (z >> 30)) * MIX_1
    z = (z ^ (z >> 27)) * MIX_2
    return from_bits((z ^ (z >> 31)) >> 12 | ONE) - BELOW_ONE


@helper
def draw_one(key: float, counter: int) -> float:
    """`uniform`, in compiled code that runs one learner at a time."""
    z = np.float64(key).view(np.uint64) + np.uint64(counter + 1) * STRIDE
    z = (z ^ (z >> np.uint64(30))) * MIX_1
    z = (z ^ (z >> np.uint64(27))) * MIX_2
    return float((z ^ (z >> np.uint64(31))) >> np.uint64(12)) * 2.0**-52 + 2.0**-53
