"""What was read from a source, and the people's measures."""

from dataclasses import dataclass, field
from inspect import Signature
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.group.fit_record import MeasuredPeople
from fitkit.analyses.group.fit_tables import by_statistic, measured_table
from fitkit.analyses.group.measure_tables import MeasureTables
from fitkit.data.account import accounted
from fitkit.data.dataset import Dataset
from fitkit.errors import InputError
from fitkit.measures.effects import Contrast
from fitkit.measures.experiment import Experiment, redundant_pairs
from fitkit.measures.names import AxisNames
from fitkit.measures.people import People
from fitkit.measures.sampling.deviations import deviations_of
from fitkit.measures.statistics import TRIALS_RUN
from fitkit.saving import jsonable

MOST_STIMULI = 64  # beyond this a category structure is counted, not listed


@dataclass(frozen=True, eq=False, repr=False)
class Summary(MeasureTables):
    """What `summarize` returns: the people's measures, each as a DataFrame.

    Attributes
    ----------
    curves, individuals, backward : DataFrame
        The learning curves, how people differ, and the curves that are lined up on each one's last error.
    transfer, patterns : DataFrame
        Choices at test, and patterns of generalisation.
    coupling, by_trial, narrowing : DataFrame
        How looking goes with choosing, and with learning.
    behaviour, effect, sampling : DataFrame
        How errors go with predictors, the study's known effect, and the covariance of the figures.

    Examples
    --------
    >>> curves = fitkit.summarize("nosofsky1994").curves
    >>> curves.groupby("condition")["error"].mean().idxmax()
    'type6'
    """

    __signature__ = Signature()  # fitkit makes these, so `help` need not list the fields

    _experiment: Experiment
    _people: People
    _behaviour: pd.DataFrame = field(default_factory=pd.DataFrame)

    def _table(self, name: str) -> pd.DataFrame:
        return measured_table(
            name, AxisNames.of(self._experiment), MeasuredPeople.of(self._people)
        ).reset_index()

    @property
    def curves(self) -> pd.DataFrame:
        """By condition and block: the number of people, their mean error, and their viewing shares."""
        table = self._table("curves")
        table.insert(2, "n", self._people.n.ravel())
        return table

    @property
    def individuals(self) -> pd.DataFrame:
        """By condition and per-person statistic: the count, mean, SD, deciles and split-half reliability."""
        reliability = by_statistic(AxisNames.of(self._experiment), self._people.reliability, ["reliability"])
        table = self._table("individuals").join(reliability, on=["condition", "statistic"])
        return pd.concat([table, self._table("shifts")], ignore_index=True)

    @property
    def behaviour(self) -> pd.DataFrame:
        """For each contrast of an `effect`: the difference in the share of errors, its 95% interval and p."""
        return self._behaviour.copy()

    @property
    def by_item(self) -> dict[str, pd.DataFrame]:
        """A paper's figures by stimulus, as read: `choices`, `item_errors`, `trial_errors` and `ratings`."""
        return {
            part: figures.labels.join(figures.numbers[["n", "value"]])
            for part, figures in self._experiment.dataset.by_item.items()
        }

    @property
    def effect(self) -> pd.DataFrame:
        """A row for each inequality of the study's effect: its two sides in these people, and their gap."""
        return pd.DataFrame(self._people.contrasts, columns=Contrast._fields)

    @property
    def sampling(self) -> pd.DataFrame:
        """The covariance of all these figures from sample to sample, for `[sample] sampling` in a study file.

        With it, the figures alone give nearly the intervals that the trials give.
        """
        deviations = deviations_of(self._experiment, self._people)
        if isinstance(deviations, str) or deviations.source != "people":
            raise InputError(
                "The covariance needs single people's data, from at least three in each condition."
            )
        return deviations.as_table()

    def to_dict(self) -> dict[str, Any]:
        """What `fitkit summarize --json` prints."""
        data, people = self._experiment.dataset, self._people
        criterion, behaviour = data.study.criterion, data.behaviour
        kinds = {
            name: {"kind": "nominal", "levels": levels} if levels else {"kind": "numeric", "range": extent}
            for (name, levels), extent in zip(data.dimensions, data.typed_ranges, strict=True)
        }
        for name in data.cues:
            kinds[name]["kind"] = "cue"
        missing, effect = None, data.study.effect
        if behaviour:
            viewing = behaviour.viewing
            missing = {
                "responses": (~behaviour.answered).sum(),
                "viewing": None if viewing is None else (~(viewing.sum(axis=1) > 0)).sum(),
            }
        summary: dict[str, Any] = jsonable(
            {
                "name": data.name,
                "title": data.study.title,
                "credit": data.study.credit,
                "simulated": data.simulated,
                "participants": data.participants,
                "trials": data.trials,
                "dimensions": data.dimension_names,
                "dimension_kinds": kinds,
                "scale": data.scale_note,
                "categories": sorted(data.categories),
                "criterion": criterion and criterion.model_dump(),
                "rows": accounted(data),
                "missing": missing,
                "parts": [
                    x for x, values in people.parts.items() if not data.by_item or np.isfinite(values).any()
                ],
                "effect": effect
                and {"name": effect.name, "note": effect.note, "contrasts": self.effect.to_dict("records")},
                "view_precision": people.precision if data.has_viewing else None,
                "conditions": {name: self._condition(c) for c, name in enumerate(data.conditions)},
                "behaviour": self._behaviour.to_dict("records"),
                "warnings": [*data.notes, *people.warnings],
            }
        )
        return summary

    def _condition(self, c: int) -> dict[str, Any]:
        experiment, people, data = self._experiment, self._people, self._experiment.dataset
        name, members, names = data.conditions[c], data.condition == c, data.dimension_names
        individuals, transfer, patterns = (
            x[x["condition"] == name].drop(columns="condition")
            for x in (self.individuals, self.transfer, self.patterns)
        )
        own = data.sequences.block[data.sequences.learner == members.argmax()]
        viewing = people.parts.get("viewing")
        by_item = {
            part: x[x["condition"] == name].drop(columns="condition") for part, x in self.by_item.items()
        }
        n = np.fmax.reduce(np.concatenate([people.n[c], *(x["n"] for x in by_item.values())]))
        return {
            "n": members.sum() if data.behaviour else _count(n),
            "n_by_block": [_count(n) for n in people.n[c]],
            "block_trials": np.bincount(own[own >= 0]).max(),
            "error": people.parts["error"][c],
            "viewing": {} if viewing is None else dict(zip(names, viewing[c].T, strict=True)),
            "looked": people.parts["looking"][c] if "looking" in people.parts else None,
            "narrowing": self.narrowing.set_index("condition").to_dict("index").get(name),
            "irrelevant": experiment.irrelevant.get(name),
            "coupling": people.parts["coupling"][c] if "coupling" in people.parts else None,
            "met_criterion": (people.individuals.tallies.window[members] >= 0).sum()
            if people.individuals and data.study.criterion
            else None,
            "mean_blocks_run": people.moments[c, list(experiment.statistics).index(TRIALS_RUN), 1]
            * experiment.blocks,
            "individuals": individuals.set_index("statistic").to_dict("index"),
            "transfer": transfer.to_dict("records"),
            "patterns": dict(patterns[patterns["share"] > 0].to_numpy()),
            "by_item": {part: table.to_dict("records") for part, table in by_item.items() if len(table)},
            "phases": [phase._asdict() for phase in data.phases.get(name, ())],
            "dimensions": [names[d] for d in data.dimensions_of(c)],
            "redundant": [(names[a], names[b]) for a, b in redundant_pairs(data, c)],
            **_structure(data, c),
        }

    def __repr__(self) -> str:
        return f"<Summary of {self._experiment.dataset.name}: see .curves, .individuals and .to_dict()>"

    def _repr_html_(self) -> str:
        return self.curves.to_html(index=False, max_rows=20, float_format="{:.3f}".format)


def _count(n: float) -> int | None:
    return None if np.isnan(n) else int(n)


def _structure(data: Dataset, condition: int) -> dict[str, Any]:
    """The stimuli of each category, and whether that differs within or between people."""
    taught = data.sequences.lessons.drop(columns="times")
    taught = taught[data.condition[taught["learner"]] == condition].drop_duplicates()
    labels = taught.groupby(["stimulus", "learner"])["category"].agg(["size", "sum"])
    steady = labels[labels["size"] == 1].groupby("stimulus")["sum"].nunique()
    facts: dict[str, Any] = {
        "stimuli": taught["stimulus"].nunique(),
        "structure_differs_between_people": bool((steady > 1).any()),
        "labels_change_within_people": bool((labels["size"] > 1).any()),
        "structure": None,
    }
    if facts["stimuli"] <= MOST_STIMULI:
        if facts["structure_differs_between_people"]:  # then the first person's stands for it
            taught = taught[taught["learner"] == taught["learner"].iloc[0]]
        facts["structure"] = {
            data.categories[k]: sorted(data.describe(own["stimulus"].unique(), condition))
            for k, own in sorted(taught.groupby("category"), key=lambda item: data.categories[item[0]])
        }
    return facts
