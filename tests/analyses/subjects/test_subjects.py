import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy import special, stats

import fitkit
from fitkit.analyses.subjects import scoring
from fitkit.fitting.selection import select
from tests.examples import ALCOVE, LINK, VIEWS, said, steady, study, toy

QUICK = {"budget": 400, "learners": 16, "jobs": 1}


def test_selection_has_the_closed_form_where_everyone_is_certain():
    result = select(np.array([[0, -500]] * 7 + [[-500, 0]] * 2))
    risk = 0.5**9 / (0.5**9 + special.beta(8, 3))
    assert result.frequency == pytest.approx([8 / 11, 3 / 11])
    assert result.risk == pytest.approx(risk)
    assert result.protected[0] == pytest.approx(stats.beta.sf(0.5, 8, 3) * (1 - risk) + risk / 2)


def test_selection_agrees_with_groupbmc():
    """The figures are those of the package groupBMC 1.0, whose prior is 1 over the number of models."""
    result = select(np.sin(np.arange(36.0).reshape(12, 3) ** 2) * 3 + [0.9, 0, 0], prior=1 / 3)
    assert result.frequency == pytest.approx([0.501081, 0.146047, 0.352872], abs=1e-5)
    assert result.protected == pytest.approx([0.368046, 0.304829, 0.327125], abs=1e-5)


def test_the_fit_is_the_maximum_and_the_criteria_follow(trials):
    one = trials.query("subject == 'h1'")
    fit, guess = fitkit.per_subject(one, [toy()], set={"lapse": 0.1}, targets=["error"]).table.to_dict(
        "records"
    )
    grid = [
        fitkit.per_subject(one, [toy()], set={"lapse": 0.1, "rate": rate}, targets=["error"]).table["loglik"][
            0
        ]
        for rate in np.linspace(0.1, 1, 19)
    ]
    assert max(grid) - 1e-6 < fit["loglik"] < max(grid) + 0.02
    assert (fit["aic"], fit["bic"]) == pytest.approx((2 - 2 * fit["loglik"], np.log(32) - 2 * fit["loglik"]))
    assert (guess["model"], guess["bic"]) == ("guessing", pytest.approx(64 * np.log(2)))


def test_a_likelihood_made_of_steps_is_not_left_to_its_slopes():
    def step(learners, state, trial):
        says_a = (trial.stimulus[0] > learners.params["x"]) & (trial.stimulus[1] > learners.params["y"])
        return np.array([says_a, ~says_a], float), np.ones_like(trial.stimulus)

    corner = fitkit.Model.from_step("corner", [fitkit.Parameter(x, 0, 1) for x in "xy"], lambda _: {}, step)
    x, y = np.random.default_rng(0).random((2, 120))
    answer = np.where((x > 0.3) & (y > 0.4), "A", "B")
    rows = {"subject": 1, "dim1": x, "dim2": y, "category": np.where(x > 0.5, "A", "B"), "response": answer}
    table = fitkit.per_subject(pd.DataFrame(rows), [corner], guessing=False).table
    assert table["loglik"].item() == pytest.approx(120 * np.log(1 - 0.001 / 2), abs=0.01)


@pytest.mark.slow
def test_odd_people_are_flagged_and_nobody_affects_anybody_else(trials):
    trials.loc[trials["subject"] == "e1", "response"] = trials["category"]
    trials.loc[trials["subject"] == "e2", "response"] = None
    trials.loc[trials["subject"] == "h1", VIEWS] = np.nan
    trials = trials.query("subject != 'e3' or trial < 4")
    data = fitkit.load(trials, accept=["never-answered"])
    result = fitkit.per_subject(data, "alcove,alcove-csl", out="run", **QUICK)
    table = result.table.set_index(["model", "subject"])
    assert table.loc["alcove", "flags"].str.split(";").str[0].tolist() == [
        "no errors",
        "no responses",
        "few trials",
        "",
        "",
        "",
    ]
    assert table.loc["alcove", "free_parameters"].tolist() == [11, 11, 11, 5, 11, 11]
    assert "Of 4, " in said(result)
    assert not re.search(
        r"\bnan\b", BeautifulSoup(Path("run/subjects.html").read_bytes(), "html.parser").text
    )

    fewer = trials.query("condition == 'hard'").sort_values(["subject", "trial"], ascending=[False, True])
    fewer = study(f"[stimuli]\ncategories = {list(data.categories)}", fewer)
    again = fitkit.per_subject(fewer, "alcove,alcove-csl", **QUICK | {"jobs": 2}).table.set_index(
        ["model", "subject"]
    )
    pd.testing.assert_frame_equal(again, table.loc[again.index], check_exact=True, check_like=True)


def test_one_persons_conditions_share_parameters(trials):
    values = ALCOVE | LINK | {"lapse": 0.1, "view_precision": 9}
    apart = fitkit.per_subject(trials, "alcove", guessing=False, set=values, alike=True).table
    joined = fitkit.per_subject(
        trials.assign(subject=trials["subject"].str[1]), "alcove", guessing=False, set=values, alike=True
    ).table
    assert joined["condition"].tolist() == ["easy + hard"] * 3
    assert joined["loglik"].to_numpy() == pytest.approx(apart["loglik"].to_numpy().reshape(2, 3).sum(axis=0))


