"""`Classit` against the package concept-formation, and its cost as the hierarchy grows.

Needs the extra `bench`. Times are for learning from a table, and leave out compiling.
"""

import random
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from concept_formation.cobweb import CobwebTree
from concept_formation.cobweb3 import Cobweb3Tree

import fitkit
from studies.gennari1991.domains import artificial, voting

ORDERS = 10


def timed(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    began = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - began


def dicts(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return [{key: value for key, value in row.items() if pd.notna(value)} for row in table.to_dict("records")]


def race(name: str, table: pd.DataFrame, target: str, train: int, peer: Any) -> None:
    results: dict[str, list[tuple[float, float]]] = {}
    for order in range(ORDERS):
        rows = table.sample(train + 100, random_state=order)
        training, tests, truth = (
            rows[:train],
            rows[train:].drop(columns=target),
            rows[target][train:].to_numpy(),
        )
        random.seed(order)
        tree = peer()
        seconds = timed(tree.fit, dicts(training), randomize_first=False)
        runs = {
            "concept-formation": (seconds, [tree.categorize(row).predict(target) for row in dicts(tests)])
        }
        for attention in (True, False):
            learner = fitkit.Classit(attention=attention, seed=order).fit(training)
            runs[f"attention {'on' if attention else 'off'}"] = (
                timed(learner.fit, training),
                learner.predict(tests, target),
            )
        for who, (seconds, predicted) in runs.items():
            wrong = np.abs(predicted - truth) if truth.dtype.kind == "f" else np.array(predicted) != truth
            results.setdefault(who, []).append((seconds / train, wrong.mean()))
    slowest = np.mean(results["concept-formation"], axis=0)[0]
    for who, pairs in results.items():
        each, error = np.mean(pairs, axis=0)
        speed = f"{each * 1e6:7.0f} µs an instance {slowest / each:5.0f} times as fast"
        print(f"{name:10} {who:17} {speed}  error {error:.3f}")


race("voting", voting(), "party", 200, CobwebTree)
race("artificial", artificial(5000), "13", 100, Cobweb3Tree)

print("\nThe artificial domain, over the last half of the instances learned:")
table = artificial(100_000)
for size in (1_000, 10_000, 100_000):
    learner = fitkit.Classit().fit(table[: size // 2])
    each = timed(learner.partial_fit, table[size // 2 : size]) / (size // 2) * 1e6
    sizes = learner.concepts_.drop_duplicates("concept")["size"]
    depth = sizes[1:].sum() / size  # the concepts below the root that hold an average instance
    print(
        f"{size:7,} instances  {each:5.1f} µs each  mean depth {depth:4.1f}  {each / depth:4.1f} µs a level"
    )
