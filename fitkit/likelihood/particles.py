"""Simulated learners who meet one person's trials, and say how likely they find what that person did."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Trials, taken
from fitkit.fitting.space import LAPSE, Space
from fitkit.gaze.protocol import PRECISION
from fitkit.likelihood.participant import Task
from fitkit.simd.compiling import blank, compiled, real_type, shared
from fitkit.simulation.key_habits import with_key_habits

# Logarithms are slow, so this many trials' probabilities are multiplied first. That cannot underflow as long
# as every learner lapses more often than LEAST_LAPSE.
MULTIPLIED, LEAST_LAPSE = 24, 1e-9


class Slice(NamedTuple):
    """What the particles made of some trials."""

    p: Array  # (T, K, n), without lapses
    attention: Array  # (T, D, n)
    choices: Array  # (n,): the log likelihood of the person's answers
    viewing: Array  # (n,): and of their looks


class Particles:
    def __init__(
        self, space: Space, learners: Learners, task: Task, viewing: bool, following: bool = False
    ) -> None:
        """`viewing` scores the person's looks. A model that chooses its own is then `following` theirs."""
        self.space, self.learners, self.task, self.viewing = space, learners, task, viewing
        self.seen = task.seen if space.model.chooses_looks and (viewing or following) else None
        self.state = space.model.start(learners)
        self.gaze_state = space.gaze.start(learners) if viewing else {}
        self.label, self.answer = np.where(task.block < 0, -1, task.category).astype(np.int32), task.counted
        self.quantities: dict[str, Array] | None = None  # if they are wanted, those of the latest trials

    def predict(self, first: int, end: int) -> tuple[Array, Array]:
        """Run the trials from `first` up to `end`, for the choice probabilities and the attention."""
        learners, n = self.learners, self.learners.n
        stimulus = _for_each(self.space, self.task.stimulus[first:end], n, learners.exemplars.dtype)
        label = _for_each(self.space, self.label[first:end], n, np.int32)
        trials = Trials(stimulus, label, first, quantities=self.quantities)
        if self.seen is not None:
            trials = replace(trials, looks=shared(self.seen[first:end], n))
        p, attention = self.space.model.advance(learners, self.state, trials)
        return with_key_habits(p, learners), attention

    def advance(self, first: int, end: int) -> Slice:
        """The same, with the likelihood of what the person did."""
        learners, (p, attention), viewing = self.learners, self.predict(first, end), np.zeros(self.learners.n)
        if self.viewing:
            viewing = self.space.gaze.log_likelihood(
                learners, self.gaze_state, attention, self.task.looks, first
            )
        return Slice(p, attention, self._of_choices(self.answer[first:end], p), viewing)

    def _of_choices(self, answers: Array, p: Array) -> Array:
        lapse = self.learners.params[LAPSE.name] if self.space.lapsing else np.zeros(self.learners.n)
        together = MULTIPLIED if lapse.min() > LEAST_LAPSE else 1
        products = np.ones((math.ceil(len(p) / together), self.learners.n))
        _multiply_answers(answers, np.ascontiguousarray(p, real_type(p)), lapse, together, products)
        return np.asarray(np.log(products, out=products).sum(axis=0))

    def resample(self, parent: Array, learners: Learners | None = None) -> None:
        """Give each particle its parent's state. It keeps its own random numbers, so that copies part ways.

        `learners` replaces the present ones, where their number or their parameters change.
        """
        self.learners = learners or self.learners
        self.state = {name: taken(array, parent) for name, array in self.state.items()}
        self.gaze_state = {name: taken(array, parent) for name, array in self.gaze_state.items()}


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
    exemplars, present, lessons = (_for_each(space, x, n, dtype) for x in own)
    conditions, exposure = np.full(n, condition), _for_each(space, task.exposure, n) if design.areas else None
    if space.precision:
        params = {**params, PRECISION: np.full(n, space.precision)}
    physical = shared(task.physical, n, int) if design.physical else None
    return Learners(
        design, space.settings, params, exemplars, present, conditions, stream, lessons, exposure, physical
    )


def _for_each(space: Space, values: Array, n: int, dtype: DTypeLike = np.float64) -> Array:
    """The same for each of n learners. A model that runs in single precision is made of kernels."""
    if space.model.single:
        return shared(values, n, dtype)
    result = blank(*values.shape, n, dtype=dtype)
    result[...] = values[..., None]
    return result


@compiled
def _multiply_answers(answer: Array, p: Array, lapse: Array, together: int, products: Array) -> None:
    """`answer` (T, K) marks each response that the record allows: several, where it says only "wrong".

    A trial without an answer has probability 1, but still passes on the NaN of a diverged learner.
    """
    own = np.empty(len(lapse))
    for t in range(len(p)):
        own[:], chance, product = 0.0, 0.0, products[t // together]
        for k in range(p.shape[1]):
            allowed = answer[t, k]
            chance += allowed / p.shape[1]
            for i in range(len(lapse)):
                own[i] += allowed * p[t, k, i]
        unanswered = 1.0 if chance == 0 else 0.0
        for i in range(len(lapse)):
            product[i] *= own[i] + lapse[i] * (chance - own[i]) + unanswered
