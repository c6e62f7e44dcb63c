"""What a recovery study found, and its cautions, in words."""

from collections.abc import Iterator

import pandas as pd

from fitkit.analyses.recovery.ranking import ENOUGH, POORLY, WELL, Confusion
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.errors import counted, in_words, some
from fitkit.report.names import Names
from fitkit.report.opening import Opening, Worry

FIRM = 10  # simulations of each model, without which no answer is a plain yes or no
MISLED = 0.1  # a share of wrong winners that is worth a warning


def opening(record: RecoveryRecord, names: Names) -> Opening:
    result = Confusion(record)
    verdict, (sureness, *background) = verdict_of(result), _sureness(result, names)
    worries, power = list(_worries(result, names)), of_power(result, names)
    if not power:
        return Opening(verdict, [sureness], worries, background)
    question = "Can the models be told apart?" if len(names) > 1 else "Can the parameters be recovered?"
    definition = (
        "The power is the share of simulated groups in which the effect had p < .05. Each rate rests on "
        f"{counted(result.power['fitted'].max(), 'group')}. An SD is that between people of the same group."
    )
    return Opening(power, [f"{question} {verdict}", sureness], worries, [definition, *background])


def size_of(n: object) -> str:
    return f"{counted(int(str(n)), 'participant')} a condition"


def of_power(result: Confusion, names: Names) -> str:
    """For the first effect that was simulated, or else the first that was tested."""
    if result.power.empty:
        return ""
    first = result.power.sort_values("true", key=lambda x: x == 0, kind="stable").iloc[:1]
    effect = first.to_dict("records")[0]
    sizes = result.power.merge(first[["true_model", "parameter", "predictor", "level"]]).to_dict("records")
    what = f"of {effect['predictor']} on {effect['parameter']}"
    if len(names) > 1:
        what += f" in {names[effect['true_model']].full}"

    def rates(column: str) -> str:
        return in_words(f"{x[column]:.0%} of cohorts with {x['n']} a condition" for x in sizes)

    def enough(column: str) -> str:
        large = [x["n"] for x in sizes if x[column] >= ENOUGH - 1e-9]
        perhaps = "" if effect["fitted"] >= FIRM and not result.record.cut_short else " probably"
        return (
            f"{min(large)} a condition are{perhaps}" if large else f"{perhaps} none of these sizes is".strip()
        )

    if not effect["true"]:
        return f"With no true effect {what}, one was found in {rates('found')}."
    found = (
        f"An effect of {result.record.effect_size:g} SD {what} was found in {rates('found')}. "
        f"So {enough('found')} enough for a power of {ENOUGH:.0%}."
    )
    if rates("differ") == rates("found"):
        return found
    return (
        f"{found} That is for naming {effect['parameter']} as the cause. That people differ at all was "
        f"found in {rates('differ')}, for which {enough('differ')} enough."
    )


def verdict_of(result: Confusion) -> str:
    """Whether the design is good enough."""
    rate, low, high = result.weakest.loc[result.deciding_size].to_numpy(float)
    design = f"with {size_of(result.deciding_size)}, this design"
    if len(result.record.models) == 1:
        well, count = sum(error <= WELL for error in result.errors), len(result.errors)
        if not count:
            return "The model has no free parameters, so there was nothing to recover."
        yes, no = ("Yes", "No") if _is_firm(result) else ("Probably", "Probably not")
        answer = yes if well == count else "In part" if well else no
        return f"{answer}: {design} recovers {well} of the model's {counted(count, 'parameter')} well."
    if pd.isna(rate):
        return "We cannot say whether this design is good enough, because some fits failed."
    if rate >= ENOUGH - 1e-9:
        sure = low >= ENOUGH and _is_firm(result)
        return f"{'Yes' if sure else 'Probably'}: {design} is good enough to tell the models apart."
    sure = high < ENOUGH and _is_firm(result)
    return f"{'No' if sure else 'Probably not'}: {design} is not good enough to tell the models apart."


def _is_firm(result: Confusion) -> bool:
    rows = result.table[result.table["n"] == result.deciding_size]
    return bool(rows["fitted"].min() >= FIRM and not result.record.cut_short)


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
        f"With {size_of(worst['n'])}, the model that made the data came first in "
        f"{rows['first'].mean():.0%} of "
        f"{counted(rows['fitted'].sum(), f'simulated {unit}')}. The hardest to recognise was "
        f"{names[worst['true_model']].full}, at {worst['first']:.0%} (90% interval "
        f"{worst['first_low']:.0%} to {worst['first_high']:.0%})."
        + " Where it lost, no other model won clearly."
        * bool(worst["first"] < ENOUGH and not worst["misled"]),
        f"We call a design good enough if every model comes first in {ENOUGH:.0%} of its own {unit}s. That "
        "limit is our own choice.",
    ]


def _worries(result: Confusion, names: Names) -> Iterator[Worry]:
    record, rows = result.record, result.table[result.table["n"] == result.deciding_size]
    if record.cut_short:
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
        if (rows["first_high"] < ENOUGH).any() and rows["fitted"].min() >= FIRM:
            remedy = "Try more participants with -n, or a design on which the models disagree more."
            yield Worry("At least one model is often mistaken for another.", remedy, "confusions")
        elif (rows["first_low"] < ENOUGH).any():
            remedy = "Raise --cohorts." if record.unit == "cohort" else "Raise -n."
            yield Worry("There were too few simulations to be sure.", remedy, "confusions")
    if count := sum(error > POORLY for error in result.errors):
        what = f"{count} of {counted(len(result.errors), 'parameter')} came back poorly."
        yield Worry(what, "Do not interpret their estimates, or fix them with --set.", "parameters")
    what = "These results hold only for these models, at the parameter values that were simulated."
    flags = "--at sampled or --truth" if record.at == "fitted" else "--truth"
    yield Worry(what, f"Try others with {flags}.", "run", general=True)
