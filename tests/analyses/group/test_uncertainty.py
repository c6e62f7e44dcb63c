import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from joblib import Parallel, delayed
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.tsa.stattools import acf

import fitkit
from fitkit.analyses.group.uncertainty.heldout import folds
from fitkit.data.subsets import resampled
from tests.examples import LINK, QUICK, toy


def visible(folder="run"):
    return BeautifulSoup(Path(folder, "report.html").read_text("utf-8"), "html.parser").body.text


def test_the_interval_is_that_of_a_mean_when_the_difference_is_one(trials):
    """With error curves alone, the difference in SSE is a sum over conditions of means over people."""

    result = fitkit.compare(
        trials,
        "alcove[phi=1],alcove[phi=4]",
        set={"c": 2, "lambda_a": 0.1, "lambda_w": 0.1},
        targets=["error"],
        learners=1,
    )
    best, other = (fit.curves.set_index(["condition", "block"])["error_model"] for fit in result.fits)
    wrong = (trials["response"] != trials["category"]).groupby(
        [trials[x] for x in ("condition", "block", "subject")]
    )
    scores = (2 * wrong.mean().mul(other - best)).groupby(["condition", "subject"]).sum().groupby("condition")
    shares = scores.var() / scores.size()
    se, freedom = (
        np.sqrt(shares.sum()),
        shares.sum() ** 2 / (shares**2 / (scores.size() - 1)).sum(),
    )  # Welch's
    row = result.table.iloc[1]
    assert (row["high"] - row["low"]) / 2 == pytest.approx(stats.t.ppf(0.95, freedom) * se, rel=0.08)
    floor = (wrong.mean().groupby(["condition", "block"]).sem() ** 2).sum()
    assert result.noise_floor["total"] == pytest.approx(floor, rel=0.08)


@pytest.mark.long
def test_small_calibration():
    def outcome(n, seed):
        cohort = fitkit.simulate("alcove-ria[evenness=1]", "redundant", n, seed=seed)
        models = ["alcove-ria[evenness=1]", "alcove[phi=3]"]
        values = {"c": 4, "phi": 2, "lambda_a": 0.1, "lambda_w": 0.15} | LINK
        result = fitkit.compare(cohort, models, set=values, alike=True, learners=1, seed=seed, jobs=1)
        (true, rival), second = (result[x] for x in models), result.table.iloc[1]
        rejected = [fit.individuals["p_holm"].min() < 0.05 for fit in (true, rival)]
        return rival.sse - true.sse, (second["high"] - second["low"]) / 2, *rejected

    population = outcome(1000, 99)[0]
    difference, margin, true, rival = np.array([outcome(30, seed) for seed in range(12)]).T
    assert (abs(difference - population) <= margin).sum() >= 9
    assert 0.5 < margin.mean() / (1.7 * difference.std()) < 2
    assert (true.sum() <= 2, rival.sum()) == (True, 12)


def test_resampling_keeps_subjects_whole_and_groups_their_size(trials):
    data = fitkit.load(
        pd.concat([trials, trials[trials["condition"] == "easy"].assign(condition="again")]),
        accept=["copied-session"],
    )
    for sample in resampled(data, 20, np.random.default_rng(0)):
        assert np.bincount(data.condition[sample]).tolist() == np.bincount(data.condition).tolist()
        drawn = {
            name: sorted(data.subjects[i] for i in sample if data.condition[i] == c)
            for c, name in enumerate(data.conditions)
        }
        assert drawn["easy"] == drawn["again"]


def test_no_held_out_person_influences_the_fit_that_predicts_them(trials):
    data = fitkit.load(trials)
    held = trials["subject"].isin([data.subjects[i] for i in folds(data, 2, 0)[0][1]])
    changed = trials.copy()
    changed.loc[held, "response"] = "A"
    changed.loc[held, "view_dim1"] *= np.arange(held.sum()) % 7
    before, after = (
        fitkit.compare(x, [toy()], cv=2, **QUICK).tables["held_out_fits"].set_index("fold")
        for x in (trials, changed)
    )
    fitted = ["fitted_sse", "rate", *LINK]
    assert before.loc[1, fitted].equals(after.loc[1, fitted])
    assert before.loc[1, "sse"] != after.loc[1, "sse"]
    assert before.loc[2, "fitted_sse"] != after.loc[2, "fitted_sse"]


