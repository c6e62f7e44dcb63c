"""Stimuli as cues that are present or absent, for the models that know no other kind.

A dimension that the design calls a cue is one cue. Any other nominal dimension has a cue for each of its
values. So at most one cue of a dimension is ever present.
"""

from functools import lru_cache

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners
from fitkit.errors import InputError, listed
from fitkit.simd.compiling import inline
from fitkit.simd.lanes import Lanes, where


def refuse_numbers(model: str, design: Design) -> None:
    """For a model that takes only nominal dimensions."""
    if numeric := [x for x, nominal in zip(design.dimensions, design.nominal, strict=True) if not nominal]:
        raise InputError(
            f"{model} needs nominal dimensions, and cannot take the numeric {listed(numeric)}. If those "
            "numbers are only labels, list them under [stimuli] nominal."
        )


@lru_cache(16)
def cue_values(design: Design) -> Array:
    """(D, V): the value that each of a dimension's cues stands for, or −1 where it has fewer than V."""
    own = [
        [1] if name in design.cues else list(range(levels))
        for name, levels in zip(design.dimensions, design.levels, strict=True)
    ]
    most = max(map(len, own))
    return np.array([values + [-1] * (most - len(values)) for values in own])


def as_cues(learners: Learners, stimuli: Array) -> Array:
    """Stimuli (m, D, n) as (m, D, V, n), with 1 for a cue that is present and 0 for the others."""
    values = cue_values(learners.design).astype(stimuli.dtype)
    cues = learners.blank(len(stimuli), *values.shape)
    np.equal(stimuli[:, :, None], values[..., None], out=cues)
    return cues


@inline
def find_cues(stimulus: Lanes, values: Lanes, cues: Lanes) -> None:
    """The same for one stimulus, given the `cue_values`."""
    for i in range(len(values)):
        for v in range(values.shape[1]):
            cues[i, v] = where(stimulus[i] == values[i, v], 1.0, 0.0)
