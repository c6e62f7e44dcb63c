import logging
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

import fitkit
from fitkit.analyses.group import problem
from fitkit.models.registry import MODELS
from tests.examples import ALCOVE, LINK, QUICK, study, toy


@pytest.mark.long
def test_auto_reaches_the_best_known_fit():
    result = fitkit.fit("alcove", "nosofsky1994", seed=1, jobs=1)
    assert result.sse <= 0.143
    assert result.to_dict()["starts_agreeing"] >= 2


@pytest.mark.long
def test_simulated_data_are_fitted_as_well_as_by_the_truth():
    truth = {"c": 4, "phi": 2.5, "lambda_a": 0.05, "lambda_w": 0.06}
    data = fitkit.simulate("alcove", study('[design]\nname = "shepard"\nblocks = 10'), 16, set=truth)
    fitted, true = (
        fitkit.fit("alcove", data, targets=["error"], learners=48, jobs=1, set=x) for x in ({}, truth)
    )
    assert fitted.sse <= true.sse


@pytest.mark.parametrize("optimizer", ["auto", "vfsa", "cmaes", "tpe"])
def test_every_optimizer_keeps_its_budget_and_finds_the_minimum(optimizer, trials):
    objective = fitkit.Objective(toy(), trials, targets=["error"], learners=3)
    lowest = min(objective([rate]) for rate in np.geomspace(0.01, 1, 60))
    result = fitkit.fit(toy(), trials, targets=["error"], optimizer=optimizer, budget=160, learners=3, jobs=1)
    assert result.evaluations == 160
    assert result.sse == pytest.approx(lowest, rel=0.01)


@pytest.mark.parametrize("budget", [1, 2, 5, 33])
def test_saved_parameters_give_the_saved_score(trials, budget):
    result = fitkit.fit("alcove", trials, **QUICK | {"budget": budget})
    again = fitkit.fit("alcove", trials, set=result.params, learners=QUICK["learners"])
    assert (again.sse, again.evaluations, again.warnings) == (
        result.sse,
        0,
        [x for x in result.warnings if "chance" in x],
    )
    assert result.evaluations == budget
    assert sum("budget ran out" in warning for warning in result.warnings) == 1


def test_jobs_do_not_change_the_result(trials):
    one, two = (fitkit.fit("alcove-ria", trials, budget=250, learners=8, jobs=jobs) for jobs in (1, 2))
    assert one.to_dict(full=True) == two.to_dict(full=True)


def test_fixed_and_free_parameters_are_kept_apart(trials):
    one = fitkit.fit("alcove", trials, set={"c": 4, "phi": 2}, bounds={"lambda_w": (0.01, 0.5)}, **QUICK)
    other = fitkit.fit("alcove", trials, set={"phi": 2, "c": 4}, bounds={"lambda_w": (0.01, 0.5)}, **QUICK)
    assert one.to_dict() == other.to_dict()
    assert one.to_dict()["free"] == [
        "lambda_a",
        "lambda_w",
        *LINK,
        "view_salience.dim2",
        "view_salience.dim3",
        "view_habit",
        "lambda_w_spread",
    ]
    assert (one.params["c"], one.params["phi"]) == (4, 2)


def test_the_link_is_free_only_when_viewing_is_fitted(trials):
    result = fitkit.fit("alcove", trials, targets=["error"], **QUICK)
    assert list(result.params) == list(ALCOVE)
    assert list(result.parts) == ["error", "viewing", "individuals"]
    assert result.sse == result.parts["error"]


def test_the_score_is_the_weighted_sum_of_the_tables_residuals(trials):
    result = fitkit.fit(
        "alcove", study("[fit]\nweights = { viewing = 3 }", trials), set=ALCOVE | LINK, alike=True
    )
    curves, people, facts = result.curves, result.individuals, result.to_dict()

    def squares(table, pattern):
        columns = table.filter(regex=pattern).columns
        return ((table[columns].to_numpy() - table[columns + "_model"].to_numpy()) ** 2).sum()

    parts = {
        "error": squares(curves, "^error$"),
        "viewing": squares(curves, r"^view_dim\d$"),
        "individuals": squares(people, r"^p\d0$"),
    }
    assert result.parts == pytest.approx(parts)
    assert result.sse == pytest.approx(parts["error"] + 3 * parts["viewing"] + parts["individuals"])
    assert facts["rmsd"]["error"] == pytest.approx(np.sqrt(parts["error"] / 8))
    assert facts["r2"]["error"] == pytest.approx(1 - parts["error"] / (7 * curves["error"].var()))


def test_the_standard_error_is_the_scatter_between_seeds(trials):
    values = ALCOVE | LINK | {"evenness": 1}
    fits = [
        fitkit.fit("alcove-ria", trials, set=values, alike=True, learners=1, seed=seed) for seed in range(16)
    ]
    assert 0.6 < np.std([x.sse for x in fits], ddof=1) / np.mean([x.sse_se for x in fits]) < 1.6


