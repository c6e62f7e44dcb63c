"""The likelihood of one person's choices and viewing, for many candidate parameters at once.

    P(response k) = (1 − lapse) p_k + lapse / K
    a block's viewing counts ~ Dirichlet-multinomial(view_precision × the shown shares)

Hidden randomness is averaged out by a bootstrap particle filter: each candidate runs as many learners,
which are weighted by how well they have predicted the person, and resampled when few carry the weight.
With one particle it is the plain likelihood.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.fitting.space import PRECISION, Space
from fitkit.fitting.subjects.participant import Task
from fitkit.models.contract import Design, Learners, Trials
from fitkit.simd.compiling import blank
from fitkit.simd.streams import uniform
from fitkit.simulation.viewing import linked, log_probability

SLICE, LONG_SLICE = 8, 512  # the most trials between chances to resample, and for a single particle


class Filtered(NamedTuple):
    """The candidates' axis is last."""

    ends: Array  # (slices,): the trials done
    loglik: Array  # (slices, 2, C): of a slice's choices and then its viewing, each given all before it
    ess: Array  # (slices, C): the effective number of particles
    p: Array  # (T, K, C), predicted from earlier slices; empty unless traced
    attention: Array  # (T, D, C), inferred from the slices up to its own


class Particles:
    """Weights (candidates, particles), with each row summing to 1."""

    def __init__(self, candidates: int, particles: int) -> None:
        self.weights = np.full((candidates, particles), 1 / particles)

    def weigh(self, loglik: Array) -> Array:
        """Take in some evidence, and return its log likelihood. A diverged learner predicts nothing."""
        logs = np.log(self.weights) + np.fmax(loglik, -np.inf).reshape(self.weights.shape)
        top = logs.max(axis=1, keepdims=True)
        weights = np.where(top > -np.inf, np.exp(logs - top), 1)
        total = weights.sum(axis=1, keepdims=True)
        self.weights = weights / total
        return np.asarray(top + np.log(total))[:, 0]

    @property
    def ess(self) -> Array:
        return np.asarray(1 / np.square(self.weights).sum(axis=1))

    def mean(self, values: Array) -> Array:
        each = np.nan_to_num(values).reshape(*values.shape[:-1], *self.weights.shape)
        return np.asarray((each * self.weights).sum(axis=-1))

    def resample(self, u: float) -> Array | None:
        """Resample where under half are effective. Return each particle's parent, or None if none changes."""
        size = self.weights.shape[1]
        if not (due := self.ess < size / 2).any():
            return None
        self.weights[due], cumulative = 1 / size, self.weights[due].cumsum(axis=1)
        copies = np.ones(self.weights.shape, int)
        copies[due] = np.diff(np.floor(size * (cumulative / cumulative[:, -1:]) + u), prepend=0)
        return np.repeat(np.arange(copies.size), copies.ravel())


def spread(values: Array, n: int) -> Array:
    """The same for each of n learners."""
    result = blank(*values.shape, n)
    result[...] = values[..., None]
    return result


def learners_of(
    space: Space, design: Design, condition: int, task: Task, params: Mapping[str, Array], stream: Array
) -> Learners:
    n, own = len(stream), (task.exemplars, np.ones(len(task.exemplars)), task.lessons)
    exemplars, present, lessons = (spread(x, n) for x in own)
    return Learners(
        design, space.settings, params, exemplars, present, np.full(n, condition), stream, lessons
    )


def slices_of(task: Task, particles: int, cut: int = 0) -> Array:
    """Where slices end. Particles can be resampled after each block, and within a long one."""
    trials = len(task.block)
    if particles == 1:
        return np.setdiff1d([*range(0, trials, LONG_SLICE), cut, trials], [0])
    blocks = [0, *np.flatnonzero(np.diff(task.block)) + 1, trials]
    pieces = (np.linspace(a, b, -((a - b) // SLICE) + 1)[1:] for a, b in pairwise(blocks))
    return np.concatenate([*pieces]).astype(int)


@np.errstate(all="ignore")
def run_filter(
    space: Space,
    learners: Learners,
    task: Task,
    particles: int,
    ends: Array,
    viewing: bool,
    trace: bool = False,
) -> Filtered:
    """`learners` holds each candidate's particles side by side."""
    n, params, model = learners.n, learners.params, space.model
    cloud, state = Particles(n // particles, particles), model.start(learners)
    gaze, steps = _Gaze(task, n), []
    label = np.where(task.block < 0, -1, task.category).astype(np.int32)
    for first, end in pairwise([0, *ends.tolist()]):
        trials = Trials(spread(task.stimulus[first:end], n), label[first:end, None].repeat(n, axis=1), first)
        p, attention = model.advance(learners, state, trials)
        answer = task.answer[first:end]
        given, chance = np.einsum("tk,tkn->tn", answer, p), answer.mean(axis=1, keepdims=True)
        predicted = (
            cloud.mean(space.with_lapses(p, 1 / p.shape[1], params)) if trace else p[:0, :, ::particles]
        )
        # A trial without an answer has probability 1, but still passes on the NaN of a diverged learner.
        choices = cloud.weigh(np.log(space.with_lapses(given, chance, params) + (chance == 0)).sum(axis=0))
        looks = np.zeros_like(choices)
        if viewing:
            looks = cloud.weigh(gaze.loglik(attention, first, params, params.get(PRECISION, space.precision)))
        inferred = cloud.mean(attention) if trace else attention[:0, :, ::particles]
        steps.append(([choices, looks], cloud.ess, predicted.copy(), inferred.copy()))
        if (
            end < ends[-1]
            and (parent := cloud.resample(uniform(learners.stream[0], 2**32 + end)[0])) is not None
        ):
            state = {name: array.take(parent, axis=-1) for name, array in state.items()}
            gaze.copy(parent)
    loglik, ess, *traces = zip(*steps, strict=True)
    return Filtered(ends, np.array(loglik), np.array(ess), *map(np.concatenate, traces))


class _Gaze:
    """What the viewing link must remember from one slice to the next."""

    def __init__(self, task: Task, n: int) -> None:
        dimensions = task.stimulus.shape[1]
        self.block, self.counts = task.block, task.counts
        self.lagged, self.open = np.full((dimensions, n), 1 / dimensions), np.zeros((dimensions, n))

    def loglik(self, attention: Array, first: int, params: Mapping[str, Array], precision: object) -> Array:
        """The log likelihood of the viewing in the blocks that end in this slice."""
        own, later = np.split(self.block[first:], [len(attention)])
        if not len(blocks := np.unique(own[own >= 0])):
            return np.zeros(attention.shape[-1])
        sums = np.tensordot(own == blocks[:, None], attention, 1)
        sums[0] += self.open
        done = len(blocks) - int(blocks[-1] in later)
        self.open = sums[done:].sum(axis=0)
        shown, counts = linked(sums[:done], params, self.lagged), self.counts[blocks[:done]]
        seen = np.isfinite(counts[:, 0])
        return log_probability(counts[seen], shown[seen], np.asarray(precision))

    def copy(self, parent: Array) -> None:
        self.lagged, self.open = self.lagged.take(parent, axis=-1), self.open.take(parent, axis=-1)
