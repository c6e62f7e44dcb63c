"""Simulated people who each have parameters of their own, and who lapse as a likelihood says that they do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials
from fitkit.fitting.space import Space
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Cohort


@dataclass(frozen=True, kw_only=True)
class Crowd(Agent):
    cohort: Cohort
    each: Mapping[str, Array]  # every parameter's value for each of the cohort's learners

    @classmethod
    def of(cls, space: Space, cohort: Cohort, each: Mapping[str, Array]) -> "Crowd":
        def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
            outputs = space.model.advance(learners, state, trials)
            # In a wide population a few learners may diverge. From then on they guess, and look evenly.
            p, attention = (
                np.where(np.isfinite(x).all(axis=1, keepdims=True), x, 1 / x.shape[1]) for x in outputs
            )
            return space.with_lapses(p, 1 / p.shape[1], learners.params), attention

        return cls(replace(space.model, advance=advance), space.settings, {}, cohort=cohort, each=each)

    def params(self, stream: Array) -> dict[str, Array]:
        """A learner is known by the key of its random numbers."""
        order = np.argsort(self.cohort.stream)
        who = order[np.searchsorted(self.cohort.stream, stream, sorter=order)]
        return {name: values[who] for name, values in self.each.items()}
