"""Test choices: each individual's share of choices of each category for a test stimulus, averaged."""

import numpy as np
import pandas as pd
from scipy import sparse

from fitkit.arrays import Array, ratio
from fitkit.measures.experiment import Experiment
from fitkit.measures.individuals import Individuals
from fitkit.measures.names import AxisNames
from fitkit.measures.parts.part import Part, times_drawn

FEWEST = 3  # people behind the usual stimulus


class Transfer(Part):
    name = table = "transfer"
    title, needs = "test choices", "test trials with responses"
    from_tests = True

    def by_default(self, experiment: Experiment) -> bool:
        """Single answers would swamp the other parts, and resampling people cannot show their error."""
        rows = experiment.sequences
        learner, stimulus = np.unique([rows.learner[rows.block < 0], rows.stimulus[rows.block < 0]], axis=1)
        condition = experiment.dataset.condition
        met = np.unique([condition[learner], stimulus], axis=1, return_counts=True)[1]
        return bool(np.median(met) >= min(FEWEST, np.bincount(condition).min()))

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
