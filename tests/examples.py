"""Made-up data and a toy model, for the tests to share."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import fitkit

ALCOVE = {"c": 5.8219, "phi": 1.9539, "lambda_a": 0.9856, "lambda_w": 0.0754}
LINK = {"view_power": 1, "view_lag": 0, "view_floor": 0.01}
QUICK = {"budget": 40, "learners": 8, "jobs": 1}
DIMENSIONS = ["dim1", "dim2", "dim3"]
VIEWS = [f"view_{name}" for name in DIMENSIONS]


def made_up_trials(people=3, blocks=4, seed=0):
    rng, rows = np.random.default_rng(seed), []
    for condition, person in product(("easy", "hard"), range(people)):
        for block in range(blocks):
            for place, x in enumerate(rng.permutation(list(product((0, 1), repeat=3)))):
                label = x[0] if condition == "easy" else x[0] ^ x[1]
                answer = label ^ (rng.random() < 0.4 / (block + 1))
                times = (rng.integers(0, 900, 3) + np.array([200 * block, 0, 0])) / 4
                who = f"{condition[0]}{person + 1}", condition
                rows.append([*who, block + 1, 8 * block + place + 1, *x, "AB"[label], "AB"[answer], *times])
    return pd.DataFrame(
        rows, columns=["subject", "condition", "block", "trial", *DIMENSIONS, "category", "response", *VIEWS]
    )


def study(text="", table=None, **tables):
    """Write a study file, `table` as trials.csv, and any other tables under their names."""
    for name, frame in (tables if table is None else tables | {"trials": table}).items():
        frame.to_csv(f"{name}.csv", index=False)
    Path("study.toml").write_text(text if table is None else f'[data]\nfiles = "trials.csv"\n{text}', "utf-8")
    return "study.toml"


def measures(source):
    """What a fit depends on, as far as a summary shows it."""
    summary = fitkit.summarize(source).to_dict()
    return {key: summary[key] for key in ("participants", "trials", "categories", "conditions")}


def toy(name="toy", spoil=lambda learners, p: p, pace=""):
    """A learner that moves each stimulus's guess towards its feedback. It needs no compiling."""

    def start(learners):
        return {"guess": np.full((8, learners.n), 0.5)}

    def step(learners, state, trial):
        place = (np.array([4, 2, 1]) @ trial.stimulus).astype(int), np.arange(learners.n)
        guess = state["guess"][place]
        state["guess"][place] += learners.params["rate"] * (trial.target[0] - guess)
        return spoil(learners, np.array([guess, 1 - guess])), np.ones_like(trial.stimulus)

    return fitkit.Model.from_step(name, [fitkit.Parameter("rate", 0.01, 1, log=True)], start, step, pace=pace)


def _toss(learners, state, trials):
    """It answers A with a probability of its own, whatever it is shown."""
    (t, d, n), bias = trials.stimulus.shape, learners.params["bias"]
    p = np.array([bias if name == "A" else 1 - bias for name in learners.design.categories])
    return np.tile(p, (t, 1, 1)), np.full((t, d, n), 1 / d)


COIN = fitkit.Model(
    "coin",
    parameters=lambda design, settings: [fitkit.Parameter("bias", 0, 1, domain=(0, 1))],
    start=lambda learners: {},
    advance=_toss,
)


def coin_trials(people, effect=0.0, trials=32):
    """Simulated people who answer like COIN. The young ones' z is higher by `effect`."""
    rng, young, trial = np.random.default_rng(0), np.arange(people) % 2, np.arange(trials)
    z = 0.2 + effect * young + 0.5 * rng.standard_normal(people)
    each = {"subject": [f"s{i:02}" for i in range(people)], "age": np.where(young, "young", "old")}
    table = pd.DataFrame(each | {"score": rng.normal(100, 15, people).round()}).merge(
        pd.DataFrame({"block": trial // 8 + 1, "dim1": trial % 2, "dim2": trial // 2 % 2}), how="cross"
    )
    chose = rng.standard_normal(len(table)) < z.repeat(trials)
    return table.assign(category=np.where(table["dim1"], "A", "B"), response=np.where(chose, "A", "B"))


def paired_coin_trials(people, effect=0.0):
    """Each does two conditions. People differ widely, and everyone's z is higher by `effect` on the drug."""
    rng, once = np.random.default_rng(1), coin_trials(people)
    table = pd.concat(
        [once.assign(condition=x, dose=i) for i, x in enumerate(["before", "drug"])], ignore_index=True
    )
    z = np.tile(0.8 * rng.standard_normal(people).repeat(32), 2) + effect * (table["dose"] - 0.5)
    return table.assign(response=np.where(rng.standard_normal(len(table)) < z, "A", "B"))


def steady(name="steady", parameter="p", spoil=0):
    """A model that always chooses the first category with one probability, so its fits are plain means."""

    def advance(learners, state, trials):
        p = np.broadcast_to(learners.params[parameter] + spoil, trials.label.shape)
        return np.stack([p, 1 - p], axis=1), np.full(trials.stimulus.shape, 1 / trials.stimulus.shape[1])

    parameters = [fitkit.Parameter(parameter, 0, 1, domain=(0, 1))]
    return fitkit.Model(name, parameters=lambda *_: parameters, start=lambda _: {}, advance=advance)


def fussy(name="fussy"):
    def refuse(design, settings):
        raise fitkit.InputError("It needs colours.")

    return replace(steady(name), parameters=refuse)


def experiment(name, choices, more="", item="item"):
    """A study file with these made-up choices of A at test. Its effect is that their mean exceeds a half."""
    Path(name).mkdir(exist_ok=True)
    items = [f"{item}{i}" for i in range(len(choices))]
    design = {
        "item": ["a", "b", *items],
        "dim1": ["a", "b", *items],
        "category": ["A", "B", *[""] * len(items)],
    }
    pd.DataFrame(design).to_csv(f"{name}/design.csv", index=False)
    figures = {"item": items, "response": "A", "observed": choices, "n": 20}
    pd.DataFrame(figures).to_csv(f"{name}/choices.csv", index=False)
    (path := Path(name, "study.toml")).write_text(
        'simulated = true\ndata.files = "choices.csv"\ndesign = { file = "design.csv", blocks = 1 }\n'
        f'effect = {{ name = "Bias", claims = "chosen > 0.5", means.chosen.response = "A" }}\n{more}'
    )
    return path


def said(result):
    """The finding and all of its cautions."""
    assert len(result.finding.split()) <= 70
    return " ".join([result.finding, *result.cautions])
