from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.fitting.variants import find_variant
from fitkit.models.registry import MODELS
from tests.examples import ALCOVE, DIMENSIONS, LINK, measures, study, toy


def test_sampled_responses_follow_the_probabilities():
    def step(learners, state, trial):
        chances = [{"A": 0.9, "B": 0.1}[name] for name in learners.design.categories]
        return np.outer(chances, np.ones(learners.n)), trial.stimulus

    table = fitkit.simulate(fitkit.Model.from_step("biased", [], lambda _: {}, step), "shepard", 7)
    assert len(table) > 10_000
    assert table.groupby("category")["response"].agg(lambda x: (x == "A").mean()).tolist() == pytest.approx(
        [0.9, 0.9], abs=0.01
    )


@pytest.mark.slow
@pytest.mark.long
def test_a_simulated_table_has_the_curves_that_a_fit_predicts():
    values = {
        "c": 3,
        "phi": 3,
        "lambda_a": 0.02,
        "lambda_w": 0.08,
        "view_power": 2,
        "view_lag": 1,
        "view_floor": 0.1,
    }
    table = fitkit.simulate("alcove", "rehder2005", 500, set=values, out="sim.csv")
    assert measures(table) == measures("sim.toml")
    assert not fitkit.summarize("sim.toml").to_dict()["warnings"]
    simulated, fit = fitkit.summarize(table), fitkit.fit("alcove", "rehder2005", set=values, alike=True)
    for column in ("error", "view_dim1"):
        np.testing.assert_allclose(simulated.curves[column], fit.curves[f"{column}_model"], atol=0.03)
    fitted = simulated.individuals.query("statistic != 'largest_shift'")
    np.testing.assert_allclose(fitted["mean"], fit.individuals["mean_model"], atol=0.02)
    np.testing.assert_allclose(fitted["sd"], fit.individuals["sd_model"], atol=0.02)


@pytest.mark.parametrize(
    ("design", "conditions", "redundant"),
    [("shepard", 6, []), ("redundant", 1, [["dim1", "dim2"]]), ("five-four", 1, [])],
)
def test_each_named_design_simulates_and_loads(design, conditions, redundant):
    def step(learners, state, trial):
        return np.full(trial.target.shape, 1 / len(trial.target)), np.ones_like(trial.stimulus)

    fitkit.simulate(fitkit.Model.from_step("guess", [], lambda _: {}, step), design, 3, out="sim.csv")
    summary = fitkit.summarize("sim.toml").to_dict()
    assert summary["simulated"]
    assert [(x["n"], x["redundant"]) for x in summary["conditions"].values()] == [(3, redundant)] * conditions
    assert ("transfer" in summary["parts"]) == (design == "five-four")
    assert measures("sim.csv")["trials"] == summary["trials"]


def test_predictions_stay_with_their_rows(trials):
    shuffled = trials.sample(frac=1, random_state=0)
    one, other = (fitkit.predict("alcove", x, set=ALCOVE) for x in (trials, shuffled))
    pd.testing.assert_frame_equal(one, other.sort_index())
    assert list(one.columns[len(trials.columns) :]) == [
        "p_A",
        "p_B",
        *(f"attention_{x}" for x in DIMENSIONS),
        "summed_similarity",
    ]


def test_test_trials_teach_nothing_and_are_scored_by_stimulus(trials):
    tests = trials[trials["block"] == 4].assign(block=None, category=None, trial=lambda x: x["trial"] + 8)
    both = pd.concat([trials, tests, tests.assign(trial=tests["trial"] + 8)], ignore_index=True)
    rows = fitkit.predict("alcove", both, set=ALCOVE).iloc[len(trials) :]
    np.testing.assert_array_equal(*np.split(rows["p_A"].to_numpy(), 2))
    expected = (
        rows.assign(chose=rows["response"] == "A")
        .groupby(["condition", *DIMENSIONS])[["chose", "p_A"]]
        .mean()
    )
    result = fitkit.fit("alcove", both, set=ALCOVE | LINK, alike=True)
    np.testing.assert_allclose(
        result.transfer.sort_values(["condition", "stimulus"])[["p_A", "p_A_model"]], expected
    )
    assert result.parts["transfer"] == pytest.approx(2 * ((expected["chose"] - expected["p_A"]) ** 2).sum())


