"""Reweighted draws, against quadrature and finite differences. All the data are simulated."""

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.analyses.population.filters import Plan, run_round
from fitkit.analyses.population.problem import build_population_problems
from fitkit.analyses.population.store import Reweighted, Store
from tests.analyses.population.test_marginal_likelihood import coin_logliks
from tests.examples import ALCOVE, COIN, coin_trials, paired_coin_trials


def problem_of(table, model=COIN, **options):
    data = fitkit.load(table)
    return build_population_problems([model], data, data.study.fit.overridden(population=True, **options))[0][
        0
    ]


def store_under(problem, *vectors):
    """Each round is twice as large as the last."""
    rounds = [run_round(problem, Plan("first"), np.array(vectors[0]))]
    for i, vector in enumerate(vectors):
        rounds.append(
            run_round(problem, Plan(str(i), 2 ** (i + 1)), np.array(vector), rounds[-1].adaptations)
        )
    return Store(problem.distribution, rounds[1:])


def test_draws_under_two_populations_give_the_likelihood_of_others():
    table = coin_trials(12)
    store = store_under(problem_of(table, set={"lapse": 0}), [-0.3, -0.5], [0.8, -1.0])
    for mean, sd in [(0.2, 0.5), (0.7, 0.2), (-0.4, 0.7)]:
        exact = coin_logliks(table, pd.Series(mean, table["subject"].unique()), sd).sum()
        assert Reweighted(store, np.array([mean, np.log(sd)])).loglik == pytest.approx(exact, abs=0.06)


def test_the_derivatives_are_those_of_the_reweighted_likelihood_and_of_the_penalty():
    table = paired_coin_trials(12, 0.5).query("not (subject == 's00' and condition == 'drug')")
    problem, vector = (
        problem_of(table, effect="bias ~ condition"),
        np.array([0.1, -0.5, -0.3, -0.7, -1, -2, 0.2, 0.1]),
    )
    store, steps = store_under(problem, vector), 0.002 * np.eye(8)

    def likelihood(x):
        point = Reweighted(store, x)
        return point.loglik, point.derivatives.gradient, point.derivatives.information

    for term in (likelihood, problem.distribution.penalty):
        changes = [
            [(a - b) / 0.004 for a, b in zip(term(vector + x), term(vector - x), strict=True)] for x in steps
        ]
        _, gradient, information = term(vector)
        assert gradient == pytest.approx([x[0] for x in changes], abs=0.01)
        assert information == pytest.approx(-np.array([x[1] for x in changes]), abs=0.02, rel=0.01)


@pytest.mark.parametrize(("model", "stages"), [("alcove", 1), ("alcove-ria", 1), ("alcove-sal", 3)])
def test_particles_are_resampled_only_if_their_copies_can_part_ways(model, stages):
    table = fitkit.simulate("alcove", fitkit.design("shepard", 3), 1, set=ALCOVE)
    assert {len(x) for x in problem_of(table, model).stage_lengths} == {stages}
