"""How often does a default fit reach the best SSE known, on the models with rough surfaces?

Every seed's estimate is scored again on the same fresh learners. It *hits* if it is within 2% of the lowest
SSE for that problem, or within three Monte Carlo errors of the difference. The fits are kept in
runs/reliability, so a run that is stopped carries on. Name models to run only those.
"""

import logging
import sys
from itertools import product
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

import fitkit

MODELS = ["alcove-sal", "sustain", "alcove-csl", "rulex"]
SOURCES, SEEDS = ["rehder2005", "nosofsky1994"], range(11, 21)  # the search was tuned on lower seeds


def fitted(model: str, source: str, seed: int) -> dict[str, Any]:
    logging.disable()
    fit = fitkit.fit(model, source, seed=seed, alike=True, jobs=1, out="runs/reliability")
    scored = fitkit.fit(model, source, set=fit.params, alike=True, jobs=1, out="runs/reliability")
    row = {
        "model": model,
        "source": source,
        "seed": seed,
        "reported": fit.sse,
        "sse": scored.sse,
        "se": scored.sse_se,
    }
    row |= {"evaluations": fit.evaluations, "agreed": fit.to_dict()["starts_agreeing"] > 1}
    print(*row.values(), flush=True)
    return row


def judged(runs: pd.DataFrame) -> pd.DataFrame:
    best = runs.sort_values("sse").iloc[0]
    margin = (3 * (runs["se"] ** 2 + best["se"] ** 2) ** 0.5).clip(lower=0.02 * best["sse"])
    return runs.assign(hit=runs["sse"] <= best["sse"] + margin)


if __name__ == "__main__":
    rows = pd.DataFrame(
        Parallel(-1)(delayed(fitted)(*problem) for problem in product(sys.argv[1:] or MODELS, SOURCES, SEEDS))
    )
    table = pd.concat(judged(runs) for _, runs in rows.groupby(["model", "source"])).groupby(
        ["model", "source"]
    )
    columns = {
        "hit": "sum",
        "sse": ["min", "median"],
        "reported": ["min", "max"],
        "agreed": "sum",
        "evaluations": "median",
    }
    print(table.agg(columns).round(4).to_string())
