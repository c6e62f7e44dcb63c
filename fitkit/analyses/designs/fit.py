"""The search for designs, and the check of the best by real refits."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import permutations, product

import numpy as np
import pandas as pd

from fitkit.analyses.designs.candidates import LENGTHS, Candidate
from fitkit.analyses.designs.forecast import CLOSE, ROUGH, Effort, forecast, screened
from fitkit.analyses.designs.problem import Contest
from fitkit.analyses.designs.record import SUGGESTED, Direction, Forecast, Found
from fitkit.analyses.group.searching.cost import work_in
from fitkit.analyses.recovery.groups import Groups
from fitkit.contract.model import Model
from fitkit.errors import FitError, counted, quietly, successes
from fitkit.runs.cache import digest
from fitkit.runs.model_code import fingerprint
from fitkit.runs.workers import Dispatcher, Job, Workers

# A local search starts from the user's structures and random ones, and then varies the best of all so far.
STARTS, ROUNDS, LEADERS, NEIGHBOURS = 32, 5, 4, 5
BATCH = 16  # designs are tried at once, and must then beat the semifinalists so far
SEMIFINALISTS = 32  # for alcove against alcove-sal, screening ranks the best three designs 12th to 22nd


def found_by(contest: Contest, workers: Workers) -> Found:
    models = [(x.variant[1:], fingerprint(x.variant.model), x.params) for x in contest.models]
    options = contest.options.model_dump(exclude={"jobs", "scheduler", "out"})
    key = digest(
        models, contest.present.digest, contest.lab.trials, contest.lab.people, contest.precision, options
    )
    units = len(contest.lab.every) or STARTS + ROUNDS * LEADERS * NEIGHBOURS
    job = Job(contest, contest.models[0].variant.model, "designs", key, units + 2 * SEMIFINALISTS, "searches")
    return successes(workers.complete([job], _search, Found))[0]


def _search(job: Job[Contest], run: Dispatcher[Contest]) -> Found:
    """A race of designs, in which each round lets the rivals try harder to imitate the truth."""
    lab, tried = job.problem.lab, _screen(job.problem, run)

    def best_first(rough: dict[Candidate, Forecast]) -> list[Candidate]:
        """Each structure at its best length. The one that wins the most directions is at least second."""
        ranked = sorted((x for x in rough if rough[x].directions), key=lambda x: rough[x].rank)
        ranked = [*ranked[:1], *sorted(ranked, key=lambda x: -len(rough[x].won))[:1], *ranked]
        return [x for i, x in enumerate(ranked) if x.categories not in (y.categories for y in ranked[:i])]

    def roughly(candidates: dict[Candidate, Forecast]) -> dict[Candidate, Forecast]:
        hopes = [(lab.table(x), hope) for x, hope in candidates.items()]
        return dict(zip(candidates, _forecasts(hopes, ROUGH, job.problem, run), strict=True))

    rough = roughly({x: tried[x] for x in _most_promising(tried)[:SEMIFINALISTS]})
    leaders = best_first(rough)[: SUGGESTED - 1]
    rough |= roughly({x._replace(lengths=y): tried[x] for x, y in product(leaders, LENGTHS[1:])})
    tables = [None, *map(lab.table, best_first(rough)[:SUGGESTED])]
    present, *designs = _forecasts([(x, None) for x in tables], CLOSE, job.problem, run)
    designs = sorted((x for x in designs if x.directions), key=lambda x: x.rank)
    if not designs:
        raise FitError(f"As they were fitted, the models cannot all learn any of {len(tried)} designs.")
    return Found(designs=designs, present=present, tried=len(tried | rough), whole=bool(lab.every))


def _screen(contest: Contest, run: Dispatcher[Contest]) -> dict[Candidate, Forecast]:
    lab, rng = contest.lab, np.random.default_rng([contest.options.seed, *b"designs"])
    tried: dict[Candidate, Forecast] = {}

    def add(candidates: Iterable[Candidate]) -> None:
        new = [x for x in dict.fromkeys(candidates) if x not in tried and lab.teaches_all(x)]
        for batch in (new[i : i + BATCH] for i in range(0, len(new), BATCH)):
            bar = sorted([*(x.promise for x in tried.values()), *[math.inf] * SEMIFINALISTS])[
                SEMIFINALISTS - 1
            ]
            units = [partial(screened, lab.table(x), bar) for x in batch]
            tried.update(zip(batch, run.all(units, Forecast), strict=True))

    add(lab.every or [*lab.own, *(lab.at_random(rng) for _ in range(STARTS))])
    for _ in range(0 if lab.every else ROUNDS):
        add(lab.near(x, rng) for x in _most_promising(tried)[:LEADERS] for _ in range(NEIGHBOURS))
    return tried


def _most_promising(tried: dict[Candidate, Forecast]) -> list[Candidate]:
    return sorted((x for x in tried if tried[x].directions), key=lambda x: tried[x].promise)


def _forecasts(
    designs: Sequence[tuple[pd.DataFrame | None, Forecast | None]],
    effort: Effort,
    contest: Contest,
    run: Dispatcher[Contest],
) -> list[Forecast]:
    """Where a design comes with its screening, only the directions that it might win are forecast."""
    labels, limit, units = [x.variant.label for x in contest.models], contest.lab.people, {}
    for i, (table, hope) in enumerate(designs):
        pairs = list(permutations(labels, 2))
        if hope:
            most = max(limit, hope.contested[0].needed)
            pairs = [(x.true_model, x.rival) for x in hope.contested if x.needed <= most]
        for true, label in enumerate(labels):
            if rivals := [labels.index(rival) for truth, rival in pairs if truth == label]:
                units[i, true] = partial(forecast, table, true, rivals, effort)
    each = list(zip(units, run.all(list(units.values()), Forecast), strict=True))
    return [
        _joined([x for (j, _), x in each if j == i], table, limit) for i, (table, _) in enumerate(designs)
    ]


def _joined(each: Sequence[Forecast], table: pd.DataFrame | None, limit: int) -> Forecast:
    """Its people win every direction that the lab can afford, or else the easiest."""
    if not all(x.directions for x in each):
        return Forecast()
    directions = [y for x in each for y in x.directions]
    needed = sorted(x.people for x in directions if x.people)
    people = max([x for x in needed if x <= limit] + needed[:1], default=None)
    predictions = None if table is None else pd.concat([x.predictions for x in each], ignore_index=True)
    return Forecast(directions=directions, predictions=predictions, design=table, people=people)


def checked(
    designs: list[Forecast], contest: Contest, models: Sequence[str | Model], cohorts: int, workers: Workers
) -> list[Forecast]:
    """The same designs, with how often `recover` finds each rival worse, in cohorts of the size forecast.

    A runner-up that needs more people than the lab has is not worth the time.
    """
    routes, worse = {}, defaultdict[tuple[int, str, str], list[bool]](list)
    for (i, x), (true, model) in product(enumerate(designs), enumerate(contest.models)):
        is_true = model.variant.label in (y.true_model for y in x.won)
        if is_true and x.people and (i == 0 or x.people <= contest.lab.people):
            pilot, options = contest.pilot(x.design, true, x.people), contest.options_for(x.design)
            with quietly():
                routes[i, true] = Groups(models, pilot, options, workers, [x.people], False, cohorts)
    due = [(x, x) for route in routes.values() for x in route.problems * cohorts]
    workers.announce(f"Checking the designs by {counted(len(due), 'refit')}", work_in(due))
    for (i, true), route in routes.items():
        space, values = contest.at(contest.models[true], route.simulator.experiment.design)
        for _, contenders in route.contests(space, route.sizes[0], values):
            for contender in contenders:
                worse[i, space.label, contender.model].append(contender.verdict == "worse")

    def with_refits(i: int, x: Direction) -> Direction:
        return x.model_copy(update={"worse": worse[i, x.true_model, x.rival]}) if x in designs[i].won else x

    each = ([with_refits(i, y) for y in x.directions] for i, x in enumerate(designs))
    return [x.model_copy(update={"directions": own}) for x, own in zip(designs, each, strict=True)]
