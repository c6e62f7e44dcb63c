"""Whether the verdict on why people differ is fair. Name the parts to run; each resumes from its saved fits.

cohorts  simulated people who differ in known ways, compared with default settings
spread   the test of a model's spread, beside a chi-squared test of each SD
seeds    how far the verdict on Rehder and Hoffman's people depends on the seed
floor    whether the floor on alcove-sal's temperature decides its fit
"""

import logging
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import chi2

import fitkit
from fitkit.analyses.group.causes import shares_at
from fitkit.analyses.group.problem import build_problems
from fitkit.analyses.group.run import compared
from fitkit.analyses.running import opened
from fitkit.data.load import Source
from fitkit.measures.statistics import kind_of
from fitkit.runs.workers import Workers

FOLDER, COHORTS, PEOPLE = Path("runs", "why-people-differ"), 40, 18
MODELS = ["alcove", "alcove-ria", "alcove-sal"]
# The first is near alcove's fit to rehder2005. The second has a coupling of .25, pooled over the conditions.
TRUTHS = {
    "alcove": {
        "c": 0.8, "phi": 3.4, "lambda_a": 0.27, "lambda_w": 0.09, "lambda_w_spread": 1.0, "view_habit": 0.45,
        "view_power": 1.3, "view_lag": 0, "view_floor": 0.01,
    },
    "alcove-ria": {
        "c": 2.5, "phi": 2.5, "lambda_a": 0.04, "lambda_w": 0.12, "lambda_w_spread": 0.9, "evenness": 0.5,
        "view_power": 3, "view_lag": 0, "view_floor": 0.03,
    },
}  # fmt: skip


def comparison(source: Source, models: list[str], name: str, **given: Any) -> fitkit.Comparison:
    """What `fitkit.compare` gives, with its fits saved but without a report, which is slow to draw."""
    logging.getLogger("fitkit").setLevel(logging.ERROR)
    data, options = opened(source, given | {"out": FOLDER / name, "jobs": 1})
    return fitkit.Comparison(compared(build_problems(models, data, options), Workers(options)))


def true_shares(truth: str) -> pd.DataFrame:
    """Those of the causes that the truth has."""
    data, options = opened(fitkit.simulate(truth, "rehder2005", 100, set=TRUTHS[truth]), {})
    (problem,) = build_problems([truth], data, options)
    shares = shares_at(problem.space.values(TRUTHS[truth]), problem, 3000).drop(columns="sd").reset_index()
    return shares.melt("measure", var_name="cause", value_name="share").query("share > 0")


def one_cohort(truth: str, seed: int, real: pd.DataFrame) -> dict[str, Any]:
    logging.getLogger("fitkit").setLevel(logging.ERROR)
    trials = fitkit.simulate(truth, "rehder2005", PEOPLE, set=TRUTHS[truth], seed=1000 + seed)
    result = comparison(trials, MODELS, f"{truth}-{seed}")
    table = result.table.set_index("model")
    row = {
        "truth": truth,
        "alcove worse": table.loc["alcove", "verdict"] == "worse",
        "mechanism needed": bool(result.to_dict()["mechanism_needed"]),
        "true model first": table.index[0] == truth,
        "true model worse": table.loc[truth, "verdict"] == "worse",
        "true model inadequate": not table.loc[truth, "adequate"],
    }
    tables = result.tables
    shares = tables["cause_ranges"].merge(real)
    holds, widths = shares["share"].between(shares["low"], shares["high"]), shares["high"] - shares["low"]
    row |= {"ranges that hold the share": holds.mean(), "ranges under half": (widths <= 0.5).mean()}
    alone = shares.merge(tables["causes"].query("model == @truth")).to_dict("records")
    row["those of the true model alone"] = np.mean(
        [x[f"{x['cause']}_low"] <= x["share"] <= x[f"{x['cause']}_high"] for x in alone]
    )
    print(
        seed,
        *row.values(),
        table.loc[truth, "missed"],
        table.loc["alcove", "low"],
        file=sys.stderr,
        flush=True,
    )
    return row


def cohorts() -> pd.DataFrame:
    shares = {truth: true_shares(truth) for truth in TRUTHS}
    rows = Parallel(-1)(delayed(one_cohort)(x, seed, shares[x]) for seed in range(COHORTS) for x in TRUTHS)
    return pd.DataFrame(rows).groupby("truth").sum().assign(cohorts=COHORTS)


def one_spread(seed: int) -> pd.DataFrame:
    """The true model, and one whose SDs of pace and habit are held at half of the truth.

    The test was tuned on lower seeds.
    """
    logging.disable()
    truth = TRUTHS["alcove"]
    narrow = f"alcove[lambda_w_spread={truth['lambda_w_spread'] / 2},view_habit={truth['view_habit'] / 2}]"
    trials = fitkit.simulate("alcove", "rehder2005", PEOPLE, set=truth, seed=4000 + seed)
    table = comparison(trials, ["alcove", narrow], f"spread-{seed}").tables["individuals"]
    chance = chi2.cdf((PEOPLE - 1) / table["sd_ratio"] ** 2, PEOPLE - 1)
    table = table.assign(p=2 * np.minimum(chance, 1 - chance), missed=table["spread"] != "matches")
    each = table.groupby(["model", table["statistic"].map(kind_of)])
    return pd.DataFrame({"fitkit": each["missed"].any(), "plain": each["p"].min() * each.size() < 0.05})


def spread() -> pd.DataFrame:
    tables: list[pd.DataFrame] = Parallel(-1)(delayed(one_spread)(seed) for seed in range(60))
    return pd.concat(tables).groupby(level=[0, 1]).sum()


def seeds() -> pd.DataFrame:
    results = Parallel(-1)(
        delayed(comparison)("rehder2005", MODELS, "seeds", seed=seed) for seed in range(10)
    )
    columns = ["model", "sse", "penalty", "low", "verdict", "adequate"]
    tables: list[pd.DataFrame] = [x.table[columns].set_index("model") for x in results]
    return pd.concat(tables, keys=range(10), names=["seed"])


def floor() -> pd.DataFrame:
    models = ["alcove", "alcove-ria", *(f"alcove-sal[t_min={x}]" for x in ("1e-6", "1e-9", "1e-12", "1e-18"))]
    ways = {"alike": True, "with differences": False}
    results = Parallel(-1)(delayed(comparison)("rehder2005", models, "floor", alike=x) for x in ways.values())
    columns = ["model", "sse", "sse_se", "low", "verdict"]
    tables: list[pd.DataFrame] = [x.table[columns].set_index("model") for x in results]
    return pd.concat(tables, keys=ways)


if __name__ == "__main__":
    for part in sys.argv[1:]:
        parts = {"cohorts": cohorts, "spread": spread, "seeds": seeds, "floor": floor}
        print(parts[part]().round(3).to_string(), flush=True)
