"""The report of a comparison."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fitkit.comparison.finding import ALPHA, decimals, finding
from fitkit.comparison.tables import comparison_tables
from fitkit.comparison.verdicts import TIE
from fitkit.records.fit import FitRecord
from fitkit.records.results import PEOPLE, ComparisonRecord
from fitkit.records.tables import fit_table, interval_in_words
from fitkit.report import curves, differences
from fitkit.report.figures import FIGURES, OF_FITS
from fitkit.report.legend import people_of
from fitkit.report.output import write_figures, write_page, write_tables
from fitkit.runs.cache import checksum
from fitkit.saving import write_table
from fitkit.style import MOST_MODELS, colour

OPTIONAL_TABLES = (
    *("noise_floor", "autocorrelation", "parameters", "individuals", "backward", "shifts", "transfer"),
    *("misfit", "robustness", "held_out", "held_out_fits", "parameter_intervals", "profiles"),
)


def write_report(comparison: ComparisonRecord, folder: Path, jobs: int | None) -> Path:
    fits, tables = comparison.best_first, comparison_tables(comparison)
    shows = dict.fromkeys(OF_FITS, tuple(checksum(fit.as_json()) for fit in fits[:MOST_MODELS]))
    images, names = write_figures(FIGURES, comparison, folder, jobs=jobs, shows=shows), fits[0].labels
    write_table(folder / "comparison.csv", tables["ranking"])
    write_tables(tables, folder, OPTIONAL_TABLES)
    panels = len(names.conditions) * (len(names.dimensions) if "viewing" in images else 1)
    return write_page(
        folder / "report.html",
        **dict(comparison) | {"fits": fits},
        no_intervals=comparison.no_intervals,
        finding=finding(comparison),
        tables=tables,
        floor=comparison.floor,
        digits=decimals(fits[0].sse),
        colours={fit.model: colour(rank) for rank, fit in enumerate(fits)},
        shown=fits[:MOST_MODELS],
        best=fits[0],
        data=fits[0].data,
        people=people_of(fits[0]),
        images=images,
        cropped=panels > curves.MOST_PANELS
        or len(names.conditions) > differences.MOST_CONDITIONS
        or len(names.statistics) > differences.MOST_STATISTICS,
        individuals=_individuals(fits[:MOST_MODELS]),
        families=[(x, _parameters(x, tables.get("parameter_intervals"))) for x in _families(fits)],
        constants={"tie": TIE, "alpha": ALPHA, "people": PEOPLE},
    )


def _individuals(fits: Sequence[FitRecord]) -> list[dict[Any, Any]]:
    """A row for each statistic and condition, with each model's own row inside it."""
    tables, titles = [fit_table("individuals", fit).to_dict("records") for fit in fits], fits[0].labels.titles
    rows = [
        own[0] | {"title": titles[own[0]["statistic"]], "models": own} for own in zip(*tables, strict=True)
    ]
    return sorted(rows, key=lambda row: list(titles).index(row["statistic"]))


def _families(fits: Sequence[FitRecord]) -> list[list[FitRecord]]:
    """Groups that have enough parameters in common to share a table."""

    def own(fit: FitRecord) -> set[tuple[str, str]]:
        return {(x, about.meaning) for x, about in fit.ranges.items() if not x.startswith("view_")}

    families: list[list[FitRecord]] = []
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
    fits: Sequence[FitRecord], intervals: pd.DataFrame | None
) -> dict[Any, dict[str, tuple[str, bool, str]]]:
    """By name and meaning, then by model: the value, whether it was free, and any interval."""
    rows: dict[tuple[str, str], dict[str, tuple[str, bool, str]]] = {}
    each = () if intervals is None else intervals.itertuples()
    ends = {(x.model, x.parameter): f"{x.low:.3g} to {x.high:.3g}" for x in each}
    for fit in fits:
        for name, value in fit.params.items():
            cell = (
                f"{value:.3g}",
                name in fit.free,
                ends.get((fit.model, name)) or interval_in_words(fit, name),
            )
            rows.setdefault((name, fit.ranges[name].meaning), {})[fit.model] = cell
        for name, choice in fit.settings.items():
            rows.setdefault((name, "a setting"), {})[fit.model] = choice, False, ""
    return dict(
        sorted(rows.items(), key=lambda row: (row[0][1] == "a setting", row[0][0].startswith("view_")))
    )
