"""The report: one HTML file that holds everything, with the ranking and the figures beside it as files."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from fitkit.comparison.ranking import Comparison
from fitkit.comparison.verdicts import PART_NAMES, TIE
from fitkit.fitting.result import Fit
from fitkit.report import curves, differences
from fitkit.report.figures import FIGURES, drawn
from fitkit.report.style import FILE_KINDS, colour, people_of, rendered, save
from fitkit.saving import write, write_table


def write_report(comparison: Comparison, folder: Path) -> Path:
    images = {}
    for name in FIGURES:
        if figure := drawn(comparison.fits, name):
            figure.set_layout_engine(None)  # it is laid out already
            images[name] = base64.b64encode(rendered(figure, "svg")).decode()
            save(figure, folder / "figures" / name)
        else:  # an earlier report's would pass for this one's
            for kind in FILE_KINDS:
                (folder / "figures" / f"{name}.{kind}").unlink(missing_ok=True)
    write_table(folder / "comparison.csv", comparison.table)
    write(folder / "report.html", _page(comparison, images))
    return folder / "report.html"


def number(value: float | None, digits: int = 3) -> str:
    return "–" if value is None or pd.isna(value) else f"{value:.{digits}f}".replace("-", "−")


def decimals(comparison: Comparison) -> int:
    """Enough for three significant digits of the best SSE."""
    return 2 + sum(comparison.fits[0].sse < limit for limit in (10, 0.1, 0.01))


def _page(comparison: Comparison, images: dict[str, str]) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("fitkit.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["number"] = number
    fits = comparison.fits
    best, labels = fits[0]._record, fits[0]._labels
    panels = len(labels.conditions) * (len(labels.dimensions) if "viewing" in images else 1)
    return pages.get_template("report.html").render(
        finding=comparison.finding,
        failed=comparison.failed,
        command=comparison._command,
        ranking=comparison.table.to_dict("records"),
        digits=decimals(comparison),
        fits=[fit._record | {"colour": colour(rank)} for rank, fit in enumerate(fits)],
        best=best,
        data=best["data"],
        labels=labels,
        people=people_of(fits[0]),
        images=images,
        cropped=panels > curves.MOST_PANELS
        or len(labels.conditions) > differences.MOST_CONDITIONS
        or len(labels.statistics) > differences.MOST_STATISTICS,
        individuals=_individuals(fits),
        parameters=_parameters(fits),
        part_names=PART_NAMES,
        tie=TIE,
    )


def _individuals(fits: Sequence[Fit]) -> list[dict[str, Any]]:
    """A row for each statistic and condition, with each model's SD and distance."""
    tables, statistics = [fit.individuals for fit in fits], fits[0]._labels.statistics
    titles = differences.statistic_titles(fits[0])
    rows = [
        row
        | {"order": (order := statistics.index(row["statistic"])), "title": titles[order]}
        | {"models": [(table["sd_model"][i], table["wasserstein"][i]) for table in tables]}
        for i, row in enumerate(tables[0].to_dict("records"))
    ]
    return sorted(rows, key=lambda row: row["order"])  # type: ignore[arg-type]


def _parameters(fits: Sequence[Fit]) -> dict[tuple[str, str], dict[str, tuple[str, bool]]]:
    """By name and meaning, then by model: the value, and whether it was free."""
    rows: dict[tuple[str, str], dict[str, tuple[str, bool]]] = {}
    for fit in fits:
        for row in fit.parameters.itertuples():
            rows.setdefault((str(row.parameter), str(row.meaning)), {})[fit.model] = (
                f"{row.value:.3g}",
                bool(row.free),
            )
        for name, choice in fit._record["settings"].items():
            rows.setdefault((name, "a setting"), {})[fit.model] = choice, False
    return dict(
        sorted(rows.items(), key=lambda row: (row[0][1] == "a setting", row[0][0].startswith("view_")))
    )
