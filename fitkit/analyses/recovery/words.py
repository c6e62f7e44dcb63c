"""What a recovery study found, and its cautions, in words."""

from collections.abc import Iterator

import pandas as pd

from fitkit.analyses.recovery.ranking import ENOUGH, POORLY, WELL, Confusion
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.errors import counted, in_words, some
from fitkit.report.names import Names, short_list
from fitkit.report.opening import Opening, Worry
from fitkit.report.wording import percent

FIRM = 10  # simulations of each model, without which no answer is a plain yes or no
MISLED = 0.1  # a share of wrong winners that is worth a warning


def opening(record: RecoveryRecord, names: Names) -> Opening:
    result = Confusion(record)
    verdict, power = [verdict_of(result), *sureness(result, names)], of_power(result, names)
    answer, *rest = power or verdict
    is_enough = verdict[0].startswith("Yes") and not power
    step = "Next, try other true values with --truth." if is_enough else "Next, try other sizes with -n."
    return Opening(answer, rest, step, list(_worries(result, names)))


def size_of(n: object) -> str:
    return f"{counted(int(str(n)), 'participant')} a condition"


def of_power(result: Confusion, names: Names) -> list[str]:
    """For the first effect that was simulated, or else the first that was tested."""
    if result.power.empty:
        return []
    first = result.power.sort_values("true", key=lambda x: x == 0, kind="stable").iloc[:1]
    effect = first.to_dict("records")[0]
    sizes = result.power.merge(first[["true_model", "parameter", "predictor", "level"]]).to_dict("records")
    what = f"of {effect['predictor']} on {effect['parameter']}"
    if len(names) > 1:
        what += f" in {names[effect['true_model']].full}"

    def rates(column: str) -> str:
        return in_words(f"{percent(x[column], ENOUGH)} of cohorts with {x['n']} a condition" for x in sizes)

    def enough(column: str) -> str:
        large = [x["n"] for x in sizes if x[column] >= ENOUGH - 1e-9]
        perhaps = "" if effect["fitted"] >= FIRM and not result.record.cut_short else " probably"
        return (
            f"{min(large)} a condition are{perhaps}" if large else f"{perhaps} none of these sizes is".strip()
        )

    if not effect["true"]:
        return [f"With no true effect {what}, one was found in {rates('found')}."]
    found = [
        f"An effect of {result.record.effect_size:g} SD {what} was found in {rates('found')}.",
        f"So {enough('found')} enough for a power of {ENOUGH:.0%}.",
    ]
    if rates("differ") != rates("found"):
        found += [
            f"That is for naming {effect['parameter']} as the cause.",
            f"That people differ at all was found in {rates('differ')}, for which {enough('differ')} enough.",
        ]
    return found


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


def sureness(result: Confusion, names: Names) -> Iterator[str]:
    rows = result.table[result.table["n"] == result.deciding_size]
    count = counted(
        rows["fitted"].sum(), f"simulated {'group' if result.record.unit == 'cohort' else 'participant'}"
    )
    if len(names) == 1:
        yield f"That rests on {count}."
        return
    yield f"The true model came first in {rows['first'].mean():.0%} of {count}."
    worst = rows[rows["first"] == rows["first"].min()]
    for x in worst.to_dict("records")[:1] if len(worst) < len(rows) else ():
        rate, low, high = (percent(x[key], ENOUGH) for key in ("first", "first_low", "first_high"))
        models = short_list(worst["true_model"], names)
        yield f"The lowest rate was that of {models}, at {rate} (90% interval {low} to {high})."


def _worries(result: Confusion, names: Names) -> Iterator[Worry]:
    record, rows = result.record, result.table[result.table["n"] == result.deciding_size]
    if record.cut_short:
        remedy = "Run it again without --budget before you rely on it."
        yield Worry("The fits were cut short.", remedy, "run", grave=True)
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
