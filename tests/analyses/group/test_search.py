"""The search stops when its starts agree, says when they do not, and uses the fits of contained models."""

from dataclasses import replace

import numpy as np
import pytest

import fitkit
from fitkit.analyses.group.problem import build_problems
from fitkit.analyses.group.searching import plan, starts
from fitkit.models.registry import MODELS
from fitkit.options import Options
from tests.examples import LINK, QUICK, toy

EASY = {"targets": ["error"], "learners": 4, "jobs": 1}


def test_an_easy_surface_stops_early_and_a_larger_budget_changes_nothing(trials):
    fit, roomy = (
        fitkit.fit(toy(), trials, budget=budget, **EASY).to_dict(full=True) for budget in (None, 100_000)
    )
    assert (fit["starts_agreeing"], fit["search_doubt"], fit["cut_short"]) == (2, 0, False)
    assert (roomy["params"], roomy["evaluations"]) == (fit["params"], fit["evaluations"])
    assert fit["evaluations"] == 32 + 8 * 21 + 2 * 49  # the screening, the first stage and the last


def test_without_agreement_it_adds_starts_while_they_do_better_or_a_budget_lasts_and_says_so(
    trials, monkeypatch
):
    def fitted(budget):
        fixed = {"c": 3, "phi": 2, "lambda_a": 0.1}
        return fitkit.fit("alcove", trials, set=fixed, budget=budget, **EASY).to_dict(full=True)

    monkeypatch.setattr(starts.Point, "agrees_with", lambda self, best, share: self is best)
    fit, longer = fitted(None), fitted(1400)
    assert 2 < len(fit["starts"]) < len(longer["starts"])  # each further race adds one
    assert fit["search_doubt"] == fit["starts"][1] - fit["starts"][0] > 0
    assert "without agreement" in fit["warnings"][0]
    assert longer["evaluations"] <= 1400


def test_a_change_of_gaze_alone_runs_no_learner_again_and_gives_the_same_residuals(trials):
    runs, model = [], MODELS["alcove"]
    counted = replace(model, advance=lambda *given: runs.append(1) or model.advance(*given))
    (problem,) = build_problems([counted], fitkit.load(trials), Options())
    misfit, values = problem.misfit(8), problem.space.values({})
    misfit(values)
    for change, more in [({"view_power": 3, "view_habit": 1}, 0), ({"lambda_w_spread": 2}, 1), ({"c": 9}, 1)]:
        values, before = values | change, len(runs)
        residuals = misfit(values)
        assert len(runs) - before == more
        np.testing.assert_array_equal(residuals, problem.misfit(8)(values))


@pytest.mark.parametrize("optimizer", ["auto", "vfsa"])
@pytest.mark.parametrize(
    ("small", "large"), [("alcove", "alcove-ria"), ("alcove", "alcove[vary=c]"), ("alcove[c=3]", "alcove")]
)
def test_a_model_never_scores_worse_than_one_that_it_contains(trials, small, large, optimizer):
    def sses(seed, together):
        given = QUICK | {"budget": 6, "seed": seed, "set": LINK, "optimizer": optimizer}
        if together:
            result = fitkit.compare(trials, [large, small], **given)
            return result[large].sse - result[small].sse
        return fitkit.fit(large, trials, **given).sse - fitkit.fit(small, trials, **given).sse

    unlucky = next(seed for seed in range(30) if sses(seed, together=False) > 0)
    assert sses(unlucky, together=True) <= 0


def test_a_contained_fit_is_not_used_beyond_the_users_bounds(trials):
    result = fitkit.compare(trials, "alcove,alcove-ria", bounds={"evenness": (0.2, 0.3)}, **QUICK)
    assert 0.2 <= result["alcove-ria"].params["evenness"] <= 0.3


def test_a_bound_where_the_theory_ends_is_no_cause_for_a_warning():
    given = {"c": 3, "phi": 4, "lambda_a": 0.03, "lambda_w": 0.04, "view_power": 0.3, "view_floor": 0}
    fit = fitkit.fit("alcove", "rehder2005", set=given, alike=True, budget=60, learners=4, jobs=1)
    assert np.isclose(fit.params["view_lag"], 0, atol=0.1)
    assert not [warning for warning in fit.warnings if "bound" in warning]


@pytest.mark.parametrize("budget", [100, 200, 400])
def test_a_small_budget_is_spent_on_descents_though_some_stages_are_left_out(budget):
    stages = plan.RACE_WITH_DIFFERENCES.stages
    smaller = plan._scaled_down(stages, 10, budget, needed=plan.evaluations_in(stages, 10))
    shortest_descent = stages[-1]._replace(starts=1, rounds=2).evaluations(10)
    assert 0 <= budget - plan.evaluations_in(smaller, 10) < shortest_descent
