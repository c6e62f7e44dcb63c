"""Many other samples of people, each as its measures less their mean."""

from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.subsets import resampled, strata
from fitkit.errors import in_words
from fitkit.measures.experiment import Experiment
from fitkit.measures.individuals import Individuals
from fitkit.measures.names import AxisNames
from fitkit.measures.parts import PARTS
from fitkit.measures.people import People
from fitkit.measures.sampling.approximation import approximate

SAMPLES, MOST_VALUES = 1000, 2 * 10**7  # there are fewer samples if they would hold more values than this
FEWEST_FREE = 2  # degrees of freedom in a condition, which takes three people
FACTORS = 60  # of a covariance that is written out
LABELS = ["condition", "at", "measure"]


@dataclass(frozen=True, eq=False)
class Deviations:
    source: Literal["people", "approximation"]
    cells: pd.DataFrame  # a row for each value that the people have: its part, and its LABELS
    values: Array  # (samples, cells)
    freedom: dict[str, float]  # by condition
    assumed: bool = False  # whether even some variances are approximate, as for a table without SDs

    @property
    def too_few(self) -> str:
        """Why these allow no interval, if they do not."""
        few = [name for name, freedom in self.freedom.items() if freedom < FEWEST_FREE]
        names = (
            in_words(few if len(few) < 5 else [*few[:3], f"{len(few) - 3} other conditions"]) if few else ""
        )
        return names and f"there are too few people in {names}"

    @property
    def floor(self) -> dict[str, float]:
        """For each part, the SSE that sampling error alone would leave."""
        variances = pd.Series(np.square(self.values).mean(axis=0))
        return {str(part): float(x) for part, x in variances.groupby(self.cells["part"]).sum().items()}

    def as_table(self) -> pd.DataFrame:
        """Each value's standard error, and its correlation with the largest principal components."""
        se = self.values.std(axis=0)
        _, sizes, axes = np.linalg.svd(self.values / np.sqrt(len(self.values)), full_matrices=False)
        loadings = (sizes[:, None] * axes)[:FACTORS] / np.where(se > 1e-12, se, np.inf)
        factors = {f"factor{i}": row for i, row in enumerate(loadings.round(3) + 0, 1)}
        return pd.concat([self.cells[LABELS], pd.DataFrame({"se": se.round(6), **factors})], axis=1)


_known = WeakKeyDictionary[People, Deviations | str]()  # weights, error bars and verdicts all need them


def deviations_of(experiment: Experiment, people: People) -> Deviations | str:
    """The deviations, or why they are unknown. They belong to the data, so their seed is fixed."""
    if people not in _known:
        _known[people] = _deviations(experiment, people)
    return _known[people]


def _deviations(experiment: Experiment, people: People) -> Deviations | str:
    data, cells, rng = experiment.dataset, _cells(experiment, people), np.random.default_rng(0)
    count = int(np.clip(MOST_VALUES // len(cells), 100, SAMPLES))
    stated = pd.DataFrame({"se": np.nan}, cells.index)
    if data.sampling is not None:
        stated = data.sampling.reindex(pd.MultiIndex.from_frame(cells[LABELS]))
    for part in data.by_item.keys() & people.parts.keys():
        se = data.by_item[part].numbers["se"].to_numpy()[np.isfinite(people.parts[part])]
        stated.loc[(cells["part"] == part).to_numpy(), "se"] = se
    if people.roster is None and stated["se"].isna().any():
        what = "figures" if data.by_item else "curves"
        return f"the {what} do not say how many people they average; add a column n"
    sizes = (
        np.full(len(data.conditions), np.inf)
        if people.roster is None
        else np.bincount(data.condition[people.roster])
    )
    freedom = _freedom(experiment) if people.individuals else sizes - 1
    condition = pd.Index(data.conditions).get_indexer(pd.Index(cells["condition"]))
    if people.individuals:
        # Resampling understates a variance by the share of the degrees of freedom that the means use up.
        values = (
            _resampled(people, people.individuals, count, rng) * np.sqrt(sizes / freedom.clip(1))[condition]
        )
        exact = freedom[condition] >= FEWEST_FREE
    else:
        values, exact = _from_factors(stated.to_numpy(), count, rng)
    se = np.where(people.individuals is None, stated["se"], np.nan)
    if not exact.all():
        values = np.where(exact, values, approximate(experiment, people, sizes, se, count, rng))
    source: Literal["people", "approximation"] = "people" if exact.all() else "approximation"
    by_condition = dict(zip(data.conditions, freedom, strict=True))
    return Deviations(
        source, cells, values - values.mean(axis=0), by_condition, bool(np.isnan(se[~exact]).any())
    )


def _cells(experiment: Experiment, people: People) -> pd.DataFrame:
    names, tables = AxisNames.of(experiment), []
    for part, values in people.parts.items():
        places = PARTS[part].rows(names, np.arange(values.size).reshape(values.shape))
        row, column = np.divmod(
            places.to_numpy().ravel().argsort()[np.isfinite(values).ravel()], places.shape[1]
        )
        labels = (places.index.get_level_values(i).astype(str)[row] for i in (0, -1))
        tables.append(
            pd.DataFrame(dict(zip(LABELS, [*labels, places.columns[column]], strict=True))).assign(part=part)
        )
    return pd.concat(tables, ignore_index=True)


def _freedom(experiment: Experiment) -> Array:
    """Each condition's degrees of freedom. Each group who did the same conditions costs one."""
    data = experiment.dataset
    return np.bincount(
        data.condition[np.concatenate([group[1:].ravel() for group in strata(data)])],
        minlength=len(data.conditions),
    )


def _resampled(people: People, individuals: Individuals, count: int, rng: np.random.Generator) -> Array:
    """A value that a sample lacks counts as not deviating."""
    samples = resampled(individuals.experiment.dataset, count, rng)
    parts = [
        PARTS[part].resample(individuals, samples)[:, np.isfinite(x)] for part, x in people.parts.items()
    ]
    values = np.ma.masked_invalid(np.hstack(parts))
    return np.asarray((values - values.mean(axis=0)).filled(0))


def _from_factors(table: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Normal deviations from rows that `as_table` wrote, and which values have such a row."""
    exact, se, loadings = np.isfinite(table).all(axis=1) & (table.shape[1] > 1), table[:, 0], table[:, 1:]
    own = np.sqrt((1 - np.square(loadings).sum(axis=1)).clip(0))
    shared = rng.standard_normal((count, loadings.shape[1]))
    shared = np.linalg.qr(shared - shared.mean(axis=0))[0] * np.sqrt(count)  # exactly uncorrelated, with SD 1
    return se * (shared @ loadings.T + own * rng.standard_normal((count, len(se)))), exact
