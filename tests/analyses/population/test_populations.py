"""Populations as a user meets them. All the data are simulated."""

import re
from dataclasses import replace
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from statsmodels.stats.proportion import proportion_confint

import fitkit
from fitkit.analyses.population import evidence, filters
from fitkit.analyses.population.fit import fit_populations
from tests.examples import ALCOVE, COIN, LINK, coin_trials, paired_coin_trials, said, study

QUICK = {"set": {"lapse": 0}, "budget": 12, "learners": 30, "jobs": 1}
TWO = replace(  # the second parameter does just what the first does
    COIN,
    name="two",
    parameters=lambda *_: [fitkit.Parameter(name, 0, 1, domain=(0, 1)) for name in ("bias", "twin")],
    advance=lambda x, *rest: COIN.advance(
        replace(x, params={"bias": (x.params["bias"] + x.params["twin"]) / 2}), *rest
    ),
)


def _by_odds(learners, state, trials):
    odds = learners.params["bias"] * learners.params["twin"]
    return COIN.advance(replace(learners, params={"bias": odds / (1 + odds)}), state, trials)


PRODUCT = replace(
    COIN,
    parameters=lambda *_: [fitkit.Parameter(name, 0.01, 100, log=True) for name in ("bias", "twin")],
    advance=_by_odds,
)


def _by_halves(learners, state, trials):
    each = [
        COIN.advance(replace(learners, params={"bias": learners.params[x]}), state, trials)
        for x in ("bias", "twin")
    ]
    return np.where(trials.stimulus[:, 1:] == 0, each[0][0], each[1][0]), each[0][1]


HALVES = replace(TWO, name="halves", advance=_by_halves)  # each parameter is for half of the stimuli
EVEN = replace(COIN, name="even", parameters=lambda *_: [fitkit.Parameter("bias", 0.49, 0.51)])


def test_a_run_reports_resumes_and_opens(cli, monkeypatch):
    table = coin_trials(24, effect=1.2)
    people = (
        table.groupby("subject", as_index=False)[["age", "score"]]
        .first()
        .rename(columns={"age": "Age group"})
    )
    people.loc[0, "score"], people.loc[1, "Age group"] = None, "YOUNG "
    study('participant_table = "people.csv"', table.drop(columns=["age", "score"]), people=people)
    Path("coin.py").write_text("from tests.examples import COIN")
    command = (
        "fit study.toml --population --model coin.py --set lapse=0 --budget 12 --learners 30 --jobs 1 --json"
    )
    effect = "--effect", "bias ~ age group + score"

    visit, calls = filters._filter_each, []
    monkeypatch.setattr("fitkit.runs.workers.time", SimpleNamespace(monotonic=count(step=100).__next__))

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 20:
            raise MemoryError
        return visit(*arguments)

    whole = cli(command, *effect, "--out", "whole")
    monkeypatch.setattr(filters, "_filter_each", interrupted)
    with pytest.raises(MemoryError):
        fitkit.population("study.toml", "coin.py", effect=effect[1], out="broken", **QUICK)
    assert len(list(Path("broken/unfinished").rglob("*.json"))) == 19
    assert cli(command, *effect, "--out", "broken").json["populations"] == whole.json["populations"]

    (fit,) = whole.json["populations"]
    assert "1 person of 24 had no value of score, and was left out: s00" in whole.err
    assert (
        fit["parameters"]["bias"]["low"]
        < fit["parameters"]["bias"]["median"]
        < fit["parameters"]["bias"]["high"]
    )
    age, score = fit["effects"]
    assert (age["predictor"].lower(), age["level"]) == ("age group", "young")
    medians = (
        (table["response"] == "A").groupby([table["age"], table["subject"]]).mean().groupby("age").median()
    )
    assert age["estimate"] == pytest.approx(medians["young"] - medians["old"], abs=0.06)
    assert age["p"] < 0.001 < score["p"]

    opened = fitkit.open_run("whole").population
    assert opened.to_dict() | {"report": whole.json["report"]} == whole.json
    assert len(opened.people) == 23
    curves = opened.tables["population_curves"]
    assert curves.groupby("group")["n"].max().tolist() in ([11, 12], [12, 11])
    Path(whole.json["report"]).unlink()
    assert "bias depends on" in " ".join(cli("report whole").out.split())
    assert Path(whole.json["report"]).exists()


