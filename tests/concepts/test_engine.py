"""Cases worked out by hand, and whole runs against the plain reference."""

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.concepts.hierarchy.concepts import CHILD, SIBLING, SIZE
from fitkit.concepts.hierarchy.growing import Hierarchy
from fitkit.concepts.hierarchy.sorting import Mode
from fitkit.concepts.hierarchy.tree import ROOT, list_children
from fitkit.concepts.hierarchy.utility import NEW, Level, survey, utility
from fitkit.simd.compiling import compiled
from fitkit.simd.streams import Purpose, random_key, uniform
from tests.concepts.reference import Reference, values
from tests.examples import DIMENSIONS, made_up_trials


@compiled
def utilities(tree, level, x):
    """Of each of the root's children, the newest first, and then of a new class."""
    classes = list_children(tree, ROOT, level.siblings, 0)
    weight = survey(tree, level, classes, x)
    level.siblings[classes] = NEW
    return [utility(level.gains[place], place, classes, weight) for place in level.siblings[: classes + 1]]


def scores(levels, rows, x):
    hierarchy = Hierarchy(np.array(levels), 0.5)
    hierarchy.sort_rows(np.array(rows, float), Mode(True, False, 0.9))
    return utilities(
        hierarchy.tree, Level.like(np.tile(hierarchy.tree.rows, (2, 1)), len(levels)), np.array(x, float)
    )


def test_symbolic_category_utility():
    """Classes {000} and {111} meet 001. Pooled, each attribute has Info 5/9.

    With 000, the gains are 4/9, 4/9 and (2/3)(1/2) + 1/3 − 5/9 = 1/9; with 111 they are 1/9, 1/9 and 4/9.
    Alone, they are all 4/9, but there are three classes.
    """
    assert scores([2, 2, 2], [[0, 0, 0], [1, 1, 1]], [0, 0, 1]) == pytest.approx(
        [6 / 9 / 6, 9 / 9 / 6, 12 / 9 / 9]
    )


def test_continuous_category_utility_with_acuity_and_a_missing_value():
    """Classes {0} and {10} meet 1, in units of acuity. {0, 1} has SD 0.5, floored to 1; {10, 1} has 4.5."""
    pooled = 1 / np.std([0, 10, 1])
    expected = [(2 / 3 / 4.5 + 1 / 3 - pooled) / 2, (1 - pooled) / 2, (1 - pooled) / 3]
    assert scores([0, 2], [[0, 0], [10, 1]], [1, np.nan]) == pytest.approx(expected)


def shape(rows, node=ROOT):
    children, child = [], int(rows[node, CHILD])
    while child:
        children.append(shape(rows, child))
        child = int(rows[child, SIBLING])
    return int(rows[node, SIZE]), sorted(children)


def grown(*instances):
    hierarchy = Hierarchy(np.full(len(instances[0]), 9), 0.5)
    hierarchy.sort_rows(np.array([list(x) for x in instances], float), Mode(True, False, 0.9))
    return shape(hierarchy.tree.rows)


LEAF, TWINS = (1, []), (2, [])


def test_a_recognised_instance_is_absorbed():
    assert grown("000", "000") == TWINS
    assert grown("000", "111", "000") == (3, [LEAF, TWINS])


def test_incorporating_into_a_leaf_forks_it():
    """001 joins 000, as worked out above, but matches only 2/3 of it."""
    assert grown("000", "111", "001") == (3, [LEAF, (2, [LEAF, LEAF])])


def test_a_new_class():
    """222 scores (1 − 1/3) / 3 = 2/9 alone, and (2/3 − 1/3) / 2 = 1/6 with either."""
    assert grown("000", "111", "222") == (3, [LEAF, LEAF, LEAF])


def test_a_merge():
    """200 meets the classes 000, 100 and 222. Pooled Info sums to 3/8 + 5/8 + 5/8 = 13/8.

    Joining 000 scores (11/4 − 13/8) / 9 = 12/96, and a new class (3 − 13/8) / 12 = 11/96. Merging 000 and
    100 scores (5/2 − 13/8) / 6 = 14/96.
    """
    assert grown("000", "100", "222") == (3, [LEAF] * 3)
    assert grown("000", "100", "222", "200") == (4, [LEAF, (3, [LEAF] * 3)])


def test_a_split():
    """02 meets the classes 11 and {02, 00, 00}. Pooled Info sums to 17/25 + 9/25 = 26/25.

    Joining the second scores (8/5 − 26/25) / 4 = .14, and splitting it (2 − 26/25) / 6 = .16.
    """
    assert grown("11", "02", "00", "00") == (4, [LEAF, (3, [LEAF, TWINS])])
    assert grown("11", "02", "00", "00", "02") == (5, [LEAF, TWINS, TWINS])


