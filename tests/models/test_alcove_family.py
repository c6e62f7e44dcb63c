from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.contract.learners import Design, Learners, Trials
from fitkit.fitting.space import Space
from fitkit.fitting.variants import find_variant
from fitkit.models.registry import MODELS
from fitkit.options import Options
from fitkit.testing import CHECKS
from tests.examples import ALCOVE, study
from tests.models import reference

CUBE = np.array(list(product((0.0, 1.0), repeat=3))), (True,) * 3, 2
# More stimuli than a stochastic learner's memory holds, with a three-valued nominal dimension.
MIXED = (
    np.column_stack([np.arange(80) % 3, np.random.default_rng(0).random((80, 3)) * 2]),
    (True, False, False, False),
    4,
)
DESIGNS = {"nominal": CUBE, "mixed": MIXED}


@pytest.mark.parametrize(
    ("model", "column", "values"),
    [
        ("alcove", "alcove", {"c": 4, "phi": 2, "lambda_a": 0.1, "lambda_w": 0.15}),
        ("alcove-1994", "alcove1994", {"c": 6.33, "b": 0.011, "lambda_a": 0.409, "lambda_w": 0.179}),
    ],
)
def test_matches_catlearn(model, column, values):
    """The file holds what catlearn 1.1 gives on a made-up sequence."""
    trials = pd.read_csv(Path(__file__).with_name("alcove-reference.csv"))
    table = fitkit.predict(model, study("[stimuli]\nrescale = false", trials), set=values)
    for label in "ABC":
        np.testing.assert_allclose(
            table[f"p_{label}"], table[f"{column}_p_{label}"].astype(float), rtol=0, atol=1e-9
        )


@pytest.mark.parametrize(
    ("name", "design"),
    [
        *product([*(x for x in MODELS if x.startswith("alcove")), "alcove-sal[edge=clip]"], DESIGNS),
        ("alcove[distance=euclidean]", "mixed"),
        ("alcove[distance=euclidean]", "nominal"),
        ("alcove[similarity=gaussian]", "mixed"),
        ("alcove[distance=euclidean,attention_rule=catlearn]", "mixed"),
        ("alcove-1994[distance=euclidean,similarity=gaussian]", "mixed"),
        ("alcove-sal[distance=euclidean]", "mixed"),
    ],
)
@pytest.mark.long
def test_matches_plain_numpy(name, design):
    (items, nominal, k), rng, n, trials = DESIGNS[design], np.random.default_rng(1), 3, 200
    design = Design(
        tuple("wxyz"[: len(nominal)]),
        nominal,
        ((0, 2),) * len(nominal),
        tuple("ABCD"[:k]),
        ("all",),
        len(items),
    )
    space = Space.of(find_variant(name), design, Options(), viewing=False)
    values = space.values(
        {"moves": 1.3, "nu": 0.005, "t0": 0.05 if k == 2 else 1e-4} if "moves" in space.parameters else {}
    )
    params = {key: value * rng.uniform(0.8, 1, n) for key, value in values.items()}
    known = [len(items), len(items) - 2, len(items) - 1]  # so that some exemplar slots are padding
    shown = rng.integers(known, size=(trials, n))
    label = np.where(rng.random(shown.shape) < 0.9, shown % k, rng.integers(-1, k, shown.shape)).astype(
        np.int32
    )
    present = (np.arange(len(items))[:, None] < known).astype(float)
    learners = Learners(
        design,
        space.settings,
        params,
        items[..., None].repeat(n, -1),
        present,
        np.zeros(n, int),
        rng.random(n),
    )

    outputs = space.model.advance(
        learners, space.model.start(learners), Trials(items[shown].swapaxes(1, 2).copy(), label)
    )
    plain = reference.stochastic if "moves" in values else reference.gradient
    for i in range(n):
        own = {key: value[i] for key, value in params.items()}
        seen = items[: known[i]], np.array(nominal), k, items[shown[:, i]], label[:, i], learners.stream[i]
        expected = np.array(list(plain(space.model.name, own, space.settings, *seen)))
        assert np.ptp(expected[:, k]) > 1e-3  # attention did move
        np.testing.assert_allclose(np.concatenate(outputs, axis=1)[..., i], expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.long
def test_keeps_the_contract(model, check):
    check(model)


@pytest.mark.parametrize(
    ("model", "values", "sse"),
    [
        ("alcove", ALCOVE, pytest.approx(0.142, abs=0.001)),
        (
            "alcove-1994",
            {"c": 6.33, "b": 0.011, "lambda_a": 0.409, "lambda_w": 0.179},
            pytest.approx(0.062, abs=0.001),
        ),
    ],
)
def test_gives_the_known_scores(model, values, sse):
    assert fitkit.fit(model, "nosofsky1994", set=values, alike=True).sse == sse


def test_a_steep_choice_rule_does_not_overflow(trials):
    p = fitkit.predict("alcove", trials, set=ALCOVE | {"phi": 1000})[["p_A", "p_B"]]
    np.testing.assert_allclose(p.sum(axis=1, skipna=False), 1)
    assert p["p_A"].max() > 1 - 1e-12


def test_divergence_is_a_failure():
    wild = {"c": 0.1, "lambda_w": 50, "moves": 0.02}
    assert fitkit.Objective("alcove-sal", "nosofsky1994", learners=2)(wild) == np.inf
    with pytest.raises(fitkit.FitError, match="diverged"):
        fitkit.simulate("alcove-sal", "shepard", 1, set=wild)


def test_attention_of_zero_gives_equal_shares():
    design = Design(("x", "y", "z"), CUBE[1], ((0, 1),) * 3, ("A", "B"), ("all",), 8)
    params = {name: np.array([value]) for name, value in ALCOVE.items()}
    learners = Learners(
        design, {}, params, CUBE[0][..., None].copy(), np.ones((8, 1)), np.zeros(1, int), np.ones(1)
    )
    state = MODELS["alcove"].start(learners) | {"a": np.zeros((3, 1))}
    _, attention = MODELS["alcove"].advance(
        learners, state, Trials(np.zeros((1, 3, 1)), np.zeros((1, 1), np.int32))
    )
    np.testing.assert_allclose(attention, 1 / 3)


def test_the_coding_of_two_values_does_not_matter(trials):
    recoded = trials.assign(dim1=trials["dim1"] * 90 + 5, dim2=trials["dim2"].map({0: "red", 1: "blue"}))
    pd.testing.assert_series_equal(
        *(fitkit.predict("alcove", x, set=ALCOVE)["p_A"] for x in (trials, recoded))
    )