def test_models_are_ranked_after_paying_for_the_population():
    result = fitkit.population(coin_trials(24), [EVEN, TWO, COIN], **QUICK)
    table = result.table.set_index("model")
    assert table["verdict"].iloc[[0, 2]].to_dict() == {"coin": "best", "even": "worse"}
    assert (table["log_likelihood"] - table["score"]).tolist() == [2, 4, 2]
    each = result.tables["population_likelihoods"].pivot(
        index="subject", columns="model", values="log_likelihood"
    )
    gaps = each["coin"] - each["even"]
    half = (table.loc["even", "high"] - table.loc["even", "low"]) / 2
    assert table.loc["even", "behind"] == pytest.approx(gaps.sum())
    assert 1.71 < half / (gaps.std() * 24**0.5) < 2.1  # Student's t, widened for a choice of two rivals


@pytest.mark.parametrize(("viewing", "low", "warned"), [(-9, 2, True), (-9, 20, False), (np.nan, 2, False)])
def test_a_close_verdict_with_viewing_asks_for_another_seed(viewing, low, warned):
    record = fitkit.population(coin_trials(24), [EVEN, COIN], **QUICK)._record
    ranking = record.ranking.assign(viewing=viewing, low=[np.nan, low])
    finding = said(fitkit.Populations(record.model_copy(update={"ranking": ranking})))
    assert ("The verdict on even is so close that the luck of the search could undo it." in finding) == warned


def test_a_model_that_has_not_settled_gets_more_particles_and_is_never_worse(monkeypatch):
    table, names, run_round = coin_trials(24), [], evidence.run_round
    monkeypatch.setattr(evidence, "SETTLED", 1e-12)
    monkeypatch.setattr(
        evidence, "run_round", lambda run, plan, *rest: names.append(plan.name) or run_round(run, plan, *rest)
    )
    result = fitkit.population(table, [EVEN, COIN], **QUICK)
    assert names[:3] == ["score", "score 2", "score 4"]
    assert result.table["verdict"].tolist() == ["best", "unresolved"]
    assert "even has not settled" in " ".join(result.warnings)


def test_parameters_that_trade_have_open_ends_and_their_product_has_the_effect():
    result = fitkit.population(
        coin_trials(40, effect=1), PRODUCT, effect="all ~ age", **QUICK | {"learners": 100}
    )
    (fit,) = result.to_dict()["populations"]
    for x in fit["parameters"].values():
        assert (x["median"], x["p10"], x["high"], x["high_end"]) == (None, None, None, "open")
    (product,) = fit["combinations"]
    assert product["parameter"] == "bias × twin"
    assert product["low"] < ndtr(0.7) / ndtr(-0.7) < product["high"] < 3 * product["low"]  # the true odds
    assert result.people.groupby("parameter")["mean"].count().to_dict() == {
        "bias": 0,
        "twin": 0,
        "bias × twin": 40,
    }

    *each, both = fit["effects"]
    assert [(x["p"] > 0.05, x["ratio"]) for x in each] == [(True, None)] * 2
    assert both["ratio_low"] < ndtr(1.2) / ndtr(-1.2) / (ndtr(0.2) / ndtr(-0.2)) < both["ratio_high"]
    assert max(fit["joint_tests"][0]["p"], both["p"]) < 0.001
    assert re.search("would explain that, and so would a difference in (twin|bias)", said(result))
    odds_ratio = ndtr(1.2) / ndtr(-1.2) / (ndtr(0.2) / ndtr(-0.2))
    for x in fit["explanations"]:
        assert x["ratio_low"] < odds_ratio < x["ratio_high"] and not x["ruled_out"]
    assert "bias × twin depends on age" in said(result) and "too, bias depends" not in said(result)


def test_a_difference_in_one_parameter_is_not_taken_for_one_in_another():
    """The old lapse half the time, which on the whole looks like a weaker bias."""
    table = coin_trials(30, trials=64)
    rng, on_first = np.random.default_rng(0), table["dim2"] == 0
    p = np.where(on_first, 0.85, 0.99)
    p = np.where(table["age"] == "old", p / 2 + 0.25, p)
    table["response"] = np.where(rng.random(len(p)) < p, "A", "B")

    def advance(learners, state, trials):
        p, attention = COIN.advance(learners, state, trials)
        sure = np.array([0.99 if x == "A" else 0.01 for x in learners.design.categories])[:, None]
        return np.where(trials.stimulus[:, 1:] == 0, p, sure), attention

    result = fitkit.population(table, replace(COIN, advance=advance), effect="bias ~ age", jobs=1)
    assert result.tables["population_joint_tests"]["p"][0] < 0.001 < 0.05 < result.effects["p"][0]
    assert result.explanations.set_index("parameter")["ruled_out"].to_dict() == {"lapse": False, "bias": True}
    assert "would explain that. The data rule out bias as the only cause." in said(result)
    assert "no difference in bias is established" in said(result) and "depends on" not in said(result)


