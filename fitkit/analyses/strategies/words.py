"""What people's strategies were, and how far that can be trusted, in words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fitkit.analyses.strategies.record import StrategiesRecord
from fitkit.errors import counted, in_words, some
from fitkit.fitting.verdict import ALPHA, RELIABLE, SURE
from fitkit.report.names import Names, people_of
from fitkit.report.opening import Opening, Worry, reading_worries
from fitkit.report.wording import p_value, percent

TITLES = {
    "guessing": "guessing",
    "biased-guessing": "biased guessing",
    "one-dimension": "a bound on one dimension",
    "conjunction": "a conjunction",
    "linear": "a linear bound",
}
HEADINGS = {name: name.replace("-", " ").capitalize() for name in TITLES}
MOST_CONDITIONS = 4  # in a sentence


def last_windows(record: StrategiesRecord) -> pd.DataFrame:
    """The counts in each condition's last window that most of its people reached."""
    counts = record.counts
    reached = counts[2 * counts["people"] > counts.groupby("condition")["people"].transform("max")]
    return reached[reached["window"] == reached.groupby("condition")["window"].transform("max")]


def of_counts(record: StrategiesRecord) -> Iterator[str]:
    each: Any = list(last_windows(record).groupby(["condition", "window"]))
    for (condition, window), own in each[:MOST_CONDITIONS]:
        where = f"In window {window}" + f" of {condition}" * (len(each) > 1)
        best = own[own["best"] == own["best"].max()]
        names, count, people = (
            in_words(TITLES[x] for x in best["strategy"]),
            best["best"].iloc[0],
            own["people"].iloc[0],
        )
        fits = "each fit" if len(best) > 1 else "fits"
        yield (
            f"{where}, {names} {fits} best for {count} of {people} {people_of(record.data)}, and surely "
            f"for {in_words(map(str, best['sure']))}."
        )


def of_difference(record: StrategiesRecord) -> str:
    if record.tests.empty:
        return ""
    found = record.tests[record.tests["p"] < ALPHA]
    p = f"p {p_value(record.tests['p'].min())}" + " at the least" * (len(record.tests) > 1)
    if found.empty:
        return f"The conditions do not clearly differ in their strategies ({p})."
    windows = f"window{'s' * (len(found) > 1)} {in_words(map(str, found['window']))}"
    p = p_value(found["p"].max()).replace("=", "≤" if len(found) > 1 else "=")
    return f"The conditions differ in their strategies in {windows} (p {p})."


def of_uncertainty(record: StrategiesRecord) -> str:
    count = sum(x.uncertain for x in record.fits)
    return (
        f"Of {counted(len(record.fits), 'verdict')}, each on one window of one participant, "
        f"{count or 'none'} {'are' if count > 1 else 'is'} uncertain, with no weight of {SURE:.0%}."
    )


def of_reversed_keys(record: StrategiesRecord) -> str:
    count = len({subject for subject, _ in record.below_chance})
    who = f"{counted(count, 'participant')} far below chance"
    return f"The counts include {who}, whose keys may have been reversed." if count else ""


def confusions(record: StrategiesRecord) -> Iterator[tuple[float, str]]:
    """Each strategy that is often missed, with its rate of recognition."""
    several = record.recognition["condition"].nunique() > 1
    for row in record.recognition.to_dict("records"):
        if row[row["true"]] < RELIABLE:
            other = max((x for x in TITLES if x != row["true"]), key=row.__getitem__)
            where = f"the stimuli of {row['condition']}" if several else "these stimuli"
            yield (
                row[row["true"]],
                f"On {where}, {TITLES[row['true']]} is recognised {percent(row[row['true']], RELIABLE)} of "
                f"the time, and is taken for {TITLES[other]} {row[other]:.0%} of the time.",
            )


def of_recognition(record: StrategiesRecord) -> str:
    rows = record.recognition.to_dict("records")
    lowest = min(x[x["true"]] for x in rows)
    if weak := list(dict.fromkeys(TITLES[x["true"]] for x in rows if x[x["true"]] < RELIABLE)):
        return (
            f"In simulations, {some(weak)} would often be missed: the lowest rate of "
            f"recognition is {percent(lowest, RELIABLE)}."
        )
    return f"In simulations, every strategy is recognised at least {lowest:.0%} of the time."


def opening(record: StrategiesRecord, names: Names) -> Opening:
    difference = of_difference(record)
    worries = [
        Worry(what, "Report that beside any count of either.", "recognition")
        for _, what in sorted(confusions(record))[:2]
    ]
    if record.below_chance:
        worries.insert(0, Worry(of_reversed_keys(record), "Check their keys.", "participants"))
    worries += [Worry(x, "Report that.", "warnings") for x in record.warnings] + list(
        reading_worries(record.data)
    )
    what = "A strategy is only the best of these five, and someone may change theirs within a window."
    worries.append(Worry(what, "Look at each person’s answers.", "participants", general=True))
    answer, *rest = filter(None, [difference, *of_counts(record)])
    rest += [of_recognition(record), of_uncertainty(record)]
    return Opening(answer, rest, "Next, look at single people in the report.", worries)
