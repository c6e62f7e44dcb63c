"""How often `strategies` is wrong about simulated people, beside the plain analysis.

The plain analysis fits the bounds without lapses and with one known corner, and sets the counts of the best
strategies against the conditions by Pearson's chi-squared. Each row is saved, so the study can resume.
"""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import chi2_contingency

from fitkit.analyses.strategies.bounds import STRATEGIES
from fitkit.analyses.strategies.fit import Family, Fits, fit_strategies
from fitkit.analyses.strategies.ranking import differences
from fitkit.arrays import Array

FOLDER = Path("runs", "strategies-study")
COHORTS, GROUP, PEOPLE = 100, 20, 400
DEFAULT, ONE_CORNER, PLAIN = Family(), Family((0,)), Family((0,), lapses=False)
# The probability of the second category, for stimuli from 0 to 1 and a noise s.
BOUNDS: dict[str, Callable[[Array, Array, float], Array]] = {
    "one-dimension": lambda x, y, s: ndtr((x - 0.5) / s),
    "conjunction": lambda x, y, s: 1 - ndtr((x - 0.3) / s) * ndtr((0.7 - y) / s),
    "linear": lambda x, y, s: ndtr((x - y) / np.sqrt(2) / s),
}


def fitted(
    rng: np.random.Generator,
    families: list[Family],
    strategy: str,
    trials: int,
    noise: float,
    lapse: float = 0,
) -> list[Fits]:
    stimuli = rng.random((trials, 2))
    chance = lapse / 2 + (1 - lapse) * BOUNDS[strategy](stimuli[:, 0], stimuli[:, 1], noise)
    answers = rng.random(trials) < chance
    return [fit_strategies(stimuli, answers, family) for family in families]


def conjunctions(rng: np.random.Generator, strategy: str, trials: int, noise: float) -> dict[str, float]:
    """The share of people who are called conjunctions."""
    people = [fitted(rng, [DEFAULT, ONE_CORNER, PLAIN], strategy, trials, noise) for _ in range(PEOPLE)]
    called = np.mean([[STRATEGIES[x.best] == "conjunction" for x in own] for own in people], axis=0)
    return dict(zip(["default", "one corner", "plain"], called, strict=True))


def conditions(
    rng: np.random.Generator, trials: int, noise: float, lapse: float, both: int, linear: int, size: int
) -> dict[str, float]:
    """The share of cohorts whose conditions are said to differ.

    People use one dimension, with about this noise, but `both` of each group use a linear bound. So do
    `linear` more of the second group, which has this `size` and the lapses.
    """
    condition, found = np.repeat([0, 1], [GROUP, size]), []
    for _ in range(COHORTS):
        people = []
        for i, group in enumerate(condition):
            strategy = "linear" if i - GROUP * group < both + linear * group else "one-dimension"
            own_noise = noise * rng.uniform(0.5, 1.5)
            people.append(fitted(rng, [DEFAULT, PLAIN], strategy, trials, own_noise, lapse * group))
        table = pd.DataFrame([x.weights for x, _ in people], columns=STRATEGIES)
        table = table.assign(window=1, subject=table.index, condition=condition)
        counts = pd.crosstab(condition, np.array([x.best for _, x in people]))
        found.append([differences(table, rng)["p"][0] < 0.05, chi2_contingency(counts).pvalue < 0.05])
    return dict(zip(["default", "plain"], np.mean(found, axis=0), strict=True))


def table_of(measure: Callable[..., dict[str, float]], rows: list[dict[str, object]]) -> str:
    results = []
    for row in rows:
        name = "-".join(map(str, [measure.__name__, *row.values()]))
        file = FOLDER / f"{name}.json"
        if not file.exists():
            file.write_text(json.dumps(measure(np.random.default_rng(list(name.encode())), **row)))
        results.append(row | json.loads(file.read_text()))
    return pd.DataFrame(results).to_string(index=False)


FOLDER.mkdir(parents=True, exist_ok=True)
CASES = [("linear", 0.15), ("linear", 0.3), ("conjunction", 0.05), ("conjunction", 0.15)]
print(table_of(conjunctions, [{"strategy": x, "trials": n, "noise": s} for x, s in CASES for n in (80, 200)]))
GROUPS = [
    *((0.03, 0.05, 0, 0, 20), (0.1, 0.05, 0, 0, 20), (0.03, 0.05, 0, 0, 8), (0.2, 0.05, 10, 0, 20)),
    *((0.1, 0, 0, 5, 20), (0.1, 0, 0, 8, 20), (0.2, 0, 5, 10, 20)),
]
NAMES = "noise", "lapse", "both", "linear", "size"
print(
    table_of(
        conditions, [{"trials": n, **dict(zip(NAMES, x, strict=True))} for x in GROUPS for n in (80, 200)]
    )
)
