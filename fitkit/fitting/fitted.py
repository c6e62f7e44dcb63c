"""One model as a finished run fitted it: all that is needed to run it again on the same people."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.fitting.about import AboutData, AboutModel
from fitkit.options import Route


class FittedModel(NamedTuple):
    about: AboutModel
    data: AboutData
    route: Route
    viewing: bool  # whether that was fitted
    chosen: Mapping[str, float | str] | None  # the run's `set`, with its gaze; None if that was not recorded
    values: Callable[[str, str], Mapping[str, float] | None]  # by subject and condition; None if not fitted
    # A population's values for new learners, from whose task each replays and which new person it is.
    new_people: Callable[[Sequence[tuple[str, str]], Array, np.random.Generator], dict[str, Array]] | None = (
        None
    )
    predictors: Sequence[str] = ()
