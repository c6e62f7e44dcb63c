"""Populations as a user meets them. All the data are simulated."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.analyses.population import evidence, filters
from fitkit.analyses.population.fit import fit_populations
from fitkit.analyses.population.formulas import regressors
from tests.examples import COIN, coin_trials, study

QUICK = {"set": {"lapse": 0}, "budget": 12, "learners": 30, "jobs": 1}
TWO = replace(  # the second parameter does just what the first does
    COIN,
    name="two",
    parameters=lambda *_: [fitkit.Parameter(name, 0, 1, domain=(0, 1)) for name in ("bias", "twin")],
    advance=lambda x, *rest: COIN.advance(
        replace(x, params={"bias": (x.params["bias"] + x.params["twin"]) / 2}), *rest
    ),
)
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
    assert age["estimate"] == pytest.approx(1.2, abs=0.4)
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
    finding = fitkit.Populations(record.model_copy(update={"ranking": ranking})).finding
    assert ("The verdict on even is so close that the luck of the search could undo it." in finding) == warned


def test_a_model_that_has_not_settled_gets_more_particles_and_is_never_worse(monkeypatch):
    table, names, run_filters = coin_trials(24), [], evidence.run_filters
    monkeypatch.setattr(evidence, "SETTLED", 1e-12)
    monkeypatch.setattr(
        evidence, "run_filters", lambda plan, *rest: names.append(plan.name) or run_filters(plan, *rest)
    )
    result = fitkit.population(table, [EVEN, COIN], **QUICK)
    assert names[:3] == ["score", "score 1", "score 2"]
    assert result.table["verdict"].tolist() == ["best", "unresolved"]
    assert "even has not settled" in " ".join(result.warnings)


def test_trying_every_parameter_is_corrected_and_effects_that_trade_are_named():
    table = coin_trials(40, effect=1)
    result = fitkit.population(table, TWO, effect="all ~ age", **QUICK | {"learners": 100})
    effects = result.effects.sort_values("p_uncorrected")
    assert effects["p"].iloc[0] == pytest.approx(min(2 * effects["p_uncorrected"].iloc[0], 1))
    assert dict(zip(effects["parameter"], effects["like"], strict=True)) == {"bias": "twin", "twin": "bias"}
    assert effects["p"].max() < 0.001
    assert "cannot tell an effect of age" in result.finding
    assert "is higher for young" in result.finding and "the median of" not in result.finding


def test_no_cause_is_named_while_another_parameter_is_held_equal():
    model = replace(COIN, parameters=TWO.parameters)  # whose twin does nothing
    finding = fitkit.population(coin_trials(24, effect=1.2), model, effect="bias ~ age", **QUICK).finding
    assert "a test of bias shows that people differ with age" in finding and "depends on" not in finding
    assert "cannot tell an effect of age on bias from one on twin" in finding


def test_a_tried_effect_is_near_the_fitted_one():
    table = coin_trials(40, effect=0.5)
    tried, fitted = (
        fitkit.population(table, COIN, effect=f"{x} ~ age", **QUICK).effects.iloc[0] for x in ("all", "bias")
    )
    assert tried["estimate"] == pytest.approx(fitted["estimate"], abs=0.04)
    assert 1 < (tried["high"] - tried["low"]) / (fitted["high"] - fitted["low"]) < 1.3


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
    ("effect", "message"),
    [
        ("bias ~ agee", "no column 'agee'. Did you mean 'age'"),
        ("bais ~ age", "no parameter 'bais'. Did you mean 'bias'"),
        ("lapse ~ age", "lapse is not free"),
        ("bias ~ block", "block cannot be a predictor, because it is not constant for a person"),
        ("bias ~ site", "site is north for everyone"),
        ("bias ~ score + doubled", "doubled is collinear with score"),
        ("bias ~ empty", "nobody has a value of empty"),
        ("bias ~ typed", "'12 or so'"),
        ("bias ~ subject", "Drop a predictor such as subject"),
        ("bias ~ 0 + age", "must keep its intercept"),
        ("bias ~ age + (1 | subject)", "no need for (1 | subject)"),
        ("bias ~ age +", "cannot read 'age +'"),
        ("bias ~ log(score - 200)", "log(score - 200)"),
        ("age", "Write a parameter, then ~"),
    ],
)
def test_a_bad_formula_is_named(effect, message):
    table = coin_trials(12).assign(site="north", doubled=lambda x: 2 * x["score"], empty=None)
    table["typed"] = table["score"].astype(str).mask(table["subject"] == "s03", "12 or so")
    with pytest.raises(fitkit.InputError, match=re.escape(message)):
        fitkit.population(table, COIN, effect=effect, **QUICK)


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


def test_power_rises_with_the_sample():
    design = fitkit.design(pd.DataFrame({"dim1": [0, 1], "category": ["A", "B"]}), 16)
    found = fitkit.recover(
        design, COIN, population=True, effect="bias ~ group", effect_size=1.5, truth={"bias": 0.5}, n=[6, 48],
        cohorts=3, targets=["error"], **QUICK | {"budget": 6},
    )  # fmt: skip
    small, large = found.power.to_dict("records")
    assert small["found"] < large["found"] == 1
    estimates = found.tables["recovery_effects"].query("n == 48")
    assert estimates["true"].tolist() == pytest.approx([1.5 * 0.4] * 3)
    assert estimates["estimate"].mean() == pytest.approx(0.6, abs=0.2)
    assert "48 a condition are enough for a power of 80%" in found.finding
    assert "Could the design of design find this effect?" in found.save("plan").read_text("utf-8")


def test_a_few_learners_who_diverge_do_not_end_the_fit():
    def advance(learners, state, trials):
        p, attention = COIN.advance(learners, state, trials)
        return np.where(learners.params["bias"] > 0.85, np.nan, p), attention

    result = fitkit.population(coin_trials(12), replace(COIN, advance=advance), **QUICK | {"budget": 3})
    assert result.people["high"].max() <= 0.85
    assert result.tables["population_curves"]["learners"].tolist() == pytest.approx([0.5] * 4)


@pytest.mark.parametrize(
    "term",
    [
        "I(open('touched', 'w').close())",
        "I(score.to_csv('touched'))",
        "np.save('touched', score)",
        "C(age, open('touched', 'w'))",
        "log(score, out=open('touched', 'w'))",
        "I([open('touched', 'w') for x in score])",
        "I(score + (lambda: 1)())",
        "I(score[0])",
        "I(score * 9^9^9^9 - score * 9^9^9^9)",
    ],
)
def test_a_formula_can_do_nothing_but_arithmetic(cli, term):
    study(f'[fit]\npopulation = true\neffect = ["c ~ age + {term}"]', coin_trials(12))
    ran = cli("compare study.toml --models alcove")
    assert (ran.status, "--effect" in ran.err, list(Path().glob("touched*"))) == (2, True, [])


def test_the_everyday_functions_of_r_give_the_columns_that_r_gives():
    table = pd.DataFrame({"x": [1.0, 2, 3, 4, 5] * 6, "z": np.arange(30.0) ** 2 + 1, "site": [*"enw"] * 10})

    def columns(terms):
        return {(x.predictor, x.level): x.values for x in regressors(terms, table).columns}

    linear, square = columns("poly(x, 2)").values()
    assert linear[:5] * 6**0.5 == pytest.approx(np.array([-2, -1, 0, 1, 2]) / 10**0.5)
    assert square[:5] * 6**0.5 == pytest.approx(np.array([2, -1, -2, -1, 2]) / 14**0.5)
    assert columns("poly(x, 2, raw=TRUE)")["poly(x, 2, raw=TRUE)", "degree 2"] == pytest.approx(table.x**2)
    assert columns("I(x^2)")["I(x^2)", ""] == pytest.approx(table.x**2)
    assert columns("np.log10(z)")["log10(z)", ""] == pytest.approx(np.log10(table.z))
    assert list(columns("(x + z)^2")) == [("x", ""), ("z", ""), ("x:z", "")]
    assert [level for _, level in columns("factor(x)")] == ["2", "3", "4", "5"]
    for terms in ("relevel(factor(site), ref='n')", "relevel(site, 'n')", "C(site, Treatment('n'))"):
        assert list(columns(terms)) == [("site", "e"), ("site", "w")]
        assert list(regressors(terms, table).cases["site"]) == ["n", "e", "w"]
    with pytest.raises(fitkit.InputError, match=re.escape("write I(x^2)")):
        columns("x + x^2")


def test_people_may_do_two_tasks_when_the_study_names_the_condition_column():
    table = pd.concat([coin_trials(12).assign(task=name) for name in ("first", "second")])
    source = study('accept = ["copied-session"]\n[columns]\ncondition = "task"', table)
    result = fitkit.population(source, COIN, effect="bias ~ age", **QUICK | {"budget": 2})
    assert set(result.people["condition"]) == {"first + second"}


def test_a_misspelt_predictor_is_not_made_up_for_a_power_study():
    with pytest.raises(fitkit.InputError, match="Did you mean 'score'"):
        fitkit.recover(coin_trials(12), COIN, population=True, effect="bias ~ scores", **QUICK)


def test_a_main_effect_beside_an_interaction_is_that_at_the_average():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"age": rng.normal(50, 9, 60), "site": [*"enw"] * 20, "group": [*"aab"] * 10 + [*"b"] * 30}
    )
    table["group"] = rng.permutation(table["group"])
    slope = np.where(table["group"] == "a", -0.1, 0.1)
    outcome = slope * (table["age"] - table["age"].mean())  # whose groups are equal at the average age
    columns, cases = regressors("age * group", table)
    fitted = np.linalg.lstsq(np.column_stack([np.ones(60), *(x.values for x in columns)]), outcome)[0][1:]
    effects = dict(zip((x.predictor for x in columns), fitted, strict=True))
    assert effects == pytest.approx({"group": 0, "age": slope.mean(), "age:group": 0.2})
    assert (cases["group"]["b"] - cases["group"]["a"]) @ fitted == pytest.approx(0)

    by_level = {
        x.level: x.values
        for x in regressors("site * group * age", table).columns
        if x.predictor == "site:group"
    }
    west, b = (x - x.mean() for x in (table["site"] == "w", table["group"] == "b"))
    assert by_level["w:b"] == pytest.approx(west * b)


def test_several_effects_are_corrected_and_a_skewed_covariate_has_its_medians():
    table = coin_trials(24).assign(income=lambda x: np.exp(((x["score"] - 100) / 15).clip(-2, 1.3) * 2))
    result = fitkit.population(table, COIN, effect="bias ~ age + log(income)", **QUICK | {"budget": 3})
    effects = result.effects.sort_values("p_uncorrected")
    assert effects["p"].iloc[0] == pytest.approx(min(2 * effects["p_uncorrected"].iloc[0], 1))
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
    with pytest.raises(fitkit.InputError, match="condition cannot be a predictor"):
        fitkit.recover(data, COIN, effect="bias ~ condition", **given)


def test_a_power_study_needs_someone_with_every_predictor():
    table = coin_trials(12)
    early = table["subject"] < "s06"
    table = table.assign(age=table["age"].where(early), score=table["score"].mask(early))
    with pytest.raises(fitkit.InputError, match="nobody has a value of every predictor"):
        fitkit.recover(table, COIN, population=True, effect="bias ~ age + score", **QUICK)
