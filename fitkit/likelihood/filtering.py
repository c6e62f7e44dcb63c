"""The likelihood of one person's choices and viewing, for many candidate parameters at once.

    P(response k) = (1 − lapse) p_k + lapse / K

The gaze gives the likelihood of the viewing. Hidden randomness is averaged out by a bootstrap particle
filter: each candidate runs as many learners, which are weighted by how well they have predicted the person,
and resampled when few carry the weight. With one particle it is the plain likelihood.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.likelihood.participant import Task
from fitkit.likelihood.particles import Particles, Slice
from fitkit.likelihood.weights import Weights
from fitkit.simd.streams import uniform

SLICE, LONG_SLICE = 8, 512  # the most trials between chances to resample, and for a single particle
RESAMPLING = 2**32  # where, in a stream of random numbers, those for resampling begin


class Filtered(NamedTuple):
    """The candidates' axis is last."""

    ends: Array  # (slices,): the trials done
    loglik: Array  # (slices, 2, C): of a slice's choices and then its viewing, each given all before it
    ess: Array  # (slices, C): the effective number of particles
    p: Array  # (T, K, C), predicted from earlier slices; empty unless traced
    attention: Array  # (T, D, C), inferred from the slices up to its own
    expected_attention: Array  # the same, predicted as `p` is
    quantities: dict[str, Array]  # each (T, C): the model's own, if they were asked for; averaged as `p` is

    @classmethod
    def side_by_side(cls, runs: Sequence["Filtered"]) -> "Filtered":
        """Runs on the same trials, as if they had been the candidates of one."""
        _, *arrays, _ = zip(*runs, strict=True)
        return cls._make([runs[0].ends, *(np.concatenate(x, axis=-1) for x in arrays), {}])


def slices_of(task: Task, particles: int, cut: int = 0) -> Array:
    """Where slices end. Particles can be resampled after each block, and within a long one.

    One slice must end at `cut`, where a block does. With several particles, one ends there anyway.
    """
    trials = len(task.block)
    if particles == 1:
        return np.setdiff1d([*range(0, trials, LONG_SLICE), cut, trials], [0])
    blocks = [0, *np.flatnonzero(np.diff(task.block)) + 1, trials]
    pieces = (np.linspace(a, b, math.ceil((b - a) / SLICE) + 1)[1:] for a, b in pairwise(blocks))
    return np.concatenate([*pieces]).astype(int)


class Filter:
    """A bootstrap filter for each of some candidates, whose particles lie side by side."""

    def __init__(self, candidates: int, each: int) -> None:
        self.weights = Weights(candidates, each)

    @np.errstate(all="ignore")
    def run(self, particles: Particles, ends: Array, trace: bool = False) -> Filtered:
        weights, noted, logliks, ess, traces = self.weights, particles.quantities, [], [], []
        for first, end in pairwise([0, *ends.tolist()]):
            seen = particles.advance(first, end)
            if trace:
                p = particles.space.with_lapses(seen.p, 1 / seen.p.shape[1], particles.learners.params)
                before_answers = [weights.mean(x) for x in (p, seen.attention, *(noted or {}).values())]
            logliks.append(self.weigh(seen, particles.viewing))
            ess.append(weights.ess)
            if trace:
                traces.append([weights.mean(seen.attention), *before_answers])
            self.resample(particles, end)
        untraced = [np.empty((0, len(weights.values)))] * 3
        attention, p, expected, *quantities = (
            map(np.concatenate, zip(*traces, strict=True)) if trace else untraced
        )
        named = dict(zip(noted or (), quantities, strict=True))
        return Filtered(ends, np.array(logliks), np.array(ess), p, attention, expected, named)

    def weigh(self, seen: Slice, viewing: bool) -> list[Array]:
        """Update the weights, and return the log likelihoods of a slice's choices and of its viewing."""
        choices = self.weights.update(seen.choices)
        return [choices, self.weights.update(seen.viewing) if viewing else np.zeros_like(choices)]

    def resample(self, particles: Particles, end: int) -> None:
        """Where few particles carry the weight, unless the task has ended."""
        if end < len(particles.task.block):
            parent = self.weights.resample(uniform(particles.learners.stream[0], RESAMPLING + end)[0])
            if parent is not None:
                particles.resample(parent)
