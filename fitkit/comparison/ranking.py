"""Fit several models to the same data, and rank them."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from joblib import cpu_count

from fitkit.comparison import diagnostics, heldout
from fitkit.comparison.finding import finding
from fitkit.comparison.intervals import check_refits, parameter_intervals
from fitkit.comparison.profiles import profiles
from fitkit.comparison.sampling import Sampling, sampling_of
from fitkit.comparison.verdicts import Gap, gap
from fitkit.data.load import Source, load
from fitkit.errors import FitError, unknown
from fitkit.fitting.choice import chosen_models
from fitkit.fitting.command import command_for
from fitkit.fitting.driver import fit_each
from fitkit.fitting.problem import Problem, pose
from fitkit.fitting.result import Fit
from fitkit.fitting.tables import plain
from fitkit.models.contract import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IN_JSON = ("weights", "autocorrelation", "individuals", "held_out", "parameter_intervals", "profiles")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Fits to the same data, best first. Index it by a model's name to get that fit."""

    fits: tuple[Fit, ...]
    _failures: dict[str, str]
    _left_out: dict[str, str]
    _command: str | None
    _sampling: Sampling | str  # or why there is none
    _refits: dict[str, pd.DataFrame]  # the tables that took further fits
    _jobs: int  # for drawing

    @cached_property
    def _gaps(self) -> list[Gap]:
        return [gap(self.fits[0], fit, self._sampling) for fit in self.fits]

    @property
    def finding(self) -> str:
        """The result in plain words."""
        return finding(self.fits, self._sampling, self._refits.get("held_out"), list(self._failures))

    @property
    def failed(self) -> dict[str, str]:
        """The models that could not be fitted, each with the reason."""
        return dict(self._failures)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model, as in `comparison.csv`."""
        rows = []
        for rank, (fit, behind) in enumerate(zip(self.fits, self._gaps, strict=True), 1):
            facts = fit.to_dict()
            row = {"rank": rank, "model": fit.model, "sse": fit.sse, "sse_se": fit.sse_se, **behind._asdict()}
            row |= {
                "free_parameters": len(facts["free"]),
                "rmsd": facts["rmsd"]["all"],
                "r2": facts["r2"]["all"],
            }
            for part, sse in fit.parts.items():
                row |= {f"{part}_sse": sse, f"{part}_sse_se": facts["parts_se"][part]}
                row |= {f"{part}_{name}": facts[name][part] for name in ("rmsd", "r2")}
                row |= {f"{part}_weight": facts["weights"].get(part, 0.0)}
            rows.append(row)
        return pd.DataFrame(rows)

    @property
    def noise_floor(self) -> dict[str, float] | None:
        """The SSE that the true model would be expected to leave: each part's, and their weighted `total`."""
        return None if isinstance(self._sampling, str) else self._sampling.floor

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that has rows, as in a run folder's `tables`."""
        residuals = diagnostics.residuals(self.fits)
        tables = {
            "ranking": self.table,
            "noise_floor": pd.DataFrame((self.noise_floor or {}).items(), columns=["part", "sse"]),
            "weights": diagnostics.reweighted(self.fits),
            "residuals": residuals,
            "autocorrelation": diagnostics.autocorrelation(residuals),
        }
        for name in ("parameters", "curves", "individuals", "backward", "shifts", "transfer"):
            tables[name] = diagnostics.stacked({fit.model: getattr(fit, name) for fit in self.fits})
        return {name: table.copy() for name, table in (tables | self._refits).items() if len(table)}

    def __getitem__(self, model: str) -> Fit:
        fits = {fit.model: fit for fit in self.fits}
        if model not in fits:
            raise KeyError(unknown("fit of", model, fits))
        return fits[model]

    def plot(self, figure: str = "learning") -> "Figure":
        """A figure of the report: ranking, learning, viewing, transfer, residuals, individuals, pairs,
        spread, backward, shifts or profiles."""
        from fitkit.report import figures, output  # only on request: ranking does not need the report

        return output.draw(figures.OF_COMPARISON, self, figure)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report, its tables and its figures. Return the report's path."""
        from fitkit.report.page import write_report

        return write_report(self, Path(folder), self._jobs)

    def to_dict(self) -> dict[str, Any]:
        """What `fitkit compare --json` prints."""
        fits = [fit.to_dict() | behind._asdict() for fit, behind in zip(self.fits, self._gaps, strict=True)]
        facts: dict[str, Any] = plain(
            {
                "finding": self.finding,
                "fits": fits,
                "failed": self.failed,
                "left_out": self._left_out,
                "intervals_from": None if isinstance(self._sampling, str) else self._sampling.source,
                "noise_floor": self.noise_floor,
                "tables": {
                    name: table.to_dict("records") for name, table in self.tables.items() if name in IN_JSON
                },
            }
        )
        return facts

    def _brief(self) -> pd.DataFrame:
        return self.table[["model", "sse", "sse_se", "verdict", "free_parameters", "rmsd", "r2"]]

    def __repr__(self) -> str:
        return f"{self.finding}\n{self._brief().to_string(index=False, float_format='{:.4g}'.format)}"

    def _repr_html_(self) -> str:
        return (
            f"<p>{escape(self.finding)}</p>{self._brief().to_html(index=False, float_format='{:.4g}'.format)}"
        )


