"""Do the intervals cover, and does the check of distributions reject only wrong models?

All data here are simulated, from alcove-sal at its fit to rehder2005. The rival is fitted once, to one
large cohort, and then both models are held fixed.
"""

import logging

import pandas as pd
from joblib import Parallel, delayed

import fitkit

TRUE, RIVAL = "alcove-sal", "alcove"
DESIGNS = {"rehder2005": 18, "redundant": 30}  # people in each condition
COHORTS, LARGE, POPULATION = 200, 150, 2000


def pinned(fit: fitkit.Fit) -> str:
    return f"{fit.model}[{','.join(f'{name}={value}' for name, value in fit.params.items())}]"


def outcome(design: str, n: int, truth: dict[str, float], models: list[str], seed: int) -> dict[str, float]:
    logging.getLogger("fitkit").setLevel(logging.ERROR)
    result = fitkit.compare(fitkit.simulate(TRUE, design, n, set=truth, seed=seed), models, seed=seed, jobs=1)
    true, rival = (result[model] for model in models)
    second = result.table.iloc[1]
    return {
        "difference": rival.sse - true.sse,
        "margin": second["difference_high"] - second["difference"],
        "true model rejected": true.individuals["p_holm"].min() < 0.05,
        "rival rejected": rival.individuals["p_holm"].min() < 0.05,
        "true model's SSE": true.sse,
        "noise floor": (result.noise_floor or {})["total"],
    }


def main() -> None:
    fit = fitkit.fit(TRUE, "rehder2005", out="runs/rehder2005")
    truth, columns = fit.params | {"view_precision": fit.to_dict()["view_precision"]}, {}
    for design, n in DESIGNS.items():
        rival = fitkit.fit(RIVAL, fitkit.simulate(TRUE, design, LARGE, set=truth, seed=COHORTS))
        models = [pinned(fit), pinned(rival)]
        population = outcome(design, POPULATION, truth, models, COHORTS + 1)["difference"]
        cohorts = pd.DataFrame(
            Parallel(-1)(delayed(outcome)(design, n, truth, models, i) for i in range(COHORTS))
        )
        cohorts["covered"] = (cohorts["difference"] - population).abs() <= cohorts["margin"]
        columns[design] = cohorts.assign(population=population).mean()
    print(f"Means over {COHORTS} simulated cohorts\n{pd.DataFrame(columns).round(3)}")


if __name__ == "__main__":
    main()
