"""The simulations. Each gives `fitkit.trace` tables, stacked and indexed by model and learner."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import fitkit

SAL, CSL = STOCHASTIC = "alcove-sal", "alcove-csl"
STEPS, TEMPERATURES = ("gaussian", "uniform"), (0.01, 0.03, 0.1, 0.3, 1)

# Only lambda_a = .0051 is the paper's. The README says where the other values come from.
FITTED = {"c": 5.82, "phi": 1.95, "lambda_w": 0.075, "lambda_a": 0.99}
GRADIENT = FITTED | {"lambda_a": 0.0051}
TABLE_I = {
    SAL: {"c": 3, "phi": 6, "lambda_w": 0.02, "t0": 0.1, "nu": 0.01, "zeta": 0.05, "moves": 1 / 8},
    CSL: {"c": 3.3, "phi": 12, "t0": 0.017, "nu": 0.01, "w_max": 0.78, "moves": 1 / 8},
}
TABLE_II = {
    SAL: {"c": 3, "phi": 6, "lambda_w": 0.02, "t0": 0.1, "nu": 0.02, "zeta": 0.2, "moves": 1 / 12},
    CSL: {"c": 3, "phi": 10, "t0": 0.001, "nu": 0.02, "w_max": 0.5, "moves": 1 / 12},
}

Runs = Mapping[str, tuple[str, Mapping[str, Any], int]]  # by label: the model, its values, and the blocks


def traced(stimuli: str | pd.DataFrame, runs: Runs, n: int, seed: int) -> pd.DataFrame:
    tables = {
        label: fitkit.trace(model, fitkit.design(stimuli, blocks), n, set=values, seed=seed)
        for label, (model, values, blocks) in runs.items()
    }
    return pd.concat({label: x.set_index("subject") for label, x in tables.items()}, names=["model"])


def type_one(codes: Any, dimensions: int) -> pd.DataFrame:
    """Stimuli with the bits of these numbers, of which the first gives the category."""
    stimuli = pd.DataFrame({f"dim{i + 1}": np.asarray(codes) >> i & 1 for i in range(dimensions)})
    return stimuli.assign(category=stimuli["dim1"])


def peoples_jumps() -> pd.Series:
    """Deciles of the largest one-block shift of viewing, in Rehder and Hoffman's 18 people on Type I."""
    table = fitkit.summarize("rehder2005").individuals
    return table.query("condition == 'type1' and statistic == 'largest_shift'").iloc[0]


def sudden_shifts(seed: int) -> pd.DataFrame:
    """Simulation 1, with a fitted ALCOVE beside it, and other steps at several temperatures."""
    runs: dict[str, Any] = {"alcove": ("alcove", GRADIENT, 50), "fitted alcove": ("alcove", FITTED, 50)}
    for model, values in TABLE_I.items():
        runs |= {model: (model, values, 150)}
        for step in STEPS:
            other = values | {"step": step}
            runs |= {f"{model}, {step}": (model, other, 150)}
            runs |= {f"{model}, {step}, t0 {t0}": (model, other | {"t0": t0}, 150) for t0 in TEMPERATURES}
    return traced(type_one(range(8), 3), runs, 500, seed)


def individual_differences(seed: int) -> pd.DataFrame:
    """Simulation 2, with fitkit's alcove-ria beside it."""
    runs: dict[str, Any] = {model: (model, GRADIENT, 48) for model in ("alcove", "alcove-rlr")}
    runs |= {"alcove-ria": ("alcove-ria", GRADIENT | {"evenness": 5}, 48)}
    runs |= {model: (model, values, 500) for model, values in TABLE_II.items()}
    return traced("redundant", runs, 50, seed)


def six_types(seed: int) -> pd.DataFrame:
    """Simulation 3."""
    return traced("shepard", {SAL: (SAL, TABLE_I[SAL], 150), CSL: (CSL, TABLE_I[CSL], 250)}, 500, seed)


def many_dimensions(seed: int) -> pd.Series:
    """Each model's lowest error over one pass through 64 new stimuli, of which one dimension matters.

    Nothing repeats, or memorising would do. Each model is tuned to learn fast, and the stochastic ones may
    move after every trial. The error comes from other stimuli and learners than those of the tuning.
    """
    errors = {}
    for dimensions in (8, 32):
        rng = np.random.default_rng([seed, dimensions])
        tuning, test = (
            fitkit.design(type_one(rng.choice(2**dimensions, 64, False), dimensions), 1) for _ in range(2)
        )
        for model in ("alcove", *STOCHASTIC):
            fixed = {"moves": 1.0} if model in STOCHASTIC else {}
            values = fixed | _fastest(model, tuning, fixed, seed)
            scored = fitkit.trace(model, test, 200, set=values, seed=seed + 1)
            errors[dimensions, model] = scored["error"].mean()
    return pd.Series(errors)


def _fastest(model: str, design: fitkit.Dataset, fixed: dict[str, float], seed: int) -> dict[str, float]:
    free = fitkit.Objective(model, "nosofsky1994", alike=True, set=fixed).parameters  # for their usual ranges

    def values(position: Any) -> dict[str, float]:
        return {parameter.name: parameter.at(x) for parameter, x in zip(free, position, strict=True)}

    def error(position: Any) -> float:
        try:
            return float(
                fitkit.trace(model, design, 16, set=fixed | values(position), seed=seed)["error"].mean()
            )
        except fitkit.FitError:  # it diverged
            return np.inf

    return values(fitkit.vfsa(error, [(0, 1)] * len(free), budget=200, seed=seed)[0])
