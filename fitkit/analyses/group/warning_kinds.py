"""Several fits' warnings, gathered into one of each kind."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.errors import in_words

# The gravest first: words that mark each kind in one fit's warning, and what is said of several fits.
KINDS = {
    "no better than chance": "The fit is little or no better than guessing for {}. Check the bounds and any "
    "fixed values.",
    "budget ran out": "The budget ran out for {}, so better fits may exist. Run it again without --budget.",
    "without agreement": "The search ended without agreement for {}, so better fits may exist. Try a larger "
    "--budget.",
    "near a bound": "Estimates are at or near a bound for {}. Do not interpret those that the report marks, "
    "or try other --bounds.",
    "did not help": "Freeing a parameter did not help {}. Prefer the simpler model that each contains.",
    "evaluations failed": "Many evaluations failed and were left out for {}. Narrow the --bounds.",
}


class Gathered(NamedTuple):
    """One kind of warning, for all the fits that have it."""

    text: str
    each: dict[str, str]  # every model's own


def gathered(fits: Iterable[FitRecord], name: Callable[[str], str] = str) -> list[Gathered]:
    """Several fits' warnings as one of each kind, the gravest first."""
    kinds: dict[str, dict[str, str]] = {kind: {} for kind in KINDS}
    for fit in fits:
        for warning in fit.warnings:
            kinds.setdefault(next((x for x in KINDS if x in warning), warning), {})[name(fit.model)] = warning
    return [
        Gathered(KINDS[kind].format(in_words(each)), each)
        if len(each) > 1 and kind in KINDS
        else Gathered(f"{in_words(each)}: {next(iter(each.values()))}", each)
        for kind, each in kinds.items()
        if each
    ]


def worth_printing(comparison: ComparisonRecord) -> list[str]:
    """The warnings about a clear winner, and those that could change a verdict. The page has them all."""
    winner = [] if comparison.undecided else comparison.contenders
    fits = [*winner, *comparison.hanging_on_search, *(x for x in comparison.fits if x.cut_short)]
    return [x.text for x in gathered(fits)]
