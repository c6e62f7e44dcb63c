"""How often population fits tell the truth: `python -m studies.population.calibration FIRST END [NAME ...]`.

Every parameter of ALCOVE is free. The people are simulated by the plain ALCOVE below, which shares no code
with fitkit's. Even cohorts lie on the ridge, and odd ones learn fast. Cohorts below 4000 were
used in choosing the method. It resumes from `runs/population-study`.

one          two groups of 40 differ by one SD in lambda_w
three        two groups of 40 differ by half an SD in each of c, phi and lambda_w
all-or-none  two groups of 40 guess until they learn all at once, and one group learns 1.7 times as soon
lapses       two groups of 24 differ only in lapses, of 2% and 25%
within       24 people do one task twice, and lambda_w is higher by half an SD the second time
null         48 people differ with neither of two predictors
unequal      groups of 6 and 42 have the same medians, and the small one has 2.5 times the spread
dense        the ends of intervals in `one`, beside a profile in small steps with eight times the particles

The plain test is least squares of each person's errors on the group and the condition, or a paired t test.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri
from statsmodels.formula.api import ols

import fitkit
from fitkit.analyses.population.estimates import joint_tests
from fitkit.analyses.population.explanations import hypothesis
from fitkit.analyses.population.fit import PopulationFit, fit_populations
from fitkit.analyses.population.inference import answers
from fitkit.analyses.population.problem import PopulationProblem, build_population_problems
from fitkit.analyses.population.profile import to_value
from fitkit.analyses.population.quantities import Combination, Quantity, Subject
from fitkit.analyses.population.surface import Surface
from fitkit.arrays import Array
from fitkit.errors import successes
from fitkit.fitting.space import LAPSE
from fitkit.models.alcove import LAMBDA_A, LAMBDA_W, PHI, C
from fitkit.runs.cache import Cache
from fitkit.runs.workers import Dispatcher, Job, Workers

FOLDER, BLOCKS = Path("runs", "population-study"), 16
PARAMETERS = C, PHI, LAMBDA_A, LAMBDA_W, LAPSE
TRUTHS = [4, 2.5, 0.03, 0.03, 0.02], [4, 2, 0.1, 0.15, 0.02]
STIMULI = np.array(list(product((0, 1), repeat=3)))
RULES = np.array([STIMULI[:, 0], STIMULI[:, 0] ^ STIMULI[:, 1]])  # Shepard's types 1 and 2


class Scenario(NamedTuple):
    people: int
    shift: list[float]  # of each z, from the first group or task to the second
    cause: str = ""  # the one parameter that differs. Without one, only the joint test is made
    effect: str = "lambda_w ~ group"
    sd: float = 0.15  # of each z between people
    sd_within: float = 0  # if they do two tasks


def z_of(values: list[float]) -> Array:
    return np.asarray(ndtri([p.position(x) for p, x in zip(PARAMETERS, values, strict=True)]))


CARELESS = z_of([*TRUTHS[0][:4], 0.25]) - z_of(TRUTHS[0])
SCENARIOS = {
    "one": Scenario(80, [0, 0, 0, 0.15, 0], "lambda_w"),
    "three": Scenario(80, [0.075, 0.075, 0, 0.075, 0]),
    "all-or-none": Scenario(80, [0] * 5),
    "lapses": Scenario(48, list(CARELESS), "lapse"),
    "within": Scenario(24, [0, 0, 0, 0.2, 0], "lambda_w", "lambda_w ~ condition", sd=0.4, sd_within=0.2),
    "null": Scenario(48, [0] * 5, effect="lambda_w ~ group + score"),
    "unequal": Scenario(48, [0] * 5),
}


def choices(values: Array, stimulus: Array, category: Array, rng: np.random.Generator) -> Array:
    """Kruschke's (1992) equations, for learners (n, 5) and their trials (T, n)."""
    c, phi, lambda_a, lambda_w, lapse = values.T
    w, a, chosen = np.zeros((len(c), 8, 2)), np.full((len(c), 3), 1 / 3), []
    for x, label in zip(stimulus, category, strict=True):
        distance = np.abs(STIMULI - STIMULI[x, None])
        h = np.exp(-c[:, None] * np.einsum("njd,nd->nj", distance, a))
        o = np.einsum("njk,nj->nk", w, h)
        chosen.append(rng.random(len(c)) < (1 - lapse) * expit(phi * (o[:, 1] - o[:, 0])) + lapse / 2)
        error = np.where(label[:, None] == (0, 1), np.maximum(o, 1), np.minimum(o, -1)) - o
        a = (a - (lambda_a * c)[:, None] * np.einsum("nk,njk,nj,njd->nd", error, w, h, distance)).clip(0)
        w += lambda_w[:, None, None] * h[..., None] * error[:, None]
    return np.array(chosen, int)


