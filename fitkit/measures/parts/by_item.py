"""A paper's figures by stimulus: each is a proportion of the answers on some trials, pooled over learners."""

import numpy as np
import pandas as pd

from fitkit.arrays import Array, ratio
from fitkit.data.dataset import Aggregates, ItemFigures
from fitkit.measures.experiment import Experiment
from fitkit.measures.individuals import Individuals
from fitkit.measures.names import AxisNames
from fitkit.measures.parts.part import Part
from fitkit.measures.schedule import Schedule
from fitkit.simd.compiling import compiled, real_type


class ByItem(Part):
    by_item = True

    def __init__(self, name: str, title: str, column: str) -> None:
        self.name = self.table = name
        self.title, self.needs, self.column = title, f"a table of {title}", column

    def measure(self, individuals: Individuals) -> Array | None:
        sums = individuals.by_item.get(self.name)
        return None if sums is None else ratio(*sums)

    def published(self, experiment: Experiment, figures: Aggregates) -> Array | None:
        own = experiment.dataset.by_item.get(self.name)
        return None if own is None else own.numbers["value"].to_numpy()

    def rows(self, names: AxisNames, values: Array) -> pd.DataFrame:
        labels = pd.DataFrame(names.by_item[self.name])
        return pd.DataFrame({self.column: values}, pd.MultiIndex.from_frame(labels))


CHOICES = ByItem("choices", "choice proportions", "proportion")
ITEM_ERRORS = ByItem("item_errors", "errors by item", "error")
TRIAL_ERRORS = ByItem("trial_errors", "errors by trial", "error")
RATINGS = ByItem("ratings", "ratings", "rating")  # which people give, and learners do not


def item_sums(
    figures: ItemFigures, schedule: Schedule, condition: Array, reached: Array, chosen: Array
) -> Array:
    """(2, figures): the answers that count towards each, and all the answers behind it.

    `condition` is that of the first learners, who are not padding. Trials that a criterion spared count as
    correct in a figure of errors, and are left out of one of choices.
    """
    terms, sums = figures.terms, np.zeros((2, len(figures.numbers)))
    learners = np.searchsorted(condition, [terms.condition, terms.condition + 1])
    kinds = np.array([terms.figure, *learners, terms.first, terms.end, terms.stimulus, terms.category]).T
    kinds, counted, stimulus, category, reached = map(
        np.ascontiguousarray, (kinds, terms.counted, schedule.stimulus, schedule.category, reached)
    )
    chosen, errors = np.ascontiguousarray(chosen, real_type(chosen)), "response" not in figures.labels
    _add_up(kinds, counted, stimulus, category, reached, chosen, errors, sums)
    return sums


@compiled
def _add_up(
    kinds: Array,
    counted: Array,
    stimulus: Array,
    category: Array,
    reached: Array,
    p: Array,
    spared: bool,
    sums: Array,
) -> None:
    """The loops over learners have no branches and unsigned bounds, so that they vectorise."""
    here, totals = np.empty(p.shape[2], np.bool_), np.empty(p.shape[2])
    for term in range(len(kinds)):
        figure, low, high, first, end, own_stimulus, own_category = kinds[term]
        start, stop, answers = np.uint64(low), np.uint64(high), 0
        totals[:] = 0
        for t in range(first, min(end, len(p))):
            for i in range(start, stop):
                shown = (stimulus[t, i] == own_stimulus) & (category[t, i] == own_category)
                here[i] = shown & reached[t, i]
                answers += shown & (reached[t, i] | spared)
            for k in range(p.shape[1]):
                if counted[term, k]:
                    for i in range(start, stop):
                        share = p[t, k, i]
                        totals[i] += share if here[i] else 0.0
        sums[0, figure] += totals[low:high].sum()
        sums[1, figure] += answers
