"""The search for one person's most likely parameters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fitkit.arrays import Array
from fitkit.likelihood.predictions import Predictions
from fitkit.likelihood.problem import PersonProblem
from fitkit.likelihood.storing import Storing
from fitkit.optimize.evolution import GENERATION, Evolution
from fitkit.optimize.named import optimizer_named
from fitkit.optimize.racing import latin_hypercube, race
from fitkit.optimize.scoring import climb
from fitkit.runs.timing import Work


class Stage(NamedTuple):
    """The best so many starts go on for so many generations, or steps of a climb."""

    starts: int
    rounds: int
    effort: float = 1  # the particles, as a multiple of --learners


# `auto` screens some points, and races CMA-ES from the best. With hidden randomness each evaluation is a
# particle filter, so there are fewer starts.
SCREENED = 512
EXACT_RACE = Stage(32, rounds=20), Stage(8, rounds=30), Stage(2, rounds=70)
NOISY_RACE = Stage(14, rounds=14, effort=0.2), Stage(4, rounds=24, effort=0.6), Stage(1, rounds=28, effort=2)
FIRST_STEP = 0.15  # of each range: small enough that runs from different points explore different peaks
FINALISTS, FINAL_EFFORT = 8, 10  # noise can flatter a point, so the latest few are compared once more
# Before all that, a model without randomness follows its slopes, if only choices are fitted. That is several
# times quicker. It is enough if the last runs agree, which a rugged or stepped likelihood prevents.
CLIMBS = Stage(64, rounds=10), Stage(16, rounds=15), Stage(4, rounds=40)
DIFFERENCE = 1e-3  # of a range, for slopes. Single precision could not show a much smaller one
AGREEMENT = 0.05  # in log likelihood
SHARE_RACED = 0.2  # of people, whose runs usually do not agree. It serves only to estimate the time
EVALUATIONS_PER_PARAMETER = 200  # for the other optimizers, which take one point at a time


def likeliest_position(problem: PersonProblem) -> Array:
    """Each free parameter's place in its range, from 0 to 1."""
    space, options = problem.space, problem.options
    if not space.free:
        return np.empty(0)
    if Storing.suits(problem):  # as for gcm and mpm, whose likelihood is smooth enough to climb
        storing = Storing(problem)
        positions, _ = storing.likeliest(storing.predictions.answers[None])
        return np.asarray(positions[0])
    position = _by_race(problem) if options.optimizer == "auto" else _by_named_optimizer(problem)
    if not space.shares:
        return position

    # Equal attention weights are a special case of free ones, so the free fit must never be the worse.
    is_share = np.array([bool(p.share_of) for p in space.free])
    with_equal_shares = np.full(len(position), 0.5)  # equal positions give equal shares
    with_equal_shares[~is_share] = likeliest_position(replace(problem, space=space.with_equal_shares()))
    both = np.array([position, with_equal_shares])
    return np.asarray(both[problem.loglik(both, FINAL_EFFORT * options.learners, "equal").argmax()])


def _by_named_optimizer(problem: PersonProblem) -> Array:
    parameters, options = len(problem.space.free), problem.options

    def cost(position: Array) -> float:
        return float(-problem.loglik(position[None], options.learners, "search")[0])

    budget = options.budget or EVALUATIONS_PER_PARAMETER * parameters
    seed = int(problem.random_key("search") * 2**31)
    position, _ = optimizer_named(options.optimizer)(cost, parameters, budget, seed)
    return position


def _by_race(problem: PersonProblem) -> Array:
    free, options, stages = problem.space.free, problem.options, _stages(problem)
    rng, calls = problem.rng("search"), count()

    def costs(points: Array, effort: float, dtype: DTypeLike = problem.quick_type) -> Array:
        """Every call has new random numbers, so that no run can fit the luck of one set."""
        return -problem.loglik(points, effort * options.learners, "search", next(calls), dtype=dtype)

    screened = options.budget - _evaluations(stages) if options.budget else SCREENED
    points = latin_hypercube(len(free), screened, rng)
    if not options.blind:
        points[0] = [p.position(p.default) for p in free]
    best_first = points[np.argsort(costs(points, stages[0].effort), kind="stable")]

    candidates, climbed = [best_first[:1]], []

    def evolved(runs: Evolution, stage: Stage) -> Evolution:
        """The runs' centres, and the best of their last points, become candidates."""
        for _ in range(stage.rounds):
            points = runs.ask().reshape(-1, len(free))
            last = costs(points, stage.effort)
            runs.tell(last.reshape(-1, GENERATION))
        if stage.rounds:
            candidates.extend([runs.centre.clip(0, 1), points[None, last.argmin()]])
        return runs.best_first()

    if Predictions.suit(problem):
        top, is_agreed = _climbed(Predictions(problem, problem.quick_type), best_first)
        if is_agreed:
            return top
        climbed = [top]
    race(Evolution(best_first[: stages[0].starts], FIRST_STEP, rng), stages, evolved)
    finalists = np.vstack([*candidates, *climbed])[-FINALISTS:]
    return np.asarray(finalists[costs(finalists, FINAL_EFFORT, np.float64).argmin()])


def _climbed(predictions: Predictions, best_first: Array) -> tuple[Array, bool]:
    """The point that wins a race up the likelihood's slopes, and whether its last rivals all agree."""
    logliks = np.empty(0)

    def uphill(starts: Array, stage: Stage) -> Array:
        nonlocal logliks
        answers = predictions.answers[None].repeat(len(starts), axis=0)
        ends, logliks = climb(predictions, answers, starts, stage.rounds, DIFFERENCE)
        return np.asarray(ends[np.argsort(-logliks, kind="stable")])

    top = race(best_first, CLIMBS, uphill)[0]
    return top, bool(logliks.min() > logliks.max() - AGREEMENT)


def _stages(problem: PersonProblem) -> list[Stage]:
    """A budget scales the generations of every stage alike."""
    stages, budget = NOISY_RACE if problem.random else EXACT_RACE, problem.options.budget
    scale = budget / (SCREENED + _evaluations(stages)) if budget else 1
    return [stage._replace(rounds=int(stage.rounds * scale)) for stage in stages]


def _evaluations(stages: Sequence[Stage]) -> int:
    return GENERATION * sum(stage.starts * stage.rounds for stage in stages)


def work_for(problem: PersonProblem, people: int) -> Work:
    """The work of fitting this many people like this one, from timing four generations."""
    generations = sum(stage.starts * stage.rounds * stage.effort for stage in _stages(problem))
    if Storing.suits(problem):
        generations = 6.0 * len(problem.space.free)  # about what following its slopes costs
    elif Predictions.suit(problem):
        climbing = sum(x.starts * x.rounds for x in CLIMBS) * (len(problem.space.free) + 1) / GENERATION
        generations = climbing + SHARE_RACED * generations
    return Work(_four_generations, problem, people * generations / 4)


def _four_generations(problem: PersonProblem) -> None:
    points = problem.rng("cost").random((4 * GENERATION, len(problem.space.free)))
    problem.loglik(points, problem.options.learners, dtype=problem.quick_type)
