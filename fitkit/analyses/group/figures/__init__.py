"""A comparison's figures by name."""

from collections.abc import Callable, Sequence
from functools import partial

from fitkit.analyses.group.figures import (
    causes,
    curves,
    differences,
    misses,
    patterns,
    profiles,
    ranking,
    sudden,
)
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.style import MOST_MODELS, Figure, Plots

OF_FITS: Plots[Sequence[FitRecord]] = {
    figure.__name__: figure
    for figure in (
        *(curves.learning, curves.viewing, curves.transfer, curves.residuals, misses.measures),
        *(causes.coupling, patterns.patterns, curves.looking, sudden.by_trial),
        *(differences.individuals, differences.pairs, differences.spread, sudden.backward, sudden.shifts),
    )
}


def _of_best(
    figure: Callable[[Sequence[FitRecord]], Figure | None], comparison: ComparisonRecord
) -> Figure | None:
    return figure(comparison.best_first[:MOST_MODELS])


FIGURES: Plots[ComparisonRecord] = {
    "ranking": ranking.ranking,
    "misses": misses.misses,
    "causes": causes.causes,
    "profiles": profiles.profiles,
    **{name: partial(_of_best, figure) for name, figure in OF_FITS.items()},
}
