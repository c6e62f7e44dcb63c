"""What about the people's data could make a fit mislead."""

from collections.abc import Iterator

import numpy as np

from fitkit.errors import counted, listed
from fitkit.measures.experiment import Experiment
from fitkit.measures.tallies import Choices, Tallies

USUAL_SPANS = 0.05, 20  # of a numeric dimension, for the models' default ranges
FEW_CHOICES = 3  # behind a test stimulus's proportions


def data_cautions(experiment: Experiment, tallies: Tallies, choices: Choices) -> Iterator[str]:
    yield from design_cautions(experiment)
    yield from _learners(experiment, tallies)
    if len(choices.item):
        yield from _tests(experiment, choices)


def design_cautions(experiment: Experiment) -> Iterator[str]:
    design, plan = experiment.design, experiment.dataset.study.design
    if plan and plan.stand_in:
        yield f"The schedule is a stand-in, so read nothing into rates of learning. {plan.stand_in}"
    for name, nominal, (low, high) in zip(design.dimensions, design.nominal, design.ranges, strict=True):
        if not nominal and not USUAL_SPANS[0] <= high - low <= USUAL_SPANS[1]:
            yield (
                f"{name} runs from {low:g} to {high:g}, and distances are taken in those units. The models' "
                "default ranges suit spans near 1, so rescale it or change the bounds of c."
            )


def _learners(experiment: Experiment, tallies: Tallies) -> Iterator[str]:
    data = experiment.dataset
    rows, criterion = data.sequences, data.study.criterion
    given, run = np.bincount(rows.learner, weights=rows.block >= 0), tallies.run.sum(axis=0)
    short = run < experiment.most_trials[data.condition]
    if criterion is None:
        cases = {
            "had fewer trials than others in their condition, and count as missing where they have none. If "
            "they stopped on reaching a criterion, declare it under [criterion] in the study file": short
        }
    else:
        cases = {
            "went on after meeting the criterion; those later trials count as correct, whatever the "
            "response. Check [criterion] in the study file": run < given,
            "left early without meeting the criterion, and count as missing from then on": short
            & (tallies.window < 0),
        }
        if not criterion.max_blocks and (tallies.window >= 0)[~short | (tallies.window >= 0)].all():
            yield (
                f"Nobody ran out of blocks, so the most allowed is taken to be {experiment.blocks}, the "
                "slowest person's. The fit depends on it: state the real one as [criterion] max_blocks."
            )
    if tallies.shares is not None:
        cases["had no viewing times, and are left out of the viewing measures"] = np.isnan(
            tallies.shares
        ).all(axis=(0, 1))
    for what, who in cases.items():
        if who.any():
            names = listed((data.subjects[i] for i in np.flatnonzero(who)), 3)
            yield f"{counted(int(who.sum()), 'learner')} ({names}) {what}."


def _tests(experiment: Experiment, choices: Choices) -> Iterator[str]:
    data, taught = experiment.dataset, experiment.dataset.sequences.lessons
    labels = (
        taught.groupby(["learner", "stimulus"])["category"]
        .agg(["min", "max"])
        .query("min == max")
        .reset_index()
    )
    differing = labels.groupby([data.condition[labels["learner"]], "stimulus"])["min"].nunique().gt(1)
    if differing.groupby(level=0).mean().max() > 0.25:  # noisy feedback alone rarely reaches this
        yield (
            "Test choices are pooled over people who were taught different categories for the same stimuli, "
            "so they may cancel out. Make the counterbalancing a condition, or map keys to categories under "
            "[responses]."
        )
    if np.median(counts := np.unique(choices.item, return_counts=True)[1]) < FEW_CHOICES:
        yield (
            f"Most of the {len(counts):,} test stimuli got only one or two choices, so the part `transfer` "
            "is mostly noise and can swamp the others. Leave it out with --targets, or lower it in [fit] "
            "weights."
        )
