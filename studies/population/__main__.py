"""How well population fits work. Name the parts to run; each resumes from `runs/population-study`.

models   every built-in model on the trials of Rehder and Hoffman (2005)
habits   three models on those trials, with habits of looking and without
seeds    how far three seeds' fits of one model, with viewing, lie apart
routes   how often the true one of two models wins, as a population and as a group
"""

import sys
import time
from pathlib import Path

import pandas as pd

import fitkit
from fitkit.analyses.population.fit import fit_populations
from fitkit.analyses.population.problem import build_population_problems
from fitkit.analyses.running import opened
from fitkit.errors import successes
from fitkit.models.registry import MODELS
from fitkit.runs.workers import Workers

TRIALS, FOLDER = "rehder2005-trials", Path("runs", "population-study")
RIVALS = ["alcove-ria", "alcove-sal"]


def show(table: pd.DataFrame) -> None:
    print(table.round(2).to_string(index=False), flush=True)


def models() -> None:
    """`classit` is so slow that it gets a fifth of the particles, and so it is ranked with no others."""
    usual = [x for x in MODELS if x not in ("classit", "rational", "delta", "sea")]  # the README says why
    for names, learners in [(usual, None), (["classit"], 20)]:
        began = time.perf_counter()
        show(fitkit.population(TRIALS, names, alike=True, out=FOLDER / "models", learners=learners).table)
        print(f"That took {time.perf_counter() - began:.0f} s.", flush=True)
    usual.remove("gecle-csl")  # which is alcove-csl on these stimuli, and would take half of its people
    show(fitkit.population(TRIALS, usual, alike=True, out=FOLDER / "models").table)


def habits() -> None:
    for alike in (False, True):
        show(fitkit.population(TRIALS, ["alcove", *RIVALS], alike=alike, out=FOLDER / "habits").table)


def seeds() -> None:
    """A profile would add nothing, so these are the fits alone."""
    for model in ("alcove", "alcove-sal"):
        for seed in range(3):
            data, options = opened(TRIALS, {"seed": seed, "out": FOLDER / "seeds"}, "population")
            problems = build_population_problems([model], data, options)[0]
            (fit,) = successes(fit_populations(problems, Workers(options), for_report=False))
            print(
                f"{model}, seed {seed}: {fit.loglik[0].sum():.1f}, starts {-fit.rival.height:.1f} apart",
                flush=True,
            )


def routes() -> None:
    """Each route simulates from its own fit to the real people. Populations get fewer particles, for time."""
    show(
        fitkit.recover(
            TRIALS, RIVALS, population=True, learners=20, cohorts=4, alike=True, out=FOLDER / "routes"
        ).table
    )
    show(fitkit.recover(TRIALS, RIVALS, cohorts=4, alike=True, out=FOLDER / "routes").table)


for name in sys.argv[1:]:
    {x.__name__: x for x in (models, habits, seeds, routes)}[name]()
