"""What a search for designs found, in words."""

from collections.abc import Iterator

from scipy.special import bdtr

from fitkit.analyses.designs.record import MOST, POWER, Direction, Forecast, SuggestionRecord
from fitkit.errors import counted, in_words
from fitkit.fitting.verdict import ALPHA
from fitkit.measures.parts import PARTS
from fitkit.report.names import Names, short_list
from fitkit.report.opening import Opening, Worry


def opening(record: SuggestionRecord, names: Names) -> Opening:
    best, models, worries = record.designs[0], short_list(names, names), list(_worries(record, names))
    if not best.won:
        answer = f"No design that was tried would tell {models} apart with {MOST} people."
        return Opening(answer, [of_present(record)], "Next, allow more --trials.", worries)
    wins_all = len(best.won) == len(best.directions)
    what = f"tell {models} apart" if wins_all else f"rule out {_cases(best.won, names)}"
    answer = f"With {best.people} people, design 1 would {what}."
    sureness = [of_refits(best), of_present(record), of_parting(best.won[0], names)]
    return Opening(answer, sureness, "Next, pilot it.", worries)


def _cases(directions: list[Direction], names: Names) -> str:
    truths = list(dict.fromkeys(x.true_model for x in directions))
    if len(truths) > 2:
        return f"the rival in {len(directions)} of the {len(names) * (len(names) - 1)} pairings"
    rivals = (in_words(names[x.rival].short for x in directions if x.true_model == true) for true in truths)
    return ", and ".join(
        f"{x} if {names[true].short} is right" for x, true in zip(rivals, truths, strict=True)
    )


def of_refits(design: Forecast) -> str:
    refits = [x for direction in design.directions for x in direction.worse]
    if not refits:
        return "That forecast has not been checked by refits."
    return f"Refits bore that out in {sum(refits)} of {len(refits)} simulated tests."


def of_present(record: SuggestionRecord) -> str:
    """For the directions that the best design wins."""
    both = zip(record.present.directions, record.designs[0].directions, strict=True)
    needed = [x.people for x, y in both if y in record.designs[0].won] or [record.present.people]
    if None in needed:
        return f"The present design would need over {MOST}."
    return f"The present design would need {max(filter(None, needed))}."


def of_parting(x: Direction, names: Names) -> str:
    assert x.gap
    part, series, at = x.gap.part, x.gap.series, x.gap.at
    where = {
        "error": f"errors in block {at}",
        "viewing": f"the share of viewing {series.removeprefix('view_')} in block {at}",
        "individuals": f"the {at[1:]}th percentile of people on “{series}”",
        "transfer": f"the share of {series.removeprefix('p_')} answers to {at} at test",
        "patterns": f"the share of people with the pattern {at} at test",
    }.get(part, PARTS[part].title)
    return (
        f"The models part most in {where}: {names[x.true_model].short} gives {x.gap.value:z.2f}, and the "
        f"best imitation by {names[x.rival].short} {x.gap.imitated:z.2f}."
    )


def _worries(record: SuggestionRecord, names: Names) -> Iterator[Worry]:
    best = record.designs[0]
    if short := [x for x in best.won if x.worse and bdtr(sum(x.worse), len(x.worse), POWER) < ALPHA]:
        what = f"Refits fell short of ruling out {_cases(short, names)}."
        yield Worry(what, "Take more people, or a design that the refits confirm.", "people", grave=True)
    if best.won and (hard := [x for x in best.contested if x not in best.won]):
        fewest = min((x.people for x in hard if x.people), default=None)
        needed = f"{'at least ' if hard[1:] else ''}{fewest}" if fewest else f"over {MOST}"
        what = f"With design 1, ruling out {_cases(hard, names)} would take {needed} people."
        number, broadest = max(enumerate(record.designs, 1), key=lambda x: len(x[1].won))
        remedy = f"Design {number} rules out more, with {broadest.people} people."
        yield Worry(what, remedy if number > 1 else "With fewer, expect no clear winner then.", "people")
    if nested := [x for x in best.directions if not x.powers]:
        what = f"Nothing can rule out {_cases(nested, names)}, since the rival contains the true model."
        yield Worry(what, "Only the other direction can be won.", "people")
    what = "This is a forecast from simulation, which holds if new people are like these fits."
    if record.assumed:
        what += f" {counted(len(record.assumed), 'parameter')} that had not been fitted took default values."
    yield Worry(what, "Try other values with fitkit recover and --truth.", "run", general=True)
