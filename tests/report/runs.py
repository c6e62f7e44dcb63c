"""Small runs of each kind with awkward labels, for the tests of pages to share."""

import numpy as np
import pandas as pd
import pytest

import fitkit
from tests.examples import (
    COIN,
    LINK,
    coin_trials,
    experiment,
    fussy,
    made_up_trials,
    paired_coin_trials,
    steady,
    study,
    toy,
)

HOSTILE = '<img src=x onerror="alert(1)">'
LONG = "a_very_long_label_without_any_spaces_that_goes_on_and_on"
JAPANESE = "難しい条件"
SMALL = {"learners": 2, "jobs": 1, "set": LINK}


def awkward_trials(people=4, blocks=5):
    """`e1` guesses, and the first block's trials come again at the end without feedback."""
    trials = made_up_trials(people, blocks)
    guesses = trials["subject"] == "e1"
    right = trials["category"].where(
        np.arange(len(trials)) % 2 == 0, trials["category"].map({"A": "B", "B": "A"})
    )
    trials["response"] = trials["response"].mask(guesses, right)
    tests = trials[trials["block"] == 1].assign(
        block=blocks + 1, trial=lambda x: x["trial"] + 8 * blocks, feedback=0
    )
    trials = pd.concat([trials.assign(feedback=1), tests])
    return trials.replace(
        {"easy": LONG, "hard": JAPANESE, "e2": HOSTILE, "h1": f"{LONG}_1", "h2": f"{LONG}_2"}
    )


def models():
    return [toy(HOSTILE), toy(LONG, lambda _, p: 0.2 + 0.6 * p), toy("模型", lambda _, p: 0.1 + 0.8 * p)]


def comparison(**more):
    return fitkit.compare(study("", awkward_trials()), models(), budget=6, **SMALL, **more)


def subjects(**more):
    return fitkit.per_subject(study("", awkward_trials()), models()[:2], budget=20, **SMALL, **more)


def population(**more):
    trials = coin_trials(12, trials=16).replace({"young": LONG, "old": JAPANESE})
    return fitkit.population(
        trials, [COIN], effect="bias ~ age", set={"lapse": 0}, budget=12, learners=30, jobs=1, **more
    )


def recovery(**more):
    source = study("", awkward_trials(blocks=2))
    return fitkit.recover(source, models()[:2], cohorts=1, n=[3, 4], budget=3, **SMALL, **more)


def benchmark(**more):
    sources = [experiment(LONG, [0.9, 0.6], item=HOSTILE), experiment(JAPANESE, [0.7]), "levering2020"]
    models = [steady(HOSTILE), fussy(LONG), steady("模型", "q")]
    return fitkit.benchmark(models, sources, budget=4, learners=1, jobs=1, **more)


def power(**more):
    settings = {"set": {"lapse": 0}, "budget": 6, "learners": 30, "jobs": 1}
    trials = coin_trials(6, trials=16)
    return fitkit.recover(trials, [COIN], population=True, effect="bias ~ age", cohorts=1, **settings, **more)


def predictors(**more):
    trials = paired_coin_trials(12, 0.5).replace({"drug": LONG, "s01": f"{LONG}_1"})
    effects = ["bias ~ age * condition", "bias ~ score"]
    return fitkit.population(trials, [COIN], effect=effects, budget=12, learners=30, jobs=1, **more)


def strategies(**more):
    rng = np.random.default_rng(0)
    x, y, luck = rng.random((3, 480))
    columns = {
        "subject": np.repeat([HOSTILE, LONG, "c", "d"], 120),
        "condition": np.repeat([LONG, JAPANESE], 240),
    }
    answers = {"category": np.where(x > y, "B", "A"), "response": np.where(x + luck / 5 > 0.6, "B", "A")}
    trials = pd.DataFrame(
        columns | {"block": np.tile(np.arange(120) // 60 + 1, 4), "dim1": x, "dim2": y} | answers
    )
    return fitkit.strategies(trials, window=60, **more)


def designs(**more):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fitkit.analyses.designs.fit.SEMIFINALISTS", 3)
        stimuli = pd.DataFrame(
            {"dim1": [0, 0, 1, 1], "dim2": [0, 1, 0, 1], "category": [LONG, LONG, "B", "B"]}
        )
        trials = fitkit.simulate("gcm", fitkit.design(stimuli, blocks=12), 8).filter(regex="^(?!view)")
        result = fitkit.compare(trials, "gcm,mpm", budget=50, learners=16, jobs=1)
        return fitkit.suggest(result, "gcm,mpm", cohorts=0, jobs=1, **more)


# Each kind of run, with its page. The benchmark has skipped cells.
PAGES = {"comparison": "report", "power": "recovery", "predictors": "population"}
PAGES |= {x: x for x in ("subjects", "population", "recovery", "benchmark", "strategies", "designs")}
