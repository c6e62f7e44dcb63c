"""The plain analysis of errors, against the textbook's tests. All the data are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fitkit
from tests.analyses.population.test_populations import QUICK
from tests.examples import COIN, coin_trials, study


def erring(people, rates, seed=0):
    """`rates` gives each row's chance of an error."""
    table = people if isinstance(people, pd.DataFrame) else coin_trials(people, trials=64)
    wrong = np.random.default_rng(seed).random(len(table)) < rates(table)
    return table.assign(response=np.where(wrong == (table["category"] == "A"), "B", "A"))


def errors(table, *by):
    return (table["response"] != table["category"]).groupby([table[x] for x in (*by, "subject")]).mean()


def test_two_groups_get_welchs_test_and_say_who_erred_more(cli):
    table = erring(24, lambda x: np.where(x["age"] == "old", 0.3, 0.15))
    (found,) = cli("summarize --json --effect error~age", study("", table)).json["behaviour"]
    young, old = (errors(table, "age")[x] for x in ("young", "old"))
    welch = stats.ttest_ind(young, old, equal_var=False)
    assert (found["predictor"], found["contrast"]) == ("age", "young against old")
    assert found["estimate"] == pytest.approx(young.mean() - old.mean())
    assert (found["low"], found["high"], found["p"]) == pytest.approx(
        (*welch.confidence_interval(), welch.pvalue)
    )
    said = " ".join(cli("summarize study.toml --effect error~age").out.split())
    assert f"were {young.mean():.1%} where age was young, against {old.mean():.1%}" in said


def test_a_small_group_has_few_degrees_of_freedom():
    table = coin_trials(48).assign(group=lambda x: np.where(x["subject"] < "s06", "small", "large"))
    table = erring(table, lambda x: np.where(x["group"] == "small", 0.3, 0.25))
    (found,) = fitkit.summarize(table, effect="error ~ group").behaviour.to_dict("records")
    small, large = (errors(table, "group")[x] for x in ("small", "large"))
    assert found["p"] == pytest.approx(stats.ttest_ind(small, large, equal_var=False).pvalue)


def test_people_who_did_two_conditions_get_the_paired_test_and_count_once():
    both = pd.concat([coin_trials(12, trials=64).assign(condition=x) for x in "ab"], ignore_index=True)
    table = erring(
        both, lambda x: 0.1 + x["subject"].str[1:].astype(int) / 40 + 0.05 * (x["condition"] == "b")
    )
    each = errors(table, "condition")
    (found,) = fitkit.summarize(table, effect="error ~ condition").behaviour.to_dict("records")
    paired = stats.ttest_rel(each["b"], each["a"])
    assert (found["low"], found["high"], found["p"]) == pytest.approx(
        (*paired.confidence_interval(), paired.pvalue)
    )

    found = fitkit.summarize(table, effect="error ~ age * condition").behaviour.set_index("predictor")
    changes = errors(table, "age", "condition").unstack("condition").diff(axis=1)["b"]
    for name, own in (("age", errors(table, "age")), ("age:condition", changes)):
        assert found["p"][name] == pytest.approx(
            stats.ttest_ind(own["young"], own["old"], equal_var=False).pvalue
        )


def test_a_covariate_gets_the_test_of_a_correlation():
    both = pd.concat([coin_trials(20, trials=64).assign(condition=x) for x in "ab"], ignore_index=True)
    table = erring(both, lambda x: x["score"] / 400)
    each = errors(table, "score").reset_index()
    (found,) = fitkit.summarize(table, effect="error ~ score").behaviour.to_dict("records")
    line = stats.linregress(each["score"], each[0])
    assert (found["estimate"], found["p"]) == pytest.approx(
        (2 * each["score"].std() * line.slope, line.pvalue)
    )


