"""Decision bounds. The data are simulated, but for those of Edmunds, Wills and Milton (2017)."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import ndtr
from statsmodels.discrete.discrete_model import Probit

import fitkit
from fitkit.analyses.strategies.bounds import STRATEGIES
from fitkit.analyses.strategies.fit import Family, fit_strategies
from fitkit.analyses.strategies.problem import read
from fitkit.analyses.strategies.ranking import differences
from tests.examples import said, study

CHANCES = {  # of answering B, for a noise s
    "guessing": lambda x, y, s: 0.5,
    "biased-guessing": lambda x, y, s: 0.8,
    "one-dimension": lambda x, y, s: ndtr((0.4 - y) / s),
    "conjunction": lambda x, y, s: 1 - ndtr((x - 0.3) / s) * ndtr((0.7 - y) / s),
    "linear": lambda x, y, s: ndtr((x - y - 0.1) / np.sqrt(2) / s),
}


def people(each=1, trials=200, noise=0.04):
    """dim1 runs from 100 to 300, and dim2 from 0 to 2."""
    rng, tables = np.random.default_rng(0), []
    for (strategy, chance), i in product(CHANCES.items(), range(each)):
        x, y = rng.random((2, trials))
        columns = {
            "subject": f"{strategy} {i}",
            "block": np.arange(trials) // 50 + 1,
            "dim1": 100 + 200 * x,
            "dim2": 2 * y,
        }
        answers = np.where(rng.random(trials) < chance(x, y, noise), "B", "A")
        tables.append(pd.DataFrame(columns).assign(category=np.where(x > y, "B", "A"), response=answers))
    return pd.concat(tables, ignore_index=True)


@pytest.mark.parametrize("strategy", ["one-dimension", "conjunction", "linear"])
def test_the_likelihoods_are_those_of_other_maximisers(strategy):
    rng = np.random.default_rng(1)
    x = rng.random((120, 2))
    answers = rng.random(120) < CHANCES[strategy](*x.T, 0.15)
    fits = fit_strategies(x, answers, Family(lapses=False))
    probits = [
        Probit(answers, np.c_[np.ones(120), x[:, used]]).fit(disp=0).llf for used in ([0], [1], [0, 1])
    ]
    assert fits.loglik[[2, 4]] == pytest.approx([max(probits[:2]), probits[2]], abs=1e-3)

    def cost(v, signs, category):
        p = ndtr(signs * (x - v[:2]) / np.exp(v[2])).prod(axis=1).clip(1e-12, 1 - 1e-12)
        return -np.log(np.where(answers == category, p, 1 - p)).sum()

    variants = product(product((1, -1), repeat=2), (0, 1))
    assert fits.loglik[3] == pytest.approx(
        -min(minimize(cost, [0.5, 0.5, -1.5], x).fun for x in variants), abs=0.01
    )
    for bound, loglik in zip(fits.bounds, fits.loglik, strict=True):
        assert np.log(np.where(answers, bound.chance(x), 1 - bound.chance(x))).sum() == pytest.approx(loglik)


def test_people_with_little_noise_are_named_rightly_with_their_bounds_in_the_users_units():
    rows = fitkit.strategies(people(10), window=200).to_dict()["strategies"]
    assert np.mean([x["subject"].startswith(x["strategy"]) for x in rows]) >= 0.9
    bounds = {x["strategy"]: x["bound"] for x in rows}
    assert bounds["one-dimension"]["criteria"] == pytest.approx({"dim2": 0.8}, abs=0.05)
    assert bounds["conjunction"]["criteria"] == pytest.approx({"dim1": 160, "dim2": 1.4}, rel=0.05)
    assert (bounds["conjunction"]["category"], bounds["conjunction"]["sides"]) == (
        "A",
        {"dim1": "above", "dim2": "below"},
    )
    assert (bounds["linear"]["slope"], bounds["linear"]["intercept"]) == pytest.approx((0.01, -1.2), rel=0.15)


def test_units_and_the_names_of_categories_do_not_matter():
    table = people(noise=0.2)
    other = table.assign(
        dim1=table["dim1"] / 1000 - 7,
        **{x: table[x].map({"A": "z", "B": "y"}) for x in ("category", "response")},
    )
    one, two = (fitkit.strategies(x).table[STRATEGIES].to_numpy() for x in (table, other))
    assert one == pytest.approx(two, abs=1e-3)


def test_windows_join_blocks_and_count_test_trials(cli):
    table = people(trials=270)
    table["feedback"] = (table["block"] <= 4).astype(int)
    table.to_csv("trials.csv", index=False)
    for flags, ends in (("", [100, 270]), ("--window 60", [60, 120, 180, 240, 270]), ("--window 250", [270])):
        found = cli(f"strategies trials.csv {flags} --json").json
        assert [x["last_trial"] for x in found["strategies"] if x["subject"] == "linear 0"] == ends
    assert fitkit.open_run("runs/trials").strategies.to_dict() | {"report": found["report"]} == found
    assert Path(found["report"]).read_text("utf-8").count('class="bound"') == 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"category": lambda x: x["category"].mask(x["dim1"] > 280, "C")}, "parts two categories"),
        ({"dim3": lambda x: x["dim1"] * x["dim2"]}, "the same two dimensions"),
        ({"dim2": lambda x: (x["dim2"] > 1) * 1}, "continuous dimensions"),
        ({"dim2": lambda x: x["dim1"] * 3}, "along one line"),
    ],
)
def test_stimuli_that_do_not_suit_are_refused(change, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.strategies(people().assign(**change))


def test_the_test_of_conditions_is_exact_between_people_and_within_them():
    table = pd.DataFrame(np.eye(5)[[2] * 4 + [4] * 4], columns=STRATEGIES).assign(
        window=1, condition=[*"aaaabbbb"]
    )
    between, within = (
        differences(table.assign(subject=x), np.random.default_rng(0)) for x in (range(8), [0, 1, 2, 3] * 2)
    )
    assert between["chi_squared"][0] == pytest.approx(8)
    assert (between["p"][0], within["p"][0]) == pytest.approx((2 / 70, 2 / 16), abs=0.01)


def test_the_likelihood_with_lapses_is_that_of_another_maximiser():
    rng = np.random.default_rng(2)
    x = rng.random((400, 2))
    answers = rng.random(400) < 0.05 + 0.9 * CHANCES["one-dimension"](*x.T, 0.06)
    fits = fit_strategies(x, answers, Family())

    def cost(v):
        p = v[2] / 2 + (1 - v[2]) * ndtr((v[0] - x[:, 1]) / v[1])
        return -np.log(np.where(answers, p, 1 - p)).sum()

    best = minimize(cost, [0.4, 0.06, 0.1], bounds=[(0, 1), (0.01, 1), (0.001, 0.25)])
    assert (fits.loglik[2], fits.bounds[2].lapse) == pytest.approx((-best.fun, best.x[2]), abs=0.005)
    for bound, loglik in zip(fits.bounds, fits.loglik, strict=True):
        assert np.log(np.where(answers, bound.chance(x), 1 - bound.chance(x))).sum() == pytest.approx(loglik)


def on_one_dimension(count, trials=160, slips=0.0):
    """The categories are parted by dim1 at a half, and so are people's answers."""
    rng, n = np.random.default_rng(3), count * trials
    x, y, luck = rng.random((3, n))
    chance = slips / 2 + (1 - slips) * ndtr((x - 0.5) / 0.03)
    columns = {"subject": np.arange(n) // trials, "trial": np.arange(n) % trials + 1, "dim1": x, "dim2": y}
    table = pd.DataFrame(columns).assign(block=lambda x: (x["trial"] - 1) // 80 + 1)
    return table.assign(category=np.where(x > 0.5, "B", "A"), response=np.where(luck < chance, "B", "A"))


def test_slips_make_no_other_strategy_and_practised_people_are_not_refused():
    slips = np.repeat([0, 0.05], 20 * 160)
    result = fitkit.strategies(on_one_dimension(40, slips=slips).assign(condition=slips), window=160)
    assert result.tests["p"][0] > 0.05 and (result.table["strategy"] == "one-dimension").mean() >= 0.85
    assert result.table.groupby("condition")["lapse"].mean().tolist() == pytest.approx([0, 0.05], abs=0.015)
    practised = on_one_dimension(40, 80).assign(
        response=lambda x: x["response"].where(x["trial"] > 3, x["category"])
    )
    assert len(fitkit.strategies(practised).table) == 40
    with pytest.raises(fitkit.InputError, match="right from the start"):
        fitkit.fit("alcove", practised)


@pytest.mark.parametrize("window", [None, 80])
@pytest.mark.parametrize("share", [0.01, 0.15])
def test_lost_rows_move_nobodys_windows(share, window):
    table = on_one_dimension(6, 400).sample(frac=1 - share, random_state=0).sort_index()
    found = fitkit.strategies(table, window=window).table.set_index(["subject", "window"])["answers"]
    assert found.tolist() == table.groupby(["subject", "block"]).size().tolist()


def test_a_third_key_is_no_answer_to_a_bound():
    table = on_one_dimension(2)
    third = table["dim2"] > 0.8
    source = study('[responses]\nwrong = "C"', table.assign(response=table["response"].mask(third, "C")))
    ours, blank = (
        fitkit.strategies(x).table for x in (source, table.assign(response=table["response"].mask(third)))
    )
    pd.testing.assert_frame_equal(ours[STRATEGIES], blank[STRATEGIES])


def test_accuracy_on_a_designs_known_order_gives_the_answers():
    table = on_one_dimension(1).assign(item=lambda x: x["trial"])
    counts = table[["subject"]].assign(
        block=table["trial"], n_trials=1, n_correct=(table["response"] == table["category"]) + 0
    )
    tables = {"design": table[["item", "dim1", "dim2", "category"]], "order": table[["item"]]}
    source = study('[design]\nfile = "design.csv"\norder = "order.csv"', counts, **tables)
    ours, whole = (fitkit.strategies(x, window=80).table[STRATEGIES] for x in (source, table))
    pd.testing.assert_frame_equal(ours, whole)


def test_a_criterion_has_the_digits_that_its_dimension_needs():
    table = on_one_dimension(2).assign(dim1=lambda x: 1000 + 30 * x["dim1"])
    rows = fitkit.strategies(table).table.query("strategy == 'one-dimension'")
    shown = [float(x.split()[-1].replace(",", "")) for x in rows["rule"]]
    assert shown and shown == pytest.approx(rows["criterion_dim1"].tolist(), abs=0.05)


def test_reversed_keys_are_marked():
    table = on_one_dimension(3)
    table["response"] = table["response"].mask(
        table["subject"] == 1, table["response"].map({"A": "B", "B": "A"})
    )
    result = fitkit.strategies(read(table), window=160)
    assert result.table["below_chance"].tolist() == [False, True, False]
    assert "1 participant far below chance" in said(result)


def test_with_the_authors_settings_it_agrees_with_their_verdicts(participants):
    trials, theirs = (pd.read_csv(participants / f"edmunds2017-{x}.csv") for x in ("trials", "strategies"))
    Path("study.toml").write_text("format = 1\n[stimuli]\nrescale = false")
    data = fitkit.load(
        trials.assign(response=trials["response"].where(trials["rt_s"] < 5)),
        study="study.toml",
        accept=["below-chance"],
    )
    ours = fitkit.strategies(data, window=150, corner="A", lapses=False).table.astype({"subject": int})
    both = theirs.merge(ours, left_on=["subject", "half"], right_on=["subject", "window"])
    names = {"linear": "GLC", "one-dimension": "UD", "conjunction": "CJ"}
    agree = [
        x.startswith(names.get(y, "RND")) for x, y in zip(both["strategy_x"], both["strategy_y"], strict=True)
    ]
    assert (len(both), sum(agree) >= 65) == (74, True)
