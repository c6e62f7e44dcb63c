"""Are the default verdict's prices, intervals and tests right, when models are fitted anew to every cohort?

All data here are simulated. Each cohort is analysed as trials, as a paper's table of means and n, and as that
table with SDs. Results are kept in runs/calibration, so a run that is stopped carries on. The first argument
is the number of cohorts, the second the seed of the first, and any others name the settings to run.
"""

import json
import logging
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import fitkit
from fitkit.analyses.group.fit import fit_each
from fitkit.analyses.group.problem import build_problems
from fitkit.analyses.group.ranking import standings
from fitkit.analyses.group.uncertainty.adequacy import relative_misfits
from fitkit.analyses.group.uncertainty.linear import linear_refits
from fitkit.analyses.group.uncertainty.sampling import Sampling, sampling_of
from fitkit.errors import successes
from fitkit.runs.workers import Workers
from fitkit.saving import jsonable, write

LEARNERS = 40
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
    budget: int | None = 150  # which is plenty for two or three parameters


THREE = {"true": SMALL_RIA, "larger": LARGE_RIA, "stochastic": SAL}
SETTINGS = {
    "rehder2005": Setting(REHDER, 18, RIA, THREE),
    "small": Setting(SMALL, 12, RIA, THREE),
    # Here the true model lies at the very edge of the larger, and its parameters trade against one another.
    "edge": Setting(
        SMALL, 12, ALCOVE, {"true": "alcove[c=3]", "larger": "alcove-ria[c=3]"}, tables=False, budget=None
    ),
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


def analysed(setting: Setting, data: fitkit.Dataset, seed: int, folder: str) -> Iterator[dict[str, Any]]:
    """A row for each model. Each rival is ranked with the true model alone, by the code that `compare`
    runs."""
    options = data.study.fit.overridden(
        set=SHARED, alike=True, budget=setting.budget, learners=LEARNERS, seed=seed, jobs=1, out=folder
    )
    problems, workers = build_problems(list(setting.models.values()), data, options), Workers(options)
    observed = problems[0].observed
    people = np.concatenate([observed.people.parts[part][observed.known[part]] for part in observed.weights])
    refits = linear_refits(
        problems, successes(fit_each(problems, workers)), cast(Sampling, sampling_of(observed)), workers
    )
    for role, own in zip(setting.models, refits, strict=True):
        first, second = standings([refits[0], own])
        true_first = first.model == refits[0].fit.model
        yield {
            "role": role,
            "people": people,
            "residuals": observed.weighted(own.fit.learners.parts),
            "penalty": own.priced.penalty,
            "intervals": own.priced.intervals,
            "adequate": all(x <= 1 for x in (relative_misfits(own) or {}).values()),
            "verdict of true": "best" if true_first else second.verdict,
            "ends": [second.low, second.high] if true_first else [-second.high, -second.low],
        }


def cohort(name: str, seed: int) -> list[dict[str, Any]]:
    """Every second cohort is spared the tables and the stochastic rival, which take most of the time."""
    logging.disable()
    if not (saved := Path("runs", "calibration", f"{name}-{seed}.json")).exists():
        setting = SETTINGS[name]
        if seed % 2:
            setting = setting._replace(models=dict(list(setting.models.items())[:2]), tables=False)
        with tempfile.TemporaryDirectory() as folder:
            each = routes(setting, seed, Path(folder)).items()
            rows = [
                {"route": route} | row
                for route, data in each
                for row in analysed(setting, data, seed, folder)
            ]
        write(saved, json.dumps(jsonable(rows)))
    return [row | {"setting": name, "seed": seed} for row in json.loads(saved.read_text())]


def summarised(rows: pd.DataFrame) -> dict[str, Any]:
    """For one setting and route. The population's measures are the mean of all the other cohorts'."""
    own = {str(role): fits.set_index("seed") for role, fits in rows.groupby("role", sort=False)}
    people, values = pd.DataFrame(own["true"]["people"].to_dict()).T, SETTINGS[rows["setting"].iloc[0]].values
    population, replication = (people.sum() - people) / (len(people) - 1), {}
    result: dict[str, Any] = {
        "cohorts": len(people),
        "true called inadequate": 1 - own["true"]["adequate"].mean(),
    }
    for role, fits in own.items():
        seen = people.loc[fits.index]
        predicted = seen + np.array(fits["residuals"].tolist())
        replication[role] = ((predicted - population.loc[fits.index]) ** 2).sum(axis=1)
        # Efron's covariance formula for how much lower the fitted SSE is than a replication's.
        optimism = (
            2 * ((predicted - predicted.mean()) * (seen - seen.mean())).sum(axis=1).sum() / (len(fits) - 1)
        )
        result[f"{role}: price over optimism"] = fits["penalty"].mean() / optimism
        if role != "true":
            low, high = np.array(fits["ends"].tolist()).T
            result[f"{role}: difference covered"] = (
                (replication[role] - replication["true"]).dropna().between(low, high).mean()
            )
            result[f"{role}: true first"] = np.mean(fits["verdict of true"] == "best")
            result[f"{role}: true called worse"] = np.mean(fits["verdict of true"] == "worse")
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
        delayed(cohort)(name, seed)
        for seed in range(first, first + cohorts)
        for name in sys.argv[3:] or SETTINGS
    )
    table = pd.DataFrame([row for rows in Parallel(-1)(work) for row in rows])
    groups = table.groupby(["setting", "route"], sort=False)
    print(pd.DataFrame({key: summarised(rows) for key, rows in groups}).round(3).to_string())
