"""The result of fitting models to a population."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fitkit.analyses.population import shown
from fitkit.analyses.population.distribution import around
from fitkit.analyses.population.record import PopulationRecord
from fitkit.analyses.result import Result
from fitkit.arrays import Array
from fitkit.errors import InputError, in_words
from fitkit.fitting.fitted import FittedModel
from fitkit.report.names import Names
from fitkit.report.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IN_JSON = "joint_tests", "explanations", "effects", "medians", "combinations", "adequacy"  # for each model


class Populations(Result[PopulationRecord]):
    """What `population` returns: each model's distribution of parameters over people.

    Attributes
    ----------
    finding : str
        The result in plain words.
    table : DataFrame
        The ranking of the models.
    parameters, people : DataFrame
        The estimates for the population, and for each person.
    behaviour, explanations, effects : DataFrame
        For an `effect`: what people did, what could explain it, and the stricter check of that.

    Examples
    --------
    >>> trials = fitkit.simulate("alcove", fitkit.design("redundant", blocks=4), n=8)
    >>> result = fitkit.population(trials, ["alcove"], set={"c": 4, "phi": 2}, targets="error")
    >>> result.people["subject"].nunique()
    8
    """

    _kind, _record_type = "population", PopulationRecord

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model, best first by `score`: its log marginal likelihood less its `penalty`.

        `viewing` is the part for viewing, given the choices. `low` and `high` bound how far a model is
        `behind` the best, at 90%. The last two columns come from random-effects selection.
        """
        return self._record.ranking.copy()

    @property
    def parameters(self) -> pd.DataFrame:
        """Each parameter's median with a 95% interval, and the 10th and 90th percentiles over people.

        `low_end` and `high_end` are "closed", "open" where the data set no limit, or "failed" where none
        could be found. Unless both are closed, the median and percentiles are NaN.
        """
        return self._record.parameters.copy()

    @property
    def behaviour(self) -> pd.DataFrame:
        """For each contrast of each predictor: the difference in the share of errors, with no model."""
        return self._record.behaviour.copy()

    @property
    def explanations(self) -> pd.DataFrame:
        """Each parameter as a difference's one cause: its `gain`, its `ratio`, and if it is `ruled_out`."""
        return self._record.explanations.copy()

    @property
    def effects(self) -> pd.DataFrame:
        """Each named effect, tested while every other free parameter is free to differ too.

        `estimate` is a difference between medians, or on a log `scale` the log of their `ratio`.
        """
        return self._record.effects.copy()

    @property
    def people(self) -> pd.DataFrame:
        """Each person's posterior mean and 95% interval, with the same open ends as `parameters`."""
        return self._record.posteriors.copy()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Those above, and the joint tests, combinations, medians, adequacy, likelihoods and curves."""
        return {name: table.copy() for name, table in self._record.tables.items()}

    @property
    def warnings(self) -> list[str]:
        return list(self._record.warnings)

    @property
    def failed(self) -> dict[str, str]:
        """The models that could not be fitted, each with the reason."""
        return dict(self._record.failed)

    def plot(
        self, figure: str = "learning", *, subject: str | int | None = None, model: str | None = None
    ) -> "Figure":
        """A figure of the report: ranking, explanations, effects, distributions, learning or viewing.

        With `subject`, that person's choices and looks on every trial, against the best `model` or another.
        """
        return self._plot(figure, subject, model=model)

    def _facts(self) -> dict[str, Any]:
        record = self._record

        def rows(table: str, model: str) -> Any:
            return getattr(record, table).query("model == @model").drop(columns="model").to_dict("records")

        populations = []
        for row in record.ranking.to_dict("records"):
            model = row["model"]
            row["parameters"] = {x.pop("parameter"): x for x in rows("parameters", model)}
            row |= {table: rows(table, model) for table in IN_JSON}
            populations.append(row | {"fixed": record.fixed[model], "shared": record.shared[model]})
        facts = {"people": record.people, "behaviour": record.behaviour, "populations": populations}
        return facts | {"failed": record.failed, "left_out": record.left_out, "warnings": record.warnings}

    def _fitted(self) -> dict[str, FittedModel]:
        record = self._record
        rows = [] if record.centres is None else record.centres.to_dict("records")
        centres = {(x["model"], x["subject"], x["condition"]): x for x in rows}
        viewing = bool(record.ranking["viewing"].notna().any())

        def values(*key: str) -> Any:
            return json.loads(centres[key]["values"]) if key in centres else None

        def new_people(
            model: str, replayed: Sequence[tuple[str, str]], person: Array, rng: Any
        ) -> dict[str, Array]:
            if "z" not in rows[0]:
                raise InputError(
                    "This run did not record its whole population. Run it again, and then use --from."
                )
            ranges = record.ranges[model]
            z = np.array([[*json.loads(centres[model, *x]["z"]).values()] for x in replayed]).reshape(
                len(person), -1, 3
            )
            places = ndtr(around(z[..., 0], z[0, :, 1:].T, person[None], rng)[0])
            return {name: x.at_each(own) for (name, x), own in zip(ranges.items(), places.T, strict=True)}

        return {
            x: FittedModel(
                about, record.data, "population", viewing, record.chosen, partial(values, x),
                partial(new_people, x), list(record.predictors.columns[1:]),
            )
            for x, about in record.about.items()
        }  # fmt: skip

    def _shown(self, names: Names) -> list[Table]:
        return [shown.chief_table(self._record, names)]

    def _models(self) -> Iterable[str]:
        return self._record.about

    def _subject(self) -> str:
        return f"{in_words(self._record.about)} on the population of {self._record.data.name}"

    def _warnings(self) -> list[str]:
        return [*self.failed.values(), *self.warnings]
