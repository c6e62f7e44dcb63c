"""Are the default verdict's prices, intervals and tests right, when models are fitted anew to every cohort?

All data here are simulated. Each cohort is analysed as trials, as a paper's table of means and n, and as that
table with SDs. Results are kept in runs/calibration, so a run that is stopped carries on. The first argument
is the number of cohorts, the second the seed of the first, and any others name the settings to run.
"""

import json
import logging
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import fitkit
from fitkit.comparison.ranking import ranked
from fitkit.errors import successes
from fitkit.fitting.group.fit import fit_each
from fitkit.fitting.group.problem import pose
from fitkit.runs.workers import Workers
from fitkit.saving import jsonable, write

LEARNERS, BUDGET = 40, 150
# Near each model's fit to rehder2005. Most parameters are fixed there, to make thousands of fits affordable.
SHARED = {"view_lag": 0, "view_floor": 0.04, "view_precision": 230}
RIA = {"c": 2.35, "phi": 4, "lambda_a": 0.03, "lambda_w": 0.07, "evenness": 1.25, "view_power": 3.5}
ALCOVE = {"c": 3, "phi": 4, "lambda_a": 0.03, "lambda_w": 0.04, "view_power": 3.5}
SAL = "alcove-sal[c=5.5,phi=5.7,t0=2,nu=5,zeta=0.002,moves=2.4]"
SMALL_RIA, LARGE_RIA = (
    "alcove-ria[c=2.35,phi=4,lambda_a=0.03,evenness=1.25]",
    "alcove-ria[c=2.35,phi=4,lambda_a=0.03]",
)
REHDER = f"""file = {json.dumps(str(Path(__file__).parents[2] / "human_data/rehder2005/design.csv"))}
blocks = 28
[criterion]
window = 32
every = 8
max_blocks = 28"""
SMALL = 'name = "redundant"\nblocks = 16'


class Setting(NamedTuple):
    design: str  # the rest of a study file, from its [design] on
    people: int  # in each condition
    values: dict[str, float]
    models: dict[str, str]  # the true one first
    tables: bool = True


THREE = {"true": SMALL_RIA, "larger": LARGE_RIA, "stochastic": SAL}
SETTINGS = {
    "rehder2005": Setting(REHDER, 18, RIA, THREE),
    "small": Setting(SMALL, 12, RIA, THREE),
    # Here the true model lies at the very edge of the larger, and its parameters trade against one another.
    "edge": Setting(SMALL, 12, ALCOVE, {"true": "alcove[c=3]", "larger": "alcove-ria[c=3]"}, tables=False),
}


def routes(setting: Setting, seed: int, folder: Path) -> dict[str, fitkit.Dataset]:
    (study := folder / "study.toml").write_text(f"[design]\n{setting.design}")
    model = setting.models["true"].partition("[")[0]
    trials = fitkit.load(
        fitkit.simulate(model, study, setting.people, set=setting.values | SHARED, seed=seed)
    )
    found, summary = {"trials": trials}, fitkit.summarize(trials)
    if setting.tables:
        curves, errors = summary.curves, summary.sampling.query("`at`.str.isdigit()").astype({"at": int})
        sds = errors.pivot(index=["condition", "at"], columns="measure", values="se") * setting.people**0.5
        study.write_text(f'[data]\nfiles = "curves.csv"\n[design]\n{setting.design}')
        for route, table in {
            "means": curves,
            "SDs": curves.join(sds.add_suffix("_sd"), ["condition", "block"]),
        }.items():
            table.to_csv(folder / "curves.csv", index=False)
            found[route] = fitkit.load(study)
    return found


def analysed(name: str, seed: int) -> list[dict[str, Any]]:
    """A row for each route and model. Each rival is compared with the true model alone."""
    logging.disable()
    if not (saved := Path("runs", "calibration", f"{name}-{seed}.json")).exists():
        setting, rows = SETTINGS[name], []
        with tempfile.TemporaryDirectory() as folder:
            for route, data in routes(setting, seed, Path(folder)).items():
                options = data.study.fit.overridden(
                    set=SHARED, budget=BUDGET, learners=LEARNERS, seed=seed, jobs=1, out=folder
                )
                problems, workers = pose(list(setting.models.values()), data, options), Workers(options)
                fits = dict(zip(problems, successes(fit_each(problems, workers)), strict=True))
                for role, problem in zip(setting.models, problems, strict=True):
                    result = ranked({x: fits[x] for x in (problems[0], problem)}, workers)[0]
                    own, true = (
                        next(x for x in result.ranking if x.model == y.space.label)
                        for y in (problem, problems[0])
                    )
                    second, fit = result.ranking[-1], next(x for x in result.fits if x.model == own.model)
                    parts, known = problem.observed.people.parts, problem.observed.known
                    row = {
                        "route": route,
                        "role": role,
                        "penalty": own.penalty,
                        "adequate": own.adequate,
                        "verdict of true": true.verdict,
                    }
                    row |= {
                        "ends": sorted(np.multiply([second.low, second.high], 1 if second is own else -1))
                    }
                    row |= {
                        "people": np.concatenate([parts[x][known[x]] for x in parts]),
                        "intervals": fit.intervals,
                    }
                    rows.append(row | {"residuals": problem.observed.weighted(fit.learners.parts)})
        write(saved, json.dumps(jsonable(rows)))
    return [row | {"setting": name, "seed": seed} for row in json.loads(saved.read_text())]


def summarised(rows: pd.DataFrame) -> dict[str, float]:
    """For one setting and route. The population's measures are the mean of all the other cohorts'."""
    own = dict(list(rows.groupby("role", sort=False)))
    people, count = np.array(own["true"]["people"].tolist()), len(own["true"])
    population, values = (people.sum(axis=0) - people) / (count - 1), SETTINGS[rows["setting"].iloc[0]].values
    result, replication = {"cohorts": count, "true called inadequate": 1 - own["true"]["adequate"].mean()}, {}
    for role, fits in own.items():
        predicted = people + np.array(fits["residuals"].tolist())
        replication[role] = np.square(predicted - population).sum(axis=1)
        optimism = (
            2 * ((predicted - predicted.mean(axis=0)) * (people - people.mean(axis=0))).sum() / (count - 1)
        )
        result[f"{role!s}: price over optimism"] = fits["penalty"].mean() / optimism
        if role != "true":
            (low, high), truth = np.array(fits["ends"].tolist()).T, replication[role] - replication["true"]
            result[f"{role!s}: difference covered"] = np.mean((low <= truth) & (truth <= high))
            result[f"{role!s}: true first"] = np.mean(fits["verdict of true"] == "best")
            result[f"{role!s}: true called worse"] = np.mean(fits["verdict of true"] == "worse")
    estimates = [
        (x, values[name])
        for role in ("true", "larger")
        for each in own[role]["intervals"]
        for name, x in each.items()
        if name in values
    ]
    covered = [ends[0] <= true <= ends[1] for ends, true in estimates if ends]
    return result | {
        "estimates given": len(covered) / len(estimates),
        "estimates covered": np.mean(covered or np.nan),
    }


if __name__ == "__main__":
    cohorts, first = map(int, sys.argv[1:3] or (200, 1000))  # the method was tuned on seeds below 1000
    work = (
        delayed(analysed)(name, seed)
        for seed in range(first, first + cohorts)
        for name in sys.argv[3:] or SETTINGS
    )
    table = pd.DataFrame([row for rows in Parallel(-1)(work) for row in rows])
    groups = table.groupby(["setting", "route"], sort=False)
    print(pd.DataFrame({key: summarised(rows) for key, rows in groups}).round(3).to_string())
