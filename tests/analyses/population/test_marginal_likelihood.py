"""Against quadrature, on cases small enough for it. All the data are simulated."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, ndtr, ndtri
from scipy.stats import t as student

import fitkit
from fitkit.analyses.population.distribution import EFFECT_SD, INTERCEPT_SD, LIKELIEST_SD, SMALL_SD
from fitkit.likelihood.building import build_person_problems
from fitkit.likelihood.problem import MOST_BYTES
from tests.examples import ALCOVE, COIN, coin_trials, paired_coin_trials

U = np.linspace(-5, 5, 81)
WEIGHTS = np.exp(-(U**2) / 2) / np.exp(-(U**2) / 2).sum()


def coin_logliks(table, means, sd):
    counts = (table["response"] == "A").groupby(table["subject"]).agg(["sum", "size"]).loc[means.index]
    p = ndtr(means.to_numpy()[:, None] + sd * U).clip(1e-12, 1 - 1e-12)
    a, n = counts.to_numpy().T[..., None]
    return logsumexp(a * np.log(p) + (n - a) * np.log1p(-p), axis=1, b=WEIGHTS)


@pytest.fixture(scope="module")
def coins():
    table = coin_trials(40, effect=0.6)
    return table, fitkit.population(table, COIN, effect="bias ~ age + score", set={"lapse": 0}, jobs=1)


def test_estimates_intervals_and_tests_are_those_of_the_exact_profile(coins):
    table, result = coins
    people = table.groupby("subject").first()
    x = pd.DataFrame({"age": people["age"] == "young", "score": people["score"]}).astype(float)

    def loglik(v):
        return coin_logliks(table, v[0] + (x - x.mean()) @ v[2:], np.exp(v[1])).sum()

    def cost(v):
        effects, sd = v[2:] * x.std(ddof=0).to_numpy() / EFFECT_SD, np.exp(v[1]) / LIKELIEST_SD
        return (
            ((v[0] / INTERCEPT_SD) ** 2 + sd**2 + effects @ effects) / 2
            - v[1]
            + (SMALL_SD / np.exp(v[1])) ** 2
            - loglik(v)
        )

    def fall(quantity, value):
        held = {"type": "eq", "fun": lambda v: quantity(v) - value}
        return loglik(best) - loglik(minimize(cost, best, constraints=held).x)

    def median(v, **case):
        return ndtr(v[0] + (x.assign(**case) - x.mean()).to_numpy() @ v[2:]).mean()

    def age(v):
        return median(v, age=1) - median(v, age=0)

    def score(v):
        low, high = x["score"].mean() + x["score"].std() * np.array([-1, 1])
        return median(v, score=high) - median(v, score=low)

    best, limit = minimize(cost, np.zeros(4)).x, student.ppf(0.975, 37) ** 2 / 2
    rows = result.parameters.rename(columns={"median": "estimate"}), result.effects
    for quantity, row in zip((median, age, score), pd.concat(rows).itertuples(), strict=True):
        assert row.estimate == pytest.approx(quantity(best), abs=0.005)
        assert [fall(quantity, row.low), fall(quantity, row.high)] == pytest.approx([limit] * 2, abs=0.3)
    exact = 2 * student.sf(np.sqrt(2 * fall(score, 0)), 37)
    assert result.effects["p_uncorrected"].iloc[1] == pytest.approx(exact, abs=0.06)
    assert result.effects["contrast"].iloc[0] == "young against old"

    medians = result.tables["population_medians"]
    assert medians["at"].iloc[:2].tolist() == ["old", "young"]
    assert medians["median"].diff().iloc[[1, 3]].tolist() == pytest.approx(
        result.effects["estimate"].tolist()
    )


def test_effects_within_people_against_quadrature():
    """Each person's level and their difference between two tasks are integrated out."""
    table = paired_coin_trials(12, effect=0.5)
    result = fitkit.population(table, COIN, effect="bias ~ condition", set={"lapse": 0}, jobs=1)
    (bias,), medians = result.parameters.to_dict("records"), result.tables["population_medians"]["median"]
    level, change = bias["z_sd"] * U[:, None], bias["z_sd_within"] * U / np.sqrt(2)
    counts, exact = (table["response"] == "A").groupby([table["subject"], table["condition"]]).sum(), 0
    for own in counts.to_numpy().reshape(-1, 2):
        z = ndtri(medians.to_numpy())[:, None, None] + np.array([level - change, level + change])
        likelihood = (ndtr(z).T ** own * ndtr(-z).T ** (32 - own)).prod(axis=-1)
        exact += np.log(WEIGHTS @ likelihood @ WEIGHTS)
    assert result.table["log_likelihood"][0] == pytest.approx(exact, abs=0.1)


def test_each_persons_posterior_is_that_of_quadrature():
    table = coin_trials(30)
    result = fitkit.population(table, COIN, set={"lapse": 0}, budget=6, learners=200, jobs=1)
    z = result.parameters["z_mean"].iloc[0] + result.parameters["z_sd"].iloc[0] * (
        u := np.linspace(-5, 5, 2001)
    )
    for person in result.people.itertuples():
        chose = table.loc[table["subject"] == person.subject, "response"] == "A"
        density = np.exp(-(u**2) / 2) * ndtr(z) ** chose.sum() * ndtr(-z) ** (~chose).sum()
        ends = np.interp([0.025, 0.975], density.cumsum() / density.sum(), ndtr(z))
        wanted = np.average(ndtr(z), weights=density), *ends
        assert (person.mean, person.low, person.high) == pytest.approx(wanted, abs=0.015)