def test_a_group_that_had_more_of_the_hard_condition_is_not_blamed_for_it():
    table = coin_trials(40, trials=64)
    number = table["subject"].str[1:].astype(int)
    table["condition"] = np.where(number < np.where(table["age"] == "old", 32, 8), "hard", "easy")
    table = erring(table, lambda x: np.where(x["condition"] == "hard", 0.4, 0.1))
    assert stats.ttest_ind(*(errors(table, "age")[x] for x in ("young", "old"))).pvalue < 0.001
    assert abs(fitkit.summarize(table, effect="error ~ age").behaviour["estimate"][0]) < 0.03


@pytest.mark.parametrize("first", ["a", "z"])
def test_groups_of_whole_conditions_are_compared_whatever_those_are_called(first):
    table = coin_trials(24, trials=64)
    hard = table["subject"] < "s12"
    table["condition"] = (table["age"] + np.where(hard, " hard", " easy")).replace("old easy", first)
    table = erring(table, lambda _: np.where(hard, 0.4, 0.1))
    (found,) = fitkit.summarize(table, effect="error ~ age").behaviour.to_dict("records")
    assert [found["reference_share"], found["share"]] == pytest.approx(
        errors(table, "age").groupby("age").mean().tolist()
    )


def test_shares_are_called_observed_only_if_they_are_and_labels_stay_whole(cli):
    table = erring(24, lambda x: np.where(x["age"] == "old", 0.3, 0.15)).replace("young", "voted against it")
    said = " ".join(cli("summarize --effect error~age+score", study("", table)).out.split())
    assert "By regression, errors were" in said and "where age was voted against it, against" in said


def test_counts_by_block_give_the_same_as_their_trials():
    table = erring(12, lambda x: np.where(x["age"] == "old", 0.3, 0.15))
    right = (table["response"] == table["category"]).groupby([table[x] for x in ("subject", "age", "block")])
    design = table[["dim1", "dim2", "category"]].drop_duplicates()
    source = study(
        '[design]\nfile = "design.csv"',
        right.agg(n_correct="sum", n_trials="size").reset_index(),
        design=design,
    )
    pd.testing.assert_frame_equal(
        *(fitkit.summarize(x, effect="error ~ age").behaviour for x in (source, table))
    )


def test_the_joint_test_finds_a_difference_in_errors_that_the_model_cannot_see():
    table = erring(24, lambda x: np.where(x["age"] == "old", 0.3, 0.15))
    result = fitkit.population(table, COIN, effect="bias ~ age", **QUICK)
    (test,) = result.tables["population_joint_tests"].to_dict("records")
    assert test["p"] < 0.001 and test["p_model"] > 0.05
    assert (
        result.to_dict()["behaviour"] == fitkit.summarize(table, effect="error ~ age").to_dict()["behaviour"]
    )
    assert "No parameter of coin was found that would explain that alone" in result.finding


def test_different_tasks_may_differ_in_errors_though_people_do_not():
    table = coin_trials(24, trials=64).assign(condition=lambda x: x["age"])
    table["category"] = np.where(table["dim1"] | table["dim2"] & (table["age"] == "old"), "A", "B")
    table["response"] = np.where(np.random.default_rng(0).random(len(table)) < 0.9, "A", "B")
    result = fitkit.population(table, COIN, effect="bias ~ condition", **QUICK)
    assert result.behaviour["p"][0] < 0.001 and result.tables["population_joint_tests"]["p"][0] > 0.05


def test_people_who_all_err_alike_get_no_p():
    table = coin_trials(8).assign(response=lambda x: x["category"].where(x["block"] > 1, "A"))
    assert fitkit.summarize(table, effect="error ~ age").behaviour["p"].isna().all()


@pytest.mark.parametrize(
    ("source", "effect", "message"),
    [("study.toml", "c~age", "use --population"), ("rehder2005", "error~condition", "each person's data")],
)
def test_an_effect_that_a_summary_cannot_give_is_refused(cli, source, effect, message):
    study("", coin_trials(8))
    ran = cli(f"summarize {source} --effect {effect}")
    assert ran.status == 2 and message in " ".join(ran.err.split())
