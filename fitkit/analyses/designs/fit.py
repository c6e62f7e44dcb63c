"""The search for designs, and the check of the best by real refits."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from fitkit.analyses.designs.candidates import LENGTHS, Candidate
from fitkit.analyses.designs.forecast import closely, roughly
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
BATCH = 16  # designs are tried at once, and must then beat the finalists so far
FINALISTS = 8  # for two models. More models have fewer, since each direction takes a search


def found_by(contest: Contest, workers: Workers) -> Found:
    models = [(x.variant[1:], fingerprint(x.variant.model), x.params) for x in contest.models]
    options = contest.options.model_dump(exclude={"jobs", "scheduler", "out"})
    key = digest(
        models, contest.present.digest, contest.lab.trials, contest.lab.people, contest.precision, options
    )
    units = len(contest.lab.every) or STARTS + ROUNDS * LEADERS * NEIGHBOURS
    job = Job(contest, contest.models[0].variant.model, "designs", key, units + 2 * FINALISTS, "searches")
    return successes(workers.complete([job], _search, Found))[0]


def _search(job: Job[Contest], run: Dispatcher[Contest]) -> Found:
    lab, models = job.problem.lab, range(len(job.problem.models))
    rng, tried = np.random.default_rng([job.problem.options.seed, *b"designs"]), dict[Candidate, Forecast]()

    def leaders_with(candidates: Iterable[Candidate]) -> list[Candidate]:
        """Try these too, and return each promising structure at its best length, the best first."""
        new = [x for x in dict.fromkeys(candidates) if x not in tried and lab.teaches_all(x)]
        for batch in (new[i : i + BATCH] for i in range(0, len(new), BATCH)):
            bar = sorted([*(x.promise for x in tried.values()), *[math.inf] * FINALISTS])[FINALISTS - 1]
            units = [partial(roughly, lab.table(x), bar) for x in batch]
            tried.update(zip(batch, run.all(units, Forecast), strict=True))
        best: dict[tuple[int, ...], Candidate] = {}
        for x in sorted((x for x in tried if tried[x].directions), key=lambda x: tried[x].promise):
            best.setdefault(x.categories, x)
        return list(best.values())

    leaders = leaders_with(lab.every or [*lab.own, *(lab.at_random(rng) for _ in range(STARTS))])
    for _ in range(0 if lab.every else ROUNDS):
        leaders = leaders_with(lab.near(x, rng) for x in leaders[:LEADERS] for _ in range(NEIGHBOURS))
    leaders = leaders_with(x._replace(lengths=y) for x, y in product(leaders[:LEADERS], LENGTHS))
    if not leaders:
        raise FitError(f"As they were fitted, the models cannot all learn any of {len(tried)} designs.")

    finalists = leaders[: max(2 * FINALISTS // (len(models) * (len(models) - 1)), SUGGESTED)]
    tables, limit = [None, *map(lab.table, finalists)], job.problem.lab.people
    each = iter(run.all([partial(closely, table, i) for table, i in product(tables, models)], Forecast))
    present, *designs = (_joined([next(each) for _ in models], table, limit) for table in tables)
    designs.sort(key=lambda x: (-sum(y.needed <= limit for y in x.won), x.people or math.inf, x.promise))
    return Found(designs=designs[:SUGGESTED], present=present, tried=len(tried), whole=bool(lab.every))


def _joined(each: Sequence[Forecast], table: pd.DataFrame | None, limit: int) -> Forecast:
    """Its people win every direction that the lab can afford, or else the easiest."""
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