def cohort(name: str, number: int) -> tuple[pd.DataFrame, Array]:
    """Its trials, and each z's true mean in the two groups or tasks."""
    x, rng = SCENARIOS[name], np.random.default_rng([number, *name.encode()])
    tasks = 2 if x.sd_within else 1
    person = np.arange(x.people).repeat(tasks)
    second, rule = np.arange(len(person)) % 2, np.arange(len(person)) // 2 % 2 | (tasks - 1)
    sd = np.full((x.people, 1), x.sd)
    if name == "unequal":
        second, rule = (person < 6) * 1, person % 2
        sd[:6] *= 2.5
    means = z_of(TRUTHS[number % 2]) + np.outer([0, 1] if name == "lapses" else [-0.5, 0.5], x.shift)
    z = (
        means[second]
        + rng.normal(0, sd, (x.people, 5))[person]
        + rng.normal(0, x.sd_within, (len(person), 5))
    )
    values = np.transpose([p.at_each(own) for p, own in zip(PARAMETERS, ndtr(z).T, strict=True)])
    stimulus = rng.permuted(np.tile(np.arange(8), (len(person), BLOCKS, 1)), axis=2).reshape(len(person), -1)
    category = RULES[rule[:, None], stimulus]
    each = {"subject": person, "condition": np.array(["a", "b"])[second if tasks > 1 else rule]}
    each |= {"group": np.array(["a", "b"])[second], "score": rng.normal(size=x.people)[person]}
    table = pd.DataFrame(each).merge(pd.DataFrame({"block": np.arange(8 * BLOCKS) // 8 + 1}), how="cross")
    table[["dim1", "dim2", "dim3"]] = STIMULI[stimulus.ravel()]
    response = choices(values, stimulus.T, category.T, rng).T
    if name == "all-or-none":
        guessing = (
            np.arange(8 * BLOCKS) < rng.geometric(np.where(second, 1.7, 1) / np.where(rule, 40, 20))[:, None]
        )
        response = category ^ (rng.random(category.shape) < np.where(guessing, 0.5, 0.02))
    return table.assign(category=category.ravel(), response=response.ravel()), means


def plain_p(table: pd.DataFrame, name: str) -> float:
    errors = table.assign(error=table["category"] != table["response"])
    each = (
        errors.astype({"subject": str})
        .groupby(["subject", "condition", "group"], as_index=False)["error"]
        .mean()
    )
    held_equal = "subject" if name == "within" else "condition"
    return float(ols(f"error ~ group + {held_equal}", each).fit().pvalues["group[T.b]"])


def fitted(data: Any, effect: str, number: int) -> tuple[Dispatcher[PopulationProblem], PopulationFit]:
    chosen = data.study.fit.overridden(population=True, effect=effect, seed=number, jobs=1)
    (problem,) = build_population_problems(["alcove"], data, chosen)[0]
    run = Dispatcher(Job.of(problem, "", 0), Cache(None), lambda: None, None)
    return run, successes(fit_populations([problem], Workers(chosen), for_report=False))[0]


def outcome(name: str, number: int) -> dict[Any, Any]:
    (table, means), scenario = cohort(name, number), SCENARIOS[name]
    data = fitkit.load(table, accept=["copied-session"])
    row: dict[Any, Any] = {"plain test": plain_p(table, name) < 0.05}
    if not scenario.cause:
        run, fit = fitted(data, scenario.effect, number)
        surface = Surface.of(run.job.problem, "study", fit.peak, [fit.peak.large_round(run)])
        predictors = surface.problem.regressors.predictors
        nulls = {x.name: hypothesis(x, None, replace(surface)) for x in predictors}
        tests = pd.DataFrame(joint_tests(surface.problem, nulls))
        return row | {"differ": (tests["p"] < 0.05).any()} | tests.iloc[0][["p_errors", "p_model"]].to_dict()

    result = fitkit.population(data, "alcove", effect=scenario.effect, seed=number, jobs=1)
    (test,), causes = (
        result.tables["population_joint_tests"].to_dict("records"),
        result.explanations.set_index("parameter"),
    )
    differ, is_out = test["p"] < 0.05, causes["ruled_out"]
    row |= {"differ": differ, "p_errors": test["p_errors"], "p_model": test["p_model"]}
    row |= {
        "true cause kept": not is_out[scenario.cause],
        "misfit": (result.tables["population_adequacy"]["p"] < 0.05).any(),
    }
    row |= {f"{x} ruled out, if they differ": is_out[x] if differ else None for x in ("lambda_w", "lapse")}
    is_only_cause = differ and list(is_out.index[~is_out]) == ["lambda_w"]
    row["lambda_w named"] = is_only_cause or result.effects["p"].iloc[0] < 0.05
    values = {p.name: p.at_each(ndtr(z)) for p, z in zip(PARAMETERS, means.T, strict=True)}
    intervals = {
        "true cause": (causes.loc[scenario.cause], np.diff(np.log(values[scenario.cause]))[0]),
        "effect": (result.effects.iloc[0], np.diff(np.log(values["lambda_w"]))[0]),
    }
    intervals |= {
        x["parameter"]: (x, np.sqrt(values[x["parameter"]].prod())) for _, x in result.parameters.iterrows()
    }
    for label, (x, true) in intervals.items():
        row[f"{label}: covered"] = not (true < x["low"] or true > x["high"])
        row |= {
            f"{label}: ends {kind}": np.mean([x["low_end"] == kind, x["high_end"] == kind])
            for kind in ("closed", "failed")
        }
    return row


def dense(name: str, number: int) -> dict[str, Any]:
    """At each closed end of a median, how far a slow and precise profile has fallen. It should be about 2.

    That profile has draws of its own. It is the higher of a walk in small steps from the estimate, and of a
    climb from where the fit itself found the end.
    """
    data, row = fitkit.load(cohort("one", number)[0]), {}
    run, fit = fitted(data, SCENARIOS["one"].effect, number)
    intervals = answers(run, fit.peak, fit.rival, for_report=True).intervals
    options = run.job.problem.options.replace(learners=1600, seed=number + 1)
    (precise,) = build_population_problems(["alcove"], data, options)[0]
    peak = fit.peak.model_copy(update={"variance": fit.peak.variance / 8, "size": 1})
    surface = Surface.of(precise, "dense", peak, [peak.large_round(precise)])
    for j, parameter in enumerate(PARAMETERS):
        quantity, interval = Quantity.of(precise, Combination((j,))), intervals[Subject(Combination((j,)))]
        for side, end in zip(("low", "high"), interval.ends, strict=True):
            if end.kind == "closed":
                point, steps = surface.summit, 2 + int(abs(end.value - interval.best) / 0.3)
                for value in np.linspace(interval.best, end.value, steps)[1:]:
                    point = surface.climb(point.vector, partial(to_value, quantity, value)) or point
                to_end = partial(to_value, quantity, end.value)
                both = (surface.climb(x.vector, to_end) for x in (point, end.point))
                row[f"{parameter.name} {side}"] = -max(x.height for x in both if x)
    return row


def _saved(name: str, number: int) -> Any:
    file = FOLDER / f"{name}-{number}.json"
    if not file.exists():
        row = (dense if name == "dense" else outcome)(name, number)
        file.write_text(json.dumps({key: x if x is None else float(x) for key, x in row.items()}))
    return json.loads(file.read_text())


def main(first: int, end: int, names: list[str]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in names or SCENARIOS:
        with ProcessPoolExecutor() as pool:
            table = pd.DataFrame(pool.map(partial(_saved, name), range(first, end)), dtype=float)
        summary = table.T if name == "dense" else table.filter(regex="^(?!p_)").agg(["mean", "count"]).T
        print(name, summary.round(2).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
