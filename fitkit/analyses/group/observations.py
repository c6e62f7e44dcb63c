"""What a model is asked to match: the people's measures, and how much each part counts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.errors import FitError, InputError, listed, unknown
from fitkit.fitting.model_list import with_one_gaze
from fitkit.gaze.registry import BY_TRIAL, SETTING
from fitkit.measures.experiment import Experiment
from fitkit.measures.parts import PARTS
from fitkit.measures.parts.coupling import Coupling
from fitkit.measures.parts.looking import Looking
from fitkit.measures.parts.part import Measures
from fitkit.measures.people import People, measure_people
from fitkit.measures.sampling.deviations import Deviations, deviations_of
from fitkit.options import Options

COUPLING, LOOKING = Coupling.name, Looking.name
COUPLING_SHARE = 0.25  # the noise floor of coupling, as a share of that of all the other fitted parts


@dataclass(frozen=True, eq=False)
class Observations:
    experiment: Experiment
    people: People
    weights: dict[str, float]  # of the fitted parts

    @classmethod
    def of(cls, dataset: Dataset, options: Options) -> "Observations":
        dataset.check_for_group_fit()
        if LOOKING in options.targets and with_one_gaze((), options).set[SETTING] != BY_TRIAL:
            raise InputError(
                f"The target {LOOKING} needs each trial's looks. Use --set {SETTING}={BY_TRIAL}."
            )
        experiment = Experiment.of(dataset, options)
        people = measure_people(experiment)
        if with_one_gaze((), options).set.get(SETTING) != BY_TRIAL:  # a block's shares say nothing of looks
            people = replace(people, parts={name: x for name, x in people.parts.items() if name != LOOKING})
        for part in (*options.targets, *options.weights):
            if part not in PARTS:
                raise InputError(unknown("part", part, PARTS))
            if part in options.targets and part not in people.parts:
                raise InputError(
                    f"The target {part} needs {PARTS[part].needs}, which {dataset.name} lacks. "
                    f"Choose from: {listed(people.parts)}."
                )
        usual = [
            x
            for x in people.parts
            if PARTS[x].by_default(experiment) and (x, options.alike) != (COUPLING, True)
        ]
        by_default = [*usual, *options.weights]
        weights = {x: PARTS[x].weight(experiment) for x in people.parts} | options.weights
        asked = {x: weights[x] for x in people.parts if x in (options.targets or by_default)}
        fitted = {
            part: weight for part, weight in asked.items() if weight and np.isfinite(people.parts[part]).any()
        }
        if not fitted:
            raise InputError(
                "Every target has weight 0 or no data, so there is nothing to fit. See [fit] weights."
            )
        if COUPLING in fitted and COUPLING not in options.weights:
            fitted[COUPLING] = _weight_of_coupling(deviations_of(experiment, people), fitted)
        return cls(experiment, people, fitted)

    def settled(self, options: Options) -> Options:
        """Learners have the ordinary differences only where differences between people are fitted."""
        return options.replace(
            alike=options.alike or not self.weights.keys() & {"individuals", "patterns", COUPLING}
        )

    @cached_property
    def known(self) -> Measures:
        """Where the people have a value."""
        return {part: np.isfinite(values) for part, values in self.people.parts.items()}

    @property
    def figures(self) -> float:
        """How many values are fitted, each counted by its part's weight."""
        return float(sum(weight * self.known[part].sum() for part, weight in self.weights.items()))

    @property
    def sizes(self) -> Array | None:
        """The people in each condition, if that is known."""
        roster = self.people.roster
        return None if roster is None else np.bincount(self.experiment.dataset.condition[roster])

    def shifted(self, deviations: Array) -> "Observations":
        """As another sample might have given them, with a deviation for each known value."""
        parts, done = {part: values.copy() for part, values in self.people.parts.items()}, 0
        for part, known in self.known.items():
            parts[part][known] += deviations[done : (done := done + known.sum())]
        return replace(self, people=replace(self.people, parts=parts))

    def uses_viewing(self, parts: Collection[str]) -> bool:
        return any(PARTS[part].uses_viewing(self.experiment, self.known[part]) for part in parts)

    def residuals(self, parts: Measures) -> Measures:
        """The model's values less the people's, as a vector for each part."""
        residuals = {
            part: (values - self.people.parts[part])[self.known[part]] for part, values in parts.items()
        }
        for part, vector in residuals.items():
            if not np.isfinite(vector).all():
                raise FitError(f"the learners gave no value for some of the part '{part}'")
        return residuals

    def sse(self, parts: Measures) -> dict[str, float]:
        """Each part's, unweighted."""
        return {part: float(np.square(vector).sum()) for part, vector in self.residuals(parts).items()}

    def weighted(self, parts: Measures) -> Array:
        """One vector, whose sum of squares is the SSE."""
        residuals = self.residuals({part: parts[part] for part in self.weights})
        return np.concatenate([np.sqrt(self.weights[part]) * vector for part, vector in residuals.items()])

    @cached_property
    def chance(self) -> dict[str, float]:
        """A guesser's SSE on the error curves, and on each fitted part of figures by stimulus."""
        data = self.experiment.dataset
        guesses: dict[str, Array | float] = {"error": 1 - 1 / len(data.categories)}
        for part in (x for x in self.weights if x in data.by_item):
            terms = data.by_item[part].terms  # a pooled response stands for several categories
            guesses[part] = np.bincount(terms.figure, terms.counted.mean(axis=1)) / np.bincount(terms.figure)
        return {part: float(np.nansum((self.people.parts[part] - x) ** 2)) for part, x in guesses.items()}


def _weight_of_coupling(deviations: Deviations | str, weights: Mapping[str, float]) -> float:
    """One number in each condition would be lost among hundreds, so its sampling error sets its weight."""
    if isinstance(deviations, str):
        return 1.0
    floor = deviations.floor
    others = sum(weight * floor[part] for part, weight in weights.items() if part != COUPLING)
    if min(others, floor[COUPLING]) < 1e-9:
        return 1.0
    return float(f"{COUPLING_SHARE * others / floor[COUPLING]:.2g}")
