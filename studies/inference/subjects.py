"""How well are single people's parameters recovered?

All data here are simulated: 60 alcove learners on XOR over two of four binary dimensions, for 16 blocks of
16 trials, with viewing noise of precision 30. Their true values are log-uniform over TRUE, which is our
choice of ranges in which people learn at all. The fits know nothing of that, and search the default ranges:
of all nine parameters, or of the model's four with the viewing link and the lapse rate known.
"""

from itertools import product

import numpy as np
import pandas as pd

import fitkit

TRUE = {"c": (2, 8), "phi": (0.8, 6), "lambda_a": (0.003, 0.3), "lambda_w": (0.02, 0.4)}
LINK = {"view_power": 1, "view_lag": 0, "view_floor": 0.1, "view_precision": 30}


def simulated(people: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The true values, and the trials."""
    low, high = np.log(list(TRUE.values())).T
    truth = pd.DataFrame(np.exp(np.random.default_rng(seed).uniform(low, high, (people, 4))), columns=[*TRUE])
    stimuli = pd.DataFrame(product((0, 1), repeat=4), columns=["dim1", "dim2", "dim3", "dim4"])
    design = fitkit.design(stimuli.assign(category=stimuli["dim1"] ^ stimuli["dim2"]), blocks=16)
    each = (
        fitkit.simulate("alcove", design, 1, set={**own, **LINK}, seed=people * seed + i).assign(subject=i)
        for i, (_, own) in enumerate(truth.iterrows())
    )
    return truth, pd.concat(each, ignore_index=True)


def recovered(truth: pd.DataFrame, trials: pd.DataFrame, known: dict[str, float]) -> pd.DataFrame:
    both = fitkit.per_subject(trials, "alcove", guessing=False, alike=True, set=known).table
    choices = fitkit.per_subject(
        trials, "alcove", guessing=False, alike=True, targets=["error"], set=known
    ).table
    estimates = {
        "choices alone": choices[[*TRUE]],
        "with viewing": both[[*TRUE]],
    }
    correlation = {name: x.corrwith(truth, method="spearman") for name, x in estimates.items()}
    error = {name: (x / truth).map(np.log).pow(2).mean().pow(0.5) for name, x in estimates.items()}
    return pd.concat({"rank correlation": pd.DataFrame(correlation), "RMS error of ln": pd.DataFrame(error)})


if __name__ == "__main__":
    cohorts = [simulated(60, seed) for seed in range(3)]
    for name, known in (("All nine free", {}), ("Link and lapse known", LINK | {"lapse": 0})):
        each = pd.concat({seed: recovered(*cohort, known) for seed, cohort in enumerate(cohorts)})
        print(
            name,
            each.groupby(level=[1, 2], sort=False).agg(["mean", "min"]).round(2).to_string(),
            sep="\n",
            flush=True,
        )
