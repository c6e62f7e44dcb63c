"""How well population fits work. Name the parts to run; each resumes from `runs/population-study`.

models   every built-in model on the trials of Rehder and Hoffman (2005)
habits   three models on those trials, with habits of looking and without
seeds    how far five seeds' fits of one model lie apart
effects  false alarms, power and coverage, on simulated groups of 40
routes   how often the true one of two models wins, as a population and as a group
"""

import sys
import time
from pathlib import Path

import pandas as pd

import fitkit
from fitkit.models.registry import MODELS

TRIALS, FOLDER = "rehder2005-trials", Path("runs", "population-study")
RIVALS = ["alcove-ria", "alcove-sal"]


def show(table: pd.DataFrame) -> None:
    print(table.round(2).to_string(index=False), flush=True)


def models() -> None:
    """`classit` is so slow that it gets a fifth of the particles, and so it is ranked with no others."""
    usual = [x for x in MODELS if x not in ("classit", "rational", "delta")]  # the last two do not attend
    for names, options in [(usual, {}), (["classit"], {"learners": 20})]:
        began = time.perf_counter()
        show(fitkit.population(TRIALS, names, alike=True, out=FOLDER / "models", **options).table)
        print(f"That took {time.perf_counter() - began:.0f} s.", flush=True)
    usual.remove("gecle-csl")  # which is alcove-csl on these stimuli, and would take half of its people
    show(fitkit.population(TRIALS, usual, alike=True, out=FOLDER / "models").table)


def habits() -> None:
    for alike in (False, True):
        show(fitkit.population(TRIALS, ["alcove", *RIVALS], alike=alike, out=FOLDER / "habits").table)


def seeds() -> None:
    for model, targets in [
        ("alcove", ["error"]),
        ("alcove", ["error", "viewing"]),
        ("alcove-sal", ["error"]),
        ("alcove-sal", ["error", "viewing"]),
    ]:
        fits = (
            fitkit.population(TRIALS, model, targets=targets, alike=True, seed=x, out=FOLDER / "seeds")
            for x in range(5)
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
    show(
        fitkit.recover(
            TRIALS, RIVALS, population=True, learners=20, cohorts=4, alike=True, out=FOLDER / "routes"
        ).table
    )
    show(fitkit.recover(TRIALS, RIVALS, cohorts=4, alike=True, out=FOLDER / "routes").table)


for name in sys.argv[1:]:
    {x.__name__: x for x in (models, habits, seeds, effects, routes)}[name]()