@pytest.mark.parametrize("predictor", ["condition", "dose"])
def test_an_effect_within_people_is_not_hidden_by_how_they_differ(predictor):
    table = paired_coin_trials(16, effect=0.5)
    within = fitkit.population(table, COIN, effect=f"bias ~ age * {predictor}", **QUICK)
    p = within.effects.set_index("predictor")["p"]
    assert p[predictor] < 0.05 < p.drop(predictor).min()
    assert (len(within.people), within.to_dict()["people"]) == (32, 16)

    apart = table.assign(subject=table["subject"] + table["condition"])
    between = fitkit.population(apart, COIN, effect=f"bias ~ {predictor}", **QUICK)
    paired, unpaired = (x.effects.set_index("predictor").loc[predictor] for x in (within, between))
    assert paired["low"] < ndtr(0.25) - ndtr(-0.25) < paired["high"]
    assert paired["high"] - paired["low"] < 0.6 * (unpaired["high"] - unpaired["low"])


def test_only_the_best_model_has_estimates_unless_all_are_profiled():
    for profile, known in ((None, [True, False]), (True, [True, True])):
        result = fitkit.population(
            coin_trials(12), [COIN, replace(COIN, name="same")], profile=profile, **QUICK
        )
        assert result.parameters["median"].notna().tolist() == known


def test_searches_that_end_on_different_peaks_say_so():
    def advance(learners, state, trials):
        x = learners.params["bias"]
        bias = np.where(x < 0.5, 0.5 - 3 * (x - 0.2) ** 2, 0.9 - 9 * (x - 0.8) ** 2)
        return COIN.advance(replace(learners, params={"bias": bias}), state, trials)

    result = fitkit.population(coin_trials(24, effect=0.6), replace(COIN, advance=advance), **QUICK)
    assert result.parameters["z_mean"][0] > 0 <= result.table["starts_apart"][0]
    apart = result._record.model_copy(update={"ranking": result.table.assign(starts_apart=9.0)})
    assert "starts of the search disagreed for coin" in said(fitkit.Populations(apart))


def test_numbered_conditions_are_groups_and_the_number_of_workers_changes_nothing():
    table = coin_trials(12).assign(
        condition=lambda x: np.array([6, 1, 2])[x["subject"].str[1:].astype(int) % 3]
    )
    one, two = (
        fitkit.population(table, COIN, effect="bias ~ condition", **QUICK | {"jobs": n, "budget": 2})
        for n in (1, 2)
    )
    assert one.effects["level"].tolist() == ["2", "6"]
    assert one.tables["population_joint_tests"]["coefficients"].tolist() == [2]
    assert one.to_dict() == two.to_dict()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare rehder2005 --population", "--population needs each person's trials in order"),
        ("compare rehder2005 --effect c~age", "--effect needs --population"),
        ("compare rehder2005 --population --cv 3", "--cv does not go with --population"),
        ("compare rehder2005 --population --per-subject", "Choose one"),
        ("recover shepard --effect-size 1", "--effect-size needs both"),
        ("fit rehder2005 --model delta", "delta has no attention"),
    ],
)
def test_flags_that_do_not_go_together(cli, command, message):
    ran = cli(command)
    assert ran.status == 2
    assert message in " ".join(ran.err.split())


@pytest.mark.long
def test_power_rises_with_the_sample():
    design = fitkit.design(pd.DataFrame({"dim1": [0, 1], "category": ["A", "B"]}), 16)
    found = fitkit.recover(
        design, COIN, population=True, effect="bias ~ group", effect_size=1.5, truth={"bias": 0.5}, n=[6, 48],
        cohorts=3, targets=["error"], **QUICK | {"budget": 6},
    )  # fmt: skip
    small, large = found.power.to_dict("records")
    assert small["found"] < large["found"] == 1
    estimates = found.tables["recovery_effects"].query("n == 48")
    true = ndtr(0.3) - ndtr(-0.3)  # for 1.5 SDs of .4
    assert estimates["true"].tolist() == pytest.approx([true] * 3)
    assert estimates["estimate"].mean() == pytest.approx(true, abs=0.08)
    assert "48 a condition are probably enough for a power of 80%" in said(found)
    assert "Could the design of “design” find this effect?" in found.save("plan").read_text("utf-8")


def test_a_few_learners_who_diverge_do_not_end_the_fit():
    def advance(learners, state, trials):
        p, attention = COIN.advance(learners, state, trials)
        return np.where(learners.params["bias"] > 0.85, np.nan, p), attention

    result = fitkit.population(coin_trials(12), replace(COIN, advance=advance), **QUICK)
    assert result.people["high"].max() <= 0.85
    assert result.tables["population_curves"]["learners"].tolist() == pytest.approx(
        [0.5] * 4, abs=0.015
    )  # of sampled answers


