"""What a model with known parameters expects of one person, before each of their trials."""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array, ratio
from fitkit.contract.learners import Design, Learners
from fitkit.fitting.space import Space
from fitkit.likelihood.filtering import Filter, slices_of
from fitkit.likelihood.participant import Task
from fitkit.likelihood.particles import Particles


class Expected(NamedTuple):
    p: Array  # (T, K), with lapses
    attention: Array  # (T, D), or a model's probabilities of looking if it chooses its looks
    gaze: Array | None  # (T, D): shares of viewing, if that was fitted
    look: Array | None  # (T, D): the probability of a look, if the gaze goes by trial
    quantities: dict[str, Array]  # each (T,): the model's own, if they were asked for


@np.errstate(all="ignore")
def expected_of(
    space: Space, learners: Learners, task: Task, viewing: bool, weighed: bool, with_quantities: bool = False
) -> Expected:
    """The mean over some learners. If `weighed`, each counts by how well it has predicted the person so far.

    A model that chooses its looks learns from the person's own, and answers from them. Where it would have
    looked is seen on a copy of each trial, which comes first, has no feedback, and leaves its looks free.
    """
    probing = viewing and space.model.chooses_looks
    met = _with_probes(task) if probing else task
    weighed = weighed and learners.n > 1 and not probing
    particles = Particles(space, learners, met, viewing and weighed, following=viewing)
    particles.quantities = {} if with_quantities else None
    if probing:
        particles.seen = np.where(np.arange(len(met.block))[:, None] % 2, met.seen, np.nan)
    each = learners.n if weighed else 1  # unweighed, every learner is a filter of its own
    run = Filter(learners.n // each, each).run(particles, slices_of(met, each), trace=True)
    real, probes = (slice(1, None, 2), slice(0, None, 2)) if probing else (slice(None), slice(None))
    attention, gaze, look = run.expected_attention[probes], None, None
    if viewing:
        gaze, look = _gaze(space, learners.only(np.arange(attention.shape[-1])), attention, task)
    quantities = {name: _mean(x[real]) for name, x in run.quantities.items()}
    return Expected(_mean(run.p[real]), _mean(attention), gaze, look, quantities)


def beside_the_person(
    task: Task, design: Design, has_viewing: bool, p: Array, attention: Array, gaze: Array | None
) -> dict[str, Array]:
    """Columns of what they did on each trial, and of what the model expected."""
    p_correct = np.where(task.category < 0, np.nan, p[np.arange(len(p)), task.category])
    kinds = {"attention": attention}
    if has_viewing:
        kinds["block_share"] = np.where(task.block[:, None] < 0, np.nan, task.shares[task.block])
        kinds["share"] = ratio(task.times, task.times.sum(axis=1, keepdims=True))
    if gaze is not None:
        kinds["gaze"] = gaze
    by_dimension = {
        f"{kind}_{x}": own[:, i] for kind, own in kinds.items() for i, x in enumerate(design.dimensions)
    }
    return {"correct": task.correct, "p_correct": p_correct} | by_dimension


def _with_probes(task: Task) -> Task:
    def doubled(values: Array, on_probes: float | None = None) -> Array:
        both = values.repeat(2, axis=0)
        if on_probes is not None:
            both[::2] = on_probes
        return both

    return task._replace(
        stimulus=doubled(task.stimulus),
        category=doubled(task.category),
        block=doubled(task.block, -1),
        answer=doubled(task.answer, 0),
        times=doubled(task.times, np.nan),
        scored=doubled(task.scored),
    )


def _gaze(space: Space, learners: Learners, attention: Array, task: Task) -> tuple[Array, Array | None]:
    """A gaze that goes by block gives every trial its block's shares, and a test trial none."""
    in_block = task.block == np.arange(task.block.max() + 1)[:, None]

    def by_block(values: Array) -> Array:
        return values if space.gaze.by_trial else np.tensordot(in_block, values, 1)

    shares = space.gaze.sample(learners, np.ascontiguousarray(attention), by_block, noisy=False)
    if shares.looked is not None:
        return _mean(shares.expected), _mean(shares.looked)
    return np.where(task.block[:, None] < 0, np.nan, _mean(shares.expected)[task.block]), None


def _mean(values: Array) -> Array:
    """Over the learners who have not diverged."""
    return ratio(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))
