"""The figures by name."""

from collections.abc import Callable, Sequence

from fitkit.errors import InputError, unknown
from fitkit.fitting.result import Fit
from fitkit.report import curves, differences
from fitkit.report.style import Figure, styled

# Each gives None where the data have nothing for it to show.
FIGURES: dict[str, Callable[[Sequence[Fit]], Figure | None]] = {
    "ranking": curves.ranking,
    "learning": curves.learning,
    "viewing": curves.viewing,
    "transfer": curves.transfer,
    "individuals": differences.individuals,
    "pairs": differences.pairs,
}


def drawn(fits: Sequence[Fit], name: str) -> Figure | None:
    with styled():
        if figure := FIGURES[name](fits):
            figure.draw_without_rendering()  # which makes the tick labels while the style holds
    return figure


def draw(fits: Sequence[Fit], name: str) -> Figure:
    if name not in FIGURES:
        raise InputError(unknown("figure", name, FIGURES))
    if figure := drawn(fits, name):
        return figure
    raise InputError(f"The data have nothing to show in the figure '{name}'.")
