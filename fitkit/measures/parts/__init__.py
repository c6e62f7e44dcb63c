"""The parts of a misfit, one to a file. A part that is listed here is measured, fitted and tabulated."""

from fitkit.measures.parts.by_item import CHOICES, ITEM_ERRORS, TRIAL_ERRORS
from fitkit.measures.parts.coupling import Coupling
from fitkit.measures.parts.distributions import Distributions
from fitkit.measures.parts.error import ErrorCurves
from fitkit.measures.parts.looking import Looking
from fitkit.measures.parts.patterns import Patterns
from fitkit.measures.parts.transfer import Transfer
from fitkit.measures.parts.viewing import ViewingCurves

PARTS = {
    part.name: part
    for part in (
        ErrorCurves(),
        ViewingCurves(),
        Looking(),
        Distributions(),
        Coupling(),
        Transfer(),
        Patterns(),
        CHOICES,
        ITEM_ERRORS,
        TRIAL_ERRORS,
    )
}
