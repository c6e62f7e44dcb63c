"""What a recovery study found, and what casts doubt on it, in words."""

from collections.abc import Iterator, Mapping

from fitkit.analyses.recovery.ranking import ENOUGH, POORLY, WELL, Confusion
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.errors import counted, some
from fitkit.fitting.about import AboutModel
from fitkit.report.names import Name, name_of, named_in
from fitkit.report.wording import Worry


def names_in(recovery: RecoveryRecord) -> dict[str, Name]:
    """An older run shows which models were built in only by its command."""
    return {
        x: name_of(
            x,
            recovery.about.get(x)
            or AboutModel(summary="", citation="", built_in=named_in(recovery.command, x)),
        )
        for x in recovery.models
    }


def _size(n: object) -> str:
    return f"{counted(int(str(n)), 'participant')} a condition"


MISLED = 0.1  # a share of wrong winners that is worth a warning
Names = Mapping[str, Name]


def _sureness(result: Confusion, names: Names) -> list[str]:
    unit = "group" if result.record.unit == "cohort" else "participant"
    rows = result.table[result.table["n"] == result.deciding_size]
    if len(names) == 1:
        return [
            f"That rests on {counted(rows['fitted'].sum(), f'simulated {unit}')}. We say that a parameter "
            f"comes back well if its typical error is within {WELL:.0%} of the range that was searched. That "
            "limit is our own choice."
        ]
    worst = rows.sort_values("first").to_dict("records")[0]
    return [
        f"With {_size(worst['n'])}, the model that made the data came first in {rows['first'].mean():.0%} of "
        f"{counted(rows['fitted'].sum(), f'simulated {unit}')}. The hardest to recognise was "
        f"{names[worst['true_model']].full}, at {worst['first']:.0%} (90% interval "
        f"{worst['first_low']:.0%} to {worst['first_high']:.0%}).",
        f"We call a design good enough if every model comes first in {ENOUGH:.0%} of its own {unit}s. That "
        "limit is our own choice.",
    ]


def _worries(result: Confusion, names: Names) -> Iterator[Worry]:
    record, rows = result.record, result.table[result.table["n"] == result.deciding_size]
    if result.cut_short:
        what = "The fits were cut short, so the design may do better or worse than it seems here."
        yield Worry(what, "Run it again without --budget before you rely on it.", "run")
    if lost := [names[x].full for x in record.models if x not in set(rows["true_model"])]:
        yield Worry(
            f"Nothing could be fitted to the data of {some(lost)}.", "Check its bounds and true values."
        )
    if len(names) > 1:
        if len(misled := rows[rows["misled"] > MISLED].sort_values("misled")):
            name, share = names[misled["true_model"].iloc[-1]].full, misled["misled"].iloc[-1]
            what = f"When {name} made the data, another model won clearly {share:.0%} of the time."
            yield Worry(what, "Distrust even a clear winner, or change the design.", "confusions")
        if (rows["first_high"] < ENOUGH).any():
            remedy = "Try more participants with -n, or a design on which the models disagree more."
            yield Worry("At least one model is often mistaken for another.", remedy, "confusions")
        elif (rows["first_low"] < ENOUGH).any():
            remedy = "Raise --cohorts." if record.unit == "cohort" else "Raise -n."
            yield Worry("There were too few simulations to be sure.", remedy, "confusions")
    if count := sum(error > POORLY for error in result.errors):
        what = f"{count} of {counted(len(result.errors), 'parameter')} came back poorly."
        yield Worry(what, "Do not interpret their estimates, or fix them with --set.", "parameters")
    what = "These results hold only for these models, at the parameter values that were simulated."
    yield Worry(what, f"Try others with {'--at sampled or ' * (record.at == 'fitted')}--truth.", "run")
