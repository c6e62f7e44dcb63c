"""What a formula may say, and the columns that it makes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.analyses.population.formulas import regressors
from tests.analyses.population.test_populations import QUICK
from tests.examples import COIN, coin_trials, study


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
        return {(x.predictor, x.level): x.values for x in regressors([terms], table).columns}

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
        assert list(regressors([terms], table).predictors[0].cases) == ["n", "e", "w"]
    with pytest.raises(fitkit.InputError, match=re.escape("write I(x^2)")):
        columns("x + x^2")


def test_a_main_effect_beside_an_interaction_is_that_at_the_average():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"age": rng.normal(50, 9, 60), "site": [*"enw"] * 20, "group": [*"aab"] * 10 + [*"b"] * 30}
    )
    table["group"] = rng.permutation(table["group"])
    slope = np.where(table["group"] == "a", -0.1, 0.1)
    outcome = slope * (table["age"] - table["age"].mean())  # whose groups are equal at the average age
    columns, predictors = regressors(["age * group"], table)
    cases = {x.name: x.cases for x in predictors}
    fitted = np.linalg.lstsq(np.column_stack([np.ones(60), *(x.values for x in columns)]), outcome)[0][1:]
    effects = dict(zip((x.predictor for x in columns), fitted, strict=True))
    assert effects == pytest.approx({"group": 0, "age": slope.mean(), "age:group": 0.2})
    assert (cases["group"]["b"] - cases["group"]["a"]).mean(axis=0) @ fitted == pytest.approx(0)

    by_level = {
        x.level: x.values
        for x in regressors(["site * group * age"], table).columns
        if x.predictor == "site:group"
    }
    west, b = (x - x.mean() for x in (table["site"] == "w", table["group"] == "b"))
    assert by_level["w:b"] == pytest.approx(west * b)


def test_an_interaction_is_a_difference_of_differences():
    table = pd.DataFrame({"age": ["old", "young"] * 12, "drug": [*"aabb"] * 6})
    (contrast,) = regressors(["age * drug"], table).predictors[2].contrasts
    assert contrast.weights == {"young, b": 1, "young, a": -1, "old, b": -1, "old, a": 1}


@pytest.mark.parametrize(
    ("term", "column"),
    [
        ("I(dose > 0)", lambda x: (x["dose"] > 0).astype(str)),
        ("I((age - 50)^2)", lambda x: (x["age"] - 50) ** 2),
        ("I(age - dose)", lambda x: x["age"] - x["dose"]),
        ("log(age, 2)", lambda x: np.log2(x["age"])),
        ("factor(age // 25)", lambda x: (x["age"] // 25).astype(int).astype(str)),
    ],
)
def test_a_term_that_is_worked_out_has_the_contrasts_of_the_same_column(term, column):
    table = pd.DataFrame({"dose": [0.0, *[3, 4] * 4, 5] * 3, "age": np.linspace(30, 70, 30)})
    (given,) = regressors([term], table).predictors
    (plain,) = regressors(["own"], table.assign(own=column(table))).predictors
    assert given.contrasts == plain.contrasts
    assert np.array([*given.cases.values()]) == pytest.approx(np.array([*plain.cases.values()]))


def test_relevel_takes_a_name_or_a_place_as_r_does():
    table = pd.DataFrame({"site": [*"enw"] * 10, "dose": [0.0, 2, 10, 20, 40] * 6})
    firsts = {"site, ref=2": "n", "factor(dose), ref='2'": "2", "factor(dose), 3": "10", "dose, ref=20": "20"}
    for arguments, first in firsts.items():
        assert next(iter(regressors([f"relevel({arguments})"], table).predictors[0].cases)) == first
    for terms in ("relevel(site, ref='s')", "relevel(factor(dose - 1), ref=9, x=1)", "sqrt(dose, 2)"):
        with pytest.raises(fitkit.InputError, match="cannot work out"):
            regressors([terms], table)
    with pytest.raises(fitkit.InputError, match="give ref in quotes, as one of 2, 3"):
        regressors(["relevel(factor(dose), ref=2)"], pd.DataFrame({"dose": [2.0, 3] * 6}))
