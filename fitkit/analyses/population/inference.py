"""Asks every question of a fitted population. Each is a unit of work, and all start from the same draws."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, count
from typing import Any, NamedTuple

import numpy as np

from fitkit.analyses.population.explanations import Hypothesis, hypothesis, joint_test, ruled_out, sizes
from fitkit.analyses.population.filters import Round
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.profile import SIDES, End, Interval, profile
from fitkit.analyses.population.quantities import Combination, Quantity, Subject
from fitkit.analyses.population.search import Peak
from fitkit.analyses.population.store import Point
from fitkit.analyses.population.surface import Surface
from fitkit.fitting.verdict import ALPHA
from fitkit.runs.record import Record
from fitkit.runs.workers import Dispatcher

Answer = Hypothesis | Interval | list[Interval]
Question = Callable[[Surface], Answer]
THIN = 0.4  # two parameters trade if their combination ranges over less than this share of what each does
NEAR_EDGE = 1.5  # a z beyond which a parameter that trades has run out of room: the last 7% of its range


class Lane(Record):
    answers: list[Answer]
    drawn: list[Round]


class Explanation(NamedTuple):
    carrier: int
    point: Point | None
    is_ruled_out: bool
    sizes: list[Interval]  # for each contrast. They are sought if it is not ruled out, or a formula names it


class Answers(NamedTuple):
    large: Round
    intervals: dict[Subject, Interval]
    nulls: dict[str, Hypothesis]  # these two are by predictor
    explanations: dict[str, list[Explanation]]


def answers(run: Dispatcher[PopulationProblem], peak: Peak, rival: Point, for_report: bool) -> Answers:
    """It asks twice, since some questions depend on others. A recovery study needs only the tests.

    The second time, it also widens any median's interval that the other answers have shown to be too narrow.
    """
    problem, rounds, numbers = run.job.problem, [peak.large_round(run)], count()
    predictors = [x for x in problem.regressors.predictors if problem.effects_of(x)]

    def ask(questions: dict[Any, Question]) -> dict[Any, Any]:
        """Those in one lane share their draws. Where rounds are large, more lanes keep more cores busy."""
        lanes = [list(questions)[i :: 2 * peak.size] for i in range(min(2 * peak.size, len(questions)))]
        units = [
            partial(_answer, [questions[x] for x in own], f"lane {next(numbers)}", peak, tuple(rounds))
            for own in lanes
        ]
        done = run.all(units, Lane, saving_after=20)
        rounds.extend(x for lane in done for x in lane.drawn)
        return dict(zip(chain(*lanes), (x for lane in done for x in lane.answers), strict=True))

    def about(subject: Subject, known: Sequence[Point] = (), earlier: Interval | None = None) -> Question:
        quantity, testing = subject.quantity(problem), bool(subject.contrast)
        return partial(profile, quantity=quantity, known=known, testing=testing, earlier=earlier)

    each = [Combination((j,)) for j, x in enumerate(problem.distribution.is_unit) if for_report and not x]
    questions: dict[Any, Question] = {Subject(x): about(Subject(x)) for x in each}
    for x in predictors:
        questions |= {(x.name, j): partial(hypothesis, x, j) for j in (*problem.effects_of(x), None)}
    first = ask(questions)
    intervals = {Subject(x): first.pop(Subject(x)) for x in each}
    carriers = {x.name: {j: first[x.name, j].point for j in problem.effects_of(x)} for x in predictors}
    out = {x.name: ruled_out(problem, x, carriers[x.name]) for x in predictors}

    ends = [end.point for x in intervals.values() for end in x.ends]
    known = [rival, *ends, *(x.point for x in first.values() if x.point)]
    ridges = _ridges(problem, each, ends)
    subjects = _subjects(problem, ridges, for_report)
    subjects = [*intervals, *subjects]
    questions = {x: about(x, known, intervals.get(x)) for x in subjects}
    for i, x in enumerate(problem.regressors.predictors):
        differs = x.name in carriers and joint_test(problem, x, first[x.name, None])[0] < ALPHA
        for j, point in carriers.get(x.name, {}).items():
            if for_report and point and ((differs and j not in out[x.name]) or (j, i) in problem.named):
                questions[x.name, j] = partial(sizes, x, j, point, known)
    second = ask(questions)

    intervals |= {x: second[x] for x in subjects}
    wide = [x for x in ridges if not _is_narrow(problem, x, intervals[Subject(x)])]
    explanations = {
        name: [Explanation(j, x, j in out[name], second.get((name, j), [])) for j, x in own.items()]
        for name, own in carriers.items()
    }
    kept = {
        x: _within_ranges(problem, x, own, ridges)
        for x, own in intervals.items()
        if x.combination not in wide
    }
    return Answers(rounds[0], kept, {x: first[x, None] for x in carriers}, explanations)


def _subjects(problem: PopulationProblem, ridges: list[Combination], with_cases: bool) -> list[Subject]:
    """The ridges' medians, and the effects on what the formulas name and on its ridges."""
    tested = [(Combination((j,)), i) for j, i in problem.named]
    tested += dict.fromkeys((x, i) for x in ridges for j, i in problem.named if j in x.parameters)
    subjects = [Subject(x) for x in ridges]
    for combination, i in tested:
        predictor = problem.regressors.predictors[i]
        subjects += [Subject(combination, i, contrast=x.words) for x in predictor.contrasts]
        subjects += [Subject(combination, i, case=x) for x in predictor.cases if with_cases]
    return subjects


