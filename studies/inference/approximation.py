"""How near does the approximation for a table of means come to resampling the people?

Name trial-level files, or bundled names that end in -trials. Each is reduced to its mean curves and n. The
constant for errors is tuned on the others and tested on the one left out. The constants for viewing are tuned
on whichever have viewing times.
"""

import logging
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import fitkit
from fitkit.data.dataset import Aggregates
from fitkit.data.subsets import subset
from fitkit.measures.experiment import Experiment
from fitkit.measures.people import measure_people
from fitkit.measures.sampling import approximation
from fitkit.measures.sampling.deviations import deviations_of

GRID = np.arange(0.1, 1.25, 0.05).round(2)


def sizes(data: fitkit.Dataset) -> pd.Series:
    """For each part: the floor, and the variance of a curve's mean level, which shows whether correlations
    are right."""
    experiment = Experiment.of(data, data.study.fit)
    found = deviations_of(experiment, measure_people(experiment))
    assert not isinstance(found, str)
    values, cells = pd.DataFrame(found.values.T), found.cells
    levels = values.groupby([cells["part"], cells["condition"], cells["measure"]]).mean().var(axis=1)
    both = {"floor": values.var(axis=1).groupby(cells["part"]).sum(), "level": levels.groupby("part").sum()}
    by_part: pd.Series[float] = pd.concat(both).swaplevel().sort_index()
    return by_part.drop("individuals", errors="ignore")


def as_table(data: fitkit.Dataset) -> fitkit.Dataset:
    """Only what a paper would print, with one person's sequence for each condition."""
    people = measure_people(Experiment.of(data, data.study.fit))
    longest = pd.Series(np.diff(data.sequences.bounds)).groupby(data.condition).idxmax().to_numpy()
    figures = Aggregates(people.n, people.parts["error"], people.parts.get("viewing"), None)
    return replace(subset(data, longest), behaviour=None, subjects=(), figures=figures)


def main(sources: list[str]) -> None:
    logging.getLogger("fitkit").setLevel(logging.ERROR)
    shipped, ratios = approximation.SUDDEN, {}
    for source in sources:
        data = fitkit.load(source)
        real, table = sizes(data), as_table(data)
        for approximation.SUDDEN in GRID:
            ratios[data.name, approximation.SUDDEN] = sizes(table) / real
    table_of_ratios = pd.DataFrame(ratios).T
    misses = np.log(table_of_ratios["error"]["floor"]).unstack(0) ** 2
    print(f"Best on all: SUDDEN = {misses.sum(axis=1).idxmin()}; shipped: {shipped}")
    tuned = [(name, misses.drop(columns=name).sum(axis=1).idxmin()) for name in misses]
    print(
        "Approximation over bootstrap, at the value tuned on the others:",
        table_of_ratios.loc[tuned].round(2),
        sep="\n",
    )


if __name__ == "__main__":
    main(sys.argv[1:])
