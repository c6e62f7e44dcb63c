"""Habits of looking, in simulations and in likelihoods. All the data are made up."""

import numpy as np
import pytest

import fitkit
from tests.examples import LINK, VIEWS, made_up_trials, study, toy

EXACT = LINK | {"rate": 0.3, "view_precision": np.inf}


def first_shares(trials):
    return trials.groupby("subject")[VIEWS].first().to_numpy()


def test_saliences_weigh_the_shares_and_never_touch_a_choice(trials):
    plain, drawn = (
        fitkit.simulate(toy(), trials, 5, set=EXACT | own)
        for own in ({}, {"view_salience.dim2": 2, "view_salience.dim3": 5})
    )
    assert first_shares(drawn) == pytest.approx(np.tile([1 / 8, 2 / 8, 5 / 8], (10, 1)))
    assert drawn.drop(columns=VIEWS).equals(plain.drop(columns=VIEWS))


def test_each_learner_has_likings_of_their_own_with_the_stated_spread(trials):
    shares = first_shares(fitkit.simulate(toy(), trials, 1500, set=EXACT | {"view_habit": 0.5}))
    log_ratios = np.log(shares[:, 1:] / shares[:, :1])
    assert np.cov(log_ratios.T) == pytest.approx(0.25 * np.array([[2, 1], [1, 2]]), abs=0.04)


@pytest.fixture
def counterbalanced():
    """Everyone looks three times as long at the left, where half of them have dim1 and half dim2."""
    trials = made_up_trials(people=4).drop(columns=VIEWS)
    layout = np.where(trials["subject"].str[1].astype(int) <= 3, "plain", "swapped")
    settings = (
        '[viewing]\nby = "layout"\nareas.plain = {left = "dim1", right = "dim2", top = "dim3"}\n'
        'areas.swapped = {left = "dim2", right = "dim1", top = "dim3"}\n'
    )
    return study(settings, trials.assign(layout=layout, left=600, right=200, top=200))


def test_a_liking_for_a_place_follows_each_persons_own_layout(counterbalanced):
    likings = {"view_area.right": 1 / 3, "view_area.top": 1 / 3, "view_habit": 0}
    fit = fitkit.fit(toy(), counterbalanced, set=EXACT | likings, learners=4, budget=150)
    assert fit.params["view_area.left"] == 1
    assert [fit.params[f"view_salience.dim{i}"] for i in (2, 3)] == pytest.approx([1, 1], abs=0.1)
    assert fit.parts["viewing"] < 0.005


def test_a_populations_likelihood_knows_the_places(counterbalanced):
    known = EXACT | {"view_precision": 100, "lapse": 0.1} | {f"view_salience.dim{i}": 1 for i in (1, 2, 3)}

    def viewing(left):
        areas = {"view_area.left": left, "view_area.right": 1, "view_area.top": 1}
        return fitkit.population(counterbalanced, [toy()], set=known | areas).table["viewing"].iloc[0]

    assert viewing(2.5) < viewing(3) > viewing(3.6)


def test_one_persons_saliences_are_fitted_and_a_groups_estimates_can_be_set():
    trials = made_up_trials(people=1).assign(view_dim1=100, view_dim2=300, view_dim3=600)
    group = LINK | {"rate": 0.3, "view_habit": 0.4, "rate_spread": 0.5, "view_precision": 100, "lapse": 0.1}
    table = fitkit.per_subject(trials, [toy(pace="rate")], set=group, guessing=False, budget=2000).table
    assert table[["view_salience.dim2", "view_salience.dim3"]].to_numpy() == pytest.approx(
        np.tile([3, 6], (2, 1)), rel=0.05
    )
    assert table["free_parameters"].tolist() == [2, 2]
    assert (
        fitkit.per_subject(trials, [toy(pace="rate")], set=group, alike=True).table["free_parameters"].max()
        == 0
    )


def test_the_spread_that_places_give_is_put_down_to_habit(counterbalanced):
    likings = {
        "view_area.right": 1 / 3,
        "view_area.top": 1 / 3,
        "view_salience.dim2": 1,
        "view_salience.dim3": 1,
    }
    result = fitkit.compare(counterbalanced, [toy()], set=EXACT | likings | {"view_habit": 0}, learners=4)
    assert result.tables["causes"].set_index("measure").loc["late viewing", "habit"] == pytest.approx(1)


def test_a_held_out_condition_is_not_predicted_with_a_salience_that_no_data_decided(caplog):
    trials = made_up_trials(people=4)
    trials.loc[trials["condition"] == "easy", ["dim2", VIEWS[1]]] = np.nan
    with pytest.raises(fitkit.FitError, match="No model could be fitted"):
        fitkit.compare(trials, "alcove", holdout="hard", budget=2, learners=1)
    assert "cannot predict condition hard" in caplog.text and "view_salience.dim2" in caplog.text