def _answer(
    questions: list[Question], name: str, peak: Peak, rounds: Sequence[Round], problem: PopulationProblem
) -> Lane:
    surface = Surface.of(problem, name, peak, rounds)
    return Lane(
        answers=[question(replace(surface)) for question in questions], drawn=surface.rounds[len(rounds) :]
    )


def _ridges(problem: PopulationProblem, each: list[Combination], ends: list[Point]) -> list[Combination]:
    """The pairs that trade, among the ends so far, until one of the two is near a bound."""

    def extent(combination: Combination) -> float:
        return float(np.ptp([Quantity.of(problem, combination).value(x.vector) for x in ends]))

    found = []
    for one, other in combinations(each, 2):
        pair = (*one.parameters, *other.parameters)
        runs_out = any(abs(x.vector[j]) > NEAR_EDGE for x in ends for j in pair)
        first, second = (problem.free[j] for j in pair)
        if runs_out and first.log == second.log and not (first.share_of or second.share_of):
            both = min((Combination(pair, (1, sign)) for sign in SIDES), key=extent)
            found += [both] if extent(both) < THIN * min(extent(one), extent(other)) else []
    return found


def _is_narrow(problem: PopulationProblem, both: Combination, interval: Interval) -> bool:
    """Whether it is closed within a factor of 10, or on a linear scale within a part of either range."""
    _, low, high = interval.values
    is_log, ranges = problem.free[both.parameters[0]].log, abs(both.on_scale(problem.free)[1])
    return bool(high - low < (np.log(10) if is_log else THIN * ranges.min()))


def _within_ranges(
    problem: PopulationProblem, subject: Subject, interval: Interval, ridges: list[Combination]
) -> Interval:
    """An end is open if it was reached only because a parameter that it trades with ran out of range.

    What a range alone rules out has no p.
    """
    own, ends, p = subject.combination, list(interval.ends), interval.p
    for ridge in (x for x in ridges if {*own.parameters} < {*x.parameters}):
        partner = Combination(tuple({*ridge.parameters} - {*own.parameters}))
        other = subject._replace(combination=partner).quantity(problem)
        for i, (side, end) in enumerate(zip(SIDES, interval.ends, strict=True)):
            if other.at_edge(end.point.vector, -side * ridge.signs[1], NEAR_EDGE):
                ends[i], p = (
                    End(kind="open", value=np.nan, point=end.point),
                    np.nan if side * end.value < 0 else p,
                )
    return Interval(best=interval.best, ends=ends, p=p)
