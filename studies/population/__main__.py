"""How well population fits work. Name the parts to run; each resumes from `runs/population-study`.

models   every built-in model on the trials of Rehder and Hoffman (2005)
seeds    how far five seeds' fits of one model lie apart
effects  false alarms, power and coverage, on simulated groups of 40
routes   how often the true one of two models wins, as a population and as a group
"""

import sys
import time
from pathlib import Path

import pandas as pd

import fitkit

TRIALS, FOLDER = "rehder2005-trials", Path("runs", "population-study")
SLOWEST_LAST = (
    "alcove alcove-sal alcove-ria gecle alcove-1994 alcove-rlr prototype gcm sustain rashnl exit diva "
    "rulex alcove-csl gecle-csl classit"
)
RIVALS = ["alcove-ria", "alcove-sal"]


def show(table: pd.DataFrame) -> None:
    print(table.round(2).to_string(index=False), flush=True)


def models() -> None:
    for model in SLOWEST_LAST.split():
        began, used = time.perf_counter(), time.process_time()
        row = fitkit.population(TRIALS, model, out=FOLDER / "models").table.iloc[0]
        times = f"{time.perf_counter() - began:.0f} s ({time.process_time() - used:.0f} s in this process)"
        print(f"{model}: {row['log_likelihood']:.1f} ± {row['log_likelihood_se']:.1f}, {times}", flush=True)
    show(fitkit.population(TRIALS, "all", out=FOLDER / "models").table)


def seeds() -> None:
    for model, targets in [
        ("alcove", ["error"]),
        ("alcove", ["error", "viewing"]),
        ("alcove-sal", ["error"]),
    ]:
        fits = (
            fitkit.population(TRIALS, model, targets=targets, seed=x, out=FOLDER / "seeds") for x in range(5)
        )
        print(model, targets)
        show(
            pd.concat(x.table for x in fits)[
                ["log_likelihood", "log_likelihood_se", "search_doubt", "settled"]
            ]
        )


def effects() -> None:
    """Twenty people in each of four conditions make two groups of 40."""
    for size in (0, 1):
        found = fitkit.recover(
            TRIALS, "alcove", population=True, effect="lambda_w ~ group", effect_size=size, targets=["error"],
            n=20, cohorts=100, out=FOLDER / f"effect-{size}",
        )  # fmt: skip
        show(found.power)


def routes() -> None:
    """Each route simulates from its own fit to the real people. Populations get fewer particles, for time."""
    show(fitkit.recover(TRIALS, RIVALS, population=True, learners=20, cohorts=4, out=FOLDER / "routes").table)
    show(fitkit.recover(TRIALS, RIVALS, cohorts=4, out=FOLDER / "routes").table)


for name in sys.argv[1:]:
    {x.__name__: x for x in (models, seeds, effects, routes)}[name]()
