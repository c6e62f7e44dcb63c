"""Copies of the built-in models."""

import ast
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.fitting.variants import find_variant
from fitkit.models.copying import can_be_copied
from fitkit.models.registry import MODELS
from fitkit.runs.model_code import fingerprint, packed
from tests.examples import QUICK
from tests.test_docs import blocks


@pytest.mark.parametrize("name", can_be_copied())
def test_a_copy_loads_and_uses_only_public_names(name, cli):
    assert cli(f"models {name} --copy mine.py").status == 0
    text = Path("mine.py").read_text("utf-8")
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("fitkit"):
            public = {"fitkit": fitkit, "fitkit.kernels": fitkit.kernels}[node.module].__all__
            assert {x.name for x in node.names} <= {*public}
    exec(compile(text, "mine.py", "exec"), names := {})
    assert (names["MODEL"].name, names["MODEL"].settings) == ("mine", MODELS[name].settings)
    assert len({fingerprint(find_variant("mine.py").model) for _ in range(2)}) == 1  # so its fits are reused


@pytest.mark.long
@pytest.mark.parametrize("name", can_be_copied())
def test_a_copy_predicts_as_the_original_does(name, trials):
    fitkit.copy_model(name, "mine.py")
    trials["feedback"] = ((trials["block"] < 4) | (trials["subject"] < trials["subject"].max())) * 1
    model = find_variant("mine.py").model
    as_a_worker_gets_it = pickle.loads(packed(model, model))
    copy, original = (fitkit.predict(x, trials, learners=3) for x in (as_a_worker_gets_it, name))
    pd.testing.assert_frame_equal(copy, original, rtol=0, atol=1e-13)


@pytest.mark.long
@pytest.mark.parametrize("name", ["alcove", "gcm"])
def test_a_copy_fits_exactly_as_the_original(name, trials):
    fitkit.copy_model(name, "mine.py")
    copy, original = (fitkit.fit(x, trials, **QUICK | {"jobs": 2}) for x in ("mine.py", name))
    assert (copy.sse, copy.params) == (original.sse, original.params)
    fits = fitkit.per_subject(trials, ["mine.py", name], targets="error").table.set_index("model")
    assert list(fits.loc["mine", "loglik"]) == list(fits.loc[name, "loglik"])


@pytest.mark.long
def test_the_manuals_change_of_five_lines(cli, trials):
    copying, comparing = blocks("fast-model.md", "sh")[:2]
    assert cli(copying.removeprefix("fitkit")).status == 0
    text, lines = Path("mine.py").read_text("utf-8"), blocks("fast-model.md", "diff")[0]
    assert sum(x.startswith("+") for x in lines.splitlines()) <= 5
    for hunk in lines.split(" ...\n"):
        old, new = ("".join(x[1:] for x in hunk.splitlines(True) if x[0] != sign) for sign in "+-")
        assert text.count(old) == 1
        text = text.replace(old, new)
    Path("mine.py").write_text(text, "utf-8")
    assert cli(comparing.removeprefix("fitkit") + " --budget 20 --learners 8").status == 0

    original = fitkit.predict("alcove", trials, set={"lambda_w": 0.1})["p_A"]
    same, other = (
        fitkit.predict("mine.py", trials, set={"lambda_w": 0.1, "boost": x})["p_A"] for x in (1, 5)
    )
    np.testing.assert_allclose(same, original, atol=1e-13)
    assert abs(other - original).max() > 0.05


@pytest.mark.long
def test_a_copy_of_gcm_that_no_longer_only_stores_is_not_fitted_as_if_it_did(trials):
    fitkit.copy_model("gcm", "mine.py")
    text = Path("mine.py").read_text("utf-8").replace("(label == k), 1.0,", "(label == k), params.c,")
    Path("mine.py").write_text(text, "utf-8")
    Path("honest.py").write_text(text.replace("stores=True", "stores=False"), "utf-8")
    mine, honest = (
        fitkit.per_subject(trials, [x], targets="error").table["loglik"] for x in ("mine.py", "honest.py")
    )
    assert list(mine) == list(honest)


@pytest.mark.long
@pytest.mark.parametrize("entry", ["a[0]", "exemplars[0, 0]"])
def test_learning_in_the_workspace_is_refused(trials, entry):
    fitkit.copy_model("gcm", "mine.py")
    head = "def learn(params, state, trial, label):\n"
    text = Path("mine.py").read_text("utf-8").replace(head, f"{head}    state.{entry} += 1.0\n")
    Path("mine.py").write_text(text, "utf-8")
    with pytest.raises(fitkit.InputError, match="Move that entry"):
        fitkit.predict("mine.py", trials)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("alcove --copy taken.py", "exists already"),
        ("alcove --copy mine.txt", "ends in .py"),
        ("--copy mine.py", "Name the model"),
        ("alcov --copy mine.py", "Did you mean 'alcove'"),
        ("rulex --copy mine.py", "These are: alcove, "),
    ],
)
def test_refusals_lose_nothing(cli, words, message):
    Path("taken.py").write_text("mine")
    assert message in " ".join(cli(f"models {words}").err.split())
    assert [(x.name, x.read_text()) for x in Path().iterdir()] == [("taken.py", "mine")]
