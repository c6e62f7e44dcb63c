"""One model set against one target, and the misfit of a fixed cohort of its learners."""

import logging
import traceback
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.errors import FATAL, FitError, InputError, listed
from fitkit.fitting.choice import choose_models
from fitkit.fitting.portable import is_users_file
from fitkit.fitting.space import Space, check_names
from fitkit.fitting.target import Target
from fitkit.measures.cohort import Cohort
from fitkit.measures.experiment import Experiment
from fitkit.measures.learners import Needs, measure_learners
from fitkit.measures.schedule import batch_size
from fitkit.models.agent import Agent
from fitkit.models.contract import Design, Model
from fitkit.models.registry import find_variant
from fitkit.options import Options

MOST_BYTES = 2 * 10**9  # for one cohort's tallies
KEPT_BYTES = 3 * 10**8  # of its trials; the rest are made afresh for every evaluation

log = logging.getLogger("fitkit")


@dataclass(frozen=True, eq=False)
class Problem:
    target: Target
    space: Space
    options: Options

    def needs(self, parts: Collection[str]) -> Needs:
        precision = self.space.precision or self.target.people.precision
        return Needs(tuple(parts), self.target.uses_viewing(parts), precision)


def pose(models: Sequence[str | Model], dataset: Dataset, options: Options) -> list[Problem]:
    """Check everything that can be checked before any fitting starts."""
    if options.per_subject:
        raise InputError(
            "The study file asks for per_subject fits. In Python, fitkit.per_subject makes them."
        )
    target = Target.of(dataset, options)
    for warning in target.people.warnings:
        log.warning(warning)
    check_size(Cohort.of(target.experiment, options.learners))
    spaces = spaces_of(
        models, dataset, target.experiment.design, options, target.uses_viewing(target.weights)
    )
    return [Problem(target, space, options) for space in spaces]


def posed_on(problems: Sequence[Problem], data: Dataset) -> list[Problem]:
    """The same models and options on other data, with whichever fitted parts those allow."""
    first = problems[0]
    options = first.options.model_copy(
        update={
            "pairs": {name: pairs for name, pairs in first.options.pairs.items() if name in data.conditions},
            "blocks": first.options.blocks and min(first.options.blocks, int(data.sequences.block.max()) + 1),
            "targets": (),
            "out": first.options.out and first.options.out / "refits",
        }
    )
    target = Target.of(data, options.model_copy(update={"weights": {}}))
    weights = {part: weight for part, weight in first.target.weights.items() if part in target.weights}
    return [Problem(replace(target, weights=weights), problem.space, options) for problem in problems]


def spaces_of(
    models: Sequence[str | Model], dataset: Dataset, design: Design, options: Options, viewing: bool
) -> list[Space]:
    spaces = [Space.of(find_variant(model), design, options, viewing) for model in models]
    labels = [space.label for space in spaces]
    if twice := {label for label in labels if labels.count(label) > 1}:
        raise InputError(f"Two of the models are named {listed(sorted(twice))}. Rename one, or leave it out.")
    # What the study file says about its own models is no mistake when another model is run.
    study = dataset.study.fit
    stated = {*study.set, *study.bounds, *study.vary}
    ranged = [*options.bounds, *options.vary]
    check_names(spaces, options.set.keys() - stated, set(ranged) - stated)
    if stated - {name for space in spaces for name in (*space.parameters, *space.settings)}:
        own = choose_models(None, design, study).models
        others = [Space.of(find_variant(model), design, study, viewing) for model in own]
        check_names([*spaces, *others], options.set, ranged)
    return spaces


def chosen_agent(
    model: str | Model, experiment: Experiment, options: Options, viewing: bool
) -> tuple[Agent, float | None]:
    """A model at the values that are set and the defaults of the rest, and the viewing precision if set."""
    options = options.model_copy(update={"per_subject": False})
    (space,) = spaces_of([model], experiment.dataset, experiment.design, options, viewing)
    if space.free:
        defaults = listed((f"{p.name} = {p.default:g}" for p in space.free), 30)
        log.warning(f"{space.label}: not set, so at their defaults: {defaults}.")
    return space.agent(space.values({})), space.precision


@contextmanager
def failures_named(agent: Agent) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise FitError(f"{agent.model.name} failed at these parameters: {describe(error)}.") from error


def check_size(cohort: Cohort) -> None:
    experiment, learners = cohort.experiment, len(cohort.people)
    if learners * experiment.blocks * 32 * (len(experiment.dataset.dimensions) + 4) > MOST_BYTES:
        raise InputError(
            f"{learners:,} simulated learners over {experiment.blocks:,} blocks need more than "
            f"{MOST_BYTES // 10**9} GB. Lower --learners, or take fewer people or conditions at a time."
        )


class Misfit:
    """Residuals as a function of the parameters. The learners' random numbers are the same on every call."""

    def __init__(self, problem: Problem, learners: int, *purpose: object) -> None:
        experiment = problem.target.experiment
        self.problem, self.needs = problem, problem.needs(problem.target.weights)
        self.cohort = Cohort.of(experiment, learners, problem.options.seed, *purpose)
        curves_only = set(self.needs.parts) <= {"error", "viewing"}
        self.batches = partial(self.cohort.batches, experiment.fitted_blocks if curves_only else None)
        cells = np.diff(experiment.sequences.bounds).max() * (len(experiment.dataset.dimensions) + 5)
        self.kept = list(islice(self.batches(), KEPT_BYTES // int(8 * cells * batch_size(experiment))))
        self.failures: list[str] = []

    def __call__(self, values: Mapping[str, float]) -> Array | None:
        """None where the evaluation fails."""
        try:
            batches = chain(self.kept, self.batches(len(self.kept)))
            parts, _ = measure_learners(self.cohort, batches, self.problem.space.agent(values), self.needs)
            return self.problem.target.weighted(parts)
        except FATAL:
            raise
        except Exception as error:
            self.failures.append(describe(error))
            return None


def describe(error: Exception) -> str:
    """An error in a few words, with the last line of the user's own code that it passed through."""
    if isinstance(error, FitError):
        return str(error)
    steps = traceback.extract_tb(error.__traceback__)
    own = [f"{Path(x.filename).name}, line {x.lineno}: " for x in steps if is_users_file(Path(x.filename))]
    return f"{own[-1] if own else ''}{type(error).__name__}: {error}"


def sum_of_squares(residuals: Array | None) -> float:
    return np.inf if residuals is None else float(np.square(residuals).sum())
