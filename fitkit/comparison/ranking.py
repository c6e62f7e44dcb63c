"""Fit several models to the same data, and rank them."""

import logging
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fitkit.comparison.verdicts import finding, gap
from fitkit.data.load import Source, load
from fitkit.data.study import Options
from fitkit.errors import FitError, InputError, unknown
from fitkit.fitting.driver import fit_each
from fitkit.fitting.problem import pose
from fitkit.fitting.result import Fit
from fitkit.models.contract import Model
from fitkit.models.registry import DEFAULT, split_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Fits to the same data, best first. Index it by a model's name to get that fit."""

    fits: tuple[Fit, ...]
    _failures: dict[str, str]
    _command: str | None

    @property
    def finding(self) -> str:
        """The result in plain words."""
        return finding(self.fits, list(self._failures))

    @property
    def failed(self) -> dict[str, str]:
        """The models that could not be fitted, each with the reason."""
        return dict(self._failures)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model, as in `comparison.csv`."""
        rows = []
        for rank, fit in enumerate(self.fits, 1):
            facts, (difference, se, verdict) = fit.to_dict(), gap(self.fits[0], fit)
            row = {"rank": rank, "model": fit.model, "sse": fit.sse, "sse_se": fit.sse_se}
            row |= {"difference": difference, "difference_se": se, "verdict": verdict}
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

    def __getitem__(self, model: str) -> Fit:
        fits = {fit.model: fit for fit in self.fits}
        if model not in fits:
            raise KeyError(unknown("fit of", model, fits))
        return fits[model]

    def plot(self, figure: str = "learning") -> "Figure":
        """People against every model: ranking, learning, viewing, individuals, pairs or transfer."""
        from fitkit.report.figures import draw  # only on request, so that ranking does not need the report

        return draw(self.fits, figure)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report, `comparison.csv` and the figures. Return the report's path."""
        from fitkit.report.page import write_report

        return write_report(self, Path(folder))

    def to_dict(self) -> dict[str, Any]:
        """What `fitkit compare --json` prints."""
        fits = [
            fit.to_dict()
            | dict(zip(("difference", "difference_se", "verdict"), gap(self.fits[0], fit), strict=True))
            for fit in self.fits
        ]
        return {"finding": self.finding, "fits": fits, "failed": self.failed}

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
    seed: int | None = None,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Comparison:
    """Fit the models, by default the ALCOVE family, and rank them. With `out`, write the report there too.

    The other arguments are those of `fit`. Each of `set`, `bounds` and `vary` applies to every model that
    has the name; to single one out, name a variant such as `alcove[c=4]`.
    """
    dataset = load(source)
    options = dataset.study.fit.overridden(
        set=set, bounds=bounds, vary=vary, targets=targets, optimizer=optimizer, budget=budget,
        learners=learners, seed=seed, jobs=jobs, out=out,
    )  # fmt: skip
    if models is None:
        models = options.models or DEFAULT
    chosen = (
        split_names(models) if isinstance(models, str) else [models] if isinstance(models, Model) else models
    )
    if not chosen:
        raise InputError("Name at least one model. `fitkit models` lists them.")
    problems = pose(chosen, dataset, options)
    results = dict(zip((problem.space.label for problem in problems), fit_each(problems), strict=True))
    fits = sorted((result for result in results.values() if isinstance(result, Fit)), key=lambda fit: fit.sse)
    failures = {label: str(result) for label, result in results.items() if isinstance(result, FitError)}
    if not fits:
        raise FitError(" ".join(failures.values()))
    for failure in failures.values():
        logging.getLogger("fitkit").warning(failure)
    comparison = Comparison(tuple(fits), failures, _command(dataset.origin, chosen, options))
    if options.out:
        comparison.save(options.out)
    return comparison


def _command(source: str | None, models: Sequence[str | Model], options: Options) -> str | None:
    """The command that repeats a comparison, if it needs nothing that exists only in Python."""
    names = [model for model in models if isinstance(model, str)]
    if source is None or len(names) < len(models):
        return None
    flags = [("models", ",".join(names)), ("targets", ",".join(options.targets))]
    flags += [("set", f"{name}={value}") for name, value in options.set.items()]
    flags += [("bounds", f"{name}={low}:{high}") for name, (low, high) in options.bounds.items()]
    flags += [("vary", name) for name in options.vary]
    flags += [(name, getattr(options, name)) for name in ("optimizer", "budget", "learners", "seed")]
    words = [word for name, value in flags if value not in ("", None) for word in (f"--{name}", str(value))]
    return shlex.join(["fitkit", "compare", source, *words])
