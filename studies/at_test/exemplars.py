"""How well exemplars are told from prototypes: `python -m studies.at_test.exemplars [EARLIER_CHECKOUT]`.

200 people learn eight stimuli on eight binary dimensions, and give 150 answers at test. Half follow the
textbook GCM and half the textbook prototype model, by the plain code below. With the folder of an earlier
checkout, it times 16 of them instead, against `gcm,prototype` there.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import fitkit

EVERY = np.array(list(product((0, 1), repeat=8)))
TAUGHT = np.vstack(
    [np.kron(np.eye(4, dtype=int), [1, 1]), 1 - np.roll(np.kron(np.eye(4, dtype=int), [1, 1]), 1, 1)]
)
CATEGORY, BLOCKS = np.repeat([0, 1], 4), 20
STORED = {"gcm": (TAUGHT, CATEGORY), "mpm": (EVERY[[0, -1]], np.arange(2))}
AGAIN = (
    "import fitkit, sys, time; f = lambda: fitkit.per_subject('people.csv', {}); f(); t = time.time(); f()"
)


def person(model: str, rng: np.random.Generator) -> pd.DataFrame:
    """Their answers in training are right ever more often, and play no part in the fit."""
    weights, c, (stored, category) = rng.dirichlet([3] * 8), rng.uniform(4, 14), STORED[model]
    order = np.concatenate([rng.permutation(8) for _ in range(BLOCKS)])
    test = rng.permutation(np.vstack([np.tile(TAUGHT, (4, 1)), rng.permutation(EVERY)[:118]]))
    similarity = np.exp(-c * np.abs(test[:, None] - stored) @ weights)
    at_test = rng.random(len(test)) < similarity @ category / similarity.sum(axis=1)
    in_training = CATEGORY[order] ^ (rng.random(len(order)) < np.linspace(0.4, 0.1, len(order)))
    table = pd.DataFrame(np.vstack([TAUGHT[order], test]), columns=[f"dim{i + 1}" for i in range(8)])
    return table.assign(
        block=pd.Series(np.arange(len(order)) // 8 + 1, dtype="Int64"),
        category=pd.Series(np.where(CATEGORY[order], "B", "A")),
        response=np.where(np.r_[in_training, at_test], "B", "A"),
        feedback=(table.index < len(order)) * 1,
    )


def people(count: int, seed: int = 100) -> pd.DataFrame:
    rng, models = np.random.default_rng(seed), np.resize(list(STORED), count)
    return pd.concat([person(x, rng).assign(subject=f"{x}{i}") for i, x in enumerate(models)])


def verdicts() -> None:
    data = fitkit.load(people(200))
    for name, fixed in {"classic": {"gamma": 1.0}, "gamma free": {}}.items():
        result = fitkit.per_subject(data, "gcm,mpm", targets="transfer", set=fixed)
        each = result.people.assign(
            true=lambda x: x["subject"].str[:3], first=lambda x: x["best"] == x["true"]
        )
        each["surely wrong"] = ~each["first"] & ~each["undecided"]
        print(
            name,
            each.groupby("true")[["first", "undecided", "surely wrong"]].mean(),
            result.recognition,
            sep="\n",
        )


def timings(earlier: Path) -> None:
    """As a command, and in Python once its workers have started."""
    ways = {
        Path(__file__).parents[2]: ("--models gcm,mpm --targets transfer", "'gcm,mpm', targets='transfer'"),
        earlier: ("--models gcm,prototype", "'gcm,prototype'"),
    }
    with tempfile.TemporaryDirectory() as folder:
        people(16).to_csv(Path(folder, "people.csv"), index=False)

        def run(checkout: Path, *words: str) -> str:
            environment = os.environ | {"PYTHONPATH": str(checkout)}
            done = subprocess.run(
                [sys.executable, *words], cwd=folder, env=environment, check=True, capture_output=True
            )
            return done.stdout.decode()

        for i, (checkout, (flags, arguments)) in enumerate(ways.items()):
            again = float(run(checkout, "-c", AGAIN.format(arguments) + "; print(time.time() - t)"))
            began = time.perf_counter()
            run(
                checkout,
                "-m",
                "fitkit",
                "compare",
                "people.csv",
                "--per-subject",
                *flags.split(),
                "--out",
                f"run{i}",
            )
            print(f"{flags}: {time.perf_counter() - began:.1f} s as a command, and {again:.2f} s in Python")


if __name__ == "__main__":
    logging.getLogger("fitkit").setLevel(logging.ERROR)
    if sys.argv[1:]:
        timings(Path(sys.argv[1]).resolve())
    else:
        verdicts()