def test_labels_survive_writing_and_reading(trials):
    labels = {"A": "=1+1", "B": "-x", "easy": "@home", "hard": "größe"}
    fitkit.simulate(toy(), trials.replace(labels), 2, out="sim.csv")
    assert "'=1+1" in Path("sim.csv").read_text("utf-8")
    summary = measures("sim.toml")
    assert {*summary["categories"], *summary["conditions"]} == set(labels.values())


def test_inputs_are_not_overwritten(trials):
    source = study("", trials)
    for write in (
        lambda: fitkit.simulate(toy(), source, out="trials.csv"),
        lambda: fitkit.simulate(toy(), source, out="study.csv"),
        lambda: fitkit.predict(toy(), source, out="trials.csv"),
    ):
        with pytest.raises(fitkit.InputError, match="one of the input files"):
            write()
    assert measures(source) == measures(trials)


def test_a_trace_is_the_block_means_of_what_its_simulated_learners_predict():
    trials = fitkit.simulate("alcove", design := fitkit.design("redundant", 3), 5, set=ALCOVE, seed=4)
    rows = fitkit.predict("alcove", trials, set=ALCOVE)
    rows["error"] = [1 - row[f"p_{row['category']}"] for row in rows.to_dict("records")]
    traced = fitkit.trace("alcove", design, 5, set=ALCOVE, seed=4).set_index(
        ["subject", "condition", "block"]
    )
    expected = rows.groupby(traced.index.names)[list(traced)].mean()
    pd.testing.assert_frame_equal(traced, expected, check_index_type=False)


def test_a_design_is_the_same_by_name_file_or_table():
    path = Path(fitkit.__file__).parent / "data" / "design" / "bundled" / "redundant" / "design.csv"
    nominal = [f"dim{i}" for i in range(1, 5)]
    named, filed, framed, numeric = (
        fitkit.trace("alcove", fitkit.design(stimuli, 2, nominal=labels), 3)
        for stimuli, labels in (("redundant", ()), (path, nominal), (pd.read_csv(path), nominal), (path, ()))
    )
    assert named.equals(filed) and named.equals(framed) and not named.equals(numeric)
    for stimuli, blocks, cause in (
        ("sheppard", 2, "shepard"),
        ("shepard", 0, "whole"),
        ("shepard", 9999, "2,000"),
    ):
        with pytest.raises(fitkit.InputError, match=cause):
            fitkit.design(stimuli, blocks)


@pytest.mark.parametrize("model", [*(name for name, model in MODELS.items() if model.costly), toy()])
@pytest.mark.long
def test_dropping_learners_who_have_stopped_changes_nothing(model, monkeypatch):
    def advance(learners, state, trials):
        ran.append(trials.label.size)
        return whole.advance(learners, state, trials)

    def residuals(model):
        targets = None if model.attends else ["error"]
        return fitkit.Objective(
            model, "rehder2005", learners=16, precision="single", targets=targets
        ).residuals({})

    monkeypatch.setattr("fitkit.simulation.running.SLICE_TRIALS", 1)
    ran, whole = [], replace(find_variant(model).model, costly=False)
    np.testing.assert_array_equal(residuals(replace(whole, advance=advance, costly=True)), residuals(whole))
    assert sum(ran) < 4 * 16 * 224


def test_a_measurement_with_two_values_stays_numeric(trials):
    source = study('[stimuli]\nnumeric = ["dim1"]', trials.assign(dim1=0.2 + 0.3 * trials["dim1"]))
    kinds = fitkit.summarize(fitkit.simulate("alcove", source, 2)).to_dict()["dimension_kinds"]
    assert [kinds[name]["kind"] for name in ("dim1", "dim2")] == ["numeric", "nominal"]
