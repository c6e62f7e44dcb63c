"""Sampling error, the price of flexibility, adequacy and intervals, against closed forms where there are
any."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import lsq_linear

import fitkit
from fitkit.analyses.group.uncertainty.linear import bounded_least_squares
from fitkit.fitting.verdict import for_choosing
from tests.examples import ALCOVE, LINK, QUICK, made_up_trials, said, study, toy

BUNDLED = Path(__file__).parents[3] / "human_data"
ERRORS = {"targets": ["error"], "learners": 4, "budget": 150, "jobs": 1}


def levels(name, *names):
    """A model of the easy condition, whose error in block b is the sum of the first b parameters' effects:
    the first sets the level, and each later one shifts every block from its own on. One called idle does
    nothing."""

    def advance(learners, state, trials):
        block = (trials.first + np.arange(len(trials.label)))[:, None] // 8
        error = sum(learners.params[x] * (block >= i) for i, x in enumerate(names) if x != "idle").clip(0, 1)
        first = np.where(trials.stimulus[:, 0] == code, 1 - error, error)
        return np.stack([first, 1 - first], axis=1), np.full(trials.stimulus.shape, 1 / 3)

    code = int(EASY["dim1"].iloc[0])  # the first category met is that of the first stimulus
    ranges = [fitkit.Parameter(x, *((-0.3, 0.3) if i else (0.05, 0.7))) for i, x in enumerate(names)]
    return fitkit.Model(name, parameters=lambda *_: ranges, start=lambda _: {}, advance=advance)


EASY = made_up_trials(people=30).query("condition == 'easy'")
BY_BLOCK = (EASY["response"] != EASY["category"]).groupby([EASY["subject"], EASY["block"]]).mean().unstack()


@pytest.fixture(scope="module")
def nested():
    models = [levels("flat", "a"), levels("idler", "a", "idle"), levels("saturated", "a", "b", "c", "d")]
    return fitkit.compare(EASY, models, **ERRORS | {"budget": 600})


def test_the_price_of_a_linear_model_is_the_covariance_penalty(nested):
    covariance, prices = BY_BLOCK.cov().to_numpy() / len(BY_BLOCK), nested.table.set_index("model")["penalty"]
    assert prices["flat"] == pytest.approx(2 * covariance.sum() / 4, rel=0.1)
    assert prices["saturated"] == pytest.approx(2 * covariance.trace(), rel=0.1)
    assert prices["idler"] == pytest.approx(prices["flat"], rel=1e-3)


def test_an_estimates_interval_is_that_of_the_mean_that_it_is(nested):
    means = BY_BLOCK.mean(axis=1)
    low, high = stats.t.interval(0.9, len(means) - 1, means.mean(), means.sem())
    assert nested["flat"].intervals["a"] == pytest.approx((low, high), abs=0.05 * (high - low))
    assert nested["idler"].to_dict()["intervals"]["idle"] is None


def test_a_model_that_misses_is_inadequate_and_the_misses_are_named(nested):
    ranking = {row["model"]: row for row in nested.to_dict()["ranking"]}
    assert list(ranking["flat"]) == [
        "model",
        "sse",
        "penalty",
        "expected_sse",
        "low",
        "high",
        "verdict",
        "adequate",
        "missed",
        "close",
        "borderline",
    ]
    assert [(ranking[x]["adequate"], ranking[x]["verdict"]) for x in ("saturated", "flat")] == [
        (True, "best"),
        (False, "worse"),
    ]
    assert "Its lead is beyond sampling error. It fits well." in said(nested)
    alone = fitkit.compare(EASY, [levels("flat", "a")], **ERRORS)
    assert "Its misfit is beyond sampling error" in said(alone)
    assert "misses the error curves of easy" in said(alone)


@pytest.mark.parametrize(
    ("ratio", "adequate", "word"),
    [(0.8, True, "yes"), (0.95, True, "close"), (1.1, False, "close"), (1.2, False, "no")],
)
def test_adequacy_at_its_limit_is_worded_as_a_close_call(monkeypatch, ratio, adequate, word):
    monkeypatch.setattr("fitkit.analyses.group.ranking.relative_misfits", lambda _: {"error": ratio})
    result = fitkit.compare(EASY, [levels("flat", "a")], **ERRORS)
    assert result.table[["adequate", "borderline"]].iloc[0].tolist() == [adequate, word == "close"]
    assert ("is a close call" in said(result)) == (word == "close")
    assert ("was at the edge of it" in result.save("run").read_text("utf-8")) == (word == "close")


def test_parameters_that_trade_are_not_determined():
    def advance(learners, state, trials):
        both = learners.params | {"a": learners.params["a"] + learners.params["b"]}
        return levels("flat", "a").advance(replace(learners, params=both), state, trials)

    fit = fitkit.fit(replace(levels("sum", "a", "b"), advance=advance), EASY, **ERRORS).to_dict()
    assert (fit["intervals"], fit["trades"]) == ({"a": None, "b": None}, {"a": ["b"], "b": ["a"]})


def test_an_estimate_is_withheld_if_it_trades_with_one_that_is_not_determined():
    model = levels("step", "a", "b")
    wide = fitkit.fit(model, EASY, bounds={"b": (-0.9, 0.9)}, **ERRORS).to_dict()
    assert all(wide["intervals"].values()) and wide["trades"]["a"] == ["b"]
    narrow = fitkit.fit(model, EASY, bounds={"b": wide["intervals"]["b"]}, **ERRORS).to_dict()
    assert (narrow["intervals"], narrow["untrusted"]) == ({"a": None, "b": None}, ["a", "b"])


def test_a_flexible_model_with_the_lower_sse_can_lose():
    rng = np.random.default_rng(3)
    guessed = EASY.assign(
        response=EASY["category"].mask(
            rng.random(len(EASY)) < 0.3, EASY["category"].map({"A": "B", "B": "A"})
        )
    )
    result = fitkit.compare(
        guessed, [levels("flat", "a"), levels("saturated", "a", "b", "c", "d")], **ERRORS | {"budget": 600}
    )
    assert ([fit.model for fit in result.fits], list(result.table["model"])) == (
        ["saturated", "flat"],
        ["flat", "saturated"],
    )
    assert "by misfit alone, saturated would lead" in result.save("run").read_text("utf-8")


def test_the_winner_is_tried_without_each_condition(trials):
    def good_at(condition):
        return toy(f"good{condition}", lambda learners, p: np.where(learners.condition == condition, p, 0.5))

    result = fitkit.compare(trials, [good_at(0), good_at(1)], set={"rate": 0.6}, **ERRORS)
    leaders = result.tables["robustness"].query("rank == 1").set_index("change")["model"]
    assert (leaders["without the condition hard"], leaders["without the condition easy"]) == (
        "good0",
        "good1",
    )
    assert f"can change: {result.table['model'][1]} leads without" in result.save("run").read_text("utf-8")
    assert "leads" not in said(result)


def test_a_condition_with_one_person_gives_no_certainty():
    table = made_up_trials(people=20).query("condition == 'easy' or subject == 'h1'")
    result = fitkit.compare(
        table, [toy(), toy("chance", lambda _, p: 0 * p + 0.5)], set={"rate": 0.6}, **ERRORS
    )
    second = result.to_dict()["ranking"][1]
    assert (second["low"], second["verdict"], second["adequate"]) == (None, "uncertain", None)
    assert "too few people in hard" in said(result)


def test_the_bundled_floor_is_the_peoples_whichever_model_is_compared():
    one, other = (
        fitkit.compare("rehder2005", "alcove", set=ALCOVE | LINK | {"c": c}, alike=True, learners=1)
        for c in (1, 6)
    )
    assert one.noise_floor == other.noise_floor
    assert 1.15 < one.noise_floor["total"] < 1.40
    assert one.to_dict()["intervals_from"] == "people"


def test_figures_with_their_covariance_give_the_interval_of_the_trials():
    table = made_up_trials(people=12)
    summary = fitkit.summarize(table)
    design = table[["condition", "dim1", "dim2", "dim3", "category"]].drop_duplicates()
    text = '[data]\nfiles = "curves.csv"\n[design]\nfile = "design.csv"\n[sample]\nsampling = "sampling.csv"'
    figures = study(text, curves=summary.curves, sampling=summary.sampling, design=design)
    given = {
        "set": {"c": 2, "lambda_a": 0.1, "lambda_w": 0.1} | LINK,
        "targets": ["error", "viewing"],
        "learners": 1,
    }
    one, other = (fitkit.compare(x, "alcove[phi=1],alcove[phi=4]", **given) for x in (table, figures))
    assert other.noise_floor["total"] == pytest.approx(one.noise_floor["total"], rel=0.01)
    widths = [x.table["high"][1] - x.table["low"][1] for x in (one, other)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


@pytest.mark.parametrize(("column", "value"), [("sd", 0.2), ("Error SE", 0.2 / 40**0.5), (None, None)])
def test_a_papers_table_gets_an_approximation_that_uses_its_spreads(column, value):
    shutil.copy(BUNDLED / "nosofsky1994" / "design.csv", ".")
    curves = pd.read_csv(BUNDLED / "nosofsky1994" / "curves.csv").assign(**{column: value} if column else {})
    paper = study(
        '[data]\nfiles = "curves.csv"\n[design]\nfile = "design.csv"\nshuffle = [[2]]', curves=curves
    )
    result, exact = (fitkit.compare(x, "alcove", set=ALCOVE, learners=1) for x in (paper, "nosofsky1994"))
    if column:
        assert result.noise_floor["total"] == pytest.approx(len(curves) * 0.2**2 / 40, rel=0.05)
    else:
        assert 1 / 1.5 < result.noise_floor["total"] / exact.noise_floor["total"] < 1.5
    assert "Sampling error is approximate" in said(result)


def test_curves_without_n_are_ranked_by_sse_with_no_verdict():
    shutil.copy(BUNDLED / "nosofsky1994" / "design.csv", ".")
    curves = pd.read_csv(BUNDLED / "nosofsky1994" / "curves.csv").drop(columns="n")
    paper = study('[data]\nfiles = "curves.csv"\n[design]\nfile = "design.csv"', curves=curves)
    result = fitkit.compare(paper, "alcove,alcove[phi=0.1]", set=ALCOVE, learners=1, jobs=1, out="run")
    assert [(x["penalty"], x["verdict"]) for x in result.to_dict()["ranking"]] == [
        (None, "best"),
        (None, "uncertain"),
    ]


def test_many_rivals_widen_an_interval_as_dunnetts_table_says():
    luck = np.random.default_rng(0).standard_normal((20_000, 5))
    assert for_choosing(luck[:, :2], 1) == 1
    assert 1.645 * for_choosing(luck, 1) == pytest.approx(2.16, abs=0.03)


def test_bounded_least_squares_agrees_with_scipy():
    rng = np.random.default_rng(0)
    matrix, targets = (
        rng.standard_normal((30, 5)) @ np.diag([9, 3, 1, 0.2, 0.01]),
        rng.standard_normal((20, 30)),
    )
    matrix[:, 1] += matrix[:, 0]
    low, high = np.array([-0.5, 0, -0.1, -0.5, -0.9]), np.array([0.5, 1, 0.9, 0.5, 0.1])
    exact = np.array([lsq_linear(matrix, x, (low, high), "bvls").x for x in targets])
    np.testing.assert_allclose(
        bounded_least_squares(matrix, targets, low, high) @ matrix.T, exact @ matrix.T, atol=2e-3
    )


@pytest.mark.parametrize("per_subject", [False, True])
def test_recovery_never_screens_the_points_that_gave_the_truth(trials, per_subject):
    given = {"per_subject": True, "n": 2} if per_subject else {"cohorts": 3}
    result = fitkit.recover(trials, [toy()], **given, **QUICK | {"budget": 4})
    values = result.tables["recovery_values"]
    assert len(values) > 10 and (values["true"] != values["recovered"]).all()
