"""A model with everything chosen, ready to run as any number of learners."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, Settings
from fitkit.contract.model import Model
from fitkit.contract.parameter import Parameter
from fitkit.gaze.habits import own_saliences
from fitkit.gaze.protocol import Gaze
from fitkit.simulation.key_habits import own_biases

# From the name of something in which people differ to each learner's place in its distribution.
Quantiles = Callable[[str], Array]


def spread_of(parameter: Parameter) -> Parameter:
    """The parameter that says how much another differs between people."""
    width = np.log(parameter.high / parameter.low) if parameter.log else parameter.high - parameter.low
    return Parameter(
        f"{parameter.name}_spread",
        width / 200,
        width / 2,
        default=width / 10,
        log=True,
        meaning=f"SD of {'ln ' if parameter.log else ''}{parameter.name} between people",
    )


@dataclass(frozen=True)
class Agent:
    model: Model
    gaze: Gaze
    settings: Settings
    values: Mapping[str, float]
    varied: tuple[Parameter, ...] = ()
    each: pd.DataFrame | None = None  # values that learners have of their own, by the keys of their streams

    def params(self, learners: Learners, quantiles: Quantiles) -> dict[str, Array]:
        """Every parameter's value for each learner."""
        rows = np.fromiter(self.values.values(), float)[:, None].repeat(learners.n, axis=1)
        params = dict(zip(self.values, rows, strict=True))
        if self.each is not None:
            params |= {str(name): np.array(column) for name, column in self.each.loc[learners.stream].items()}
        for p in self.varied:
            params[p.name] = _scattered(
                p, self.values[p.name], self.values[f"{p.name}_spread"], quantiles(p.name)
            )
        design = learners.design
        return params | own_saliences(params, design, quantiles) | own_biases(params, design, quantiles)


def _scattered(parameter: Parameter, centre: float, spread: float, u: Array) -> Array:
    """Normal on the parameter's own scale, and cut to its bounds, widened if need be to hold the centre."""
    if spread == 0 or (parameter.log and centre <= 0):
        return np.full(len(u), float(centre))
    ends = np.array([min(parameter.low, centre), max(parameter.high, centre)])
    below, above = ndtr((np.log(ends / centre) if parameter.log else ends - centre) / spread)
    shift = spread * ndtri(below + u * (above - below))
    values: Array = np.clip(centre * np.exp(shift) if parameter.log else centre + shift, *ends)
    return values.round() if parameter.integer else values
