"""One model set against one person."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise

import numpy as np
from numpy.typing import DTypeLike

from fitkit.arrays import Array
from fitkit.contract.learners import Learners
from fitkit.fitting.space import Space
from fitkit.likelihood.filtering import Filter, Filtered, slices_of
from fitkit.likelihood.participant import Participant, Task
from fitkit.likelihood.particles import Particles, learners_of
from fitkit.options import Options
from fitkit.runs.cache import digest
from fitkit.simd.lanes import SINGLE_WIDTH, WIDTH
from fitkit.simd.streams import random_key, uniform

MOST_LEARNERS, MOST_BYTES = 2000, 2**26  # in one call of a model in a search, and in their state


@dataclass(frozen=True, eq=False)
class PersonProblem:
    person: Participant
    space: Space
    options: Options
    viewing: bool  # whether it enters the likelihood

    @property
    def key(self) -> str:
        """A digest of all that can change the fit."""
        name, design, tasks, _ = self.person
        data = name, design, [[x.tobytes() for x in task] for task in tasks], self.viewing
        return digest(self.space.identity, data, self.options.of_search)

    @property
    def quick_type(self) -> DTypeLike:
        """The precision that is enough for a search."""
        return np.float32 if self.space.model.single else np.float64

    def random_key(self, *purpose: object) -> float:
        return random_key(self.options.seed, self.person.name, *purpose)

    def rng(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng(int(self.random_key(*purpose) * 2**53))

    def without_last(self, blocks: int) -> "PersonProblem":
        tasks = tuple(task.first(task.before_last(blocks)) for task in self.person.tasks)
        return replace(self, person=self.person._replace(tasks=tasks))

    def filtered(
        self,
        values: Mapping[str, Array],
        streams: Array,
        ends: list[Array] | None = None,
        trace: bool = False,
        dtype: DTypeLike = np.float64,
    ) -> list[Filtered]:
        """Filter each task. `streams` is (candidates, particles), and each value is (candidates,)."""
        particles, design, results = streams.shape[1], self.person.design, []
        params = {name: value.repeat(particles) for name, value in values.items()}
        for c, task in enumerate(self.person.tasks):
            stream = uniform(streams.ravel(), int(random_key(design.conditions[c]) * 2**53))
            learners = learners_of(self.space, design, c, task, params, stream, dtype)
            own = ends[c] if ends else self.slice_ends(resampling=particles > 1)[c]
            results.append(
                Filter(*streams.shape).run(Particles(self.space, learners, task, self.viewing), own, trace)
            )
        return results

    def learners_at(self, values: Mapping[str, float], condition: int, particles: int) -> Learners:
        """Copies of one learner for one task. One is enough if nothing about them is random."""
        n = particles if particles > 1 and (self.space.model.chooses_looks or self.random) else 1
        params, stream = (
            {name: np.full(n, x) for name, x in values.items()},
            uniform(self.random_key("trace", condition), np.arange(n)),
        )
        return learners_of(
            self.space, self.person.design, condition, self.person.tasks[condition], params, stream
        )

    def loglik(
        self, positions: Array, particles: float, *purpose: object, dtype: DTypeLike = np.float64
    ) -> Array:
        """The log likelihood at points (candidates, free parameters), all on the same random numbers."""
        count = max(round(particles), 2) if self.random else 1
        width = SINGLE_WIDTH if dtype == np.float32 else WIDTH
        at_once = max(min(self.room, MOST_LEARNERS) // count // 4 * 4, 1)
        stream, results = uniform(self.random_key(*purpose), np.arange(count)), []
        for first in range(0, len(positions), at_once):
            some = positions[first : first + at_once]
            # Repeats fill the last vector. An odd number of vectors keeps rows
            # from competing for cache lines.
            padding = width * (math.ceil(len(some) / width) | 1) - len(some) if count == 1 else 0
            padded = some.take(np.arange(len(some) + padding), axis=0, mode="clip")
            tasks = self.filtered(self.space.at_each(padded), np.tile(stream, (len(padded), 1)), dtype=dtype)
            results.append(np.sum([task.loglik.sum(axis=(0, 1)) for task in tasks], axis=0)[: len(some)])
        return np.concatenate(results)

    @cached_property
    def random(self) -> bool:
        """Whether the likelihood depends on hidden randomness, at any of some scattered parameters."""
        if self.space.model.stores and self.space.model.title:  # a built-in model, which tests hold to that
            return False
        streams = uniform(self.random_key("probe"), np.arange(8 * 16)).reshape(8, 16)
        return any((task.ess < 16 - 1e-12).any() for task in self.filtered(self._scattered, streams))

    @cached_property
    def only_stores(self) -> bool:
        """Whether the model `stores`, as it says. A user's changed copy of one may no longer do so."""
        model, task = self.space.model, self.person.tasks[0]
        if not model.stores or model.title:
            return model.stores
        learners = learners_of(
            self.space, self.person.design, 0, task, self._scattered, np.linspace(0.1, 0.9, 8)
        )
        particles = Particles(self.space, learners, task, viewing=False)
        particles.predict(0, len(task.block))
        return not self.random and all((x == x[..., :1]).all() for x in particles.state.values())

    @property
    def _scattered(self) -> dict[str, Array]:
        return self.space.at_each(self.rng("probe").random((8, len(self.space.free))))

    def _middling_learner(self, task: Task) -> Learners:
        values = self.space.at_each(np.full((1, len(self.space.free)), 0.5))
        return learners_of(self.space, self.person.design, 0, task, values, np.array([0.5]))

    @cached_property
    def keeps_drawing(self) -> bool:
        """Whether copies of a learner part ways, as they do not if only its start is random."""
        task, params = self.person.tasks[0], {name: x.repeat(2) for name, x in self._scattered.items()}
        stream = uniform(self.random_key("probe"), np.arange(16))
        learners = learners_of(self.space, self.person.design, 0, task, params, stream)
        particles = Particles(self.space, learners, task, self.viewing)
        particles.resample(np.arange(16) // 2 * 2)
        with np.errstate(all="ignore"):
            _, _, choices, viewing = particles.advance(0, len(task.block))
        logliks = choices + viewing
        return not np.allclose(logliks[::2], logliks[1::2], rtol=0, atol=1e-9, equal_nan=True)

    @cached_property
    def starting_numbers(self) -> int:
        """How many random numbers a learner's start takes."""
        learner, taken = self._middling_learner(self.person.tasks[0]), count()
        self.space.model.start(replace(learner, luck=(np.array([0.5]) for _ in taken)))
        return next(taken)

    def slice_ends(self, resampling: bool) -> list[Array]:
        """Where each task's slices of trials end. They are short if particles may be resampled."""
        return self._slice_ends[resampling]

    @cached_property
    def _slice_ends(self) -> list[list[Array]]:
        return [[slices_of(task, particles) for task in self.person.tasks] for particles in (1, 2)]

    def stages(self, resampling: bool) -> Array:
        """The trials in each stage, after which particles are resampled. Without that there is one."""
        lengths = np.concatenate([np.diff(ends, prepend=0) for ends in self.slice_ends(resampling=True)])
        return lengths if resampling else lengths.sum(keepdims=True)

    @cached_property
    def room(self) -> int:
        """How many learners there is memory for, at the end of a task, since some models' states grow."""
        task = max(self.person.tasks, key=lambda task: len(task.exemplars))
        particles = Particles(self.space, self._middling_learner(task), task, viewing=False)
        with np.errstate(all="ignore"):
            for first, end in pairwise([0, *slices_of(task, 1).tolist()]):
                particles.advance(first, end)
        size = sum(array.nbytes for array in (*particles.state.values(), task.exemplars))
        return MOST_BYTES // size
