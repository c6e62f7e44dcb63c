"""Runs a batch of learners through their trials, until the criterion stops them."""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, Trials, blank_outputs, taken
from fitkit.contract.model import Model
from fitkit.data.study import Criterion
from fitkit.errors import FitError
from fitkit.measures.stopping import Stop, find_stop
from fitkit.simd.compiling import compiled, helper, real_type
from fitkit.simd.lanes import SINGLE_WIDTH
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Batch
from fitkit.simulation.key_habits import with_key_habits

SLICE_TRIALS = 20_000  # over all learners


class Outputs(NamedTuple):
    """A batch's behaviour, trial by trial."""

    learners: Learners
    p: Array
    attention: Array
    error: Array  # the probability of an error
    stop: Stop

    def responses(self, batch: Batch) -> Array:
        """The category (T, n) that each learner answers."""
        response = np.empty(self.error.shape, np.int32)
        _respond(np.ascontiguousarray(self.p), batch.schedule.category, batch.luck, response)
        return response


def run_batch(batch: Batch, agent: Agent, stopping: bool) -> Outputs:
    """Run learners until the criterion stops them, or without `stopping` to the end."""
    schedule, criterion = batch.schedule, batch.experiment.dataset.study.criterion
    stop = Stop(schedule.whole, np.full(len(schedule.whole), -1))
    learners = batch.learners_as(agent)
    if not (criterion and stopping):
        return _outputs(batch, agent.model, learners, stop)
    if agent.model.costly and _slice_end(0, batch.learners.n, criterion) < len(schedule.row):
        run = _run_in_slices(batch, agent.model, learners, criterion)
    else:
        run = _outputs(batch, agent.model, learners, stop)
        run = run._replace(stop=find_stop(criterion, schedule.block, batch.luck < run.error, stop.end))
    if len(batch.experiment.test_items):  # a test must find them as they were when they stopped
        return _outputs(batch, agent.model, learners, run.stop)
    return run


def _outputs(batch: Batch, model: Model, learners: Learners, stop: Stop) -> Outputs:
    p, attention = batch.run(model, learners, stop.end if (stop.window >= 0).any() else None)
    error = np.empty(batch.schedule.category.shape, real_type(p))
    _error_probability(np.ascontiguousarray(p, error.dtype), batch.schedule.category, error)
    return Outputs(learners, p, attention, error, stop)


def _slice_end(first: int, learners: int, criterion: Criterion) -> int:
    """Slices are long enough to repay their cost, and end where the criterion is checked."""
    end = first + max(criterion.window, SLICE_TRIALS // learners)
    return end + -end % criterion.every


def _run_in_slices(batch: Batch, model: Model, everyone: Learners, criterion: Criterion) -> Outputs:
    """After each slice, go on with only the learners who have not met the criterion.

    They run in order of pace, since a vector of learners takes as long as the one who does most on a trial.
    The rows after a learner's stop hold nothing of meaning.
    """
    schedule, (rows, n) = batch.schedule, batch.schedule.row.shape
    by_pace = everyone.params.get(model.pace, np.zeros(n)).argsort(kind="stable")
    learners = everyone.only(by_pace)
    state, (p, attention) = model.start(learners), blank_outputs(learners, batch.trials)
    error, wrong = np.empty((rows, n), p.dtype), np.empty((rows, n), bool)
    end, window = schedule.whole, np.full(n, -1)
    running, place, first = by_pace, by_pace.argsort(), 0  # who is in each lane, and each learner's lane
    while True:
        own = slice(first, last := min(_slice_end(first, len(running), criterion), rows))
        trials = Trials(
            taken(batch.trials.stimulus[own], running), taken(batch.trials.label[own], running), first
        )
        own_p, own_attention = model.advance(learners, state, trials)
        taken(with_key_habits(own_p, learners), place, p[own])
        taken(own_attention, place, attention[own])
        _error_probability(p[own], schedule.category[own], error[own])
        np.less(batch.luck[own], error[own], out=wrong[own])

        found = find_stop(criterion, schedule.block, wrong, np.where(window < 0, last, 0))
        end, window = np.where(found.window < 0, end, found.end), np.maximum(window, found.window)
        going, first = by_pace[window[by_pace] < 0], last
        if last == rows or not len(going):
            return Outputs(everyone, p, batch.on_every_dimension(attention), error, Stop(end, window))
        if all(np.shape(array)[-1:] == (learners.n,) for array in state.values()):
            running = np.resize(
                going, len(going) + -len(going) % SINGLE_WIDTH
            )  # repeats fill the last vector
            lanes, place = place[running], np.zeros(n, int)
            place[going] = np.arange(len(going))
            learners, state = (
                learners.only(lanes),
                {name: taken(array, lanes) for name, array in state.items()},
            )


def finite(values: Array) -> Array:
    """Refuse NaN here, because the measures would take it for a gap in the data."""
    if not np.isfinite(values).all():
        raise FitError("a learner diverged, or gave a result that is not a finite number")
    return values


@compiled
def _error_probability(p: Array, category: Array, error: Array) -> None:
    one = p.dtype.type(1)
    for t in range(len(p)):
        for i in range(p.shape[2]):
            error[t, i] = one - p[t, 0, i]
        for k in range(1, p.shape[1]):
            for i in range(p.shape[2]):
                other, so_far = one - p[t, k, i], error[t, i]
                error[t, i] = other if category[t, i] == np.int32(k) else so_far


@compiled
def _respond(p: Array, category: Array, luck: Array, response: Array) -> None:
    """The right answer takes the top of the unit interval, so that `luck < error` means an error here too."""
    (trials, categories, n), zero = p.shape, p.dtype.type(0)
    below, k = np.empty(n, p.dtype), np.empty(n, np.int32)
    for t in range(trials):  # The loops over learners are innermost, so that they are vectorised.
        for i in range(n):
            below[i], k[i] = zero, _next(category[t, i], categories)
            response[t, i] = k[i]
        for _ in range(categories - 1):
            for option in range(categories):
                for i in range(n):
                    probability = p[t, option, i]
                    below[i] += probability if k[i] == np.int32(option) else zero
            for i in range(n):
                k[i], so_far = _next(k[i], categories), response[t, i]
                response[t, i] = k[i] if below[i] <= luck[t, i] else so_far


@helper
def _next(category: int, categories: int) -> np.int32:
    following = np.int32(category + 1)
    return np.int32(0) if following == np.int32(categories) else following
