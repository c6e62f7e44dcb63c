"""All that is kept of a fit, as plain JSON values. It is enough to draw a report without the data."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from fitkit import __version__
from fitkit.fitting.doubts import agreeing, doubts, near_chance
from fitkit.fitting.problem import Problem
from fitkit.fitting.scoring import REPLICATES, Score, cohort_size, standard_error
from fitkit.fitting.starts import Search
from fitkit.fitting.tables import Labels, plain
from fitkit.measures import records

FORMAT = 1
OF_ONE_FIT = {
    "targets",
    "weights",
    "blocks",
    "pairs",
    "set",
    "bounds",
    "vary",
    "optimizer",
    "budget",
    "learners",
    "seed",
}


def record_of(
    problem: Problem, key: str, values: Mapping[str, float], score: Score, found: Search
) -> dict[str, Any]:
    target, space = problem.target, problem.space
    sse = sum(weight * score.sse[part] for part, weight in target.weights.items())
    jackknife = np.sum([weight * score.jackknife[part] for part, weight in target.weights.items()], axis=0)
    sse_se, free = standard_error(jackknife), {parameter.name for parameter in space.free}
    record: dict[str, Any] = plain(
        {
            "format": FORMAT,
            "version": __version__,
            "hash": key,
            "seed": problem.options.seed,
            "model": space.label,
            "params": values,
            "settings": space.settings,
            "free": [name for name in values if name in free],
            "sse": sse,
            "sse_se": sse_se,
            "parts": score.sse,
            "parts_se": {part: standard_error(left_out) for part, left_out in score.jackknife.items()},
            "weights": target.weights,
            **_goodness(problem, score),
            "evaluations": found.evaluations,
            "starts": [point.sse for point in found.starts if found.plan.budget],
            "starts_agreeing": agreeing(problem, found, sse_se) if found.plan.budget else 0,
            "warnings": doubts(problem, values, score, found, sse_se),
            "near_chance": near_chance(problem, score),
            "cut_short": found.plan.cut_short,
            "jackknife": jackknife,
            "scored_learners": REPLICATES * cohort_size(problem),
            "view_precision": problem.needs(()).precision if target.uses_viewing(score.sse) else None,
            "libraries": {name: version(name) for name in ("numpy", "scipy", "numba", "optuna")},
            "learners": {"parts": score.parts, **score.learners},
            "history": _history(problem, found),
        }
    )
    return record | context_of(problem)


def context_of(problem: Problem) -> dict[str, Any]:
    """What follows from the problem alone, including names and wording, which a saved fit outlives."""
    experiment, people, space = problem.target.experiment, problem.target.people, problem.space
    data, study = experiment.dataset, experiment.dataset.study
    context: dict[str, Any] = plain(
        {
            "about": {"summary": space.model.summary, "citation": space.model.citation},
            "ranges": {
                p.name: {
                    "low": p.low,
                    "high": p.high,
                    "log": p.log,
                    "integer": p.integer,
                    "meaning": p.meaning,
                }
                for p in space.parameters.values()
            },
            "options": problem.options.model_dump(include=OF_ONE_FIT),
            "data": {
                "name": data.name,
                "title": study.title,
                "credit": study.credit,
                "simulated": study.simulated,
                "digest": data.digest,
                "participants": data.participants,
                "trials": data.trials,
                "criterion": study.criterion and study.criterion.model_dump(),
                "warnings": [*data.notes, *people.warnings],
            },
            "labels": Labels.of(experiment)._asdict()
            | {"pairs": [[a, b, conditions] for (a, b), conditions in experiment.pairs.items()]},
            "people": {
                "parts": people.parts,
                "n": people.n,
                "moments": people.moments,
                "sample": people.individuals
                and records.by_condition(people.individuals.statistics, data.condition),
                "reliability": people.reliability,
                **people.sudden._asdict(),
            },
        }
    )
    return context


def _history(problem: Problem, found: Search) -> dict[str, Any]:
    free = problem.space.free
    sse, learners, *positions = np.reshape(found.history, (-1, 2 + len(free))).T
    return {
        "sse": [float(f"{x:.6g}") for x in sse],
        "learners": learners.astype(int),
        "params": {
            p.name: [float(f"{x:.6g}") for x in p.at_each(own)]
            for p, own in zip(free, positions, strict=True)
        },
    }


def _goodness(problem: Problem, score: Score) -> dict[str, Any]:
    """RMSD and R² by part, and over the fitted parts with their weights. Each part has its own mean."""
    target = problem.target
    observed = {part: target.people.parts[part][target.known[part]] for part in score.sse}
    sums = {
        part: np.array([score.sse[part], len(x), len(x) * x.var() if len(x) else 0])
        for part, x in observed.items()
    }
    sums["all"] = np.sum([weight * sums[part] for part, weight in target.weights.items()], axis=0)
    return {
        "points": {part: len(x) for part, x in observed.items()},
        "rmsd": {part: np.sqrt(sse / n) if n else None for part, (sse, n, _) in sums.items()},
        "r2": {part: 1 - sse / total if total > 1e-20 else None for part, (sse, _, total) in sums.items()},
    }
