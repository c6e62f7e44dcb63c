"""A comparison in words: its answer, how sure that is, and what should worry the reader.

Among models that could each be best, rounding alone can change the order. So the finding never uses it.
"""

import re
from collections.abc import Iterable, Iterator

from fitkit.analyses.group.estimates import estimates_of
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.misfit import missed_parts, upsets
from fitkit.analyses.group.record import PEOPLE, ComparisonRecord
from fitkit.analyses.group.spread import of_spread
from fitkit.analyses.group.why_people_differ import of_mechanism, unfairness
from fitkit.data.pictures import PICTURE
from fitkit.errors import shell_words, some
from fitkit.fitting.about import AboutData
from fitkit.report.names import Names, people_of, short_list
from fitkit.report.opening import Opening, Worry, reading_worries
from fitkit.report.wording import capital


def opening(comparison: ComparisonRecord, names: Names) -> Opening:
    spread = list(of_spread(comparison, names)) if "individuals" in comparison.fits[0].weights else []
    sureness = [*_sureness(comparison, names), *spread, of_mechanism(comparison)]
    return Opening(_answer(comparison, names), sureness, _step(comparison), list(_worries(comparison, names)))


def command_to_decide(comparison: ComparisonRecord, folder: str) -> str:
    """Nothing if the comparison decided. A user's model runs only if the command names it."""
    if not comparison.undecided or comparison.fits[0].labels.dimensions == [PICTURE]:
        return ""
    has_own = any(not x.about.built_in for x in comparison.fits if x.model in comparison.undecided)
    models = re.search(r" --models ('.*?'|\".*?\"|\S+)(?= |$)", comparison.command or "")
    return shell_words(["fitkit", "suggest", folder]) + (models[0] if models and has_own else "")


def _fits_poorly(comparison: ComparisonRecord) -> bool:
    """Whether that is so of every model that could be best."""
    each = zip(comparison.best_first, comparison.standings, strict=True)
    return all(fit.near_chance or x.good_fit == "no" for fit, x in each if x.verdict != "worse")


def _answer(comparison: ComparisonRecord, names: Names) -> str:
    (best, *rest), fit = comparison.standings, comparison.best_first[0]
    name, data, is_poor = capital(names[best.model].short), _these(fit.data), _fits_poorly(comparison)
    if not rest:
        if fit.near_chance:
            return f"{name} fits {data} little better than guessing would."
        if best.adequate is None:
            return f"{name} was the only model fitted to {data}."
        if best.borderline:
            return f"Whether {names[best.model].short} fits {data} well is a close call."
        return f"{name} {'fits' if best.adequate else 'does not fit'} {data} well."
    if comparison.no_intervals:
        return f"{name} comes closest to {data}, but we cannot tell whether its lead is real."
    if comparison.undecided:
        caveat = ", but none is a good fit" if is_poor else ""
        return f"{capital(short_list(comparison.undecided, names))} could each be best for {data}{caveat}."
    return f"{name} is the best model for {data}{', but it is not a good fit' if is_poor else ''}."


def _these(data: AboutData) -> str:
    if (data.participants or 0) > 1:
        return f"these {data.participants:,} {people_of(data)}"
    return "these simulated data" if data.simulated else "these data"


def _sureness(comparison: ComparisonRecord, names: Names) -> Iterator[str]:
    best, *rest = comparison.standings
    if comparison.no_intervals:
        yield f"Sampling error is unknown, because {comparison.no_intervals}."
    elif comparison.undecided:
        search = ", or close in a longer search" if any(x.verdict == "unresolved" for x in rest) else ""
        yield f"The gaps between them could be luck{search}."
        if worse := [x.model for x in rest if x.verdict == "worse"]:
            yield f"{capital(short_list(worse, names))} {'are' if worse[1:] else 'is'} worse."
    elif rest:
        yield f"Its lead is {'only just ' if any(x.close for x in rest) else ''}beyond sampling error."
        if best.good_fit != "no":
            yield "Whether it fits well is a close call." if best.borderline else "It fits well."
    elif not best.borderline:
        yield f"Its misfit is {'within' if best.adequate else 'beyond'} sampling error."


def _step(comparison: ComparisonRecord) -> str:
    if comparison.no_intervals:
        return "Take this as a description, and not as a test."
    if _fits_poorly(comparison):
        return "Look at the misses before you interpret a fit."
    if comparison.undecided:
        return "Next, look for an experiment that would decide."
    return "Next, look at its estimates." if comparison.fits[1:] else "Next, set it against a rival."


def _worries(comparison: ComparisonRecord, names: Names) -> Iterator[Worry]:
    fits, sampling = comparison.best_first, comparison.sampling
    best, contenders = fits[0], comparison.contenders

    def named(chosen: Iterable[FitRecord]) -> str:
        labels = [x.model for x in chosen]
        return "every model" if len(labels) == len(fits) > 1 else short_list(labels, names)

    if cut := [fit for fit in fits if fit.cut_short]:
        what = f"The search was cut short for {named(cut)}."
        yield Worry(what, "Run it again without --budget before you quote it.", "warnings", grave=True)
    if comparison.failed:
        what = f"{some(list(comparison.failed))} could not be fitted, and might have done better."
        yield Worry(what, "Check its bounds and fixed values.", "warnings", grave=True)
    if best.near_chance:
        what = "Even the closest model" if len(fits) > 1 else "The model"
        what += " follows the answers little or no better than guessing."
        yield Worry(what, "Check the bounds and any fixed values.", "warnings", grave=True)
    yield from reading_worries(best.data)
    yield from unfairness(comparison, names)
    if _fits_poorly(comparison) and (where := missed_parts(comparison)):
        misses = "; and ".join(where.values()) if len(where) < 3 else f"{len(where)} kinds of measure"
        what = f"The {'closest model' if len(fits) > 1 else 'model'} misses {misses}."
        yield Worry(what, "Say so when you report it.", "misses")
    for model, change in [x for x in upsets(comparison) if x[0] not in comparison.undecided][:1]:
        what = f"Though it is worse, {names[model].short} leads {change}."
        yield Worry(what, "Report that beside the ranking.", "ranking")
    held_out = comparison.refits.get("held_out")
    for row in () if held_out is None else held_out[held_out["rank"] == 1].to_dict("records"):
        if row["model"] not in (x.model for x in contenders):
            left = people_of(best.data) if row["held_out"] == PEOPLE else row["held_out"]
            what = f"{capital(names[row['model']].short)} is better at predicting held-out data ({left})."
            yield Worry(what, "Report both results.", "prediction")
    if unsure := [x for x in comparison.hanging_on_search if not x.cut_short]:
        what = f"The search may not have found the best parameters for {named(unsure)}."
        yield Worry(what, "The intervals allow for that, and a larger --budget may settle it.", "warnings")
    if not comparison.priced and held_out is None and len(fits) > 1:
        what = "The ranking does not allow for the greater freedom of a model with more parameters."
        yield Worry(what, "Test that with --cv or --holdout.", "ranking")
    if not isinstance(sampling, str) and sampling.source != "people" and not sampling.too_few:
        what = "Sampling error is approximate, because the data are group means."
        yield Worry(what, "Give the trials, or the means’ SDs, if you have them.", "ranking")
    refits = comparison.refits.get("parameter_intervals")
    if any(x.untrusted for fit in contenders for x in estimates_of(fit, refits)):
        what = "These data do not pin down every parameter."
        yield Worry(what, "Do not interpret an estimate that the report marks †.", "estimates")
