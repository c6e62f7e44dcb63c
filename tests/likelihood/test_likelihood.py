from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import dirichlet_multinomial

import fitkit
from fitkit.likelihood.building import build_person_problems
from fitkit.likelihood.weights import Weights
from fitkit.simd.streams import uniform
from tests.examples import ALCOVE, VIEWS

NOISE = {"lapse": 0.1, "view_power": 2, "view_lag": 0.5, "view_floor": 0.2, "view_precision": 7}


def case_of(model, trials, values):
    data = fitkit.load(trials)
    return build_person_problems(
        [model], data, data.study.fit.overridden(per_subject=True, set=values, alike=True)
    )[getattr(model, "name", model)][0]


def filtered(case, particles, ends=None):
    streams = uniform(0.3, np.arange(particles))[None]
    return case.filtered(
        case.space.at_each(np.empty((1, 0))), streams, ends and [np.array(ends)], trace=True
    )[0]


def viewing_loglik(attention, counts):
    lagged, total = 1 / attention.shape[1], 0
    for a, seen in zip(attention, counts, strict=True):
        lagged = lagged + (a**2 / (a**2).sum() - lagged) / 1.5
        if np.isfinite(seen).all():
            total += dirichlet_multinomial.logpmf(seen, 7 * (0.8 * lagged + 0.2 / len(a)), 50)
    return total


def test_a_deterministic_likelihood_is_the_plain_one_however_it_is_filtered(trials):
    one = trials.query("subject == 'h1'").copy()
    counts = np.array([[10, 15, 25], [np.nan] * 3, [0, 50, 0], [1, 0, 49]])
    one[VIEWS] = counts.repeat(8, axis=0)
    one.loc[one["trial"] == 5, "response"] = None
    rows = fitkit.predict("alcove", one, set=ALCOVE).dropna(subset="response")
    choices = np.log(0.9 * rows["p_A"].where(rows["response"] == "A", rows["p_B"]) + 0.05).sum()
    attention = fitkit.predict("alcove", one, set=ALCOVE).filter(like="attention").to_numpy().reshape(4, 8, 3)
    wanted = [choices, viewing_loglik(attention.mean(axis=1), counts)]

    row = fitkit.per_subject(one, "alcove", set=ALCOVE | NOISE, alike=True).table.iloc[0]
    assert row[["loglik_choices", "loglik_viewing"]].tolist() == pytest.approx(wanted, abs=1e-9)
    assert (row["answers"], row["viewed_blocks"], row["loglik_se"]) == (31, 3, 0)
    case = case_of("alcove", one, ALCOVE | NOISE)
    for particles, ends in ((50, None), (3, [1, 3, 12, 13, 30, 32])):
        assert filtered(case, particles, ends).loglik.sum(axis=(0, 2)) == pytest.approx(wanted, abs=1e-9)


def switching():
    """Attends to one of two dimensions and answers by it; switches with probability .3 after each trial."""

    def step(learners, state, trial):
        focus = state["focus"].copy()
        state["focus"] = np.where(learners.uniform() < 0.3, 1 - focus, focus)
        second = 0.1 + 0.8 * trial.stimulus[focus, np.arange(learners.n)]
        return np.array([1 - second, second]), np.array([0.9 - 0.8 * focus, 0.1 + 0.8 * focus])

    return fitkit.Model.from_step("switch", [], lambda x: {"focus": (x.uniform() < 0.5).astype(int)}, step)


def test_the_filter_agrees_with_exact_enumeration():
    x, answers = np.array([[0, 1], [1, 0]] * 5), np.array([0, 1, 0, 1, 1, 0, 1, 1, 1, 0])
    counts = np.array([[45, 5], [50, 0], [20, 30], [25, 25], [0, 50]])
    table = pd.DataFrame(np.hstack([x, counts.repeat(2, axis=0)]), columns=["dim1", "dim2", *VIEWS[:2]])
    table = table.assign(subject="s", block=np.arange(10) // 2, category=x[:, 0], response=answers)
    paths, weights = np.array(list(product((0, 1), repeat=10))), []
    for focus in paths:
        prior = 0.5 * np.where(np.diff(focus), 0.3, 0.7).prod()
        choices = (0.9 * np.where(x[np.arange(10), focus] == answers, 0.9, 0.1) + 0.05).prod()
        attention = np.array([0.9 - 0.8 * focus, 0.1 + 0.8 * focus]).T.reshape(5, 2, 2).mean(axis=1)
        weights.append(prior * choices * np.exp(viewing_loglik(attention, counts)))

    result = filtered(case_of(switching(), table, NOISE), 200_000)
    assert result.ess.min() < 100_000  # so that it has had to resample
    assert result.loglik.sum() == pytest.approx(np.log(np.sum(weights)), abs=0.03)
    assert result.attention[-1, 1, 0] == pytest.approx(
        np.average(0.1 + 0.8 * paths[:, -1], weights=weights), abs=0.01
    )


@pytest.mark.parametrize("model", ["alcove", "alcove-sal"])
def test_no_prediction_uses_feedback_from_its_own_or_a_later_trial(trials, model):
    one = trials.query("subject == 'h1'")
    later = one.assign(
        category=one["category"].where(one["trial"] <= 13, one["category"].map({"A": "B", "B": "A"}))
    )
    values = {p.name: p.default for p in case_of(model, one, {}).space.free}
    before, after = (filtered(case_of(model, x, values), 64).p for x in (one, later))
    assert (before[:14] == after[:14]).all()
    assert (before[14] != after[14]).all()


def test_resampling_copies_in_proportion_and_keeps_candidates_apart():
    weights = Weights(2, 8)
    with np.errstate(divide="ignore"):
        weights.update(np.log([1] * 8 + [0, 6, 0, 0, np.nan, 2, 0, 0]))
    assert weights.resample(0.5).tolist() == [*range(8), *[9] * 6, 13, 13]


def test_a_record_of_wrong_alone_allows_any_other_category():
    table = pd.DataFrame(
        {"subject": "s", "dim1": list("abc") * 6, "category": list("ABC") * 6, "correct": [1, 0] * 9}
    )
    row = fitkit.per_subject(table, "alcove", set=ALCOVE | {"lapse": 1}).table.iloc[0]
    assert row["loglik"] == pytest.approx(9 * np.log(1 / 3) + 9 * np.log(2 / 3))