def test_every_refit_reaches_the_report_and_its_tables(trials):
    asked = {"cv": 2, "holdout": "hard", "bootstrap": 3, "profile": True}
    result = fitkit.compare(trials, [toy()], set=LINK, alike=True, out="run", **asked, **QUICK)
    assert result.tables["held_out"]["held_out"].tolist() == ["people", "condition hard"]
    profile, interval = result.tables["profiles"], result.tables["parameter_intervals"].iloc[0]
    assert profile["ruled_out"].any() and not profile["ruled_out"].all()
    assert interval["low"] < interval["high"]
    files = {path.name for path in Path("run/tables").iterdir()}
    assert {x for x in files if x.endswith(".csv")} == {f"{name}.csv" for name in result.tables}
    assert {"ranking.tex", "parameters.tex", "held_out.tex"} <= files
    assert "cross-validated in 2 folds" in visible()


def test_refits_that_all_stop_at_one_point_give_no_interval(trials):
    result = fitkit.compare(trials, [toy()], targets="error", bootstrap=2, budget=1, learners=8)
    assert result.tables["parameter_intervals"][["low", "high"]].isna().all(axis=None)
    assert "not determined" in repr(result)


@pytest.mark.parametrize(
    ("source", "flag", "message"),
    [
        ("easy.csv", "--cv 50", "at most the people in the smallest condition"),
        ("easy.csv", "--holdout easy", "has only one"),
        ("easy.csv", "--holdout esay", "Did you mean 'easy'"),
        ("rehder2005", "--cv 2", "group-level figures"),
        ("rehder2005", "--bootstrap 1", "from 2 to"),
    ],
)
def test_what_cannot_be_held_out_is_refused_before_fitting(cli, trials, source, flag, message):
    trials[trials["condition"] == "easy"].to_csv("easy.csv", index=False)
    ran = cli(f"compare {source} {flag}")
    assert (ran.status, message in ran.err, "Fitting" in ran.err) == (2, True, False)


@pytest.mark.parametrize("people", [1, 2, 6])
@pytest.mark.slow
def test_few_people_without_variance_leave_no_nan(trials, people):
    perfect = trials[trials["subject"].isin(trials["subject"].unique()[:people])].assign(
        response=lambda x: x["category"], view_dim1=1, view_dim2=1, view_dim3=1
    )
    perfect = fitkit.load(perfect, accept=["no-errors"])
    result = fitkit.compare(
        perfect, [toy(), toy("other")], set={"rate": 0.3} | LINK, alike=True, learners=1, out="run"
    )
    assert not re.search(r"\b(nan|NaN|inf|None)\b(?!\.)", visible())
    assert ("too few people" in result.finding) == (people < 6)


@pytest.mark.long
def test_recovery_finds_models_and_parameters(cli):
    ran = cli(
        "recover redundant --models alcove[lambda_a=0],alcove[lambda_a=0.5] -n 5,40 --cohorts 4 --budget 40"
        " --learners 8 --set c=4 --set phi=3 --targets error,viewing"
        " --bounds lambda_w=0.02:0.3 --jobs 1 --json",
        *(f"--set={name}={value}" for name, value in LINK.items()),
    )
    assert "fits to simulated people" in ran.err
    assert [row["first"] for row in ran.json["models"] if row["n"] == 40] == [1, 1]
    assert [row["error"] < 0.15 for row in ran.json["parameters"] if row["n"] == 40] == [True, True]
    assert "Every participant here is simulated" in Path(ran.json["report"]).read_text("utf-8")


def test_joblib_still_works_after_a_parallel_fit(trials):
    fitkit.fit(toy(), trials, **QUICK | {"jobs": 2})
    assert Parallel(2)(delayed(abs)(x) for x in (-1, -2)) == [1, 2]


def test_too_few_people_for_an_interval_give_no_clear_win(trials):
    models = [toy(), toy("chance", lambda learners, p: 0 * p + 0.5)]
    table = fitkit.recover(trials, models, n=2, cohorts=1, at="sampled", truth={"rate": 0.9}, **QUICK).table
    assert (table["first"][0], table["clear"].sum(), table["misled"].sum()) == (1, 0, 0)


def test_holm_and_autocorrelation_match_statsmodels():
    result = fitkit.compare("rehder2005", "alcove-ria", **QUICK)
    rows, tables = result.fits[0].individuals, result.tables
    assert rows["p_holm"].nunique() > 2
    assert rows["p_holm"].tolist() == pytest.approx(multipletests(rows["p"], method="holm")[1])
    lags = tables["autocorrelation"].set_index(["condition", "measure"])["autocorrelation"]
    curves = tables["residuals"].groupby(["condition", "measure"])["residual"]
    assert len(lags) and lags.to_dict() == pytest.approx({x: acf(curves.get_group(x))[1] for x in lags.index})
