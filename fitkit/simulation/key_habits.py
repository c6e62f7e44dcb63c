"""A liking for some response keys, which weighs on answers and never on learning. The form is fitkit's own.

    p_k ∝ the model's p_k × key_bias_k × exp(key_habit × z_k)

z is a standard normal draw for each learner and category.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.gaze.habits import with_likings

BIAS = Parameter(
    "key_bias", 0.125, 8, default=1, log=True, domain=POSITIVE, meaning="how much people like this answer"
)
HABIT = Parameter("key_habit", 0, 2, default=0.2, meaning="SD of ln liking for an answer between people")
MOST_FITTED = 4  # categories, above which their biases stay at 1 unless they are given bounds


def key_parameters(design: Design) -> list[Parameter]:
    """The first category in the alphabet is the others' unit."""
    biases = BIAS.for_each(sorted(design.categories))
    return [*(replace(p, fixed=i == 0 or len(biases) > MOST_FITTED) for i, p in enumerate(biases)), HABIT]


def own_biases(
    params: Mapping[str, Array], design: Design, quantiles: Callable[[str], Array]
) -> dict[str, Array]:
    return with_likings(params, HABIT, _names(design), quantiles)


def with_key_habits(p: Array, learners: Learners) -> Array:
    """Choice probabilities (T, K, n), as they are if these learners have no such habits."""
    names = _names(learners.design)
    if not learners.params.keys() & names:
        return p
    weighted: Array = p * np.array(
        [learners.params.get(name, np.ones(learners.n)) for name in names], p.dtype
    )
    weighted /= weighted.sum(axis=1, keepdims=True)
    return weighted


def _names(design: Design) -> list[str]:
    return [f"{BIAS.name}.{category}" for category in design.categories]
