"""The bundled experiments show their effects, and give the published fits at the published parameters."""

import numpy as np
import pytest

import fitkit
from fitkit.analyses.group.observations import Observations
from fitkit.analyses.group.problem import build_problems
from fitkit.data.catalogue import FIGURES
from fitkit.models.alcove import MODEL as ALCOVE

# The figures that published misfits run over, and the two sides of each inequality as the sources give them.
PRINTED = {
    "gluck1988": (15, [0.67, 0.5]),
    "kruschke1993": (256, [0.154, 0.074, 0.288, 0.154, 0.291, 0.154]),
    "kruschke1996-highlighting": (36, [0.646, 0.316, 0.802, 0.118]),
    "kruschke1996-inverse": (36, [0.612, 0.353, 0.746, 0.174]),
    "kruschke1996-shifts": (128, [0.102, 0.056, 0.197, 0.102, 0.264, 0.197]),
    "kruschke2009": (52, [0.578, 0.352, 0.637, 0.262]),
    "levering2020": (50, [0.255, 0.194]),
    "medin1978": (16, [4.9 / 16, 3.3 / 16]),
    "medin1982": (16, [0.62, 0.5, 0.5, 0.368]),
    "nosofsky1988": (36, [0.974, 0.877, 0.933, 0.887, 0.961, 0.87, 0.655, 0.628]),
    "nosofsky1989": (64, [0.944, 0.014, 0.926, 0.024]),
    "shin1992": (46, [0.768, 0.695]),
}


@pytest.mark.parametrize("name", FIGURES)
def test_each_effect_holds_in_its_own_people(name):
    data = fitkit.load(name)
    observed = Observations.of(data, data.study.fit)
    contrasts = observed.people.contrasts
    assert contrasts and all(x.size > 0 for x in contrasts)
    assert data.study.credit and not data.notes
    assert observed.people.effect.in_learners == (name != "gluck1988")
    if name in PRINTED:
        rows, sides = PRINTED[name]
        assert sum(observed.known[part].sum() for part in observed.weights) == rows
        assert np.ravel([x[1:3] for x in contrasts]) == pytest.approx(sides, abs=0.001)


def context_model(c, *attention):
    weights = {f"attention.dim{i + 1}": attention[i] for i in range(3)}
    return {"attention": "shared", "c": c, "b": 0, "gamma": 1, **weights}


def alcove(*values):
    return dict(zip(["c", "phi", "lambda_w", "lambda_a"], values, strict=True))


def run(model, name, values, learners):
    """The RMSD, the learners' figures, and the two sides of each inequality in them."""
    observed = Observations.of(data := fitkit.load(name), data.study.fit)
    residuals, (part,) = (
        fitkit.Objective(model, data, set=values, alike=True, learners=learners).residuals({}),
        observed.weights,
    )
    figures = observed.people.parts[part] + residuals.reshape(observed.people.parts[part].shape)
    sides = np.ravel([x[1:3] for x in observed.people.effect.contrasts({part: figures})])
    return np.sqrt(np.mean(residuals**2)), figures, sides


def test_alcove_on_filtration_and_condensation():
    """Kruschke (1993) prints .116."""
    rmsd, _, sides = run("alcove", "kruschke1993", alcove(1.662, 1.568, 0.08431, 0.6593), 1)
    assert rmsd == pytest.approx(0.1151, abs=0.0001)
    assert sides == pytest.approx([0.171, 0.151, 0.269, 0.171, 0.274, 0.171], abs=0.001)


def test_alcove_on_linear_separability():
    """The article's c of 2.25 is for values of ±1, which lie twice as far apart."""
    rmsd, _, sides = run("alcove", "levering2020", alcove(4.5, 1.25, 0.15, 0), 300)
    assert [rmsd, *sides] == pytest.approx([0.030, 0.251, 0.203], abs=0.001)


def test_alcove_on_correlated_symptoms():
    """Table 1 of Kruschke (1992), whose ALCOVE summed its changes over a block where fitkit's does not."""
    printed = [0.82, 0.78, 0.82, 0.78, 0.22, 0.18, 0.22, 0.18, 0.59, 0.59, 0.64, 0.64, 0.41, 0.41, 0.36, 0.36]
    rmsd, figures, _ = run("alcove", "medin1982", alcove(2.36, 0.845, 0.026, 0.00965), 100)
    assert figures == pytest.approx(printed, abs=0.02)
    assert rmsd == pytest.approx(0.058, abs=0.003)


def test_the_context_model_on_the_five_four_task():
    """Medin and Schaffer's own predictions, but for T2, T5 and T6, which their parameters do not give."""
    printed = [
        0.79,
        0.94,
        0.97,
        0.86,
        0.86,
        0.24,
        0.24,
        0.07,
        0.03,
        0.64,
        0.426,
        0.93,
        0.39,
        0.603,
        0.606,
        0.13,
    ]
    rmsd, figures, _ = run("gcm", "medin1978", context_model(7.346, 0.2495, 0.2495, 0.2334, 0.2676), 4)
    assert figures == pytest.approx(printed, abs=0.0135)
    assert rmsd == pytest.approx(0.070, abs=0.0005)


def test_the_context_model_on_correlated_symptoms():
    printed = [0.85, 0.76, 0.86, 0.73, 0.24, 0.15, 0.27, 0.14, 0.56, 0.54, 0.73, 0.66, 0.46, 0.44, 0.34, 0.27]
    rmsd, figures, _ = run("gcm", "medin1982", context_model(5.523, 0.1184, 0.1659, 0.2063, 0.5094), 4)
    assert figures == pytest.approx(printed, abs=0.0055)
    assert rmsd == pytest.approx(0.031, abs=0.0005)


def test_a_study_chooses_the_distance_for_the_models_that_have_one():
    own = {"parameters": lambda design, settings: (), "start": ALCOVE.start, "advance": ALCOVE.advance}
    model = fitkit.Model("spatial", settings={"distance": ("city-block", "euclidean")}, **own)
    data = fitkit.load("nosofsky1989")
    for given, distance in (({}, "euclidean"), ({"distance": "city-block"}, "city-block")):
        spatial, other = build_problems([model, "gecle"], data, data.study.fit.overridden(set=given))
        assert spatial.space.settings == {"distance": distance}
        assert "distance" not in other.space.settings
