"""What a model is asked to match: the people's measures, and how much each part counts."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.errors import FitError, InputError, listed, unknown
from fitkit.measures.experiment import Experiment
from fitkit.measures.people import People, measure_people
from fitkit.measures.records import Parts
from fitkit.options import Options

NEEDED = {
    "viewing": "viewing times",
    "individuals": "single people's results, or their deciles",
    "transfer": "test trials with responses",
}


@dataclass(frozen=True, eq=False)
class Target:
    experiment: Experiment
    people: People
    weights: dict[str, float]  # of the fitted parts

    @classmethod
    def of(cls, dataset: Dataset, options: Options) -> "Target":
        experiment = Experiment.of(dataset, options)
        people = measure_people(experiment)
        for part in {*options.targets, *options.weights} - {"error", *NEEDED}:
            raise InputError(unknown("part", part, ["error", *NEEDED]))
        for part in options.targets:
            if part not in people.parts:
                raise InputError(
                    f"The target {part} needs {NEEDED[part]}, which {dataset.name} lacks. "
                    f"Choose from: {listed(people.parts)}."
                )
        weights = {str(part): weight for part, weight in options.weights.items()}
        fitted = [
            part
            for part in people.parts
            if part in (options.targets or people.parts) and weights.get(part) != 0
        ]
        if not fitted:
            raise InputError("Every target has weight 0, so there is nothing to fit. See [fit] weights.")
        return cls(experiment, people, {part: weights.get(part, 1.0) for part in fitted})

    @cached_property
    def known(self) -> Parts:
        """Where the people have a value."""
        return {part: np.isfinite(values) for part, values in self.people.parts.items()}

    @property
    def sizes(self) -> Array | None:
        """The people in each condition, if that is known."""
        roster = self.people.roster
        return None if roster is None else np.bincount(self.experiment.dataset.condition[roster])

    def uses_viewing(self, parts: Collection[str]) -> bool:
        """Whether any of these parts does. The first two per-person statistics concern choices alone."""
        individuals = "individuals" in parts and self.known["individuals"][:, 2:].any()
        return bool("viewing" in parts or individuals)

    def residuals(self, parts: Parts) -> Parts:
        """The model's values less the people's, as a vector for each part."""
        residuals = {
            part: (values - self.people.parts[part])[self.known[part]] for part, values in parts.items()
        }
        for part, vector in residuals.items():
            if not np.isfinite(vector).all():
                raise FitError(f"the learners gave no value for some of the part '{part}'")
        return residuals

    def weighted(self, parts: Parts) -> Array:
        """One vector, whose sum of squares is the SSE."""
        residuals = self.residuals({part: parts[part] for part in self.weights})
        return np.concatenate([np.sqrt(self.weights[part]) * vector for part, vector in residuals.items()])

    @property
    def chance(self) -> float:
        """The SSE of the error curves for a learner who guesses."""
        guessing = 1 - 1 / len(self.experiment.dataset.categories)
        return float(np.nansum((self.people.parts["error"] - guessing) ** 2))