@pytest.mark.long
def test_swapping_the_labels_changes_nothing(trials):
    swapped = trials.replace({"A": "B", "B": "A"})
    assert (
        fitkit.fit("alcove-csl", trials, **QUICK).to_dict()
        == fitkit.fit("alcove-csl", swapped, **QUICK).to_dict()
    )


def test_a_fit_that_learned_nothing_says_so():
    idle = fitkit.fit("alcove", "nosofsky1994", set=ALCOVE | {"lambda_a": 1e-4, "lambda_w": 1e-4}, learners=1)
    assert "no better than chance" in idle.warnings[0]


def test_an_estimate_at_a_bound_is_pointed_out(trials):
    result = fitkit.fit(toy(), trials, bounds={"rate": (0.01, 0.05)}, targets=["error"], learners=3, jobs=1)
    assert any("bound: rate = 0.05" in warning for warning in result.warnings)


@pytest.mark.parametrize("optimizer", ["auto", "vfsa", "cmaes"])
def test_failures_never_win_and_are_warned_of_once(optimizer, caplog):
    def advance(learners, state, trials):
        p, attention = MODELS["alcove"].advance(learners, state, trials)
        return np.where(learners.params["c"] > 1, np.nan, p), attention

    model = replace(MODELS["alcove"], advance=advance)
    with caplog.at_level(logging.WARNING):
        result = fitkit.fit(model, "nosofsky1994", optimizer=optimizer, budget=200, learners=2, jobs=1)
    assert result.params["c"] <= 1
    assert sum("of 200 evaluations failed" in message for message in caplog.messages) == 1
    assert len(caplog.messages) <= 5
    with pytest.raises(fitkit.FitError, match="Every evaluation"):
        fitkit.fit(model, "nosofsky1994", bounds={"c": (2, 9)}, optimizer=optimizer, **QUICK)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"set": {"lamda_w": 0.1}}, "Did you mean 'lambda_w'"),
        ({"bounds": {"c": (5, 1)}}, "bounds of c"),
        ({"bounds": {"phi": (0, 1)}}, "bounds of phi.*log scale"),
        ({"set": {"c": -1}}, "c must be at least 0"),
        ({"set": {"c": "nan"}}, "c must be a finite"),
        ({"set": {"c": 1}, "bounds": {"c": (1, 2)}}, "both set and given bounds"),
        ({"vary": ["cc"]}, "Did you mean 'c'"),
        ({"targets": ["viewing"]}, "needs viewing times"),
        ({"optimizer": "best"}, "optimizer"),
        ({"budget": 0}, "budget"),
        ({"learners": 100_000}, "Lower --learners"),
    ],
)
def test_bad_options_are_refused(arguments, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.fit("alcove", "nosofsky1994", **arguments)


def test_a_varied_parameter_spreads_people_out():
    fits = [
        fitkit.fit(
            "alcove", "nosofsky1994", set=ALCOVE | {"lambda_w_spread": x}, vary=["lambda_w"], learners=1
        )
        for x in (0, 1)
    ]
    assert fits[0].sse == fitkit.fit("alcove", "nosofsky1994", set=ALCOVE, learners=1).sse
    assert (fits[1].individuals["sd_model"] > fits[0].individuals["sd_model"]).all()
    assert "c_spread" in [x.name for x in fitkit.Objective("alcove", "nosofsky1994", vary=["c"]).parameters]


def test_a_fit_cannot_be_changed(trials):
    result = fitkit.fit(toy(), trials, set={"rate": 0.5} | LINK, alike=True, learners=1)
    result.params["rate"] = result.to_dict()["params"]["rate"] = 9
    assert result.params["rate"] == 0.5
    with pytest.raises(FrozenInstanceError):
        result.sse = 0


def test_the_objective_repeats_itself_and_takes_a_dict_or_a_vector():
    one, other = (fitkit.Objective("alcove", "nosofsky1994", learners=100, seed=seed) for seed in (0, 1))
    assert one(ALCOVE) == one(list(ALCOVE.values())) == pytest.approx(0.142, abs=0.003)
    assert one(ALCOVE) != other(ALCOVE)
    assert len(one.residuals(ALCOVE)) == 6 * 16


def test_learners_that_do_not_fit_in_memory_are_the_same_learners(monkeypatch):
    def objective():
        return fitkit.Objective("alcove-ria", "rehder2005", learners=1500)

    kept = objective()
    monkeypatch.setattr(problem, "KEPT_BYTES", 10**8 // 4)
    partly = objective()
    assert 0 < len(partly._misfit.kept) < len(list(partly._misfit.batches())) == len(kept._misfit.kept)
    assert partly({}) == partly({}) == kept({})
