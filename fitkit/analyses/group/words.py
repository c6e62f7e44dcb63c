"""A comparison in words: its answer, how sure that is, and what should worry the reader."""

import re
from collections.abc import Iterator

from fitkit.analyses.group.estimates import estimates_of
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.misfit import missed_distributions, missed_parts, tested_by_groups, upsets
from fitkit.analyses.group.record import PEOPLE, ComparisonRecord
from fitkit.analyses.group.why_people_differ import of_causes, of_mechanism, unfairness
from fitkit.data.pictures import PICTURE
from fitkit.errors import counted, in_words, shell_words, some
from fitkit.fitting.about import AboutData
from fitkit.report.names import Names, people_of
from fitkit.report.opening import Opening, Worry, reading_worries

LEADS = {
    "uncertain": "Its lead over {} could be luck.",
    "tie": "It is tied with {}, as nearly as the simulations can measure.",
    "unresolved": "A longer search for parameters might close its lead over {}.",
    "close": "Its lead over {} is a close call, at the edge of what luck would give.",
    "worse": "It is clearly closer than {}.",
}


def opening(comparison: ComparisonRecord, names: Names) -> Opening:
    sureness = [" ".join(x(comparison, names)) for x in (of_lead, _adequacy)]
    sureness.append(" ".join(filter(None, [of_mechanism(comparison, names), *of_causes(comparison, names)])))
    return Opening(_answer(comparison, names), sureness, list(_worries(comparison, names)))


def command_to_decide(comparison: ComparisonRecord, folder: str) -> str:
    """Nothing if the comparison decided. A user's model runs only if the command names it."""
    if not comparison.undecided or comparison.fits[0].labels.dimensions == [PICTURE]:
        return ""
    has_own = any(not x.about.built_in for x in comparison.fits if x.model in comparison.undecided)
    models = re.search(r" --models ('.*?'|\".*?\"|\S+)(?= |$)", comparison.command or "")
    return shell_words(["fitkit", "suggest", folder]) + (models[0] if models and has_own else "")


def _answer(comparison: ComparisonRecord, names: Names) -> str:
    best, *rest = comparison.standings
    fit = comparison.best_first[0]
    name, data = names[best.model].opening, _these(fit.data)
    if not rest:
        if fit.near_chance:
            return f"{name} fits {data} little better than guessing would."
        if best.adequate is None:
            return f"{name} was the only model fitted to {data}."
        if best.borderline:
            return f"Whether {names[best.model].full} fits {data} well is a close call."
        return f"{name} {'fits' if best.adequate else 'does not fit'} {data} well."
    poor = best.good_fit == "no" or fit.near_chance
    if all(x.verdict == "worse" and not x.close for x in rest):
        return f"{name} is clearly the closest to {data}{', but it is not a good fit' if poor else ''}."
    if comparison.no_intervals:
        return f"{name} comes closest to {data}, but we cannot tell whether its lead is real."
    caveat = "neither a clear winner nor a good fit" if poor else "not a clear winner"
    return f"{name} comes closest to {data}, but it is {caveat}."


def _these(data: AboutData) -> str:
    if (data.participants or 0) > 1:
        return f"these {data.participants:,} {people_of(data)}"
    return "these simulated data" if data.simulated else "these data"


def of_lead(comparison: ComparisonRecord, names: Names) -> Iterator[str]:
    best, *rest = comparison.standings
    people = people_of(comparison.fits[0].data)
    chance = f"sampling error, the chance variation from one sample of {people} to the next"
    if comparison.no_intervals:
        yield f"A test would need the size of {chance}, which is unknown because {comparison.no_intervals}."
        return
    for verdict, sentence in LEADS.items():
        models = [names[x.model].full for x in rest if x.in_words == verdict]
        if models:
            yield sentence.format("every other model" if len(models) == len(rest) > 2 else some(models))
    yield f"{'Leads are' if rest else 'The fit is'} judged against {chance}."
    if comparison.fits[0].model != best.model:
        yield (
            "Each model pays for its flexibility; by misfit alone, "
            f"{names[comparison.fits[0].model].full} would lead."
        )


