"""Fits of `gcm` and `mpm` to single people's test answers. All the data are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import fitkit
from fitkit.errors import InputError
from studies.at_test.exemplars import STORED, people
from tests.examples import said

DIMENSIONS = [f"dim{i + 1}" for i in range(8)]
TEXTBOOK = {"gamma": 1, "b": 0, "lapse": 0}


@pytest.fixture(scope="module")
def table():
    return people(6, seed=1).reset_index(drop=True)


def fitted(table, models="gcm,mpm", **more):
    return fitkit.per_subject(table, models, **{"targets": "transfer", "guessing": False, "jobs": 1} | more)


def textbook_loglik(model, rows, sensitivities):
    stored, category = STORED[model]
    similarity = np.exp(-np.abs(rows[:, None, :-1] - stored) @ sensitivities)
    p = similarity @ category / similarity.sum(axis=1)
    return np.log(np.where(rows[:, -1], p, 1 - p)).sum()


def test_the_fits_are_the_textbook_maxima_on_the_test_answers_alone(table):
    result = fitted(table, set=TEXTBOOK, bounds={"c": (0.1, 200)}).table
    assert (result["answers"] == 150).all() and (result["free_parameters"] == 8).all()
    for row in result.to_dict("records"):
        rows = table[(table["subject"] == row["subject"]) & (table["feedback"] == 0)]
        rows = np.c_[rows[DIMENSIONS], rows["response"] == "B"]
        weights = np.array([row[f"attention.all.{x}"] for x in DIMENSIONS])
        assert weights.sum() == pytest.approx(1)
        assert row["loglik"] == pytest.approx(textbook_loglik(row["model"], rows, row["c"] * weights))
        best = minimize(lambda x: -textbook_loglik(row["model"], rows, x), np.ones(8), bounds=[(0, 25)] * 8)  # noqa: B023
        assert row["loglik"] > -best.fun - 0.02


def test_reversing_the_columns_changes_nothing_and_free_weights_never_lose_to_equal_ones(table):
    result, flipped = (
        fitted(table).table,
        table.rename(columns=dict(zip(DIMENSIONS, DIMENSIONS[::-1], strict=True))),
    )
    assert fitted(flipped).table["loglik"].tolist() == pytest.approx(result["loglik"].tolist(), abs=0.01)
    assert (result["loglik"] >= fitted(table, set={"attention": "equal"}).table["loglik"] - 1e-9).all()
    free, equal = (
        fitted(table, "gcm", budget=60, set=x).table["loglik"] for x in ({}, {"attention": "equal"})
    )
    assert (free >= equal - 1e-9).all()


def test_weights_that_are_set_keep_their_values_and_the_rest_share_what_is_left(table):
    rows = fitted(table, "gcm[attention=shared]", set={"attention.dim1": 0.6}).table
    assert (rows["attention.dim1"] == 0.6).all()
    assert rows.filter(like="attention.").sum(axis=1).tolist() == pytest.approx([1] * 6)
    with pytest.raises(InputError, match="must sum to 1"):
        fitted(table, "gcm[attention=shared]", set={"attention.dim1": 0.6, "attention.dim2": 0.6})


@pytest.mark.slow
def test_people_are_named_or_undecided_and_recognition_is_checked(table):
    result = fitted(table, guessing=True, set={"gamma": 1}, out="run")
    each = result.people
    assert (each["best"] == each["subject"].str[:3]).all()
    assert (
        each["undecided"].tolist() == (each["lead"] < 3).tolist() == [True, True, False, False, False, True]
    )
    assert result.selection["sure"].sum() + result.to_dict()["undecided"] == 6
    assert all(x[x["true"]] > 0.75 for x in result.recognition.to_dict("records"))
    assert "How often each model is recognised" in Path("run/subjects.html").read_text("utf-8")

    twins = fitted(table, "mpm,mpm[prototypes=mode]")
    assert twins.people["undecided"].all() and "all are undecided" in said(twins)


def test_blank_training_answers_make_nobody_errorless_and_no_guesser_a_learner(table):
    guesses = np.random.default_rng(0).choice(["A", "B"], len(table))
    result = fitted(
        table.assign(response=np.where(table["feedback"], "", guesses)), "mpm", guessing=True, targets=()
    )
    assert not result.table["flags"].any() and "learned" not in said(result)
    assert (result.people["best"] == "guessing").all()


def test_nobody_pays_for_attention_in_a_condition_that_has_no_test(table):
    both = pd.concat(
        [table.assign(condition="tested"), table.query("feedback == 1").assign(condition="untested")]
    )
    one, two = (fitted(fitkit.load(x, accept=["copied-session"]), "mpm").table["bic"] for x in (table, both))
    assert two.tolist() == pytest.approx(one.tolist(), abs=0.02)


def test_only_a_test_can_be_the_target(table):
    with pytest.raises(InputError, match="needs test trials"):
        fitted(table[table["feedback"] == 1])


def test_the_studys_prototypes_take_the_place_of_those_that_are_taught(table):
    table.to_csv("trials.csv", index=False)
    Path("study.toml").write_text('[data]\nfiles = "trials.csv"\n[stimuli]\nprototypes = "ideal.csv"')
    pd.DataFrame([[1] * 8, [0] * 8], pd.Index(["A", "B"], name="category"), DIMENSIONS).to_csv("ideal.csv")
    values = {"attention": "equal", "c": 8, "b": 0}
    given, taught = (fitkit.predict(x, "study.toml", set=values) for x in ("mpm", "mpm[prototypes=mode]"))
    at_test = given["feedback"] == 0
    assert given["p_A"][at_test].tolist() == pytest.approx(taught["p_B"][at_test].tolist())
    Path("ideal.csv").write_text(Path("ideal.csv").read_text().replace("B,", "A,"))
    with pytest.raises(InputError, match="just one row for"):
        fitkit.load("study.toml")


@pytest.mark.slow
def test_a_population_and_a_group_give_weights_that_sum_to_1():
    truth = {"attention": "shared", "attention.dim1": 0.5, "attention.dim2": 0.3, "gamma": 1, "b": 0.1}
    table, fixed = (
        fitkit.simulate("gcm", "conflict", 40, set=truth),
        {"attention": "shared", "gamma": 1, "b": 0.1},
    )
    result = fitkit.population(table, "gcm", targets="transfer", set=fixed | {"lapse": 0, "c": 6}, jobs=1)
    assert result.tables["population_likelihoods"]["answers"].eq(32).all()
    first, second, _ = result.parameters.itertuples()
    assert first.low - second.high < 0.2 < first.high - second.low and first.median > second.median
    people = result.people.pivot(index="subject", columns="parameter", values="mean").dropna(axis=1)
    assert (people.sum(axis=1) < 1 + 1e-6).all()

    fit = fitkit.fit("gcm", table, set=fixed, alike=True, learners=40, budget=300, jobs=1)
    weights = [fit.params[f"attention.dim{i}"] for i in (1, 2, 3)]
    assert sum(weights) == pytest.approx(1) and weights[0] > weights[1]


@pytest.mark.long
def test_a_group_search_does_not_stick_where_all_weights_are_near_0():
    assert fitkit.fit("gcm", "nosofsky1989", jobs=1).sse == pytest.approx(0.1015, abs=0.0005)


@pytest.mark.long
def test_groups_who_only_watched_the_training_are_compared_by_the_model(table):
    watched = table.assign(
        response=table["response"].where(table["feedback"] == 0), kind=table["subject"].str[:3]
    )
    options = {"set": {"gamma": 1, "attention": "equal"}, "budget": 3, "learners": 20, "jobs": 1}
    result = fitkit.population(watched, "mpm", targets="transfer", effect="c ~ kind", out="run", **options)
    assert result.behaviour.empty and result.tables["population_joint_tests"]["p_errors"].isna().all()


@pytest.mark.long
def test_a_population_leaves_out_a_condition_that_has_no_test(table):
    others = table.query("feedback == 1").assign(condition="untested", subject=lambda x: "u" + x["subject"])
    data = fitkit.load(pd.concat([table.assign(condition="tested"), others]), accept=["copied-session"])
    result = fitkit.population(data, "mpm", targets="transfer", budget=2, learners=10, jobs=1, out="run")
    assert (
        result.to_dict()["people"] == 6 and not result.parameters["parameter"].str.contains("untested").any()
    )
