"""Habits of looking, which weigh on every look and never on a choice. The form is fitkit's own.

    weight_i = view_salience_i × exp(view_habit × z_i) × Σ_area exposure_i,area × view_area_area

z is a standard normal draw for each learner and dimension. Exposure is the share of a person's trials on
which a dimension stood in an area of the screen. Only the ratios of the weights matter. A habit belongs to
the physical dimension, whatever role that has for a person.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.options import Route

SALIENCE = Parameter(
    "view_salience",
    0.125,
    8,
    default=1,
    log=True,
    domain=POSITIVE,
    meaning="how much this dimension draws the eye",
)
AREA = replace(SALIENCE, name="view_area", meaning="how much this area of the screen draws the eye")
LIKING = "liking for "  # begins the name of the random number behind each z
HABIT = Parameter("view_habit", 0, 1.5, default=0.3, meaning="SD of ln liking for a dimension between people")


def habit_parameters(design: Design, route: Route) -> Iterator[Parameter]:
    """In a likelihood each person has their own saliences, which take the place of `view_habit`.

    For one person alone, they also take in any liking for the areas.
    """
    if len(design.dimensions) < 2:
        return
    yield from _relative(SALIENCE.for_each(design.physical or design.dimensions), route)
    if route != "per_subject":
        yield from _relative(AREA.for_each(design.areas), route)
    if route == "group":
        yield HABIT


def _relative(weights: Sequence[Parameter], route: Route) -> list[Parameter]:
    """The first is the others' unit. In a population only its median is, so people differ in all alike."""
    return [replace(p, fixed=i == 0 and route != "population") for i, p in enumerate(weights)]


def units_among(free: Sequence[str], fixed: Iterable[str]) -> list[str]:
    """The first salience and the first area, unless a fixed one is the unit already."""
    units: list[str] = []
    for prefix in (f"{SALIENCE.name}.", f"{AREA.name}."):
        if not any(name.startswith(prefix) for name in fixed):
            units += [name for name in free if name.startswith(prefix)][:1]
    return units


def own_saliences(
    params: Mapping[str, Array], design: Design, quantiles: Callable[[str], Array]
) -> dict[str, Array]:
    return with_likings(params, HABIT, _names(SALIENCE, design.physical or design.dimensions), quantiles)


def with_likings(
    params: Mapping[str, Array], habit: Parameter, names: Iterable[str], quantiles: Callable[[str], Array]
) -> dict[str, Array]:
    """Each learner's values of these weights, with their own likings in them. `quantiles` gives each Φ(z)."""
    if habit.name not in params:
        return {}
    return {x: params.get(x, 1) * np.exp(params[habit.name] * ndtri(quantiles(LIKING + x))) for x in names}


def habit_weights(learners: Learners) -> Array | None:
    """(D, n), or None if these learners have no habits."""
    params, design = learners.params, learners.design
    saliences, areas = _names(SALIENCE, design.physical or design.dimensions), _names(AREA, design.areas)
    if not params.keys() & {*saliences, *areas}:
        return None
    one = np.ones(learners.n)
    weights = np.array([params.get(name, one) for name in saliences])
    if learners.physical is not None:
        weights = np.ascontiguousarray(np.take_along_axis(weights, learners.physical, axis=0))
    if learners.exposure is not None:
        weights *= (learners.exposure * np.array([params.get(name, one) for name in areas])).sum(axis=1)
    return weights


def _names(parameter: Parameter, labels: Sequence[str]) -> list[str]:
    return [f"{parameter.name}.{label}" for label in labels]
