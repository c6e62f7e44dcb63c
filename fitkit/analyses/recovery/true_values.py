"""The parameters that a recovery study simulates with."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from fitkit.errors import FitError, InputError, unknown
from fitkit.fitting.space import Space, check_names
from fitkit.measures.parts import PARTS
from fitkit.simd.streams import random_key, uniforms
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.failures import failures_named
from fitkit.simulation.learners import Needs, measure_learners
from fitkit.simulation.trials import Simulator

Truth = Mapping[str, float | str | Mapping[str, float | str]]
DRAWS = 40  # tries to find parameters at which the model learns
LEARNED = 0.6  # it has learned if it ends below this share of a guesser's errors


def stated_values(spaces: Sequence[Space], truth: Truth) -> dict[str, dict[str, float]]:
    """The stated true values, by model."""
    shared = {name: value for name, value in truth.items() if not isinstance(value, Mapping)}
    own = {label: dict(values) for label, values in truth.items() if isinstance(values, Mapping)}
    check_names(spaces, (), shared)
    for label in own.keys() - (labels := [space.label for space in spaces]):
        raise InputError(f"--truth: {unknown('model in this run named', label, labels)}")
    given = {}
    for space in spaces:
        stated = {name: x for name, x in shared.items() if name in space.parameters}
        stated |= own.get(space.label, {})
        given[space.label] = {name: x for name, x in space.values(stated).items() if name in stated}
    return given


def sampled(simulator: Simulator, space: Space, stated: dict[str, float], number: int) -> dict[str, float]:
    """Uniform over the search's ranges, and drawn again if the model fails to learn with them."""
    name = simulator.options.seed, "truth", space.label, number
    cohort, errors = Cohort.of(simulator.experiment, 16, *name, exactly=True), []
    batches, guessing = list(cohort.batches()), 1 - 1 / len(simulator.experiment.dataset.categories)
    for position in uniforms(np.array([random_key(*name)]), DRAWS, len(space.free))[..., 0]:
        agent = space.agent(values := space.at(position) | stated)
        with suppress(FitError), failures_named(agent):
            curves = measure_learners(cohort, batches, agent, Needs([PARTS["error"]], False, np.inf))[0][
                "error"
            ]
            errors.append((np.mean([x[np.isfinite(x)][-1] for x in curves]), values))
            if errors[-1][0] < LEARNED * guessing:
                break
    if not errors:
        raise FitError(
            f"{space.label} failed at each of {DRAWS} sampled sets of parameters. Narrow --bounds."
        )
    return min(errors, key=lambda pair: pair[0])[1]
