"""How well population fits work. Name the parts to run; each resumes from `runs/population-study`.

models   every built-in model on the trials of Rehder and Hoffman (2005)
seeds    how far three seeds' fits of one model, with viewing, lie apart
routes   how often the true one of two models wins, as a population and as a group
"""

import sys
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
    """The README says why some are left out."""
    names = [x for x in MODELS if x not in ("classit", "rational", "delta", "sea", "gecle-csl")]
    show(fitkit.population(TRIALS, names, out=FOLDER / "models").table)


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
    {x.__name__: x for x in (models, seeds, routes)}[name]()
