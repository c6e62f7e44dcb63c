"""Test choices: each individual's share of choices of each category for a test stimulus, averaged."""

import numpy as np
import pandas as pd
from scipy import sparse

from fitkit.arrays import Array, ratio
from fitkit.measures.experiment import Experiment
from fitkit.measures.individuals import Individuals
from fitkit.measures.names import AxisNames
from fitkit.measures.parts.part import Part, times_drawn


class Transfer(Part):
    name = table = "transfer"
    title, needs = "test choices", "test trials with responses"
    from_tests = True

    def weight(self, experiment: Experiment) -> float:
        """Where people met different stimuli, a proportion counts for the share of them who are behind it."""
        rows = experiment.sequences
        learner, stimulus = np.unique([rows.learner[rows.block < 0], rows.stimulus[rows.block < 0]], axis=1)
        condition = experiment.dataset.condition[learner]
        cells = sum(
            len(set(learner[condition == c])) * len(set(stimulus[condition == c])) for c in set(condition)
        )
        return float(f"{len(learner) / cells:.1g}")

    def measure(self, individuals: Individuals) -> Array | None:
        choices, items = individuals.choices, len(individuals.experiment.test_items)
        if not choices or not len(choices.item):
            return None
        sums = np.array([np.bincount(choices.item, choices.weight * row, items) for row in choices.chosen])
        return ratio(sums, np.bincount(choices.item, choices.weight, items)).T

    def resample(self, individuals: Individuals, samples: Array) -> Array:
        assert individuals.choices
        item, learner, weight, chosen = individuals.choices
        shape = len(individuals.person), len(individuals.experiment.test_items)
        counts = times_drawn(samples, shape[0])
        total, *each = (
            (counts @ sparse.csr_array((weight * x, (learner, item)), shape)).toarray() for x in (1, *chosen)
        )
        return ratio(np.stack(each, axis=-1), total[..., None])

    def rows(self, names: AxisNames, values: Array) -> pd.DataFrame:
        index = pd.MultiIndex.from_tuples(names.test_items, names=["condition", "stimulus"])
        return pd.DataFrame(values, index, [f"p_{name}" for name in names.categories]).sort_index(axis=1)
