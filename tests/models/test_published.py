"""The models at published parameters, on the bundled experiments.

The tables of predictions are the papers' own. The other figures come from a separate program that was written
from the same equations, on 200 to 500 learners.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit, xlogy

import fitkit
from tests.examples import study

DATA = Path(__file__).parents[2] / "human_data"
INVERSE = {"c": 2.87, "P": 2.48, "phi": 4.42, "lg": 4.42, "lw": 0.212, "lx": 1.13, "bias": 0.401}
HIGHLIGHTING = {"c": 1.86, "P": 2.36, "phi": 4.35, "lg": 0.07, "lw": 0.182, "lx": 10, "bias": 0.423}

# Each is in the order of its experiment's choices.csv. The first two are Tables 3 and 5 of Kruschke (2001),
# the third is from Table 1 of Kruschke (1992), and the last from Table 1 of Gluck and Bower (1988).
EXIT_ON_INVERSE = """
    .74 .152 .06 .048 .901 .026 .039 .033 .017 .942 .024 .018 .345 .582 .039 .034 .574 .388 .019
    .019 .335 .093 .534 .038 .253 .063 .027 .657 .36 .023 .024 .593 .728 .023 .014 .236
"""
EXIT_ON_HIGHLIGHTING = """
    .784 .113 .054 .049 .9 .023 .041 .036 .012 .949 .021 .018 .305 .608 .045 .042 .5 .455 .022 .023
    .364 .09 .513 .033 .249 .061 .021 .669 .34 .022 .021 .616 .743 .022 .012 .223
