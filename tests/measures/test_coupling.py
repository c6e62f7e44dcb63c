"""Against a plain pandas version of the definition. All the data are made up."""

import numpy as np
import pandas as pd
import pytest

import fitkit
from tests.examples import DIMENSIONS, VIEWS, made_up_trials, study

BLOCK = ["condition", "subject", "block"]


def plain(trials, use):
    """`use` gives a block's use of each dimension."""
    blocks = trials.groupby(BLOCK)
    times = blocks[VIEWS].sum().set_axis(DIMENSIONS, axis=1)
    with_error = (trials["response"] != trials["category"]).groupby([trials[x] for x in BLOCK]).any()
    centred = []
    for values in (blocks[[*DIMENSIONS, "response"]].apply(use), times.div(times.sum(axis=1), axis=0)):
        values = values[with_error].sub(values[with_error].mean(axis=1), axis=0)
        centred.append((values - values.groupby(["condition", "block"]).transform("mean")).stack())
    return [np.corrcoef(centred[0][x], centred[1][x])[0, 1] for x in ("easy", "hard")]


def measured(source):
    return fitkit.summarize(source).coupling["coupling"].tolist()


def test_with_two_values_and_two_categories_use_is_the_size_of_the_agreement():
    def use(block):
        return (2 * block[DIMENSIONS] - 1).mul(np.where(block["response"] == "A", 1, -1), axis=0).mean().abs()

    trials = made_up_trials(people=6)
    assert measured(trials) == pytest.approx(plain(trials, use))
    only_accuracy = trials.assign(correct=1 * (trials["response"] == trials["category"])).drop(
        columns="response"
    )
    assert measured(only_accuracy) == pytest.approx(measured(trials))


def test_three_categories_with_numeric_and_nominal_dimensions():
    trials, rng = made_up_trials(people=6, blocks=6), np.random.default_rng(0)
    trials = trials.replace({"category": {"B": "C"}, "response": {"B": "C"}})
    third = (trials["dim3"] == 1) & (trials["category"] == "C")
    trials.loc[third, "category"] = "B"
    trials.loc[third & (trials["response"] == "C"), "response"] = "B"
    trials["dim2"] = 300 * (trials["dim2"] + rng.integers(0, 3, len(trials)) / 10)
    trials["dim3"] = np.array(["red", "green", "blue"])[trials["dim3"] * (1 + trials["dim1"])]

    def use(block):
        chosen = pd.get_dummies(block["response"], dtype=float)
        own = trials[trials["condition"] == block.name[0]]
        result, shares = {}, own["dim3"].value_counts(normalize=True)
        for name in DIMENSIONS[:2]:
            z = (block[name] - own[name].mean()) / own[name].std(ddof=0)
            result[name] = chosen.mul(z, axis=0).mean().abs().sum()
        # The length over orthonormal contrasts is the root of Pearson's mean square contingency.
        excess = {
            x: chosen.mul((block["dim3"] == x) - p, axis=0).mean() / np.sqrt(p) for x, p in shares.items()
        }
        return pd.Series(result | {"dim3": np.linalg.norm(pd.DataFrame(excess), axis=1).sum()})

    assert measured(trials) == pytest.approx(plain(trials, use))


def test_it_is_left_out_where_the_data_cannot_show_it():
    assert measured(made_up_trials(people=3)) == measured(made_up_trials(people=6).drop(columns=VIEWS)) == []
    with pytest.raises(fitkit.InputError, match="four people or more"):
        fitkit.fit("alcove", made_up_trials(people=3), targets=["coupling"])


def test_attention_gives_coupling_and_habit_does_not():
    values = {"c": 2.5, "phi": 2.5, "lambda_a": 0.04, "lambda_w": 0.12, "view_power": 3, "view_lag": 0}
    habit, attention = (
        fitkit.summarize(fitkit.simulate(model, "rehder2005", 150, set=values | own)).coupling.set_index(
            "condition"
        )
        for model, own in (("alcove", {"view_habit": 0.6}), ("alcove-ria", {"evenness": 0.5}))
    )
    assert abs(habit.loc["type4", "coupling"]) < 0.1 and attention.loc["type4", "coupling"] > 0.4


def test_learners_are_measured_as_people_are():
    values = {"c": 2.5, "phi": 2.5, "lambda_a": 0.04, "lambda_w": 0.12, "evenness": 0.5, "view_power": 3}
    values |= {"view_lag": 0, "view_floor": 0.03}
    trials = fitkit.simulate("alcove-ria", "rehder2005", 400, set=values)
    fit = fitkit.fit("alcove-ria", "rehder2005", set=values, alike=True, learners=1)
    assert fit.coupling["coupling_model"].tolist() == pytest.approx(measured(trials), abs=0.06)


def test_its_weight_gives_it_a_quarter_of_the_other_parts_noise_floor():
    trials = made_up_trials(people=6)
    fixed = {"c": 3, "phi": 2, "lambda_a": 0.1, "lambda_w": 0.1}
    result = fitkit.compare(trials, "alcove", set=fixed, budget=2, learners=1)
    floor, weights = result.noise_floor, result.fits[0].to_dict()["weights"]
    assert weights["coupling"] * floor["coupling"] == pytest.approx(floor["total"] / 5, rel=0.05)
    stated = fitkit.fit(
        "alcove", study("[fit]\nweights = {coupling = 2}", trials), set=fixed, budget=2, learners=1
    )
    assert stated.to_dict()["weights"]["coupling"] == 2


def test_a_condition_without_viewing_has_none():
    trials = made_up_trials(people=6)
    whole = measured(trials)
    trials.loc[trials["condition"] == "hard", VIEWS] = np.nan
    assert measured(trials) == pytest.approx([whole[0], np.nan], nan_ok=True)


def test_a_condition_is_measured_alike_whatever_dimensions_the_others_lack():
    trials = made_up_trials(people=6)
    whole = measured(trials)
    trials.loc[trials["condition"] == "hard", ["dim3", "view_dim3"]] = np.nan, 0
    assert measured(trials)[0] == pytest.approx(whole[0])
