"""The report of a comparison."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fitkit.analyses.group.estimates import estimates_of
from fitkit.analyses.group.figures import FIGURES, OF_FITS, curves, differences
from fitkit.analyses.group.figures.legend import BARS, statistics_of
from fitkit.analyses.group.figures.misses import other_parts, worst_misses
from fitkit.analyses.group.figures.uncertainty import VERDICTS
from fitkit.analyses.group.finding import changes_tried, decimals, missed_parts, upsets
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_tables import fit_table
from fitkit.analyses.group.record import PEOPLE, ComparisonRecord
from fitkit.analyses.group.tables import comparison_tables
from fitkit.analyses.group.warning_kinds import gathered
from fitkit.analyses.group.words import names_of, opening
from fitkit.fitting.verdict import ALPHA, TIE
from fitkit.measures.parts import PARTS
from fitkit.report.names import people_of
from fitkit.report.output import write_figures, write_tables
from fitkit.report.page import write_page
from fitkit.runs.cache import checksum
from fitkit.saving import write_table
from fitkit.style import MOST_MODELS

OPTIONAL_TABLES = (
    *("noise_floor", "residuals", "autocorrelation", "parameters", "backward", "shifts", "misfit"),
    *("robustness", "held_out", "held_out_fits", "parameter_intervals", "profiles"),
    *(part.table for part in PARTS.values()),
)


def write_report(comparison: ComparisonRecord, path: Path, jobs: int | None) -> None:
    fits, tables, folder = comparison.best_first, comparison_tables(comparison), path.parent
    best, shown, names = fits[0], fits[:MOST_MODELS], names_of(fits)
    shows = dict.fromkeys(OF_FITS, tuple(checksum(fit.as_json()) for fit in shown))
    images, labels = write_figures(FIGURES, comparison, folder, jobs=jobs, shows=shows), best.labels
    write_table(folder / "comparison.csv", tables["ranking"])
    write_tables(tables, folder, OPTIONAL_TABLES)
    write_page(
        path,
        opening(comparison, names),
        images,
        names,
        **dict(comparison) | {"fits": fits},
        version=best.version,
        no_intervals=comparison.no_intervals,
        tables=tables,
        floor=comparison.floor,
        digits=decimals(best.sse),
        shown=shown,
        best=best,
        data=best.data,
        people=people_of(best.data),
        cropped=len(labels.conditions) * (1 + len(labels.dimensions) * ("viewing" in images))
        > curves.MOST_PANELS
        or len(labels.conditions) > differences.MOST_CONDITIONS
        or len(labels.statistics) > differences.MOST_STATISTICS,
        misses=worst_misses(comparison),
        missed=missed_parts(comparison),
        upsets=upsets(comparison),
        tried=changes_tried(comparison),
        other_parts=[PARTS[part].title for part in other_parts(best)],
        individuals=_individuals(shown),
        estimates={fit.model: list(estimates_of(fit, comparison)) for fit in fits},
        warnings=gathered(fits, lambda model: names[model].title),
        verdicts=VERDICTS,
        constants={"tie": TIE, "alpha": ALPHA, "people": PEOPLE, "bars": BARS},
    )


def _individuals(fits: Sequence[FitRecord]) -> list[dict[Any, Any]]:
    """A row for each statistic and condition, with each model's own row inside it."""
    tables, titles = (
        [fit_table("individuals", x).to_dict("records") for x in fits],
        statistics_of(fits[0].labels),
    )
    for fit, table in zip(fits, tables, strict=True):
        for row in table:
            row["p_text"] = p_in_words(
                row.get("p_holm", math.nan), len(table) / (1 + (fit.learners.cohorts or 0))
            )
    rows = [
        own[0] | {"title": titles[own[0]["statistic"]], "models": own} for own in zip(*tables, strict=True)
    ]
    return sorted(rows, key=lambda row: list(titles).index(row["statistic"]))


def p_in_words(p: float, floor: float) -> str:
    """A p-value from simulations cannot fall below a floor, so there it is only an upper limit."""
    if not p <= 0.999:
        return "p > .999" * (p == p)
    return (
        f"p ≤ .{math.ceil(1000 * p - 1e-9):03}"
        if p <= floor + 1e-12
        else f"p = .{max(round(1000 * p), 1):03}"
    )
