"""Whether a test shows how people differ: `python -m studies.at_test.differences FIRST END [KIND ...]`.

Each cohort is 30 people on the design `conflict`, without gaze. They are simulated by the plain ALCOVE below,
which shares no code with fitkit's, and `alcove` and `alcove-ria` are compared with default settings. Odd
cohorts learn more slowly. Those below 2000 were used in choosing the measures. It resumes from
`runs/at-test`.

attention  they differ in pace, and in initial attention (Dirichlet 1.2)
pace       in pace alone
key        in pace, and in how often they press a favourite key whatever they think, which breaks the model
fresh      as `attention`, but the dimensions are continuous, and no test stimulus is shown twice

The plain test asks if the SD between people of following the first dimension is above the binomial one.
"""

import json
import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit

import fitkit
from fitkit.arrays import Array
from studies.why_people_differ.__main__ import comparison

FOLDER, PEOPLE, BLOCKS, TESTS = Path("runs", "at-test"), 30, 20, 4
KINDS = "attention", "pace", "key", "fresh"
TRUTHS = (4, 2, 0.1, 0.15), (3, 3, 0.03, 0.06)  # c, phi, lambda_a and the median lambda_w
STIMULI = np.array(list(product((0.0, 1.0), repeat=3)))
TAUGHT = STIMULI[STIMULI[:, 0] == STIMULI[:, 1]]


def person(kind: str, truth: tuple[float, ...], rng: np.random.Generator) -> pd.DataFrame:
    c, phi, lambda_a, lambda_w = *truth[:3], min(truth[3] * rng.lognormal(0, 0.7), 0.9)
    a = rng.dirichlet([1.2] * 3) if kind in ("attention", "fresh") else np.full(3, 1 / 3)
    training = np.vstack([rng.permutation(TAUGHT) for _ in range(BLOCKS)])
    test = np.vstack([rng.permutation(STIMULI) for _ in range(TESTS)])
    if kind == "fresh":
        test = np.abs(test - rng.uniform(0, 0.3, test.shape)).round(3)
    w, p = np.zeros((len(TAUGHT), 2)), []
    for t, x in enumerate([*training, *test]):
        distance = np.abs(TAUGHT - x)
        h = np.exp(-c * distance @ a)
        o = h @ w
        p.append(expit(phi * (o[1] - o[0])))
        if t < len(training):
            error = np.where(x[0] == np.array([0, 1]), np.maximum(o, 1), np.minimum(o, -1)) - o
            a = (a - lambda_a * c * (w @ error * h) @ distance).clip(0)
            w += lambda_w * np.outer(h, error)
    presses, favourite = rng.uniform(0, 0.4) * (kind == "key"), rng.random() < 0.7
    answers: Array = rng.random(len(p)) < (1 - presses) * np.array(p) + presses * favourite
    table = pd.DataFrame(np.vstack([training, test]), columns=["dim1", "dim2", "dim3"])
    taught = np.arange(len(p)) < len(training)
    return table.assign(
        block=pd.Series(np.arange(len(p)) // len(TAUGHT) + 1, dtype="Int64").where(taught),
        category=np.where(taught, np.where(table["dim1"], "B", "A"), ""),
        response=np.where(answers, "B", "A"),
        feedback=taught * 1,
    )


def plain_p(table: pd.DataFrame) -> float:
    at_odds = table[(table["dim1"] - table["dim2"]).abs() > 0.35]
    follows = ((at_odds["response"] == "B") == (at_odds["dim1"] > 0.5)).groupby(at_odds["subject"])
    mean = follows.mean().mean()
    return float(
        chdtrc(PEOPLE - 1, (follows.size() * (follows.mean() - mean) ** 2).sum() / mean / (1 - mean))
    )


def outcome(kind: str, number: int) -> Any:
    file = FOLDER / f"{kind}-{number}.json"
    if not file.exists():
        logging.getLogger("fitkit").setLevel(logging.ERROR)
        rng = np.random.default_rng([number, *kind.encode()])
        table = pd.concat([person(kind, TRUTHS[number % 2], rng).assign(subject=i) for i in range(PEOPLE)])
        result = comparison(fitkit.load(table), ["alcove", "alcove-ria"], f"{kind}-{number}")
        rows, true = result.table.set_index("model"), "alcove" if kind in ("pace", "key") else "alcove-ria"
        row = {
            "plain test": plain_p(table) < 0.05,
            "alcove worse": rows.loc["alcove", "verdict"] == "worse",
            "mechanism needed": result.to_dict()["mechanism_needed"],
            "true model first": rows.index[0] == true,
            "true model inadequate": not rows.loc[true, "adequate"],
        }
        file.write_text(json.dumps({name: bool(x) for name, x in row.items()}))
    return {"kind": kind} | json.loads(file.read_text())


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    cohorts = product(sys.argv[3:] or KINDS, range(int(sys.argv[1]), int(sys.argv[2])))
    with ProcessPoolExecutor() as pool:
        print(pd.DataFrame(pool.map(outcome, *zip(*cohorts, strict=True))).groupby("kind").sum().to_string())
