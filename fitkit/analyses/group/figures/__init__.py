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

# The slowest to draw come first, so that the workers end together.
OF_FITS: Plots[Sequence[FitRecord]] = {
    figure.__name__: figure
    for figure in (
        *(curves.residuals, sudden.backward, curves.viewing, curves.looking, sudden.by_trial),
        *(differences.individuals, differences.spread, differences.pairs, curves.learning),
        *(curves.transfer, misses.measures, patterns.patterns, causes.coupling, sudden.shifts),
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
