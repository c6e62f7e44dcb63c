"""What about the people's data could make a fit mislead."""

from collections.abc import Iterator

import numpy as np

from fitkit.data.checks.criterion import named_learners
from fitkit.embedding import MANY_DIMENSIONS
from fitkit.measures.experiment import Experiment
from fitkit.measures.tallies import Tallies

USUAL_SPANS = 0.05, 20  # of a numeric dimension, for the models' default ranges


def data_cautions(experiment: Experiment, tallies: Tallies) -> Iterator[str]:
    yield from design_cautions(experiment)
    yield from _learners(experiment, tallies)


def design_cautions(experiment: Experiment) -> Iterator[str]:
    design, plan = experiment.design, experiment.dataset.study.design
    if plan and plan.stand_in:
        yield f"The schedule is a stand-in, so read nothing into rates of learning. {plan.stand_in}"
    if experiment.dataset.study.stimuli.rescale or design.size > MANY_DIMENSIONS:
        return
    for name, nominal, (low, high) in zip(design.dimensions, design.nominal, design.ranges, strict=True):
        if not nominal and not USUAL_SPANS[0] <= high - low <= USUAL_SPANS[1]:
            yield (
                f"{name} runs from {low:g} to {high:g}, and distances are taken in those units. The models' "
                "default ranges suit spans near 1, so remove [stimuli] rescale or change the bounds of c."
            )


def _learners(experiment: Experiment, tallies: Tallies) -> Iterator[str]:
    data = experiment.dataset
    short = tallies.run.sum(axis=0) < experiment.most_trials[data.condition]
    left = short & (tallies.window < 0)
    if left.any() and data.study.criterion:
        yield (
            f"{named_learners(data, left)} left early without meeting the criterion, and count as missing "
            "from then on."
        )
    elif left.any():
        yield (
            f"{named_learners(data, left)} had fewer trials than others in their condition, and count as "
            "missing where they have none. If they stopped on reaching a criterion, declare it under "
            "[criterion] in the study file."
        )
    if tallies.shares is None:
        return
    unseen = np.asarray(np.isnan(tallies.shares).all(axis=(0, 1)))
    if unseen.any():
        yield f"{named_learners(data, unseen)} had no viewing times, and are left out of viewing measures."