def _adequacy(comparison: ComparisonRecord, names: Names) -> Iterator[str]:
    best, *rest = comparison.standings
    good, close = ([names[x.model].full for x in rest if x.good_fit == word] for word in ("yes", "close"))
    if best.borderline:
        side = "within" if best.adequate else "beyond"
        yield f"Whether it is a good fit is a close call: it is only just {side} sampling error of the data."
        if good:
            yield f"The fit is clearly good for {some(good)}."
    elif best.adequate:
        yield "It is a good fit: it is within sampling error of the data."
        if good or (rest and not close):
            yield f"The same is true of {some(good)}." if good else "That is true of no other model."
    elif best.adequate is False:
        yield "It is not within sampling error of the data, as a good fit would be."
        if good or (rest and not close):
            yield f"That is not so of {some(good)}." if good else "Nor is any other model."
    if close:
        yield f"For {some(close)}, that is a close call{' too' * best.borderline}."


def _worries(comparison: ComparisonRecord, names: Names) -> Iterator[Worry]:
    fits, sampling = comparison.best_first, comparison.sampling
    best = fits[0]

    def named(chosen: list[FitRecord]) -> str:
        return "every model" if len(chosen) == len(fits) > 1 else some([names[x.model].full for x in chosen])

    if comparison.failed:
        what = f"{in_words(comparison.failed)} could not be fitted, and might have done better."
        yield Worry(what, "Check its bounds and fixed values.", "warnings")
    if best.near_chance:
        what = "Even the closest model" if len(fits) > 1 else "The model"
        what += " follows the answers little or no better than guessing."
        yield Worry(what, "Check the bounds and any fixed values.", "warnings")
    if cut := [fit for fit in fits if fit.cut_short]:
        what = f"The search for parameters was cut short for {named(cut)}, so these results may change."
        yield Worry(what, "Run it again without --budget before you quote it.", "warnings")
    yield from reading_worries(best.data)
    yield from unfairness(comparison, names)
    if where := missed_parts(comparison):
        misses = (
            "; and ".join(where.values()) if len(where) < 3 else f"{len(where)} kinds of measure in places"
        )
        what = f"The {'closest model' if len(fits) > 1 else 'model'} still misses {misses}."
        yield Worry(what, "Say so when you report it.", "misses")
    if tested_by_groups(comparison) and (missed := missed_distributions(best))[0]:
        what = "Its learners differ from one another unlike the data's, on {} of {} measures.".format(*missed)
        yield Worry(what, "Do not claim that it explains individual differences.", "individuals")
    if changes := upsets(comparison):
        (model, change), *more = changes
        what = f"The winner can change: {names[model].full} leads {change}"
        what += f"; and so on for {counted(len(more), 'other change')}." if more else "."
        yield Worry(what, "Report that beside the ranking.", "ranking")
    held_out = comparison.refits.get("held_out")
    for row in () if held_out is None else held_out[held_out["rank"] == 1].to_dict("records"):
        if row["model"] != best.model:
            left = people_of(best.data) if row["held_out"] == PEOPLE else row["held_out"]
            what = f"{names[row['model']].opening} is better at predicting held-out data ({left})."
            yield Worry(what, "Report both results.", "prediction")
    if unsure := [fit for fit in fits if fit.convergence_gap and not fit.cut_short]:
        what = f"The search may not have found the best parameters for {named(unsure)}."
        yield Worry(what, "The intervals allow for that, and a larger --budget may settle it.", "warnings")
    if not comparison.priced and held_out is None and len(fits) > 1:
        what = "The ranking does not allow for the greater freedom of a model with more parameters."
        yield Worry(what, "Test that with --cv or --holdout.", "ranking")
    if not isinstance(sampling, str) and sampling.source != "people" and not sampling.too_few:
        what = "Sampling error is approximate, because the data are group means."
        yield Worry(what, "Give the trials, or the means’ SDs, if you have them.", "ranking")
    free = [x for x in estimates_of(best, comparison.refits.get("parameter_intervals")) if x.free]
    if undetermined := [x for x in free if x.undetermined]:
        which = "any" if len(undetermined) == len(free) else len(undetermined)
        what = f"These data do not pin down {which} of its {counted(len(free), 'fitted parameter')}."
        yield Worry(what, "Do not interpret those values.", "estimates")