"""
CONFIGURAL_ON_MEDIN = ".76 .76 .76 .76 .25 .25 .25 .25 .44 .44 .46 .46 .58 .58 .55 .55"
DELTA_ON_GLUCK = ".08 .27 .03 .47 .07 .24 .03 .8 .25 .6 .11 .78 .24 .56 .1"


def numbers(text):
    return np.array(text.split(), float)


def choices(model, source, values, learners=500):
    """People's choice proportions, with the model's beside them."""
    table = pd.read_csv(DATA / source / "choices.csv")
    residuals = fitkit.Objective(model, source, set=values, learners=learners).residuals({})
    return table.assign(model=table["observed"] + residuals)


def rmsd(table):
    return np.sqrt(np.mean((table["model"] - table["observed"]) ** 2))


def by_item(table):
    return table.set_index(["item", "response"])["model"]


def test_exit_shows_the_inverse_base_rate_effect():
    table = choices("exit", "kruschke1996-inverse", INVERSE)
    assert rmsd(table) == pytest.approx(0.024, abs=0.0003)
    np.testing.assert_allclose(table["model"], numbers(EXIT_ON_INVERSE), rtol=0, atol=0.02)
    assert list(by_item(table)["PC+PR"][["R", "C"]]) == pytest.approx([0.59, 0.34], abs=0.01)


def test_exit_loses_that_effect_without_shifts_of_attention():
    table = choices("exit", "kruschke1996-inverse", INVERSE | {"lg": 0})
    assert rmsd(table) == pytest.approx(0.10, abs=0.005)
    assert by_item(table)["PC+PR", "R"] < by_item(table)["PC+PR", "C"]


def test_exit_shows_highlighting():
    table = choices("exit", "kruschke1996-highlighting", HIGHLIGHTING)
    assert rmsd(table) == pytest.approx(0.0224, abs=0.0001)
    np.testing.assert_allclose(table["model"], numbers(EXIT_ON_HIGHLIGHTING), rtol=0, atol=0.001)


def test_exit_predicts_a_later_experiment_on_highlighting():
    table = choices("exit", "kruschke2009", HIGHLIGHTING)
    p = by_item(table)
    assert rmsd(table) == pytest.approx(0.074, abs=0.001)
    assert p["PE+PL", "L"] > p["PE+PL", "E"]
    assert p["I", "E"] > p["I", "L"]


def test_the_rational_model_on_the_six_types():
    values = {"coupling": 0.31, "sP": 0.5, "sL": 0.005, "gamma": 0.91}
    fit = fitkit.fit("rational", "nosofsky1994", set=values, learners=20)
    assert fit.sse == pytest.approx(0.184, abs=0.001)
    errors = fit.curves.groupby("condition")["error_model"].mean()
    assert list(errors) == pytest.approx([0.065, 0.092, 0.084, 0.097, 0.114, 0.165], abs=0.001)


def on_separability(model, values):
    """The errors by block in the conditions ls and nls, and the RMSD."""
    fit = fitkit.fit(model, "levering2020", set=values)
    return fit.curves.pivot(index="block", columns="condition", values="error_model"), fit.to_dict()["rmsd"][
        "all"
    ]


def test_diva_finds_the_separable_categories_harder_as_people_do():
    errors, misfit = on_separability("diva", {"hidden": 2, "rate": 0.45, "range": 4, "beta": 0})
    assert list(errors.mean()) == pytest.approx([0.26, 0.19], abs=0.01)
    assert 0.0215 < misfit < 0.0245


def test_prototypes_find_them_easier():
    values = {"phi": 8.5, "lambda_w": 0.25, "lambda_a": 0}
    errors, misfit = on_separability("prototype[average=mode]", values | {"c": 7})
    assert [*errors.mean(), misfit] == pytest.approx([0.260, 0.342, 0.124], abs=0.001)
    assert list(errors.loc[25]) == pytest.approx([0.10, 0.34], abs=0.01)
    errors, _ = on_separability("prototype", values | {"c": 3.5})
    assert list(errors.mean()) == pytest.approx([0.363, 0.411], abs=0.002)


def test_the_delta_rule_reaches_gluck_and_bowers_weights():
    """Steps of the golden ratio deal out the trials in their true proportions, with little noise."""
    design, cues = pd.read_csv(DATA / "gluck1988" / "design.csv"), ["dim1", "dim2", "dim3", "dim4"]
    dealt = np.arange(45_000) * (5**0.5 - 1) / 2 % 1 * design["probability"].sum()
    rows = design.iloc[design["probability"].cumsum().searchsorted(dealt)]
    trials = rows[[*cues, "category"]].assign(subject=1, block=1, response=rows["category"])
    source = study(f"[stimuli]\ncues = {cues}", trials)
    p = fitkit.predict("delta", source, set={"theta": 3.2, "rate": 0.001}, learners=1)["p_rare"]
    late = rows.assign(p=p.to_numpy()).tail(10_000).groupby("item")[[*cues, "p"]].mean()

    weights = np.linalg.lstsq(late[cues], logit(late["p"]) / 3.2)[0]
    assert weights == pytest.approx([0.430, -0.043, -0.306, -0.771], abs=0.002)
    table = pd.read_csv(DATA / "gluck1988" / "choices.csv").assign(model=late["p"].to_numpy())
    np.testing.assert_allclose(table["model"], numbers(DELTA_ON_GLUCK), rtol=0, atol=0.0145)
    assert rmsd(table) == pytest.approx(0.095, abs=0.001)


def test_configural_cues_reverse_the_effect_of_correlated_dimensions():
    table = choices("delta[cues=configural]", "medin1982", {"rate": 0.02, "theta": 1.13}, 100)
    np.testing.assert_allclose(table["model"], numbers(CONFIGURAL_ON_MEDIN), rtol=0, atol=0.0115)
    assert rmsd(table) == pytest.approx(0.153, abs=0.001)
    assert [table["model"][8:12].mean(), table["model"][12:].mean()] == pytest.approx([0.44, 0.56], abs=0.005)


CATLEARN = {
    ("alcove", "nosofsky1988"): {"c": 1.5483, "phi": 2.6848, "lambda_a": 0.9882, "lambda_w": 0.0546},
    ("prototype", "nosofsky1988"): {"c": 0.221, "phi": 1.4041, "lambda_a": 0.0516, "lambda_w": 0.99},
    ("alcove", "shin1992"): {"c": 2.165, "phi": 0.6366, "lambda_a": 0.0986, "lambda_w": 0.9},
    ("prototype", "shin1992"): {"c": 0.3617, "phi": 0.9161, "lambda_a": 0.0196, "lambda_w": 0.99},
}


@pytest.mark.parametrize(
    ("model", "source", "rule", "sse", "within"),
    [
        ("alcove", "nosofsky1988", "catlearn", 0.494, 0.005),
        ("prototype", "nosofsky1988", "catlearn", 0.472, 0.005),
        ("alcove", "shin1992", "catlearn", 0.440, 0.005),
        ("prototype", "shin1992", "catlearn", 0.702, 0.01),
        ("alcove", "nosofsky1988", "exact", 0.753, 0.075),  # on 200 learners, this SSE has an SD of .025
        ("prototype", "nosofsky1988", "exact", 0.475, 0.005),
        ("alcove", "shin1992", "exact", 0.423, 0.005),
        ("prototype", "shin1992", "exact", 0.771, 0.01),
    ],
)
def test_euclidean_distance_at_catlearns_fits(model, source, rule, sse, within):
    table = choices(f"{model}[attention_rule={rule}]", source, CATLEARN[model, source], 2000)
    assert len(table) * rmsd(table) ** 2 == pytest.approx(sse, abs=within)


@pytest.mark.parametrize("model", ["alcove", "prototype"])
def test_those_fits_show_the_effects_of_frequency_and_of_category_size(model):
    def chosen(source):
        table = choices(f"{model}[attention_rule=catlearn]", source, CATLEARN[model, source], 2000)
        return table.set_index(["condition", "item"])["model"]

    b = chosen("nosofsky1988")
    for condition, item in ("often2", 2), ("often2", 4), ("often7", 7), ("often7", 9):
        assert b[condition, item] > b["equal", item]
    b = chosen("shin1992")  # the ranges are the new items of B and of A
    large, small = b["size10"], b["size3"]
    assert large.loc[27:30].mean() - large.loc[12:15].mean() > small.loc[13:16].mean() - small.loc[5:8].mean()


@pytest.mark.parametrize(
    ("condition", "estimates", "misfit"),
    [
        ("size", [1.602, 0.103, 0.500], 814.69),
        ("angle", [3.201, 0.982, 0.428], 1050.49),
        ("crisscross", [1.663, 0.813, 0.448], 1466.23),
        ("diagonal", [2.422, 0.807, 0.485], 1375.78),
    ],
)
def test_the_gcm_has_nosofskys_maximum_likelihood(condition, estimates, misfit):
    """The estimates are c, the attention to dim1 and the bias to A. The first two rows are published."""
    table = pd.read_csv(DATA / "nosofsky1989" / "choices.csv")
    own, n = table["condition"] == condition, table["observations"]
    chose_a = (table["observed"] * n).round()
    objective = fitkit.Objective("gcm[attention=shared,b=1e-12,gamma=1]", "nosofsky1989", learners=1)

    def minus_log_likelihood(x):
        values = {"c": np.exp(x[0]), "attention.dim1": expit(x[1]), "bias.A": expit(x[2])}
        p = table["observed"] + objective.residuals(values)
        return -(xlogy(chose_a, p) + xlogy(n - chose_a, 1 - p))[own].sum()

    best = minimize(minus_log_likelihood, np.zeros(3), method="L-BFGS-B", bounds=[(-2, 2), (-6, 6), (-2, 2)])
    assert [np.exp(best.x[0]), *expit(best.x[1:])] == pytest.approx(estimates, abs=0.001)
    assert best.fun == pytest.approx(misfit, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "source", "most"), [("exit", "kruschke1996-inverse", 0.026), ("alcove", "kruschke1993", 0.118)]
)
def test_default_fits_are_as_good_as_the_published_ones(model, source, most):
    assert fitkit.fit(model, source, jobs=1).to_dict()["rmsd"]["all"] <= most
