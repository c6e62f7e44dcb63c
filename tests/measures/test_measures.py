"""Small cases worked out by hand, and closed forms."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.gaze.block_shares import linked
from fitkit.gaze.dirichlet_multinomial import COUNTS, estimate_precision, observed
from fitkit.measures.groups import moments
from fitkit.simd.streams import random_key, uniform
from tests.examples import ALCOVE, LINK, VIEWS, made_up_trials, study, toy

CRITERION = "[criterion]\nwindow = 4\nevery = 2\nmax_blocks = 4"


def person(name, answers, looks=()):
    """Blocks of 4, from a string of + for right, - for wrong and ? for unanswered. Looks are by block."""
    trial = np.arange(len(answers))
    category = trial % 2
    response = [{"+": k, "-": 1 - k, "?": None}[x] for x, k in zip(answers, category, strict=True)]
    table = pd.DataFrame({"subject": name, "block": trial // 4 + 1, "dim1": category, "dim2": trial // 2 % 2})
    table = table.assign(category=category, response=response)
    if looks:
        table[["view_dim1", "view_dim2"]] = np.array(looks, float)[trial // 4]
    return table


def always(error):
    """A learner with a fixed chance of error on the tables above, attending 3 to 1."""

    def step(learners, state, trial):
        first = np.where(trial.stimulus[0] == 0, 1 - error, error)
        return np.array([first, 1 - first]), np.outer([3, 1], np.ones(learners.n))

    return fitkit.Model.from_step("fixed", [], lambda _: {}, step)


def test_curves_are_means_over_people_of_their_answered_trials():
    curves = fitkit.summarize(pd.concat([person("a", "-???" + "????"), person("b", "-+++" + "--++")])).curves
    assert curves["error"].tolist() == [(1 + 1 / 4) / 2, 1 / 2]
    assert curves["n"].tolist() == [2, 1]


def test_an_unanswered_trial_still_teaches(trials):
    blanked = trials.assign(response=trials["response"].mask(trials["trial"] == 5))
    full, gappy = (
        fitkit.fit("alcove", x, set=ALCOVE | LINK, alike=True, learners=1).curves for x in (trials, blanked)
    )
    pd.testing.assert_series_equal(full["error_model"], gappy["error_model"])
    answered = blanked.dropna().query("block == 1 and condition == 'easy'")
    assert gappy["error"][0] == pytest.approx((answered["response"] != answered["category"]).mean())


def test_zero_times_are_data_and_blanks_are_not():
    people = [
        person("a", "-" + "+" * 11, [(3, 0), (0, 0), (None, None)]),
        person("b", "+" * 12, [(1, 1), (1, 3), (1, 4)]),
    ]
    assert fitkit.summarize(pd.concat(people)).curves["view_dim1"].tolist() == [3 / 4, 1 / 4, 1 / 5]


def test_the_criterion_fills_in_only_those_who_met_it():
    met = person("met", "----" + "-?++" + "++", [(1, 1), (3, 1), (1, 0)])  # stops in the middle of block 3
    left = person("left", "-+-+" + "+--+", [(1, 1), (1, 1)])
    summary = fitkit.summarize(study(CRITERION, pd.concat([met, left])))
    assert summary.curves["error"].tolist() == pytest.approx([3 / 4, (1 / 3 + 1 / 2) / 2, 0, 0])
    assert summary.curves["n"].tolist() == [2, 2, 1, 1]
    assert summary.curves["view_dim1"].tolist()[2:] == [1, (3 / 4 + 1) / 2]
    means = summary.individuals.set_index("statistic")["mean"].to_dict()
    expected = {
        "mean_error": (5 / 9 + 4 / 8) / 2,
        "trials_run": (10 + 8) / 32,
        "late_dim1": (7 / 8 + 1 / 2) / 2,
    }
    assert {key: means[key] for key in expected} == pytest.approx(expected)
    assert "left early" in summary.to_dict()["warnings"][0]


def test_unequal_lengths_are_not_filled_in_without_a_criterion():
    table = made_up_trials(blocks=16).query("condition == 'easy'")
    table = table[table["block"] <= table["subject"].map({"e1": 3, "e2": 8, "e3": 16})]
    summary = fitkit.summarize(table)
    assert summary.curves["n"].tolist() == [3] * 3 + [2] * 5 + [1] * 8
    assert "[criterion]" in summary.to_dict()["warnings"][0]
    assert fitkit.simulate(toy(), table, 3).groupby("subject")["block"].max().tolist() == [3, 8, 16]


def test_deciles_are_median_unbiased():
    people = [person(f"p{wrong}", "-" * wrong + "+" * (8 - wrong)) for wrong in (0, 1, 2, 5, 8)]
    deciles = fitkit.summarize(pd.concat(people)).individuals.filter(regex=r"p\d0").iloc[0]
    np.testing.assert_allclose(
        deciles, np.quantile(np.array([0, 1, 2, 5, 8]) / 8, np.arange(1, 10) / 10, method="median_unbiased")
    )


def test_redundant_dimensions_get_a_ratio_and_zero_over_zero_is_a_half():
    table = person("a", "+" * 8, [(0, 5), (0, 5)]).assign(dim3=lambda x: 1 - x["dim1"], view_dim3=0)
    assert fitkit.summarize(table).individuals.set_index("statistic")["mean"]["ratio_dim1_dim3"] == 0.5


def test_simulated_learners_stop_at_the_criterion_as_a_closed_form_says():
    source = study("[criterion]\nwindow = 4\nevery = 4\nmax_blocks = 4", person("a", "-+++" + "++++"))
    result = fitkit.fit(always(0.2), source, learners=300)
    going = (1 - 0.8**4) ** np.arange(4)
    np.testing.assert_allclose(result.curves["error_model"], 0.2 * going, atol=0.002)
    assert result.individuals["mean_model"][1] == pytest.approx(going.mean(), abs=0.005)


def test_per_person_statistics_use_sampled_responses_and_noisy_viewing():
    table = person("a", "+" * 16, [(1, 1)] * 4)
    noisy, clean = (
        fitkit.fit(
            always(0.2), table, set=LINK | {"view_floor": 0, "view_precision": x}, alike=True, learners=300
        ).individuals
        for x in (10, np.inf)
    )
    assert noisy["sd_model"][0] == pytest.approx(np.sqrt(0.2 * 0.8 / 16), rel=0.03)
    variance = 0.75 * 0.25 * (COUNTS + 10) / (COUNTS * 11)  # of one block; the late share averages two
    assert noisy["sd_model"][1] == pytest.approx(np.sqrt(variance / 2), rel=0.03)
    assert (clean["mean_model"][1], clean["sd_model"][1]) == pytest.approx((0.75, 0))


def test_the_wasserstein_distance_of_a_constant_is_the_mean_gap():
    table = pd.concat([person("a", "-+++"), person("b", "---+")])
    assert fitkit.fit(always(0), table, learners=1).individuals["wasserstein"][0] == pytest.approx(0.5)


def test_the_link_follows_its_equations():
    attention = np.random.default_rng(0).dirichlet([1, 1, 1], 5)
    attention[2] = 0.4, 0, 0.6
    params = {"view_power": np.array([2.5]), "view_lag": np.array([1.5]), "view_floor": np.array([0.2])}
    v = np.full(3, 1 / 3)
    learners = SimpleNamespace(
        n=1, physical=None, params=params, design=SimpleNamespace(dimensions="abc", physical=(), areas=())
    )
    for a, shown in zip(attention, linked(attention[..., None].copy(), learners)[..., 0], strict=True):
        v = v + (a**2.5 / (a**2.5).sum() - v) / 2.5
        np.testing.assert_allclose(shown, 0.8 * v + 0.2 / 3)


def test_the_precision_is_recovered_from_half_blocks():
    shown = np.broadcast_to(np.array([0.6, 0.3, 0.1])[:, None], (8, 3, 4000))
    block = observed(shown, 40, uniform(random_key(0), np.arange(4000)))
    np.testing.assert_allclose(block.mean(axis=(0, 2)), [0.6, 0.3, 0.1], atol=0.003)
    halves = shown[:4] + np.sqrt(2) * (
        block.reshape(2, 4, 3, -1) - shown[:4]
    )  # each with twice a block's variance
    assert estimate_precision(*halves) == pytest.approx(40, rel=0.05)


def test_group_level_data_are_shuffled_as_the_design_says():
    table = fitkit.simulate(toy(), "nosofsky1994", 5)
    table["half"] = (table["trial"] - 1) // 8
    distinct = (
        table.drop_duplicates(["subject", "half", "dim1", "dim2", "dim3"]).groupby(["half", "subject"]).size()
    )
    assert (distinct.loc[:1] == 8).all()
    assert (distinct.loc[2:] < 8).mean() > 0.9
    assert (table.groupby(["subject", "block", "dim1", "dim2", "dim3"]).size() == 2).all()


def with_tests(table):
    return pd.concat([table, table[table["block"] == 1].assign(category=None)]).drop(columns="trial")


@pytest.mark.parametrize(
    ("source", "warning"),
    [
        (
            lambda x: study("[stimuli]\nrescale = false", x.assign(dim1=x["dim1"] * 100 + x["dim2"] * 50)),
            "dim1 runs from 0 to 150",
        ),
        (
            lambda x: x.assign(**{name: x[name].mask(x["subject"] == "h2") for name in VIEWS}),
            "(h2) had no viewing",
        ),
    ],
)
def test_data_that_could_mislead_get_one_warning(trials, source, warning):
    assert not fitkit.summarize(with_tests(trials)).to_dict()["warnings"][1:]
    assert sum(warning in x for x in fitkit.summarize(source(trials)).to_dict()["warnings"]) == 1


def test_moments_of_a_statistic_that_nobody_has_raise_no_warning_to_be_silenced(monkeypatch):
    monkeypatch.setattr("warnings.catch_warnings", None)  # which would undo another thread's filters
    values = np.array([[np.nan, np.nan, np.nan], [1, np.nan, np.nan], [1, np.nan, 3]])
    found = moments(values, np.zeros(3, int))[0]
    monkeypatch.undo()
    np.testing.assert_allclose(found, [[0, np.nan, np.nan], [1, 1, np.nan], [2, 2, 2**0.5]])
