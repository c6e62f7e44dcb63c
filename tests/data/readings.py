"""Made-up people who learn, and what must be equal between two readings of their trials."""

from itertools import product

import numpy as np
import pandas as pd

import fitkit
from tests.examples import DIMENSIONS

FEATURES = ["size", "shade", "shape"]


def learners(people=6, blocks=6, categories=2, rule=None, pace=0.5, answers=0):
    """The error starts at chance and shrinks by `pace` in each block. `answers` seeds the responses alone."""
    orders, luck, rows = np.random.default_rng(0), np.random.default_rng([1, answers]), []
    for person, block in product(range(people), range(blocks)):
        for place, x in enumerate(orders.permutation(list(product((0, 1), repeat=3)))):
            usual = x[0] ^ x[1] if categories == 2 else min(2 * x[0] + x[1], categories - 1)
            label = rule(x) if rule else usual
            answer = luck.integers(categories) if luck.random() < max(pace**block, 0.1) else label
            rows.append(
                [f"p{person + 1}", block + 1, 8 * block + place + 1, *x, "ABCD"[label], "ABCD"[answer]]
            )
    return pd.DataFrame(rows, columns=["subject", "block", "trial", *DIMENSIONS, "category", "response"])


def reading(source):
    """Everything that a fit depends on, without the names of people, dimensions and categories."""
    data = fitkit.load(source)
    shown, (wrong, _, viewing, _) = data.sequences, data.behaviour
    arrays = shown.learner, shown.block, shown.stimulus, shown.category, wrong, viewing
    return len(data.dimensions), [x if x is None else np.nan_to_num(x, nan=-1).tolist() for x in arrays]
