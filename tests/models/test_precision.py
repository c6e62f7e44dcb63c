"""Single precision must give the same objective as double, but for rounding."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.models.registry import MODELS
from tests.examples import DIMENSIONS, study, toy

COLD = {"t0": 1e-5, "nu": 5}


def options_for(model):
    """`diva` is chaotic at high rates, and a spread of pace would always give it some such learners."""
    return {"targets": None if MODELS[model].attends else ["error"], "alike": model == "diva"}


def residuals(model, values, source="rehder2005", **options):
    return [
        fitkit.Objective(model, source, precision=precision, **{"learners": 8} | options).residuals(values)
        for precision in ("double", "single")
    ]


@pytest.mark.parametrize("model", MODELS)
def test_both_precisions_give_the_same_residuals(model):
    double, single = residuals(model, {}, **options_for(model))
    np.testing.assert_allclose(single, double, rtol=0, atol=2e-5)
    assert (single != double).any() == MODELS[model].single


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.single])
def test_they_agree_at_the_ends_of_every_range(model):
    """Rounding can tip one learner's decision, so the difference is set against that of another seed.

    Where learning is chaotic, it is set against that of rounding the parameter alone.
    """
    double, single, reseeded = (
        fitkit.Objective(
            model, "rehder2005", learners=8, precision=precision, seed=seed, **options_for(model)
        )
        for precision, seed in (("double", 1), ("single", 1), ("double", 2))
    )
    for p, end in ((x, end) for x in double.parameters for end in (x.low, x.high)):
        values = {p.name: end}
        exact, rounded, other = (x.residuals(values) for x in (double, single, reseeded))
        if np.isinf(exact).any():
            assert np.isinf(rounded).all(), values
            continue
        nudge = 0 if p.integer else 1e-7 if end == p.domain[0] else -1e-7
        nudged = double.residuals({p.name: end * (1 + nudge)})
        by_precision, by_seed, by_nudge = (np.linalg.norm(x - exact) for x in (rounded, other, nudged))
        assert by_precision < max(0.1 * by_seed, 2 * by_nudge), values


@pytest.mark.parametrize(
    ("model", "values"),
    [
        ("alcove", {"phi": 1000}),
        ("alcove", {"c": 20, "lambda_a": 0.99, "view_power": 0.3}),
        ("alcove-sal", COLD),
        ("alcove-csl", COLD),
        ("alcove-csl", {"t0": 100, "nu": 0, "phi": 1000}),
        (
            "alcove-csl",
            {"moves": 0.7},
        ),  # whose multiples fall just short of whole numbers in single precision
        ("alcove-sal", {"moves": 0.02}),
    ],
)
def test_they_agree_at_extreme_values(model, values):
    (double, single), (other, _) = (residuals(model, values, learners=100, seed=seed) for seed in (1, 2))
    assert np.linalg.norm(single - double) < 0.1 * np.linalg.norm(other - double)


def test_divergence_fails_in_both():
    assert np.isinf(residuals("alcove-sal", {"c": 0.1, "lambda_w": 50, "moves": 0.02})).all()


def test_single_precision_does_not_depend_on_the_batches(monkeypatch):
    together = residuals("alcove-sal", {})
    monkeypatch.setattr("fitkit.simulation.cohort.batch_size", lambda experiment: 7)
    np.testing.assert_array_equal(residuals("alcove-sal", {}), together)


def test_a_numpy_model_always_gets_double_precision():
    def start(learners):
        seen.add(learners.exemplars.dtype)
        return toy().start(learners)

    seen = set()
    np.testing.assert_array_equal(*residuals(replace(toy(), start=start), {}))
    assert seen == {np.dtype(float)}


def test_stimuli_that_single_precision_would_merge_stay_in_double(trials):
    close = trials.assign(dim1=1e9 + trials[DIMENSIONS[:2]].sum(axis=1))
    np.testing.assert_array_equal(*residuals("alcove", {}, study("[stimuli]\nrescale = false", close)))


def test_near_neighbours_among_continuous_stimuli_do_not_force_double_precision():
    x, y = np.random.default_rng(0).random((2, 60))
    x[1] = x[0] + 1e-9
    design = fitkit.design(pd.DataFrame({"dim1": x, "dim2": y, "category": x > y}), blocks=2)
    double, single = residuals("alcove", {}, fitkit.simulate("alcove", design, 4))
    np.testing.assert_allclose(single, double, rtol=0, atol=2e-5)
    assert (single != double).any()


def test_an_unknown_precision_is_refused():
    with pytest.raises(fitkit.InputError, match="Choose from: double, single"):
        fitkit.Objective("alcove", "nosofsky1994", precision="half")
