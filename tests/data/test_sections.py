"""A study file's sections, as arguments in Python."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomlkit

import fitkit
from fitkit.data.request import Sections
from fitkit.data.study import Study
from tests.examples import ALCOVE, DIMENSIONS, QUICK, VIEWS

SAID = {
    "columns": {"subject": "id", "response": "key"},
    "responses": {"keys": {"1": "A", "2": "B"}},
    "criterion": {"window": 32},
    "data": {"accept": ["criterion-not-met", "criterion-did-not-stop"]},
}


@pytest.fixture
def own(trials):
    return trials.assign(key=trials.pop("response").map({"A": 1, "B": 2})).rename(columns={"subject": "id"})


def test_every_section_is_an_argument():
    assert {*Sections.__annotations__} == {*Study.model_fields} - {"format"}


def test_arguments_say_what_a_study_file_says_and_override_it_key_by_key(own):
    own.to_csv("trials.csv", index=False)
    Path("study.toml").write_text(tomlkit.dumps(SAID | {"data": SAID["data"] | {"files": "trials.csv"}}))
    from_file = fitkit.load("study.toml")
    assert from_file.origin == "study.toml"
    for data in (
        fitkit.load(own, **SAID | {"responses": {"keys": {1: "A", 2: "B"}}}),
        fitkit.load("trials.csv", **SAID),
        fitkit.load(**SAID | {"data": SAID["data"] | {"files": Path("trials.csv")}}),
    ):
        assert (data.digest, data.study.criterion, data.origin) == (
            from_file.digest,
            from_file.study.criterion,
            None,
        )
    changed = fitkit.load("study.toml", criterion={"accuracy": np.float64(0.99)}).study.criterion
    assert (changed.window, changed.accuracy) == (32, 0.99)
    assert fitkit.load("rehder2005", title="Mine").digest == fitkit.load("rehder2005").digest


def test_a_dataframe_serves_wherever_a_study_names_a_table(trials):
    trials["image"] = trials[DIMENSIONS].astype(str).agg("".join, axis=1) + ".png"
    looks = trials.melt(["subject", "trial"], VIEWS, "area", "duration")
    data = fitkit.load(
        trials.drop(columns=["condition", *DIMENSIONS, *VIEWS]),
        columns={"stimulus": "image"},
        data={"participant_table": trials[["subject", "condition"]].drop_duplicates()},
        stimuli={"table": trials[["image", *DIMENSIONS]].drop_duplicates()},
        viewing={"files": looks, "areas": dict(zip(VIEWS, DIMENSIONS, strict=True))},
    )
    pd.testing.assert_frame_equal(fitkit.summarize(data).curves, fitkit.summarize(trials).curves)
    found, plain = (fitkit.predict("alcove", x, set=ALCOVE)["p_A"] for x in (data, trials))
    assert found.equals(plain)


def test_a_decimal_mark_applies_to_a_dataframes_text():
    table = pd.DataFrame({"dim1": ["1.250", "1,5", "3"], "category": list("ABA")})
    trials = pd.concat([table] * 4).assign(subject=1, response=list("ABBAAB") * 2)
    assert fitkit.load(trials, data={"decimal": ","}, accept=["outlying-value"]).scales == {
        "dim1": (1.5, 1250)
    }


def test_every_verb_takes_the_dataset(own, trials):
    data = fitkit.load(own, **SAID)
    fit = fitkit.fit("alcove", data, **QUICK)
    for table in (
        fitkit.predict("alcove", data, set=ALCOVE),
        fitkit.predict(table=data, run=fit, learners=4),
    ):
        assert table[own.columns].equals(own) and table["summed_similarity"].notna().all()
    assert len(fitkit.simulate(run=fit, source=data)) and len(fitkit.trace("alcove", data, 2))
    assert fitkit.Objective("alcove", data, learners=4)({}) > 0
    assert len(fitkit.benchmark(["alcove"], data, **QUICK).table) == 1


def test_rows_that_changed_after_loading_are_not_predicted_and_never_travel(trials):
    trials.to_csv("trials.csv", index=False)
    data = fitkit.load("trials.csv")
    trials.iloc[:-8].to_csv("trials.csv", index=False)
    with pytest.raises(fitkit.InputError, match="has changed since"):
        fitkit.predict("alcove", data)
    assert pickle.loads(pickle.dumps(fitkit.load(trials))).request is None


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: fitkit.load(x, criterion={"windw": 8}), fitkit.InputError, "Did you mean 'window'"),
        (lambda x: fitkit.load(x, criteria={}), TypeError, "Did you mean 'criterion'"),
        (lambda x: fitkit.load(x, viewing={"files": [x, x]}), fitkit.InputError, "one DataFrame"),
        (lambda x: fitkit.load(fitkit.load(x), title="a"), fitkit.InputError, "loaded already"),
        (lambda x: fitkit.load(x, data={"files": "other.csv"}), fitkit.InputError, "not as both"),
        (lambda x: fitkit.load(), fitkit.InputError, "names no data"),
        (lambda x: fitkit.per_subject(["alcove"], "alcove"), fitkit.InputError, "order of the arguments"),
    ],
)
def test_mistakes_are_named(trials, call, error, message):
    with pytest.raises(error, match=message):
        call(trials)
