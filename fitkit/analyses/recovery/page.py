"""The report of a recovery study."""

from pathlib import Path

from fitkit.analyses.recovery.figures import FIGURES
from fitkit.analyses.recovery.ranking import ENOUGH, POORLY, WELL, Confusion
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.analyses.recovery.words import _sureness, _worries, names_in
from fitkit.errors import counted
from fitkit.report.output import write_figures, write_tables
from fitkit.report.page import write_page
from fitkit.report.wording import Opening


def write_report(recovery: RecoveryRecord, path: Path, jobs: int | None) -> None:
    result, names = Confusion(recovery), names_in(recovery)
    write_tables(
        result.tables,
        path.parent,
        ["recovery_parameters", "recovery_values", "recovery_power", "recovery_effects"],
    )
    answer, caveat = " ".join(result.of_power) or result.verdict, []
    if result.of_power:
        caveat = [
            f"The power is the share of simulated groups in which the effect had p < .05. Each rate rests on "
            f"{counted(result.power['fitted'].max(), 'group')}. An SD is that between people of the same "
            "group.",
            f"Can the {'models be told apart' if len(names) > 1 else 'parameters be recovered'}? "
            f"{result.verdict}",
        ]
    write_page(
        path,
        Opening(answer, [*caveat, *_sureness(result, names)], list(_worries(result, names))),
        write_figures(FIGURES, recovery, path.parent, "recovery_", jobs),
        names,
        **dict(recovery),
        result=result,
        limits={"enough": ENOUGH, "well": WELL, "poorly": POORLY},
    )
