"""The result of fitting models to a population."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fitkit.analyses.population.behaviour_words import p_cell, print_errors
from fitkit.analyses.population.distribution import around
from fitkit.analyses.population.record import PopulationRecord
from fitkit.analyses.population.words import SIZES, Finding, Row, opening, size, value
from fitkit.analyses.result import Result
from fitkit.arrays import Array
from fitkit.errors import InputError, in_words
from fitkit.fitting.fitted import FittedModel
from fitkit.report.names import labels_of
from fitkit.report.opening import Opening
from fitkit.report.terminal import in_column, print_table
from fitkit.saving import jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Populations(Result[PopulationRecord]):
    """Each model's distribution of parameters over people. Every attribute gives a copy."""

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
        if subject is None:
            return self._plot(figure)
        from fitkit.analyses.population.figures import one_person  # matplotlib is slow to import
        from fitkit.style import draw

        return draw(
            {"subject": partial(one_person, subject=str(subject), model=model)}, self._record, "subject"
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--population --json` prints."""
        record = self._record

        def rows(table: pd.DataFrame, model: str) -> list[dict[Any, Any]]:
            return table[table["model"] == model].drop(columns="model").to_dict("records")

        populations = [
            x
            | {"parameters": {p.pop("parameter"): p for p in rows(record.parameters, x["model"])}}
            | {
                name: rows(getattr(record, name), x["model"])
                for name in ("joint_tests", "explanations", "effects", "medians", "combinations", "adequacy")
            }
            | {"fixed": record.fixed[x["model"]], "shared": record.shared[x["model"]]}
            for x in record.ranking.to_dict("records")
        ]
        facts = {"finding": self.finding, "people": record.people}
        facts |= {"behaviour": record.behaviour.to_dict("records"), "populations": populations}
        return dict(
            jsonable(
                facts | {"failed": record.failed, "left_out": record.left_out, "warnings": record.warnings}
            )
        )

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

    def _brief(self) -> pd.DataFrame:
        return (
            self.table[["model", "verdict", "log_likelihood", "log_likelihood_se", "behind", "low", "high"]]
            .round(1)
            .astype(str)
            .replace("nan", "")
        )

    def _opening(self) -> Opening:
        return opening(self._record, labels_of(self._record.about))

    def _subject(self) -> str:
        return f"{in_words(self._record.about)} on the population of {self._record.data.name}"

    def _warnings(self) -> list[str]:
        return [*self.failed.values(), *self.warnings]

    def _print_tables(self, folder: Path) -> None:
        rows = [["model", "", "log lik.", "+/-", "choices", "price", "behind by (90%)"]]
        for x in self.table.to_dict("records"):
            scores = (in_column(x[key], 1) for key in ("log_likelihood", "log_likelihood_se", "choices"))
            gap = "" if x["verdict"] == "best" else f"{x['low']:.1f} to {x['high']:.1f}"
            rows.append([x["model"], x["verdict"], *scores, x["penalty"], gap])
        print()
        print_table(rows, "<<>", keys=1)
        finding = Finding(self._record)
        if len(self.behaviour):
            print()
            print_errors(self.behaviour.to_dict("records"))

        _print_sizes(
            "As the one cause",
            finding.explanations,
            lambda x: {"gain": in_column(x["gain"], 1), "": "ruled out" * x["ruled_out"]},
        )
        tests = {"p": "p_uncorrected", "corrected": "p"} if finding.rows("effects")[1:] else {"p": "p"}
        _print_sizes(
            "With the others free",
            finding.rows("effects"),
            lambda x: {header: p_cell(x[key]) for header, key in tests.items()},
        )
        if known := finding.rows("parameters") + finding.rows("combinations"):
            print()
            rows = [[x["parameter"], *value(x)] for x in known]
            print_table([[finding.leader, "median", "95% interval"], *rows], "<>", keys=1)
        print()


def _print_sizes(title: str, found: list[Row], more: Callable[[Row], dict[str, str]]) -> None:
    """A table for each contrast. `more` gives a row's last cells, by their headers."""
    for contrast in dict.fromkeys((x["predictor"], x["contrast"]) for x in found):
        own = [x for x in found if (x["predictor"], x["contrast"]) == contrast]
        rows = [[x["parameter"], SIZES[x["scale"]].lower(), *size(x), *more(x).values()] for x in own]
        print(f"\n{title}, for {': '.join(contrast)}")
        print_table([["", "", "estimate", "95% interval", *more(own[0])], *rows], "<<>", keys=1)