def test_people_may_do_two_tasks_when_the_study_names_the_condition_column():
    table = pd.concat([coin_trials(12).assign(task=name) for name in ("first", "second")])
    source = study('accept = ["copied-session"]\n[columns]\ncondition = "task"', table)
    result = fitkit.population(source, COIN, effect="bias ~ age", **QUICK | {"budget": 2})
    assert set(result.people["condition"]) == {"first + second"}


def test_a_misspelt_predictor_is_not_made_up_for_a_power_study():
    with pytest.raises(fitkit.InputError, match="Did you mean 'score'"):
        fitkit.recover(coin_trials(12), COIN, population=True, effect="bias ~ scores", **QUICK)


def test_several_effects_are_corrected_and_a_skewed_covariate_has_its_medians():
    table = coin_trials(24).assign(income=lambda x: np.exp(((x["score"] - 100) / 15).clip(-2, 1.3) * 2))
    result = fitkit.population(table, COIN, effect="bias ~ age + income", **QUICK)
    effects = result.effects.sort_values("p_uncorrected")
    assert effects["p"].iloc[0] == min(2 * effects["p_uncorrected"].iloc[0], 1)
    medians = result.tables["population_medians"]
    assert medians["median"].notna().all() and medians["at"].str.contains("percentile").sum() == 2


@pytest.mark.parametrize(("column", "value"), [("age", "yuong"), ("score", -999)])
def test_one_persons_slip_is_not_taken_for_an_effect(column, value):
    table = coin_trials(12)
    table.loc[table["subject"] == "s03", column] = value
    with pytest.raises(fitkit.InputError, match=f"{column} is '{value}' for subject s03"):
        fitkit.population(table, COIN, effect=f"bias ~ {column}", **QUICK)
    accepted = fitkit.load(table, accept=["lone-predictor-value"])
    assert len(fitkit.population(accepted, COIN, effect=f"bias ~ {column}", **QUICK | {"budget": 1}).effects)


def test_a_power_study_keeps_each_persons_tasks_together(monkeypatch):
    table = pd.concat([coin_trials(12, trials=16).assign(condition=name) for name in "abcd"])
    data, fitted = fitkit.load(table, accept=["copied-session"]), []
    given = {"population": True, "cohorts": 1, "at": "sampled"} | QUICK | {"budget": 1}

    def spy(problems, *others, **named):
        fitted.extend(problems)
        return fit_populations(problems, *others, **named)

    monkeypatch.setattr("fitkit.analyses.recovery.populations.fit_populations", spy)
    fitkit.recover(data, COIN, effect="bias ~ age", **given)
    (problem,) = fitted
    assert [len(x.person.tasks) for x in problem.people] == [4] * 12
    assert problem.predictors["age"].value_counts().tolist() == [6, 6]
    effects = fitkit.recover(data, COIN, effect="bias ~ condition", **given).tables["recovery_effects"]
    assert fitted[1].distribution.within and effects["level"].tolist() == ["b", "c", "d"]


def test_a_power_study_needs_someone_with_every_predictor():
    table = coin_trials(12)
    early = table["subject"] < "s06"
    table = table.assign(age=table["age"].where(early), score=table["score"].mask(early))
    with pytest.raises(fitkit.InputError, match="nobody has a value of every predictor"):
        fitkit.recover(table, COIN, population=True, effect="bias ~ age + score", **QUICK)


def test_a_search_that_is_still_moving_gives_no_estimates_and_does_not_blame_the_data():
    result = fitkit.population(coin_trials(24), COIN, effect="bias ~ age", **QUICK | {"budget": 1})
    assert not result.table["settled"][0] and "ran out of draws" in said(result)
    for table in (result.parameters, result.effects):
        assert table[["low", "high"]].isna().all(axis=None)
        assert (table[["low_end", "high_end"]] == "failed").all(axis=None)
    assert result.effects["p"].isna().all() and "These data" not in said(result)


@pytest.mark.parametrize("effect", [0.2, 0.33, 0.36, 0.39, 0.6])
def test_an_interval_leaves_out_0_just_where_its_p_is_below_5_percent(effect):
    result = fitkit.population(coin_trials(20, effect), COIN, effect="bias ~ age", **QUICK)
    (x,) = result.effects.to_dict("records")
    assert (x["p"] < 0.05) == (x["low"] > 0) and x["low"] != 0 and x["p"] not in (0.05, 1)


