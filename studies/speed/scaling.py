"""What ten times the work costs, on simulated data; and the general path, of continuous stimuli."""

import logging
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import fitkit

logging.disable()


def evaluation(model: str, people: int = 100, blocks: int = 20, learners: int = 100) -> Callable[[], float]:
    trials = fitkit.simulate("alcove", fitkit.design("shepard", blocks), people)
    return partial(fitkit.Objective(model, trials, learners=learners), {})


for model in ("alcove", "alcove-sal"):
    usual = evaluation(model)
    for name, size in {"learners": 1000, "blocks": 200, "people": 1000}.items():
        larger = evaluation(model, **{name: size})
        # They take turns of about equal length, so a busy spell slows both.
        ratios = [timeit.timeit(larger, number=1) / timeit.timeit(usual, number=10) * 10 for _ in range(25)]
        print(f"{model}, 10 × the {name}: {np.median(ratios):.1f} × the time")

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
