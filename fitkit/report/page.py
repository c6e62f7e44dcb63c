"""The report of a comparison."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fitkit.comparison.finding import ALPHA, PART_NAMES
from fitkit.comparison.heldout import PEOPLE
from fitkit.comparison.ranking import Comparison
from fitkit.comparison.verdicts import TIE
from fitkit.fitting.result import Fit
from fitkit.report import curves, differences
from fitkit.report.figures import OF_FITS, OF_RANKING
from fitkit.report.output import write_figures, write_page, write_tables
from fitkit.report.style import MOST_MODELS, colour, people_of
from fitkit.saving import write_table

OPTIONAL_TABLES = (
    *("noise_floor", "autocorrelation", "parameters", "individuals", "backward", "shifts", "transfer"),
    *("held_out", "held_out_fits", "parameter_intervals", "profiles"),
)


def decimals(comparison: Comparison) -> int:
    """Enough for three significant digits of the best SSE."""
    return 2 + sum(comparison.fits[0].sse < limit for limit in (10, 0.1, 0.01))


def write_report(comparison: Comparison, folder: Path, jobs: int) -> Path:
    fits, tables, sampling = comparison.fits, comparison.tables, comparison._sampling
    images = write_figures(OF_FITS, fits[:MOST_MODELS], folder, jobs=jobs)
    images |= write_figures(OF_RANKING, comparison, folder)
    write_table(folder / "comparison.csv", tables["ranking"])
    write_tables(tables, folder, OPTIONAL_TABLES)
    best, labels = fits[0]._record, fits[0]._labels
    records = [fit._record | {"colour": colour(rank)} for rank, fit in enumerate(fits)]
    panels = len(labels.conditions) * (len(labels.dimensions) if "viewing" in images else 1)
    return write_page(
        folder / "report.html",
        finding=comparison.finding,
        failed=comparison.failed,
        command=comparison._command,
        tables=tables,
        floor=comparison.noise_floor,
        sampling=sampling,
        digits=decimals(comparison),
        left_out=comparison._left_out,
        fits=records,
        shown=records[:MOST_MODELS],
        best=best,
        data=best["data"],
        labels=labels,
        people=people_of(fits[0]),
        images=images,
        cropped=panels > curves.MOST_PANELS
        or len(labels.conditions) > differences.MOST_CONDITIONS
        or len(labels.statistics) > differences.MOST_STATISTICS,
        individuals=_individuals(fits[:MOST_MODELS]),
        families=[
            (
                [records[fits.index(fit)] for fit in family],
                _parameters(family, tables.get("parameter_intervals")),
            )
            for family in _families(fits)
        ],
        part_names=PART_NAMES,
        constants={"tie": TIE, "alpha": ALPHA, "people": PEOPLE},
    )


def _individuals(fits: Sequence[Fit]) -> list[dict[str, Any]]:
    """A row for each statistic and condition, with each model's own row inside it."""
    tables, statistics = [fit.individuals for fit in fits], fits[0]._labels.statistics
    titles = differences.statistic_titles(fits[0])
    rows = [
        row
        | {"order": (order := statistics.index(row["statistic"])), "title": titles[order]}
        | {"models": [table.iloc[i].to_dict() for table in tables]}
        for i, row in enumerate(tables[0].to_dict("records"))
    ]
    return sorted(rows, key=lambda row: row["order"])  # type: ignore[arg-type]


def _families(fits: Sequence[Fit]) -> list[list[Fit]]:
    """Groups that have enough parameters in common to share a table."""

    def own(fit: Fit) -> set[tuple[str, str]]:
        return {
            (x, about["meaning"]) for x, about in fit._record["ranges"].items() if not x.startswith("view_")
        }

    families: list[list[Fit]] = []
    for fit in fits:
        kin = [
            x
            for x in families
            if len(x) < MOST_MODELS and any(2 * len(own(fit) & own(y)) >= len(own(fit)) for y in x)
        ]
        if kin:
            kin[0].append(fit)
        else:
            families.append([fit])
    return families


def _parameters(
    fits: Sequence[Fit], intervals: pd.DataFrame | None
) -> dict[Any, dict[str, tuple[str, bool, str]]]:
    """By name and meaning, then by model: the value, whether it was free, and any interval."""
    rows: dict[tuple[str, str], dict[str, tuple[str, bool, str]]] = {}
    ends = (
        {}
        if intervals is None
        else {(x.model, x.parameter): f"{x.low:.3g} to {x.high:.3g}" for x in intervals.itertuples()}
    )
    for fit in fits:
        for row in fit.parameters.itertuples():
            rows.setdefault((str(row.parameter), str(row.meaning)), {})[fit.model] = (
                f"{row.value:.3g}",
                bool(row.free),
                ends.get((fit.model, row.parameter), ""),
            )
        for name, choice in fit._record["settings"].items():
            rows.setdefault((name, "a setting"), {})[fit.model] = choice, False, ""
    return dict(
        sorted(rows.items(), key=lambda row: (row[0][1] == "a setting", row[0][0].startswith("view_")))
    )
