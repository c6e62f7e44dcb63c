"""The choice probabilities of a model without randomness on one person's trials, at many points at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from fitkit.arrays import Array
from fitkit.contract.learners import State
from fitkit.likelihood.particles import Particles, learners_of
from fitkit.likelihood.problem import PersonProblem
from fitkit.simd.lanes import SINGLE_WIDTH, WIDTH


@dataclass(frozen=True, eq=False)
class Predictions:
    problem: PersonProblem
    dtype: DTypeLike = np.float64  # the precision that the model runs in

    @staticmethod
    def suit(problem: PersonProblem) -> bool:
        """Whether they give the whole likelihood, and the options leave the search to fitkit."""
        options = problem.options
        return options.optimizer == "auto" and not (options.budget or problem.viewing or problem.random)

    @cached_property
    def answers(self) -> Array:
        """The person's own (T, K), on the trials that are scored."""
        return np.vstack([task.answer[task.answered & task.scored] for task in self.problem.person.tasks])

    def __call__(self, points: Array) -> Array:
        """(T, K, n) on those trials, with lapses. A learner that has diverged predicts no answer."""
        space, n, pieces = self.problem.space, len(points), []
        width = SINGLE_WIDTH if self.dtype == np.float32 else WIDTH
        at_once = max(self._room // width, 1) * width
        if n > at_once:
            return np.concatenate([self(points[i : i + at_once]) for i in range(0, n, at_once)], -1)
        values = space.at_each(points.take(np.arange(n + -n % width), axis=0, mode="clip"))
        for c, (scored, first, state) in enumerate(self._starts):
            if len(scored):
                particles = self._particles(c, values, n + -n % width)
                for name, array in state.items():
                    particles.state[name][...] = array
                p = particles.predict(first, scored[-1] + 1)[0]
                pieces.append(p if len(p) == len(scored) else p[scored - first])
        p = np.concatenate(pieces) if pieces[1:] else pieces[0]
        return np.asarray(np.fmax(space.with_lapses(p, 1 / p.shape[1], values)[..., :n], 0, dtype=float))

    @cached_property
    def _starts(self) -> list[tuple[Array, int, State]]:
        """For each task: its scored trials, the trial to start from, and what was learned before that.

        A model that only stores can start at the first scored trial, since no parameter changes its state.
        """
        space, found = self.problem.space, list[tuple[Array, int, State]]()
        for c, task in enumerate(self.problem.person.tasks):
            scored = np.flatnonzero(task.answered & task.scored)
            if len(scored) and scored[0] and self.problem.only_stores:
                particles = self._particles(c, space.at_each(np.full((1, len(space.free)), 0.5)), 1)
                particles.predict(0, scored[0])
                found.append((scored, scored[0], particles.state))
            else:
                found.append((scored, 0, {}))
        return found

    def _particles(self, c: int, values: dict[str, Array], n: int) -> Particles:
        space, person = self.problem.space, self.problem.person
        learners = learners_of(space, person.design, c, person.tasks[c], values, np.zeros(n), self.dtype)
        return Particles(space, learners, person.tasks[c], viewing=False)

    @cached_property
    def _room(self) -> int:
        """The learners whose results stay in the cache, and whose states fit in memory."""
        design, tasks = self.problem.person.design, self.problem.person.tasks
        in_cache = 2**18 // (max(len(x.block) for x in tasks) * len(design.categories))
        return in_cache if self.problem.only_stores else min(in_cache, self.problem.room)
