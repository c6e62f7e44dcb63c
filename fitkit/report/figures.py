"""A comparison's figures by name."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from fitkit.fitting.result import Fit
from fitkit.report import curves, differences, sudden, uncertainty
from fitkit.report.output import Figures
from fitkit.report.style import MOST_MODELS, Figure

if TYPE_CHECKING:
    from fitkit.comparison.ranking import Comparison

OF_FITS: Figures[Sequence[Fit]] = {
    "learning": curves.learning,
    "viewing": curves.viewing,
    "transfer": curves.transfer,
    "residuals": curves.residuals,
    "individuals": differences.individuals,
    "pairs": differences.pairs,
    "spread": differences.spread,
    "backward": sudden.backward,
    "shifts": sudden.shifts,
}


def _of_its_fits(name: str) -> Callable[["Comparison"], Figure | None]:
    return lambda comparison: OF_FITS[name](comparison.fits[:MOST_MODELS])


OF_RANKING: Figures["Comparison"] = {"ranking": uncertainty.ranking, "profiles": uncertainty.profiles}
OF_COMPARISON: Figures["Comparison"] = {**OF_RANKING, **{name: _of_its_fits(name) for name in OF_FITS}}