def reference_shape(concept):
    return len(concept.members), sorted(map(reference_shape, concept.children))


def as_dict(row):
    return {i: x for i, x in enumerate(row.tolist()) if not np.isnan(x)}


@pytest.mark.parametrize("attention", [True, False])
@pytest.mark.parametrize("levels", [[2, 3, 2, 4, 2], [0, 3, 0, 0, 2]], ids=["symbolic", "mixed"])
def test_learning_and_predicting_match_the_reference(levels, attention):
    rng, key = np.random.default_rng(3), random_key(1)
    kind = rng.integers(4, size=(75, 1))
    symbols = np.where(rng.random((75, 5)) < 0.7, kind, rng.integers(12, size=(75, 5))) % np.maximum(
        levels, 1
    )
    rows = np.where(np.array(levels) > 0, symbols, rng.normal(3 * kind, 2, (75, 5)))
    rows[rng.random(rows.shape) < 0.1] = np.nan
    engine, plain = Hierarchy(np.array(levels), key), Reference(levels)

    def sort(row, key, attributes, *mode):
        looked, unseen = ([], attributes) if attention else (attributes, [])
        return plain.sort(as_dict(row), key, looked, unseen, *mode), sorted(looked)

    _, inspected = engine.sort_rows(rows[:60], Mode(True, attention, 0.9))
    for t, row in enumerate(rows[:60]):
        assert sort(row, uniform(uniform(key, 1), t), [0, 1, 2, 3, 4], 0.9, True)[1] == list(
            np.flatnonzero(inspected[t])
        )
    assert shape(engine.tree.rows) == reference_shape(plain.root)
    assert plain.merges > 0 < plain.splits

    predicted, inspected = engine.sort_rows(rows[60:], Mode(False, attention, 0.5), target=0)
    for t, row in enumerate(rows[60:]):
        path, looked = sort(row, uniform(uniform(key, 0), t), [1, 2, 3, 4], 0.5, False)
        assert looked == list(np.flatnonzero(inspected[t]))
        assert predicted[t] == pytest.approx(
            plain.typical([xs for c in path if (xs := values(c.members, 0))][-1], 0)
        )


def test_the_model_of_people_matches_the_reference():
    trials = made_up_trials(people=1, blocks=6).query("condition == 'hard'")
    trials.loc[trials["trial"] % 7 == 0, "category"] = None
    params = {"gamma": 2.5, "lapse": 0.1, "label_weight": 0.7, "recognition": 0.85}
    table = fitkit.predict("classit", trials, set=params, learners=1)
    labels, plain = list(pd.unique(trials["category"].dropna())), Reference([2] * 4, [1, 1, 1, 0.7])
    key = uniform(uniform(random_key(0, "predict", "hard", "h1"), 0), Purpose.MODEL_TRIALS)
    for t, row in enumerate(table.to_dict("records")):
        x, looked, unseen = {i: row[name] for i, name in enumerate(DIMENSIONS)}, [], [0, 1, 2]
        seen = values(plain.sort(x, uniform(key, 2 * t), looked, unseen, 0.85, False)[-1].members, 3)
        strength = (np.bincount(seen, minlength=2) + 1) ** 2.5 if seen else np.ones(2)
        assert row[f"p_{labels[0]}"] == pytest.approx(0.05 + 0.9 * strength[0] / strength.sum())
        assert row["attention_dim2"] == pytest.approx((1 in looked) / len(looked) if looked else 1 / 3)
        if pd.notna(row["category"]):
            x[3], further = labels.index(row["category"]), [] if plain.root.children else unseen
            plain.sort(x, uniform(key, 2 * t + 1), [*looked, 3], further, 0.9, True)
    assert table["attention_dim3"].nunique() > 2


@pytest.mark.long
def test_the_model_fits_the_shepard_types():
    params = {"gamma": 1.7, "lapse": 0, "label_weight": 0.65, "recognition": 0.9}
    assert fitkit.fit("classit", "nosofsky1994", set=params, learners=1).sse <= 0.16


@pytest.mark.long
def test_the_model_takes_continuous_stimuli_in_any_units(trials):
    table = trials.assign(dim1=trials["dim1"] + np.random.default_rng(0).random(len(trials)) / 2)
    one, other = (
        fitkit.predict("classit", table.assign(dim1=table["dim1"] * x), learners=20)["p_A"] for x in (1, 64)
    )
    pd.testing.assert_series_equal(one, other)
    assert (
        one[(trials["condition"] == "easy") & (trials["category"] == "A") & (trials["block"] > 2)].mean()
        > 0.7
    )
