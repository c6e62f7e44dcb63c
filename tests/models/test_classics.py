"""EXIT, the rational model, DIVA, prototypes and the delta rule, against plain NumPy and worked examples."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import fitkit
from fitkit.analyses.group.problem import build_problems
from fitkit.analyses.group.searching.nesting import contains
from fitkit.contract.learners import Design, Learners, Trials
from fitkit.data.load import load
from fitkit.fitting.space import Space
from fitkit.fitting.variants import find_variant, told_apart
from fitkit.options import Options
from tests.examples import QUICK, toy
from tests.models import classics

# A dimension with three values, one with two, and two cues.
NOMINAL = Design(tuple("wxyz"), (True,) * 4, ((0, 2), *[(0, 1)] * 3), tuple("ABC"), ("all",), 9, ("y", "z"))
MIXED = replace(
    NOMINAL, nominal=(True, True, False, False), ranges=((0, 2), (0, 1), (-1, 3), (0, 1)), cues=()
)
BINARY = Design(tuple("xyz"), (True,) * 3, ((0, 1),) * 3, ("A", "B"), ("all",), 8)
CUES = Design(tuple("uvwxyz"), (True,) * 6, ((0, 1),) * 6, tuple("ABCD"), ("all",), 4, tuple("uvwxyz"))
NUMERIC = Design(("x", "y"), (False,) * 2, ((-1, 3), (0, 1)), ("A", "B"), ("all",), 9)
DESIGNS = {"numeric": NUMERIC, "nominal": NOMINAL, "mixed": MIXED, "binary": BINARY, "cues": CUES}


def prepared(name, design, items, shown, label):
    """A model's space, and its learners and trials. `shown` (T, n) holds places in `items`."""
    space, n = Space.of(find_variant(name), design, Options(), False), shown.shape[1]
    lessons = np.zeros((len(items), len(design.categories), n))
    np.add.at(lessons, (shown, label, np.arange(n)), label >= 0)
    params = {key: np.full(n, value) for key, value in space.values({}).items()}
    exemplars, present = items[..., None].repeat(n, -1) * 1.0, lessons.any(axis=1) * 1.0
    stream = np.random.default_rng(0).random(n)
    learners = Learners(design, space.settings, params, exemplars, present, np.zeros(n, int), stream, lessons)
    return (
        space.model,
        learners,
        Trials(items[shown].swapaxes(1, 2).astype(float, "C"), label.astype(np.int32)),
    )


def one_learner(name, design, items, shown, label):
    """Its choice probabilities, and its state at the end."""
    model, learners, trials = prepared(name, design, np.array(items), np.c_[shown], np.c_[label])
    return model.advance(learners, state := model.start(learners), trials)[0][..., 0], state


@pytest.mark.parametrize(
    ("name", "design", "trials"),
    [
        ("exit", "nominal", 60),
        ("exit[lg=4,P=1]", "nominal", 30),  # at which gains fall to 0
        ("exit[lg=2,lx=1]", "cues", 40),
        ("delta", "nominal", 40),
        ("delta[cues=pairs]", "nominal", 40),
        ("delta[cues=configural]", "nominal", 40),
        ("prototype", "mixed", 60),
        ("prototype[distance=euclidean]", "mixed", 60),
        ("prototype[average=mode]", "nominal", 30),
        ("diva[hidden=5,rate=0.2]", "mixed", 60),
        ("diva[hidden=3]", "binary", 60),
        ("rational[gamma=2,sP=0.5,sL=0.1]", "nominal", 80),
        ("rational[coupling=0.07,sL=1]", "nominal", 80),  # which founds copies of clusters
        ("rational[coupling=0.45,sL=0.01]", "binary", 80),  # which has ties
        ("rational[sL=0.1]", "mixed", 20),
        ("rational[coupling=0.5]", "numeric", 20),
    ],
)
def test_matches_plain_numpy(name, design, trials):
    design, rng, n = DESIGNS[design], np.random.default_rng(3), 3
    k, columns = len(design.categories), zip(design.levels, design.ranges, strict=True)
    items = np.column_stack([rng.integers(x, size=9) if x else rng.uniform(*ends, 9) for x, ends in columns])
    items = np.unique(items, axis=0)
    shown = rng.integers(len(items) - np.arange(n), size=(trials, n))  # so that some exemplars are padding
    label = np.where(rng.random(shown.shape) < 0.8, shown % k, rng.integers(-1, k, shown.shape))
    model, learners, given = prepared(name, design, items, shown, label)
    for key, values in learners.params.items():
        values += {"hidden": -np.arange(n), "P": np.arange(n)}.get(key, -values * rng.uniform(0, 0.1, n))

    outputs = np.concatenate(model.advance(learners, model.start(learners), given), axis=1)
    for i in range(n):
        own, known = {key: x[i] for key, x in learners.params.items()}, learners.present[:, i] > 0
        seen = items[known], learners.lessons[known, :, i], zip(items[shown[:, i]], label[:, i], strict=True)
        expected = [*getattr(classics, model.name)(own, learners.settings, design, *seen, learners.stream[i])]
        np.testing.assert_allclose(outputs[..., i], expected, rtol=0, atol=1e-8)


