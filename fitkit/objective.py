"""A model's misfit as a plain function, for a search of the user's own."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import numpy as np

from fitkit.analyses.group.problem import Misfit, build_problems, sum_of_squares
from fitkit.arguments import ForObjective
from fitkit.arrays import Array
from fitkit.contract.model import Model
from fitkit.contract.parameter import Parameter
from fitkit.data.load import Source, load
from fitkit.errors import InputError, listed, unknown
from fitkit.public import public

PRECISIONS = "double", "single"


class Objective:
    """The SSE of a model on some data, as a function of its parameters, for a search of your own.

    Call it with a dict, in which a parameter that is left out takes its default, or with a sequence of values
    in the order of `parameters`. Every call simulates the same learners with the same random numbers, so
    equal parameters give equal results. A failed evaluation gives infinity.

    Attributes
    ----------
    parameters : tuple of Parameter
        The free ones.

    Examples
    --------
    >>> sse = fitkit.Objective("alcove", "nosofsky1994")
    >>> sse({"c": 6, "lambda_a": 0.9}) < sse({"c": 0.5})
    True
    """

    @public
    def __init__(
        self, model: str | Model, source: Source, *, precision: str = "double", **given: Unpack[ForObjective]
    ) -> None:
        """Set a model against some data.

        Parameters
        ----------
        {model}
        {source}
        precision : "double" or "single", default "double"
            Single is about twice as fast for most compiled models, and is what fitkit's own search uses. The
            random numbers are the same, but the rounding is too coarse for small finite differences.
        {options}
        """
        if precision not in PRECISIONS:
            raise InputError(unknown("precision", str(precision), PRECISIONS))
        dataset = load(source)
        options = dataset.study.fit.overridden(**given)
        (self._problem,) = build_problems([model], dataset, options)
        self._misfit = Misfit(self._problem, options.learners, "search", single=precision == "single")
        self._warned = False

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The free parameters."""
        return self._problem.space.free

    def __call__(self, params: Mapping[str, float] | Iterable[float]) -> float:
        return sum_of_squares(self.residuals(params))

    def residuals(self, params: Mapping[str, float] | Iterable[float]) -> Array:
        """The model's measures less the people's, weighted so that their squares sum to the SSE."""
        residuals = self._misfit(self._problem.space.values(self._named(params)))
        if residuals is not None:
            return residuals
        cause, observed = self._misfit.failures.pop(), self._problem.observed
        if not self._warned:
            logging.getLogger("fitkit").warning(f"An evaluation failed ({cause}). Failures give inf.")
            self._warned = True
        return np.full(sum(observed.known[part].sum() for part in observed.weights), np.inf)

    def _named(self, params: Any) -> dict[str, float]:
        if hasattr(params, "keys"):  # a dict, or a pandas Series
            return dict(params)
        names, values = [parameter.name for parameter in self.parameters], list(params)
        if len(values) != len(names):
            raise InputError(f"Give {len(names)} values, for {listed(names, 30)}, not {len(values)}.")
        return dict(zip(names, values, strict=True))

    def __repr__(self) -> str:
        names = listed((parameter.name for parameter in self.parameters), 30)
        return f"<Objective of {self._problem.space.label}: {names}>"
