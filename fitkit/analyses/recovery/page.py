"""The report of a recovery study."""

from pathlib import Path

from fitkit.analyses.recovery.figures import FIGURES
from fitkit.analyses.recovery.ranking import ENOUGH, POORLY, WELL, Confusion
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.analyses.recovery.shown import tables_of
from fitkit.analyses.recovery.words import of_power, opening, sureness, verdict_of
from fitkit.report.names import names_of
from fitkit.report.output import Contents, Report

TABLES = "models", "confusion", "parameters", "fits", "values", "power", "effects"


def _contents(record: RecoveryRecord) -> Contents:
    result, names = Confusion(record), names_of(record.about)
    facts = {
        "result": result,
        "defined": {x.name.removeprefix("recovery_"): x for x in tables_of(record, names)},
        "of_power": of_power(result, names),
        "verdict": verdict_of(result),
        "sureness": list(sureness(result, names)),
        "limits": {"enough": ENOUGH, "well": WELL, "poorly": POORLY},
    }
    return Contents(opening(record, names), names, facts, result.tables)


REPORT = Report(
    Path(__file__).with_name("templates") / "recovery.html",
    _contents,
    FIGURES,
    "recovery_",
    [f"recovery_{name}" for name in TABLES],
)
