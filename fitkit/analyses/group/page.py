"""The report of a comparison."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fitkit.analyses.group import conclusions
from fitkit.analyses.group import shown as shared
from fitkit.analyses.group.figures import FIGURES, OF_FITS, curves, differences
from fitkit.analyses.group.figures.legend import BARS, names_in, statistics_of
from fitkit.analyses.group.figures.misses import other_parts, worst_misses
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_tables import fit_table
from fitkit.analyses.group.misfit import changes_tried, decimals, missed_parts, upsets
from fitkit.analyses.group.narrowing import of_looking
from fitkit.analyses.group.record import PEOPLE, ComparisonRecord
from fitkit.analyses.group.spread import of_spread
from fitkit.analyses.group.tables import comparison_tables
from fitkit.analyses.group.warning_kinds import gathered
from fitkit.analyses.group.why_people_differ import of_causes, of_coupling, of_mechanism
from fitkit.analyses.group.words import command_to_decide, opening
from fitkit.measures.parts import PARTS
from fitkit.report.names import people_of
from fitkit.report.output import Contents, Report
from fitkit.runs.cache import checksum
from fitkit.style import MOST_MODELS

TABLES = (
    *("ranking", "weights", "noise_floor", "residuals", "autocorrelation", "parameters", "backward"),
    *("shifts", "misfit", "by_trial", "narrowing", "causes", "robustness", "held_out", "held_out_fits"),
    *("parameter_intervals", "profiles", "spread", "cause_ranges"),
    *(part.table for part in PARTS.values()),
)


def _contents(comparison: ComparisonRecord) -> Contents:
    fits, tables = comparison.best_first, comparison_tables(comparison)
    best, shown, names = fits[0], fits[:MOST_MODELS], names_in(fits)
    name = names[best.model]
    facts = {
        "fits": fits,
        "best": best,
        "shown": shown,
        "data": best.data,
        "version": best.version,
        "people": people_of(best.data),
        "priced": comparison.priced,
        "no_intervals": comparison.no_intervals,
        "floor": comparison.floor,
        "tables": tables,
        "digits": decimals(best.sse),
        "cropped": _is_cropped(best),
        "misses": worst_misses(comparison),
        "missed": list(missed_parts(comparison).values()),
        "concluded": {
            "ranking": list(conclusions.of_ranking(comparison, names)),
            "curves": conclusions.of_curves(comparison, name),
            "estimates": conclusions.of_estimates(comparison, name),
            "individuals": list(of_spread(comparison, names)),
            "test": conclusions.of_test(comparison, names),
            "sudden": conclusions.of_suddenness(comparison, name),
            "residuals": conclusions.of_residuals(tables.get("autocorrelation"), best.model, name),
        },
        "roles": conclusions.of_roles(best.labels),
        "why": {
            "mechanism": of_mechanism(comparison),
            "needed": comparison.mechanism_needed,
            "causes": " ".join(of_causes(comparison, names)),
            "coupling": of_coupling(comparison, names),
        },
        "looking": " ".join(of_looking(fits, names)),
        "to_decide": command_to_decide(comparison, "RUN"),
        "upsets": upsets(comparison),
        "tried": changes_tried(comparison),
        "other_parts": [PARTS[part].title for part in other_parts(best)],
        "individuals": _individuals(shown),
        "estimates": {x.model: shared.parameters(x, names, tables.get("parameter_intervals")) for x in fits},
        "defined": {
            x.__name__: x(comparison, names)
            for x in (shared.ranking, shared.spread, shared.misfits, shared.held_out)
        },
        "unsettled": [names[x.model].short for x in comparison.hanging_on_search],
        "warnings": gathered(fits, lambda model: names[model].title),
        "constants": {"people": PEOPLE, "bars": BARS},
    }
    of_fits = dict.fromkeys(OF_FITS, tuple(checksum(fit.as_json()) for fit in shown))
    main_tables = {"comparison": tables["ranking"]}
    return Contents(opening(comparison, names), names, facts, tables, main_tables, of_fits)


def _is_cropped(fit: FitRecord) -> bool:
    """Whether any figure has too many panels to show them all."""
    labels = fit.labels
    rows = 1 + len(labels.dimensions) if curves.has(fit, "viewing") else 1
    return (
        len(labels.conditions) * rows > curves.MOST_PANELS
        or len(labels.conditions) > differences.MOST_CONDITIONS
        or len(labels.statistics) > differences.MOST_STATISTICS
    )


def _individuals(fits: Sequence[FitRecord]) -> list[dict[Any, Any]]:
    """A row for each statistic and condition, with each model's own row inside it."""
    tables, titles = (
        [fit_table("individuals", x).to_dict("records") for x in fits],
        statistics_of(fits[0].labels),
    )
    rows = [
        own[0] | {"title": titles[own[0]["statistic"]], "models": own} for own in zip(*tables, strict=True)
    ]
    return sorted(rows, key=lambda row: list(titles).index(row["statistic"]))


REPORT = Report(
    Path(__file__).with_name("templates") / "report.html", _contents, FIGURES, "", TABLES, ["comparison"]
)