def compare(
    source: Source,
    models: str | Sequence[str | Model] | None = None,
    *,
    set: Mapping[str, float | str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    vary: Sequence[str] | None = None,
    targets: Sequence[str] | None = None,
    optimizer: str | None = None,
    budget: int | None = None,
    learners: int | None = None,
    cv: int | None = None,
    holdout: str | Sequence[str] | None = None,
    bootstrap: int | None = None,
    profile: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Comparison:
    """Fit the models, by default the ALCOVE family, and rank them. With `out`, write the report there too.

    cv: refit in so many folds of whole subjects, and predict those held out.
    holdout: conditions to predict, each from a fit to the others.
    bootstrap: refit to so many resamples, for intervals on the parameters.
    profile: refit with each parameter held at a range of values.

    The other arguments are those of `fit`. Each of `set`, `bounds` and `vary` applies to every model that
    has the name; to single one out, name a variant such as `alcove[c=4]`.
    """
    dataset = load(source)
    options = dataset.study.fit.overridden(
        set=set, bounds=bounds, vary=vary, targets=targets, optimizer=optimizer, budget=budget,
        learners=learners, cv=cv, holdout=holdout, bootstrap=bootstrap, profile=profile, seed=seed,
        jobs=jobs, scheduler=scheduler, out=out,
    )  # fmt: skip
    chosen, left_out = chosen_models(models, dataset, options)
    problems = pose(chosen, dataset, options)
    splits = heldout.splits_of(dataset, options)
    if options.bootstrap is not None:
        check_refits(problems[0], options.bootstrap)

    results = dict(zip((problem.space.label for problem in problems), fit_each(problems), strict=True))
    fits = sorted((result for result in results.values() if isinstance(result, Fit)), key=lambda fit: fit.sse)
    failures = {label: str(result) for label, result in results.items() if isinstance(result, FitError)}
    if not fits:
        raise FitError(" ".join(failures.values()))
    for failure in failures.values():
        logging.getLogger("fitkit").warning(failure)

    by_label = {problem.space.label: problem for problem in problems}
    problems = [by_label[fit.model] for fit in fits]
    sampling = sampling_of(problems[0], fits[0])
    command = command_for("compare", dataset.origin, chosen, options)
    comparison = Comparison(
        tuple(fits),
        failures,
        left_out,
        command,
        sampling,
        _refits(problems, fits, splits, sampling),
        options.jobs or cpu_count(),
    )
    if options.out:
        comparison.save(options.out)
    return comparison


def _refits(
    problems: Sequence[Problem],
    fits: Sequence[Fit],
    splits: dict[tuple[str, int], heldout.Split],
    sampling: Sampling | str,
) -> dict[str, pd.DataFrame]:
    options, tables = problems[0].options, dict[str, pd.DataFrame]()
    if splits:
        each = heldout.held_out(problems, splits)
        tables |= {"held_out": heldout.summarised(each), "held_out_fits": each}
    if options.bootstrap:
        tables["parameter_intervals"] = parameter_intervals(problems, fits, options.bootstrap)
    if options.profile:
        tables["profiles"] = profiles(problems, fits, sampling)
    return tables
