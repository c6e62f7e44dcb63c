"""New people from finished runs. All the data are simulated."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri

import fitkit
from tests.examples import ALCOVE, COIN, LINK, coin_trials, paired_coin_trials, study

QUICK = {"set": {"lapse": 0}, "learners": 30, "jobs": 1}
pytestmark = pytest.mark.usefixtures("without_figures")


def chose_a(table, *by):
    return (table["response"] == "A").groupby([table[x] for x in (*by, "subject")]).mean()


def test_a_population_gives_new_people_with_its_spread_and_its_effects(cli):
    Path("coin.py").write_text("from tests.examples import COIN")
    result = fitkit.population(
        study("", coin_trials(24, effect=1)), "coin.py", effect="bias ~ age", out="run", **QUICK
    )
    assert "Name its file with --model" in " ".join(cli("simulate --from run --out new.csv").err.split())
    assert cli("simulate --from run --model coin.py --out new.csv").status == 0
    new = fitkit.load("new.toml")
    assert (new.participants, new.trials, new.simulated) == (24, 24 * 32, True)

    each = chose_a(fitkit.simulate(COIN, n=2000, run=result), "age")
    medians, sd = result.tables["population_medians"].set_index("at")["median"], result.parameters["z_sd"][0]
    for age, median in medians.items():
        bias = ndtr(np.random.default_rng(0).normal(ndtri(median), sd, 100_000))
        expected = bias.mean(), np.sqrt(bias.var() + (bias * (1 - bias)).mean() / 32)
        assert (each[age].mean(), each[age].std()) == pytest.approx(expected, abs=0.015)


def test_a_new_person_does_all_of_a_real_ones_conditions_at_one_level():
    table = paired_coin_trials(16, effect=0.5)
    result = fitkit.population(table, COIN, effect="bias ~ condition", **QUICK)
    with pytest.raises(fitkit.InputError, match="Name the source"):
        fitkit.simulate(COIN, run=pickle.loads(pickle.dumps(result)))
    each = chose_a(fitkit.simulate(COIN, table, 200, run=result), "condition").unstack("condition")
    assert each.shape == (200, 2) and each.corr().iloc[0, 1] > 0.6 and each.diff(axis=1)["drug"].mean() > 0.08


def test_fits_to_single_people_give_people_like_each():
    table = coin_trials(6, trials=256)
    result = fitkit.per_subject(table, [COIN], set={"lapse": 0}, budget=60, jobs=1)
    new, other = (fitkit.simulate(COIN, table, run=result, seed=seed) for seed in (0, 1))
    assert chose_a(new).tolist() == pytest.approx(chose_a(table).tolist(), abs=0.1) and not new.equals(other)
    with pytest.raises(fitkit.InputError, match="other trials under the same ids"):
        fitkit.simulate(COIN, coin_trials(6), run=result)


def test_a_group_fit_gives_the_learners_of_its_values():
    table = fitkit.simulate("alcove", fitkit.design("shepard", 2), 3, set=ALCOVE | LINK)
    fit = fitkit.fit("alcove", table, set=ALCOVE | LINK, alike=True, learners=4, jobs=1)
    pd.testing.assert_frame_equal(
        fitkit.simulate(source=table, run=fit), fitkit.simulate("alcove", table, 3, set=fit.params)
    )
    with pytest.raises(fitkit.InputError, match="do not go with --from"):
        fitkit.simulate(source=table, run=fit, set={"c": 1})
