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
from numpy.typing import DTypeLike

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Trials, taken
from fitkit.fitting.space import LAPSE, PRECISION, Space
from fitkit.likelihood.participant import Task
from fitkit.simd.compiling import blank, compiled, real_type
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
        self.weights[due], own = 1 / size, self.weights[due]
        copies = np.ones(self.weights.shape, int)
        copies[due] = offspring(own, size, u)
        return np.repeat(np.arange(copies.size), copies.ravel())


def offspring(weights: Array, size: int, u: float) -> Array:
    """Systematic resampling: how many copies each particle leaves, of `size` in all."""
    cumulative = weights.cumsum(axis=-1)
    return np.asarray(np.diff(np.floor(size * (cumulative / cumulative[..., -1:]) + u), prepend=0), int)


def spread(values: Array, n: int, dtype: DTypeLike = np.float64) -> Array:
    """The same for each of n learners."""
    result = blank(*values.shape, n, dtype=dtype)
    result[...] = values[..., None]
    return result


def learners_of(
    space: Space,
    design: Design,
    condition: int,
    task: Task,
    params: Mapping[str, Array],
    stream: Array,
    dtype: DTypeLike = np.float64,
) -> Learners:
    n, own = len(stream), (task.exemplars, np.ones(len(task.exemplars)), task.lessons)
    exemplars, present, lessons = (spread(x, n, dtype) for x in own)
    conditions = np.full(n, condition)
    return Learners(design, space.settings, params, exemplars, present, conditions, stream, lessons)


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
    cloud, followers = (
        Particles(learners.n // particles, particles),
        Followers(space, learners, task, viewing),
    )
    steps = []
    for first, end in pairwise([0, *ends.tolist()]):
        p, attention, of_choices, of_viewing = followers.advance(first, end)
        lapsing = space.with_lapses(p, 1 / p.shape[1], learners.params) if trace else p[:0]
        predicted, choices = cloud.mean(lapsing), cloud.weigh(of_choices)
        looks = cloud.weigh(of_viewing) if viewing else np.zeros_like(choices)
        steps.append(([choices, looks], cloud.ess, predicted, cloud.mean(attention[: trace * len(p)])))
        if (
            end < ends[-1]
            and (parent := cloud.resample(uniform(learners.stream[0], 2**32 + end)[0])) is not None
        ):
            followers.become(parent)
    loglik, ess, *traces = zip(*steps, strict=True)
    return Filtered(ends, np.array(loglik), np.array(ess), *map(np.concatenate, traces))


class Followers:
    """Learners who meet one person's trials a slice at a time, and say how likely they find what was done."""

    def __init__(self, space: Space, learners: Learners, task: Task, viewing: bool) -> None:
        self.space, self.learners, self.task, self.viewing = space, learners, task, viewing
        self.state = space.model.start(learners)
        self.label, self.counts = np.where(task.block < 0, -1, task.category).astype(np.int32), task.counts
        # The viewing link remembers its lagging shares, and the attention so far in an unfinished block.
        dimensions = task.stimulus.shape[1]
        self.lagged = spread(np.full(dimensions, 1 / dimensions), learners.n)
        self.open: Array | None = None

    def advance(self, first: int, end: int) -> tuple[Array, Array, Array, Array]:
        """Choice probabilities and attention, and each learner's log likelihood of choices and of viewing."""
        learners, n = self.learners, self.learners.n
        stimulus = spread(self.task.stimulus[first:end], n, learners.exemplars.dtype)
        trials = Trials(stimulus, spread(self.label[first:end], n, np.int32), first)
        p, attention = self.space.model.advance(learners, self.state, trials)
        lapse = learners.params[LAPSE.name] if self.space.lapsing else np.zeros(n)
        # Logarithms are slow, so trials are multiplied together as far as lapses rule out an underflow.
        together = 24 if lapse.min() > 1e-9 else 1
        given = np.ones((-((first - end) // together), n))
        _multiply_answers(self.task.answer[first:end], _plain(p), lapse, together, given)
        looks = self._viewing(attention, first) if self.viewing else np.zeros(n)
        return p, attention, np.log(given, out=given).sum(axis=0), looks

    def _viewing(self, attention: Array, first: int) -> Array:
        """The log likelihood of the viewing in the blocks that end in this slice."""
        own, later = (
            self.task.block[first : first + len(attention)],
            self.task.block[first + len(attention) :],
        )
        if not (blocks := sorted(set(own[own >= 0].tolist()))):
            return np.zeros(self.learners.n)
        sums = blank(len(blocks), *attention.shape[1:], dtype=real_type(attention))
        _sum_by_block(_plain(attention), np.where(own < 0, -1, np.searchsorted(blocks, own)), sums)
        if self.open is not None:
            sums[0] += self.open
        done = len(blocks) - int(blocks[-1] in later)
        self.open = sums[done] if done < len(blocks) else None
        params = self.learners.params
        shown, counts = linked(sums[:done], params, self.lagged), self.counts[blocks[:done]]
        seen = np.isfinite(counts[:, 0])
        precision = np.full(self.learners.n, params.get(PRECISION, self.space.precision))
        return log_probability(counts[seen], shown if seen.all() else shown[seen], precision)

    def become(self, parent: Array, learners: Learners | None = None) -> None:
        """Each takes on another's state, but keeps its own random numbers, so that copies go their own
        ways."""
        self.learners = learners or self.learners
        self.state = {name: taken(array, parent) for name, array in self.state.items()}
        self.lagged, self.open = (
            taken(self.lagged, parent),
            None if self.open is None else taken(self.open, parent),
        )


def _plain(values: Array) -> Array:
    return np.ascontiguousarray(values, real_type(values))


@compiled
def _multiply_answers(answer: Array, p: Array, lapse: Array, together: int, given: Array) -> None:
    """A trial without an answer has probability 1, but still passes on the NaN of a diverged learner."""
    own = np.empty(len(lapse))
    for t in range(len(p)):
        own[:], chance, product = 0.0, 0.0, given[t // together]
        for k in range(p.shape[1]):
            allowed = answer[t, k]
            chance += allowed / p.shape[1]
            for i in range(len(lapse)):
                own[i] += allowed * p[t, k, i]
        unanswered = 1.0 if chance == 0 else 0.0
        for i in range(len(lapse)):
            product[i] *= own[i] + lapse[i] * (chance - own[i]) + unanswered


@compiled
def _sum_by_block(attention: Array, block: Array, sums: Array) -> None:
    sums[:] = 0.0
    for t in range(len(block)):
        if block[t] >= 0:
            trial, total = attention[t].ravel(), sums[block[t]].ravel()
            for i in range(len(trial)):
                total[i] += trial[i]