def test_held_out_blocks_are_scored_from_a_fit_to_the_earlier_ones(trials):
    one, options = trials.query("subject == 'h1'"), {"guessing": False, **QUICK}
    row = fitkit.per_subject(one, "alcove", holdout_blocks=1, **options).table.iloc[0]
    earlier = fitkit.per_subject(one.query("block < 4"), "alcove", **options).table.iloc[0]
    whole = fitkit.per_subject(one, "alcove", set=dict(earlier["c":"view_salience.dim3"])).table.iloc[0]
    assert row["held_out_loglik"] == pytest.approx(whole["loglik"] - earlier["loglik"])


def test_a_degenerate_filter_is_enlarged_or_else_flagged(trials, monkeypatch):
    values = {
        "c": 8,
        "phi": 30,
        "t0": 1,
        "nu": 0.001,
        "w_max": 3,
        "moves": 1,
        "lapse": 0,
        "view_precision": 1000,
    } | LINK
    one = trials.query("subject == 'h1'")
    assert (
        fitkit.per_subject(one, "alcove-csl", set=values, alike=True, learners=4).table["flags"][0] == ""
    )  # enlarged
    monkeypatch.setattr(scoring, "EFFORTS", (10,))
    result = fitkit.per_subject(one, "alcove-csl", set=values, alike=True, learners=4)
    assert "degenerate filter" in result.table["flags"][0]
    assert "Raise --learners" in result.warnings[0]
    assert result.table["loglik_doubt"][0] > 0


def test_nobody_gets_a_best_model_that_a_degenerate_filter_could_overturn(trials):
    record = fitkit.per_subject(trials, toy(), targets=["error"], set={"rate": 0.5, "lapse": 0.1})._record
    table = record.table.assign(bic=[30.0, 20] * 6, loglik_doubt=[6.0, 0] * 2 + [4.0, 0] * 4)
    result = fitkit.SubjectFits(record.model_copy(update={"table": table}))
    assert result.selection["best_by_bic"].sum() == 4
    assert "This leaves out 2 participants" in said(result)


def test_the_first_category_is_the_same_for_everyone_on_every_route(trials):
    assert trials.groupby("subject")["category"].first().nunique() == 2
    first, values = fitkit.load(trials).categories[0], {"p": 0.7, "lapse": 0}
    table = fitkit.per_subject(
        trials, steady(), guessing=False, set=values, alike=True, targets=["error"]
    ).table
    expected = np.log((trials["response"] == first).map({True: 0.7, False: 0.3})).groupby(trials["subject"])
    assert table["loglik"].tolist() == pytest.approx(expected.sum().tolist())
    assert fitkit.predict(steady(), trials, set={"p": 0.7})[f"p_{first}"].tolist() == pytest.approx(
        [0.7] * 192
    )
    design = fitkit.design("shepard", 1)
    for seed in range(6):
        simulated = fitkit.simulate(steady(), design, 1, set={"p": 0.7}, seed=seed)
        assert fitkit.load(simulated).categories == design.categories


def test_the_table_of_trials_keeps_the_users_numbers_and_order(trials):
    trials = trials.assign(
        subject=trials["subject"].str[1], block=trials["block"] - 1, trial=trials["trial"] - 1
    )
    trials = trials.sort_values(["subject", "condition", "trial"], ascending=[False, False, True])
    rows = fitkit.per_subject(
        trials, toy(), guessing=False, set={"rate": 0.5, "lapse": 0.1}, budget=20
    ).trials
    keys = ["subject", "condition", "block", "trial"]
    assert rows[keys].to_numpy().tolist() == trials[keys].to_numpy().tolist()
    assert rows["correct"].tolist() == (trials["category"] == trials["response"]).tolist()
    assert rows["trial_number"].tolist() == (trials["trial"] + 1).tolist()
    assert not set(VIEWS) & set(rows)


@pytest.mark.slow
def test_the_commands(cli, trials):
    trials.to_csv("trials.csv", index=False)
    command = "fit trials.csv --model alcove --per-subject --budget 300 --jobs 1 --json"
    first, again = cli(command), cli(command)
    assert (first.json, "Making" in first.err, "Making" in again.err) == (again.json, True, False)
    assert pd.read_csv("runs/trials/subjects.csv")["subject"].tolist() == list(trials["subject"].unique())
    for source in ("trials.csv --at fitted", "redundant"):
        ran = cli(
            f"recover {source} --models alcove,alcove[lambda_a=0] --per-subject -n 2 --budget 300 --jobs 1"
        )
        assert (ran.status, "simulated participants" in " ".join(ran.out.split())) == (0, True), ran.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("rehder2005 --per-subject", "Use rehder2005-trials"),
        ("trials.csv --holdout-blocks 1", "needs --per-subject"),
        ("trials.csv --per-subject --cv 2", "does not go with"),
        ("trials.csv --per-subject --holdout-blocks 4", "would leave nobody"),
    ],
)
def test_refusals(cli, trials, command, message):
    trials.to_csv("trials.csv", index=False)
    ran = cli(f"compare {command}")
    assert (ran.status, message in ran.err) == (2, True)
