"""What a model works out on each trial, as columns of `predict`."""

import numpy as np
import pandas as pd
import pytest

import fitkit
from tests.examples import DIMENSIONS, QUICK, toy


@pytest.fixture
def table():
    """One person, who meets 000 as A, 011 as B, 000 again, and then 001 without feedback."""
    rows = [(0, 0, 0, "A", 1), (0, 1, 1, "B", 1), (0, 0, 0, "A", 1), (1, 0, 1, "B", 0)]
    return pd.DataFrame(rows, columns=[*DIMENSIONS, "category", "feedback"])


@pytest.mark.parametrize(
    ("model", "values", "expected"),
    [
        (
            "alcove",
            {"lambda_a": 0},
            [1 + np.exp(-2)] * 3 + [2 * np.exp(-2)],
        ),  # to both exemplars, from the start
        ("gcm", {}, [0, np.exp(-2), 1 + np.exp(-2), 3 * np.exp(-2)]),  # to every trace so far
        ("mpm", {}, [0, np.exp(-2), 1 + np.exp(-2), 2 * np.exp(-2)]),  # to each prototype so far
    ],
)
@pytest.mark.slow
def test_summed_similarity(table, model, values, expected):
    found = fitkit.predict(model, table, set={"c": 3, **values})["summed_similarity"]
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.long
def test_sustain_gives_its_clusters_and_their_summed_output(table):
    found = fitkit.predict("sustain", table, set={"beta": 2, "eta": 0})
    far = (1 + 2 * np.exp(-1)) / 3  # the activation of a cluster that differs on two dimensions
    assert list(found["clusters"]) == [0, 1, 2, 2]
    np.testing.assert_allclose(found["recognition_strength"], [0, far, (1 + far**3) / (1 + far**2), far])


def test_a_numpy_models_quantity_comes_from_before_the_feedback_on_every_route(trials):
    steps = toy().start.__self__
    quantities = {"first_guess": lambda learners, state, trial: state["guess"][0]}
    parameters = [fitkit.Parameter("rate", 0.01, 1)]
    model = fitkit.Model.from_step("toy", parameters, steps.begin, steps.step, quantities=quantities)
    runs = fitkit.fit(model, trials, **QUICK), fitkit.per_subject(trials, [model], budget=20)
    for given in ({"set": {"rate": 0.3}}, *({"run": x} for x in runs)):
        found = fitkit.predict(model, trials, learners=3, **given)
        at_origin = found[(found[DIMENSIONS] == found[DIMENSIONS].min()).all(axis=1)]
        assert at_origin.groupby("subject")["first_guess"].first().eq(0.5).all()
        assert at_origin["first_guess"].std() > 0.01
        assert abs(at_origin["first_guess"].corr(at_origin["p_A"])) > 0.9
