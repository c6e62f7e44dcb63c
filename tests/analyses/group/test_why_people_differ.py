"""Pace and habit in a group's fit, and the answer to why people differ. All the data are simulated."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import fitkit
from fitkit.analyses.group.causes import _shapley
from fitkit.analyses.group.record import CAUSE_COLUMNS, CAUSES
from fitkit.analyses.group.searching.predictive import sd_limits
from fitkit.analyses.group.why_people_differ import of_causes
from fitkit.measures.experiment import Experiment
from fitkit.models.registry import MODELS
from fitkit.options import Options
from fitkit.report.names import labels_of
from fitkit.simulation.cohort import Cohort
from tests.examples import LINK, made_up_trials, said, toy

SHARED = {"c": 2.5, "phi": 2.5, "lambda_a": 0.04, "lambda_w": 0.12, "lambda_w_spread": 0.9, "view_power": 3}
SHARED |= {"view_lag": 0, "view_floor": 0.03, "view_salience.dim2": 1, "view_salience.dim3": 1}
HABIT, ATTENTION = "alcove[view_habit=0.5]", "alcove-ria[evenness=0.5,view_habit=0]"


def free(model, source, **given):
    return [p.name for p in fitkit.Objective(model, source, learners=1, **given).parameters]


def test_the_ordinary_differences_are_fitted_only_with_individual_differences():
    ordinary = ["view_salience.dim2", "view_salience.dim3", "view_habit", "lambda_w_spread"]
    plain = free("alcove", "rehder2005", alike=True)
    assert free("alcove", "rehder2005") == [*plain, *ordinary]
    assert free("alcove", "rehder2005", targets=["error", "viewing"]) == plain
    assert free("alcove", "nosofsky1994") == ["c", "phi", "lambda_a", "lambda_w"]
    assert free("alcove", "nosofsky1994", targets=["error", "individuals"])[4:] == ["lambda_w_spread"]


def test_every_built_in_model_but_classit_names_its_pace():
    design = Experiment.of(fitkit.load("rehder2005"), Options()).design
    for name, model in MODELS.items():
        names = [p.name for p in model.parameters(design, {key: x[0] for key, x in model.settings.items()})]
        assert (model.pace in names) == (name != "classit")
    with pytest.raises(fitkit.InputError, match=r"The pace of toy.*Did you mean 'rate'"):
        free(toy(pace="rat"), made_up_trials())


def test_a_fit_is_scored_again_from_its_estimates(trials):
    fit = fitkit.fit(toy(pace="rate"), trials, budget=20, learners=2)
    again = fitkit.fit(toy(pace="rate"), trials, set=fit.params, learners=2)
    assert (again.sse, again.evaluations) == (fit.sse, 0) and "rate_spread" in fit.params


def test_a_fits_learners_cover_every_stratum_and_simulated_people_are_a_random_sample():
    experiment = Experiment.of(fitkit.load("rehder2005"), Options())
    strata = [
        (20 * Cohort.of(experiment, 20, 0, exactly=x).quantiles("pace")[:20]).astype(int)
        for x in (False, True)
    ]
    assert sorted(strata[0]) == list(range(20)) != sorted(strata[1])


def test_shapley_values_split_an_interaction_evenly():
    def variance(causes):
        return 2 * ("pace" in causes) + 1 * ("chance" in causes) + 4 * bool({"pace", "habit"} & causes)

    subsets = [frozenset(x for i, x in enumerate(CAUSES) if n >> i & 1) for n in range(16)]
    assert _shapley({x: variance(x) for x in subsets}) == pytest.approx([4, 2, 0, 1])


@pytest.mark.parametrize(("truth", "needed"), [(HABIT, False), (ATTENTION, True)])
@pytest.mark.long
def test_a_mechanism_is_needed_only_where_people_have_one(truth, needed):
    trials = fitkit.simulate(truth, "rehder2005", 18, set=SHARED)
    result = fitkit.compare(trials, [HABIT, ATTENTION], set=SHARED, learners=18, out="run")
    assert (result.table["model"][0], result.to_dict()["mechanism_needed"]) == (truth, needed)
    assert ("these models need randomness of their own" in said(result)) == needed
    assert ("clearly improves on ordinary differences in pace and habit" in said(result)) != needed
    assert "coupling" in result.table["missed"][1]

    causes = result.tables["causes"].set_index(["model", "measure"])
    assert causes[list(CAUSES)].sum(axis=1).to_numpy() == pytest.approx(1)
    assert causes.loc[(HABIT, "errors"), ["habit", "mechanism"]].tolist() == [0, 0]
    has_range = causes["pace_low"].notna().groupby("model").all()
    assert has_range.to_dict() == result.table.set_index("model")["verdict"].ne("worse").to_dict()
    assert (
        causes.loc[(HABIT, "viewing ratios"), "habit"]
        > 0.5
        < causes.loc[(ATTENTION, "viewing ratios"), "mechanism"]
    )
    real = result[truth].individuals.query("statistic == 'mean_error'")["sd_model"]
    assert causes.loc[(truth, "errors"), "sd"] == pytest.approx(np.sqrt((real**2).mean()), rel=0.1)
    page = BeautifulSoup(Path("run/report.html").read_bytes(), "html.parser")
    why = page.select_one("#why p").text
    assert re.search(r"spread in viewing dim. rather than dim. in type., \d+ to \d+% comes from", why)
    assert ("The mechanism is random initial attention" in why) == needed


def test_an_unfair_comparison_says_so_and_gives_no_answer(trials):
    models, fixed = [toy("paced", pace="rate"), toy("steady")], {"rate": 0.3} | LINK
    alike = fitkit.compare(trials, models, set=fixed, alike=True, learners=2)
    assert "any randomness gets the credit" in said(alike) and alike.to_dict()["mechanism_needed"] is None
    assert "as the pace of steady," in said(fitkit.compare(trials, models, set=fixed, budget=4, learners=2))


def test_a_mechanism_that_a_fit_turned_off_is_not_needed():
    trials = fitkit.simulate(HABIT, "rehder2005", 6, set=SHARED)
    result = fitkit.compare(
        trials, ["alcove", "alcove-ria"], set=SHARED | {"view_habit": 0.5}, budget=1, learners=6
    )
    assert result["alcove-ria"].params["evenness"] > 200
    assert result.to_dict()["mechanism_needed"] is False


def test_a_share_is_quoted_with_its_range_over_the_models_that_could_be_best(trials):
    models = [toy("one", pace="rate"), toy("two", pace="rate")]
    record = fitkit.compare(trials, models, set=LINK, budget=20, learners=4, jobs=1)._record
    ends = {
        "pace_low": [0.2, 0.7],
        "pace_high": [0.4, 0.9],
        "chance_low": [0.104, 0.15],
        "chance_high": 0.251,
    }
    table = pd.DataFrame({"model": ["one", "two"], "measure": "errors", "has_mechanism": False} | ends)
    table = table.reindex(columns=["model", *CAUSE_COLUMNS], fill_value=0)
    (both,) = of_causes(record.model_copy(update={"refits": {"causes": table}}), labels_of(["one", "two"]))
    assert both.endswith(", 10 to 26% comes from chance; the data do not tell how much comes from pace.")

    own = record.causes.query("measure == 'errors'")
    assert (own["pace_low"] <= own["pace"]).all() and (own["pace"] < own["pace_high"]).any()


def test_the_limits_on_sds_hold_99_cohorts_in_100_for_each_kind_of_measure(monkeypatch):
    monkeypatch.setattr("fitkit.analyses.group.searching.predictive.STRETCH", 1)
    rng, statistics = np.random.default_rng(0), ["mean_error", "late_a", "late_b", "ratio_a_b"]
    sds, fresh = (rng.standard_normal((2, 4000, 3, 4, 12)) * [[1], [2], [3], [4]]).std(axis=-1)
    limits = sd_limits(sds, np.ones((3, 4)), statistics)
    outside = (fresh < limits[..., 0]) | (fresh > limits[..., 1])
    assert [outside[..., kind].any(axis=(1, 2)).mean() for kind in ([0], [1, 2, 3])] == pytest.approx(
        [0.01, 0.01], abs=0.006
    )


def test_each_model_gets_a_verdict_on_its_spread_and_the_figure_marks_the_same_misses():
    trials = fitkit.simulate(HABIT, "rehder2005", 18, set=SHARED, seed=1)
    models = [HABIT, "alcove[view_habit=0]", "alcove[view_habit=1.5]"]
    result = fitkit.compare(trials, models, set=SHARED, learners=18, jobs=1)
    table = result.tables["spread"].set_index(["measure", "model"])
    assert table.loc["looking", "verdict"][models].tolist() == ["matches", "too little", "too much"]
    assert set(table.loc["errors", "verdict"]) == {"matches"}
    assert "It gives people’s spread in errors and in looking." in said(result)
    lines = [x for axes in result.plot("spread").axes for x in axes.lines]
    assert sum(len(x.get_xdata()) for x in lines if x.get_marker() == "*") == table["missed"].sum()
    assert set(result.tables["individuals"]["sd_model"]) <= {y for x in lines for y in x.get_ydata()}