def test_alcove_with_viewing_against_quadrature():
    table = fitkit.simulate("alcove", fitkit.design("shepard", 4), 1, set=ALCOVE | {"view_floor": 0.2})
    link = {"view_power": 1, "view_lag": 0, "view_floor": 0.2, "view_precision": 30, "lapse": 0.02}
    fixed = {name: x for name, x in ALCOVE.items() if name not in ("lambda_a", "lambda_w")} | link
    result = fitkit.population(table, "alcove", set=fixed, alike=True, budget=3, jobs=1)
    u = np.array(list(product(np.linspace(-5, 5, 121), repeat=2)))
    weights = np.exp(-np.square(u).sum(axis=1) / 2)
    places = ndtr(result.parameters["z_mean"].to_numpy() + result.parameters["z_sd"].to_numpy() * u)
    data, row = fitkit.load(table), result.table.iloc[0]
    for name, targets in (("log_likelihood", ["error", "viewing"]), ("choices", ["error"])):
        options = data.study.fit.overridden(per_subject=True, set=fixed, alike=True, targets=targets)
        people = build_person_problems(["alcove"], data, options)["alcove"]
        exact = sum(logsumexp(x.loglik(places, 1), b=weights / weights.sum()) for x in people)
        assert abs(row[name] - exact) < 3 * row[f"{name}_se"] < 0.7
    assert row["choices"] + row["viewing"] == pytest.approx(row["log_likelihood"])


def test_parameters_and_hidden_randomness_are_integrated_out_together():
    """A learner answers by one of two dimensions, and switches at a rate of its own. Everyone does two
    tasks."""

    def step(learners, state, trial):
        focus = state["focus"].copy()
        state["focus"] = np.where(learners.uniform() < learners.params["rate"], 1 - focus, focus)
        second = 0.05 + 0.9 * trial.stimulus[focus, np.arange(learners.n)]
        return np.array([1 - second, second]), np.array([1 - focus, focus])

    model = fitkit.Model.from_step(
        "switch",
        [fitkit.Parameter("rate", 0, 0.5)],
        lambda x: {"focus": (x.uniform() < 0.5).astype(int)},
        step,
    )
    rng, tasks = np.random.default_rng(1), []
    for (subject, rate), task in product(enumerate([0.01, 0.02, 0.05, 0.1, 0.2, 0.4]), "xy"):
        first, focus = np.arange(24) % 2, np.cumsum(rng.random(24) < rate) % 2
        columns = {"block": np.arange(24) // 8, "dim1": first, "dim2": 1 - first, "category": first}
        tasks.append(pd.DataFrame(columns).assign(subject=subject, condition=task, response=first ^ focus))
    result = fitkit.population(
        pd.concat(tasks, ignore_index=True), model, set={"lapse": 0}, budget=2, learners=800, jobs=1
    )

    rates, exact = ndtr(result.parameters["z_mean"].iloc[0] + result.parameters["z_sd"].iloc[0] * U) / 2, 0
    for own in zip(tasks[::2], tasks[1::2], strict=True):
        likelihood = 1
        for task in own:
            forward = np.full((2, len(U)), 0.5)
            for by_first in task["response"] == task["dim1"]:
                forward *= [[0.95], [0.05]] if by_first else [[0.05], [0.95]]
                forward += rates * (forward[::-1] - forward)
            likelihood *= forward.sum(axis=0)
        exact += np.log(likelihood @ WEIGHTS)
    row = result.table.iloc[0]
    assert abs(row["log_likelihood"] - exact) < 3 * row["log_likelihood_se"] < 0.7


def test_with_nothing_free_it_is_the_plain_likelihood():
    table = coin_trials(6)
    row = fitkit.population(table, COIN, set={"lapse": 0, "bias": 0.7}, jobs=1).table.iloc[0]
    means = pd.Series(ndtri(0.7), table["subject"].unique())
    assert abs(row["log_likelihood"] - coin_logliks(table, means, 0).sum()) < 1e-9
    assert row["penalty"] == 0


@pytest.mark.parametrize("lapse", [0, 2e-9])
def test_a_run_of_very_unlikely_answers_does_not_underflow(lapse):
    table = coin_trials(5).assign(response="A")
    data = fitkit.load(table, accept=["outcome-as-dimension"])
    row = fitkit.population(data, COIN, set={"lapse": lapse, "bias": 1e-40}, jobs=1).table.iloc[0]
    assert row["log_likelihood"] == pytest.approx(len(table) * np.log(1e-40 + lapse / 2))


def test_the_room_for_particles_allows_for_a_state_that_grows():
    def advance(learners, state, trials):
        state["traces"] = np.zeros((1024 * (trials.first + len(trials.label)), learners.n))
        return COIN.advance(learners, state, trials)

    data, model = fitkit.load(coin_trials(5, trials=32)), replace(COIN, advance=advance)
    person = build_person_problems([model], data, data.study.fit.overridden(per_subject=True))["coin"][0]
    assert person.room == pytest.approx(MOST_BYTES / (8 * 1024 * 32), abs=1)


def test_a_broken_model_fails_without_stopping_the_others():
    broken = replace(COIN, name="broken", advance=lambda *_: 1 / 0)
    result = fitkit.population(coin_trials(5), [broken, COIN], set={"lapse": 0, "bias": 0.7}, jobs=1)
    assert (list(result.table["model"]), list(result.failed)) == (["coin"], ["broken"])
    assert "ZeroDivisionError" in result.failed["broken"]