def test_exit_after_four_trials():
    """An independent version gave these, at the values that Kruschke (2001) fitted to the inverse effect."""
    name = "exit[c=2.87,P=2.48,phi=4.42,lg=4.42,lw=0.212,lx=1.13,bias=0.401]"
    items = [[1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0], [0, 1, 1, 0, 0, 0]]
    p, _ = one_learner(name, CUES, items, [0, 1, 0, 1, 2], [0, 1, 0, 1, -1])
    assert p[-1, :2] == pytest.approx([0.327152, 0.418199], abs=1e-6)


def test_exit_guesses_when_it_has_nothing_to_attend_to():
    p, _ = one_learner("exit[bias=0]", CUES, [[1, 1, 0, 0, 0, 0], [0] * 6], [0, 1, 1, 0], [0, 1, 1, 0])
    np.testing.assert_allclose(p[:3], 1 / 4)
    assert p[3, 0] > 0.3


def test_the_rational_model_on_andersons_example():
    """His Figure 1 ends with the clusters {1, 2, 3}, {4, 6} and {5}."""
    design = Design(tuple("wxyz"), (True,) * 4, ((0, 1),) * 4, ("0", "1"), ("all",), 6)
    rows = np.array([list(map(int, x)) for x in ("11111", "10101", "10110", "00000", "01011", "01000")])
    p, state = one_learner("rational[coupling=0.5,sL=1]", design, rows[:, :4], range(6), rows[:, 4])
    np.testing.assert_array_equal(state["size"][:4, 0], [3, 2, 1, 0])
    ones = [rows[members, :4].sum(axis=0) for members in ([0, 1, 2], [3, 5], [4])]
    np.testing.assert_allclose(state["value"][:3, :, 1, 0], np.add(ones, 1) / [[5], [4], [3]])

    # For the last item, prior × likelihood is .0013, .0110, .0055 and .0052 over the clusters and a new one.
    with_label_0, chance_of_0 = np.array([0.0013, 0.0110, 0.0055, 0.0052]), [2 / 5, 2 / 3, 1 / 3, 1 / 2]
    assert p[-1, 0] == pytest.approx(with_label_0.sum() / (with_label_0 / chance_of_0).sum(), abs=0.001)


def test_the_rational_model_never_runs_out_of_clusters():
    items = np.column_stack([np.zeros((150, 2)), np.random.default_rng(0).random((150, 2))])
    _, state = one_learner("rational[coupling=0.001,sL=1]", MIXED, items, range(150), np.arange(150) % 3)
    assert state["founded"][0, 0] == state["size"].sum() == 150


@pytest.mark.parametrize(
    ("name", "learns"), [("delta", False), ("prototype", False), ("delta[cues=pairs]", True)]
)
def test_only_conjunctions_solve_exclusive_or(name, learns):
    items, shown = np.array(list(product((0, 1), repeat=3))), np.arange(800) % 8
    label = items[shown, 0] ^ items[shown, 1]
    p, _ = one_learner(name, BINARY, items, shown, label)
    right = p[np.arange(800), label][-8:].mean()
    assert right > 0.9 if learns else right < 0.51


def test_a_users_model_can_stand_beside_the_built_in_one_of_its_name(trials):
    mine = replace(toy(), name="prototype")
    result = fitkit.compare(trials, [mine, "prototype"], **QUICK)
    assert result["fitkit:prototype"].sse == fitkit.fit("prototype", trials, **QUICK).sse
    assert result["prototype"].sse == fitkit.fit(mine, trials, **QUICK).sse


def test_a_users_model_without_settings_contains_alcove_at_its_default_ones(trials):
    mine = replace(find_variant("alcove-ria").model, name="mine", settings={})
    large, plain, other = build_problems(
        [mine, "alcove", "alcove[distance=euclidean]"], load(trials), Options()
    )
    assert (contains(large, plain), contains(large, other)) == (True, False)


def test_a_built_in_model_gives_up_its_name_only_to_a_users():
    mine = replace(toy(), name="prototype")
    assert told_apart(["alcove", "Prototype", mine]) == ["alcove", "fitkit:prototype", mine]
    for models in ["prototype", toy()], ["prototype", "prototype[c=2]"], [mine, "alcove"]:
        assert told_apart(models) == models


@pytest.mark.parametrize("name", ["exit", "delta", "prototype[average=mode]"])
def test_numeric_dimensions_are_refused_with_the_reason(name):
    with pytest.raises(fitkit.InputError, match="needs nominal dimensions, and cannot take the numeric y, z"):
        Space.of(find_variant(name), MIXED, Options(), False)
