"""How a comparison's report opens: its answer, how sure that is, and what should worry the reader."""

from collections.abc import Iterable, Iterator, Mapping

from fitkit.analyses.group.estimates import estimates_of
from fitkit.analyses.group.finding import missed_distributions, missed_parts, upsets
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.record import PEOPLE, ComparisonRecord
from fitkit.errors import counted, in_words, some
from fitkit.report.names import Name, name_of, people_of
from fitkit.report.wording import Opening, Worry

Names = Mapping[str, Name]


def opening(comparison: ComparisonRecord, names: Names) -> Opening:
    sureness = [" ".join(x) for x in (_lead(comparison, names), _adequacy(comparison, names))]
    return Opening(_answer(comparison, names), [x for x in sureness if x], list(_worries(comparison, names)))


def _answer(comparison: ComparisonRecord, names: Names) -> str:
    best, *rest = comparison.ranking
    name, near_chance = names[best.model].opening, comparison.best_first[0].near_chance
    if not rest:
        verdicts = {True: "fits these data well", False: "does not fit these data well"}
        if near_chance:
            return f"{name} fits these data little better than guessing would."
        return f"{name} {'was the only model fitted' if best.adequate is None else verdicts[best.adequate]}."
    clear, poor = all(x.verdict == "worse" for x in rest), best.adequate is False or near_chance
    if clear:
        return f"{name} is clearly the closest to these data{', but it is not a good fit' * poor}."
    if comparison.no_intervals:
        return f"{name} comes closest to these data, but we cannot tell whether its lead is real."
    return f"{name} comes closest to these data, but it is {'neither' if poor else 'not'} a clear winner" + (
        " nor a good fit." if poor else "."
    )


def _lead(comparison: ComparisonRecord, names: Names) -> Iterator[str]:
    people = people_of(comparison.fits[0].data)
    chance = f"sampling error, the chance variation from one sample of {people} to the next"
    if why := comparison.no_intervals:
        yield f"We cannot say. That needs the size of {chance}, which is unknown because {why}."
        return
    reasons = {
        "uncertain": "Its lead over {} could be luck.",
        "tie": "It is tied with {}, as nearly as the simulations can measure.",
        "unresolved": "A longer search for parameters might close its lead over {}.",
        "worse": "It is clearly closer than {}.",
    }
    rest = comparison.ranking[1:]
    for verdict, reason in reasons.items():
        if models := [names[x.model].full for x in rest if x.verdict == verdict]:
            yield reason.format("every other model" if len(models) == len(rest) > 2 else some(models))
    yield f"{'Leads are' if rest else 'The fit is'} judged against {chance}."


def _adequacy(comparison: ComparisonRecord, names: Names) -> Iterator[str]:
    best, *rest = comparison.ranking
    others = [names[x.model].full for x in rest if x.adequate]
    if best.adequate:
        yield "Overall it is a good fit: sampling error would explain how far it is from the data."
        if rest:
            yield f"The same is true of {some(others)}." if others else "That is true of no other model."
    elif best.adequate is False:
        yield "It is not a good fit: it is further from the data than sampling error would explain."
        if rest:
            yield f"That is not so of {some(others)}." if others else "So is every other model."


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
    if count := len(best.data.warnings):
        what = f"Reading the data raised {counted(count, 'warning')}."
        yield Worry(what, "Check that the data were read as you meant.", "warnings")
    if where := missed_parts(comparison):
        misses = "; and ".join(where) if len(where) < 3 else f"{len(where)} kinds of measure in places"
        what = f"The {'closest ' * (len(fits) > 1)}model still misses {misses}."
        yield Worry(what, "Say so when you report it.", "misses")
    elif (missed := missed_distributions(best))[0] and "individuals" not in best.weights:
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
            what = f"{names[row['model']].opening} is better at predicting data left out of the fit ({left})."
            yield Worry(what, "Report both results.", "prediction")
    if unsure := [fit for fit in fits if fit.search_doubt and not fit.cut_short]:
        what = f"The search may not have found the best parameters for {named(unsure)}."
        yield Worry(what, "The intervals allow for that, and a larger --budget may settle it.", "warnings")
    if not comparison.standings and held_out is None and len(fits) > 1:
        what = "The ranking does not allow for the greater freedom of a model with more parameters."
        yield Worry(what, "Test that with --cv or --holdout.", "ranking")
    if not isinstance(sampling, str) and sampling.source != "people" and not sampling.too_few:
        what = "Sampling error is only approximate, because the data are group means."
        yield Worry(what, "Give the trials, or the means’ SDs, if you have them.", "ranking")
    free = [x for x in estimates_of(best, comparison) if x.free]
    if doubtful := [x for x in free if x.doubtful]:
        which = "any" if len(doubtful) == len(free) else len(doubtful)
        what = f"These data do not pin down {which} of its {counted(len(free), 'fitted parameter')}."
        yield Worry(what, "Do not interpret those values.", "estimates")


def names_of(fits: Iterable[FitRecord]) -> dict[str, Name]:
    return {fit.model: name_of(fit.model, fit.about) for fit in fits}
