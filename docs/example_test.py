"""Writes creatures.csv: 16 simulated people, of whom half store exemplars and half prototypes."""

import numpy as np
import pandas as pd

import fitkit

PAIRS = np.kron(np.eye(4, dtype=int), [1, 1])  # each creature differs from its prototype in two features
TAUGHT = np.vstack([PAIRS, 1 - np.roll(PAIRS, 1, axis=1)])
NEW = (np.random.default_rng(0).permutation(256)[:42, None] >> np.arange(8)) & 1
DIMENSIONS = [f"dim{i + 1}" for i in range(8)]

training = pd.DataFrame(TAUGHT, columns=DIMENSIONS).assign(
    phase="training", blocks=20, category=[*"AAAABBBB"]
)
test = (
    pd.DataFrame(np.vstack([TAUGHT, NEW]), columns=DIMENSIONS)
    .drop_duplicates()
    .assign(phase="test", blocks=3)
)
design = fitkit.design(pd.concat([training, test]))

values = {"attention": "equal", "c": 8, "b": 0.05, "gamma": 1}
people = [fitkit.simulate(model, design, 8, set=values, seed=i) for i, model in enumerate(["gcm", "mpm"])]
people[1]["subject"] = "sim" + (people[1]["subject"].str[3:].astype(int) + 8).astype(str)
pd.concat(people).filter(regex="^(?!view_|condition)").to_csv("creatures.csv", index=False)