def test_the_methods_give_what_was_fixed_and_no_other_parameter_is_said_to_be_free(without_figures):
    result = fitkit.population(coin_trials(24, effect=1.2), COIN, effect="bias ~ age", **QUICK)
    assert "As the only free parameter, bias depends on age" in said(result)
    assert "we fixed lapse at 0." in " ".join(result.save("run").read_text("utf-8").split())


def test_only_the_parameters_that_vary_have_a_spread_and_the_choice_can_be_compared():
    Path("two.py").write_text("from tests.analyses.population.test_populations import HALVES")
    table = coin_trials(40, effect=1, trials=64)
    steady = np.random.default_rng(1).random(len(table)) < 0.3
    table["response"] = table["response"].where(table["dim2"] == 0, np.where(steady, "A", "B"))
    models = [f"two.py:HALVES[vary={name}]" for name in ("twin", "bias")]
    result = fitkit.population(table, models, set={"lapse": 0}, jobs=1)
    assert result.table[["model", "verdict", "penalty"]].to_numpy().tolist() == [
        ["halves[vary=bias]", "best", 3],
        ["halves[vary=twin]", "worse", 3],
    ]
    twin, answers = result.parameters.iloc[1], table["response"][table["dim2"] == 1] == "A"
    assert set(result.people["parameter"]) == {"bias"}
    binomial = proportion_confint(answers.sum(), len(answers), method="wilson")
    assert (twin["parameter"], twin["z_sd"], result.to_dict()["populations"][0]["shared"]) == (
        "twin",
        0,
        ["twin"],
    )
    assert twin[["median", "low", "high"]].tolist() == pytest.approx([answers.mean(), *binomial], abs=0.008)


def test_a_population_that_is_unlike_the_people_says_so():
    table = coin_trials(24)
    assert "are like these in their error curves" in said(fitkit.population(table, COIN, **QUICK))
    learned = table.assign(response=table["response"].where(table["block"] < 3, table["category"]))
    result = fitkit.population(learned, COIN, **QUICK)
    assert "are unlike these in their error curves" in said(result)
    curves = result.tables["population_adequacy"].iloc[0]
    assert (curves["people"], curves["learners"]) == pytest.approx((0.25, 0.5), abs=0.03)


def test_a_person_can_be_plotted_from_an_opened_run(without_figures):
    table = coin_trials(8)
    fitkit.population(table, COIN, out="run", **QUICK)
    result = fitkit.open_run("run").population
    own, shown = table[table["subject"] == "s03"], result.plot(subject="s03").numbers
    bias = result.people.set_index("subject")["mean"]["s03"]
    assert shown["correct"].tolist() == (own["response"] == own["category"]).tolist()
    assert shown["p_correct"].tolist() == pytest.approx(
        np.where(own["category"] == "A", bias, 1 - bias), abs=1e-4
    )
    with pytest.raises(fitkit.InputError, match="fitted subject 'nobody'"):
        result.plot(subject="nobody")


def test_saliences_are_measured_against_the_first():
    table = fitkit.simulate("alcove", fitkit.design("shepard", 2), 1, set=ALCOVE | LINK)
    fixed = ALCOVE | LINK | {"lapse": 0.02, "view_precision": 30}
    result = fitkit.population(table, "alcove", set=fixed, jobs=1)
    assert result.parameters["parameter"].tolist() == ["view_salience.dim2", "view_salience.dim3"]
    assert (result.parameters["low"] < 1).all() and (result.parameters["high"] > 1).all()
    assert result.table["penalty"][0] == 5


def test_of_three_groups_the_one_that_differs_is_quoted():
    table = coin_trials(24, effect=-1.5)
    table["group"] = np.where(table["age"] == "young", "c", np.where(table["subject"] < "s12", "a", "b"))
    finding = said(fitkit.population(table, COIN, effect="bias ~ group", **QUICK))
    assert re.search(r"A bias that is 0\.\d+ lower for c against a", finding)


def test_people_without_viewing_do_not_make_the_true_model_misfit():
    values = ALCOVE | LINK | {"view_precision": 30}
    table = fitkit.simulate("alcove", fitkit.design("shepard", 4), 6, set=values)
    table.loc[table["subject"].str[3:].astype(int) % 6 > 0, table.columns.str.startswith("view_")] = np.nan
    result = fitkit.population(
        table, "alcove", set=values | {"lapse": 0}, alike=True, effect="all ~ condition", jobs=1
    )
    assert (result.tables["population_adequacy"]["p"] > 0.05).all()
    assert "Behaviour" not in said(result) and "ran out" not in said(result)
