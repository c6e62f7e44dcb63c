"""What ten times the work costs, on simulated data; and the general path, of continuous stimuli."""

import logging
import timeit
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

import fitkit

logging.disable()


def seconds(model: str, people: int = 100, blocks: int = 20, learners: int = 100) -> float:
    trials = fitkit.simulate("alcove", fitkit.design("shepard", blocks), people)
    evaluate = partial(fitkit.Objective(model, trials, learners=learners), {})
    return min(timeit.repeat(evaluate, number=1, repeat=9))


for model in ("alcove", "alcove-sal"):
    usual = seconds(model)
    more = {
        "learners": seconds(model, learners=1000),
        "trials": seconds(model, blocks=200),
        "people": seconds(model, 1000),
    }
    print(model, *(f"  10 × {name}: {x / usual:.1f} × the time" for name, x in more.items()))

for learners in (100, 1_000, 10_000, 50_000):
    tracemalloc.start()
    fitkit.Objective("alcove", "nosofsky1994", learners=learners)({})
    print(f"{learners:,} learners a condition: {tracemalloc.get_traced_memory()[1] / 1e6:,.0f} MB")
    tracemalloc.stop()

for dimensions in (3, 30):
    stimuli = pd.DataFrame(np.random.default_rng(0).random((100, dimensions))).rename(
        columns=lambda i: f"dim{i + 1}"
    )
    trials = fitkit.simulate("alcove", fitkit.design(stimuli.assign(category=stimuli["dim1"] > 0.5), 4), 16)
    evaluate = partial(fitkit.Objective("alcove", trials, learners=160, targets=["error"]), {})
    each = min(timeit.repeat(evaluate, number=1, repeat=5)) / (160 * 400 * 100 * dimensions)
    print(f"{dimensions} continuous dimensions: {each * 1e9:.2f} ns a trial, exemplar and dimension")
