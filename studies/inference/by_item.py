"""The two correlations behind the approximate sampling error of figures by stimulus, from people's trials.

Run it with the names or files of some data sets that have single trials.
"""

import sys

import numpy as np
import pandas as pd

import fitkit
from fitkit.data.dataset import Dataset

STRETCHES = 2, 4, 8  # blocks that a figure covers


def correlations(data: Dataset, blocks: int) -> tuple[float, float]:
    """Between one person's errors on the same item, and on different items, within stretches of training."""
    rows, behaviour = data.sequences, data.behaviour
    assert behaviour
    trials = pd.DataFrame(
        {"condition": data.condition[rows.learner], "stretch": rows.block // blocks, "item": rows.stimulus}
        | {"learner": rows.learner, "wrong": behaviour.wrong}
    )[rows.block >= 0].dropna()
    p = trials.groupby(["condition", "stretch", "item"])["wrong"].transform("mean")
    trials = trials.assign(off=trials["wrong"] - p, sd=np.sqrt(p * (1 - p)))

    def products(*keys: str) -> "pd.Series[float]":
        """Summed over all pairs of different trials that share these keys."""
        sums = trials.groupby(list(keys))[["off", "sd"]].sum()
        return (sums**2).sum() - (trials[["off", "sd"]] ** 2).sum()

    same = products("learner", "stretch", "item")
    different = products("learner", "stretch") - same
    return same["off"] / same["sd"], different["off"] / different["sd"]


if __name__ == "__main__":
    for source in sys.argv[1:] or ["rehder2005-trials", "nosofsky1994-trials"]:
        dataset = fitkit.load(source)
        for length in STRETCHES:
            print(
                "{}, {} blocks: CONSISTENT {:.2f}, ABLE {:.2f}".format(
                    source, length, *correlations(dataset, length)
                )
            )
