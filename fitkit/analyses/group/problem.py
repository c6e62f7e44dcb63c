"""One model set against a group, and the misfit of a fixed cohort of its learners."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Protocol

import numpy as np

from fitkit.analyses.group.observations import LOOKING, Observations
from fitkit.arrays import Array
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.errors import FATAL, InputError
from fitkit.fitting.model_list import check_attention, spaces_of
from fitkit.fitting.space import Space
from fitkit.measures.parts import PARTS
from fitkit.measures.schedule import batch_size
from fitkit.options import Options
from fitkit.runs.cache import digest
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Cohort
from fitkit.simulation.failures import describe
from fitkit.simulation.learners import Answers, Needs, answers_of, measure_answers
from fitkit.simulation.trials import Simulator

MOST_BYTES = 2 * 10**9  # for one cohort's tallies
KEPT_BYTES = 3 * 10**8  # of its trials are kept; the rest are made afresh for every evaluation
MANY_STIMULI = 200  # for one trial to visit

log = logging.getLogger("fitkit")


class Residuals(Protocol):
    failures: list[str]

    def __call__(self, values: Mapping[str, float]) -> Array | None: ...


class Searchable(Protocol):
    """All that a search needs of a problem, which may span several experiments."""

    @property
    def space(self) -> Space: ...

    @property
    def options(self) -> Options: ...

    def misfit(self, learners: int, *purpose: object) -> Residuals: ...


@dataclass(frozen=True, eq=False)
class Problem:
    observed: Observations
    space: Space
    options: Options

    @property
    def precision(self) -> float:
        """Of the noise in learners' viewing shares."""
        return self.space.precision or self.observed.people.precision

    @property
    def simulator(self) -> Simulator:
        """Where to run simulated participants like the real ones."""
        viewing = self.observed.uses_viewing(self.observed.people.parts)
        return Simulator(self.observed.experiment, self.options, self.precision if viewing else None)

    @property
    def key(self) -> str:
        """A digest of all that can change the fit."""
        experiment = self.observed.experiment
        data = experiment.dataset.digest, experiment.fitted_blocks, experiment.pairs, self.observed.weights
        return digest(
            self.space.identity,
            data,
            [x.tobytes() for x in self.observed.people.parts.values()],
            self.options.of_search,
        )

    def needs(self, parts: Collection[str], individuals: bool = False) -> Needs:
        return Needs(
            [PARTS[x] for x in parts], self.observed.uses_viewing(parts), self.precision, individuals
        )

    def cohort(self, learners: int, *purpose: object, single: bool = False) -> Cohort:
        """With `single`, it runs in single precision if the model and the stimuli allow it.

        That is faster, and gives the same measures but for rounding.
        """
        cohort = Cohort.of(self.observed.experiment, learners, self.options.seed, *purpose)
        return cohort.in_single_precision() if single and self.space.model.single else cohort

    @property
    def costly(self) -> bool:
        """Whether even its score is worth computing in single precision."""
        return self.space.model.costly or len(self.observed.experiment.dataset.stimuli) > MANY_STIMULI

    def misfit(self, learners: int, *purpose: object) -> Residuals:
        return Misfit(self, learners, *purpose, single=True)


def build_problems(models: Sequence[str | Model], dataset: Dataset, options: Options) -> list[Problem]:
    """Check everything that can be checked before any fitting starts."""
    if (route := options.route) != "group":
        raise InputError(f"The study file asks for {route} fits. In Python, fitkit.{route} makes them.")
    observed = Observations.of(dataset, options)
    for warning in observed.people.warnings:
        log.warning(warning)
    check_size(Cohort.of(observed.experiment, options.learners))
    options, viewing = observed.settled(options), observed.uses_viewing(observed.weights)
    spaces = spaces_of(models, dataset, observed.experiment.design, options, viewing)
    for space in spaces:
        check_attention(space.model, viewing)
        if LOOKING in observed.people.parts and not space.gaze.by_trial:
            raise InputError(
                f"{space.label} predicts no single looks, as the others do. Give all the same gaze."
            )
    return [Problem(observed, space, options) for space in spaces]


def problems_on(problems: Sequence[Problem], data: Dataset) -> list[Problem]:
    """The same models and options on other data, with whichever fitted parts those allow."""
    first = problems[0]
    options = first.options.replace(
        pairs={name: pairs for name, pairs in first.options.pairs.items() if name in data.conditions},
        blocks=first.options.blocks and min(first.options.blocks, int(data.sequences.block.max()) + 1),
        targets=(),
    )
    possible = dict.fromkeys(PARTS, 1.0) | {LOOKING: float(LOOKING in first.observed.people.parts)}
    observed = Observations.of(data, options.replace(weights=possible))
    weights = {part: weight for part, weight in first.observed.weights.items() if part in observed.weights}
    observed = replace(observed, weights=weights)
    return [Problem(observed, problem.space, options) for problem in problems]


def check_size(cohort: Cohort) -> None:
    experiment, learners = cohort.experiment, len(cohort.people)
    if learners * experiment.blocks * 32 * (len(experiment.dataset.dimensions) + 4) > MOST_BYTES:
        raise InputError(
            f"{learners:,} simulated learners over {experiment.blocks:,} blocks need more than "
            f"{MOST_BYTES // 10**9} GB. Lower --learners, or take fewer people or conditions at a time."
        )


class Misfit:
    """Residuals as a function of the parameters. The learners' random numbers are the same on every call.

    If only the gaze differs from the last call's, they are not run again.
    """

    def __init__(self, problem: Problem, learners: int, *purpose: object, single: bool = False) -> None:
        experiment = problem.observed.experiment
        self.problem, self.needs = problem, problem.needs(problem.observed.weights)
        self.cohort = problem.cohort(learners, *purpose, single=single)
        curves_only = all(part.by_block for part in self.needs.parts)
        self.batches = partial(self.cohort.batches, experiment.fitted_blocks if curves_only else None)
        cells = np.diff(experiment.sequences.bounds).max() * (len(experiment.dataset.dimensions) + 5)
        self.kept = list(islice(self.batches(), KEPT_BYTES // int(8 * cells * batch_size(experiment))))
        self.is_all_kept = sum(batch.real for batch in self.kept) == len(self.cohort.people)
        self.latest: tuple[dict[str, float] | None, list[Answers]] = None, []
        self.failures: list[str] = []

    def __call__(self, values: Mapping[str, float]) -> Array | None:
        """None where the evaluation fails."""
        try:
            agent = self.problem.space.agent(values)
            parts, _ = measure_answers(self.cohort, self._answers(agent), agent, self.needs)
            return self.problem.observed.weighted(parts)
        except FATAL:
            raise
        except Exception as error:
            self.failures.append(describe(error))
            return None

    def _answers(self, agent: Agent) -> Iterable[Answers]:
        if not (self.needs.viewing and self.is_all_kept):
            batches = chain(self.kept, [] if self.is_all_kept else self.batches(len(self.kept)))
            return (answers_of(batch, agent, self.needs) for batch in batches)
        of_learning = {x: value for x, value in agent.values.items() if x not in self.problem.space.of_gaze}
        if of_learning == self.latest[0]:
            return [answers.looking_as(agent) for answers in self.latest[1]]
        self.latest = of_learning, [answers_of(batch, agent, self.needs) for batch in self.kept]
        return self.latest[1]


def sum_of_squares(residuals: Array | None) -> float:
    return np.inf if residuals is None else float(np.square(residuals).sum())
