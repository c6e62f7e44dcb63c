import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fitkit
from studies.gennari1991.domains import CLEAN, IRRELEVANT, NOISY, artificial, heart, voting

SEEDED = settings(
    derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
KINDS = {"a": list("xyz"), "b": [0, 1], "c": 2.0, "d": 1.0}
ROW = st.fixed_dictionaries(
    {},
    optional={
        "a": st.sampled_from("xyz"),
        "b": st.integers(0, 1),
        "c": st.integers(-5, 5),
        "d": st.floats(-2, 2),
    },
)
ROWS = st.lists(ROW, min_size=15, max_size=60).map(lambda rows: pd.DataFrame(rows, columns=list(KINDS)))


@SEEDED
@given(ROWS, st.booleans(), st.sampled_from([0.5, 0.9, 1]))
def test_counts_add_up_after_merges_and_splits(rows, attention, recognition):
    rows = rows.assign(c=rows["c"].astype(float))
    learner = fitkit.Classit(attention=attention, attributes=KINDS, recognition=recognition).fit(rows)
    concepts = learner.concepts_.set_index(["concept", "attribute"])
    stored = rows.where(learner.inspected_)
    assert concepts.loc[1, "seen"].to_dict() == stored.count().to_dict()
    assert (concepts.loc[1, "size"] == len(rows)).all()
    assert concepts.loc[(1, "c"), "sd"] == pytest.approx(stored["c"].std(ddof=0), nan_ok=True)
    below = concepts[concepts["parent"] > 0].groupby(["parent", "attribute"])
    held = (
        concepts.loc[below.size().index, ["size", "seen"]].to_numpy()
        - below[["size", "seen"]].sum().to_numpy()
    )
    assert (below.size() >= 2).all()
    assert ((held[:, 0] >= held[:, 1]) & (held[:, 1] >= 0)).all()


@pytest.mark.parametrize("attention", [True, False])
def test_children_hold_all_of_their_parent_when_nothing_is_recognised(attention):
    concepts = fitkit.Classit(attention=attention, recognition=1).fit(artificial(300)).concepts_
    concepts["total"] = (concepts["value"].astype(float) * concepts["seen"]).fillna(0)
    sums = concepts.query("parent > 0").groupby(["parent", "attribute"])[["size", "seen", "total"]].sum()
    np.testing.assert_allclose(
        concepts.set_index(["concept", "attribute"]).loc[sums.index, sums.columns], sums, atol=1e-9
    )


@SEEDED
@given(ROWS, st.integers(0, 5))
def test_uninspected_values_are_stored_nowhere(rows, seed):
    one = fitkit.Classit(attributes=KINDS, seed=seed).fit(rows)
    other = fitkit.Classit(attributes=KINDS, seed=seed).fit(
        rows.where(one.inspected_, pd.Series({"a": "z", "b": 1, "c": 99, "d": 99}), axis=1)
    )
    pd.testing.assert_frame_equal(one.concepts_, other.concepts_)


def test_a_function_is_asked_once_for_each_inspected_value_and_nothing_else():
    table, asked = artificial(60), []
    kinds = dict.fromkeys(table, 1.0)
    whole, stepwise = fitkit.Classit(attributes=kinds).fit(table), fitkit.Classit(attributes=kinds)
    for i, row in table.iterrows():
        asked.clear()
        stepwise.partial_fit(lambda name, row=row: asked.append(name) or row[name])
        assert sorted(asked) == sorted(table.columns[whole.inspected_.loc[i]])
    pd.testing.assert_frame_equal(whole.concepts_, stepwise.concepts_)

    asked.clear()
    value, inspected = whole.predict(
        lambda name: asked.append(name) or row[name], "13", return_inspected=True
    )
    assert (value, inspected) == whole.predict(row, "13", return_inspected=True)
    assert sorted(asked) == sorted(inspected)
    assert "13" not in asked
    assert len(asked) < 12


def test_scikit_learns_habits():
    table = heart()
    x, y = table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()
    learner = fitkit.Classit().set_params(seed=3).fit(x[:200], y[:200])
    predicted = learner.predict(x[200:])
    assert predicted.dtype == y.dtype
    assert (predicted == y[200:]).mean() > 0.7
    assert (pickle.loads(pickle.dumps(learner)).predict(x[200:]) == predicted).all()
    assert str(fitkit.Classit(**learner.get_params()).fit(x[:200], y[:200])) == str(
        learner.fit(x[:200], y[:200])
    )


def test_awkward_columns_and_values():
    table = voting().assign(constant=5.0, same="x", empty=None)
    learner = fitkit.Classit().fit(table[:200])
    before = learner.concepts_
    tests = table[200:].assign(crime="abstained", empty=3)
    assert (learner.predict(tests, "party") == tests["party"]).mean() > 0.8
    assert [learner.predict({"crime": "y"}, x) for x in ("constant", "same", "empty")] == [5, "x", None]
    assert learner.predict({}, "party") == "democrat"
    pd.testing.assert_frame_equal(learner.concepts_, before)
    learner.partial_fit(tests.assign(empty=np.arange(len(tests))))
    assert learner.predict(tests, "crime")[-1] == "abstained"
    assert 0 < learner.predict(tests, "empty").mean() < len(tests)


def test_a_deep_tree_from_sorted_input():
    x = 1 / np.arange(1, 5001)
    learner = fitkit.Classit(recognition=1, test_recognition=1).fit(pd.DataFrame({"x": x, "y": -x}))
    concepts = learner.concepts_.drop_duplicates("concept")
    assert concepts["depth"].max() > 25
    assert len(learner.describe(1000).splitlines()) == len(concepts)
    # These lie far enough apart to reach their own leaves. Later ones can stop at a neighbour's concept.
    np.testing.assert_allclose(learner.predict({"x": x[:4]}, "y"), -x[:4])


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda x: x.predict(heart(), "agee"), "Did you mean 'age'"),
        (lambda x: x.predict(heart()), "Name the attribute"),
        (lambda x: x.partial_fit({"agee": 3}), "Did you mean 'age'"),
        (
            lambda x: x.partial_fit([{"thal": "new"}, {"age": "old"}]),
            "age is continuous, but has the value 'old'",
        ),
        (lambda x: x.fit(pd.DataFrame({"id": np.arange(2000).astype(str)})), "If it is an id"),
        (lambda x: fitkit.Classit().predict({}, "age"), "learned nothing yet"),
        (lambda x: fitkit.Classit().partial_fit(print), "name every attribute"),
        (lambda x: fitkit.Classit(attributes={"age": 0}).fit(heart()), "a scale above 0"),
    ],
)
def test_bad_input_is_refused_and_loses_nothing(use, message):
    learner = fitkit.Classit().fit(heart())
    before = learner.concepts_
    with pytest.raises(fitkit.InputError, match=message):
        use(learner)
    pd.testing.assert_frame_equal(learner.concepts_, before)


def test_the_hierarchy_prints_and_plots():
    learner = fitkit.Classit().fit([{"$x^$": "a", "y": "u"}] * 3 + [{"$x^$": "b", "y": "v"}])
    assert str(learner).splitlines()[:2] == ["4 instances", "    3 instances: $x^$ = a (100%), y = u (100%)"]
    assert learner.plot()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("table", "target", "train", "looks"),
    [(artificial(5000), "13", 100, 7), (voting(), "party", 200, 9), (heart(), "diameter narrowing", 200, 7)],
    ids=["artificial", "voting", "heart"],
)
@pytest.mark.long
def test_the_papers_results(table, target, train, looks):
    result = fitkit.concept_curves(table, target, train=train, test=100)
    curves, rates = result.curves.set_index("instances"), result.inspections.iloc[-1]
    assert abs(curves["difference"][train]) <= 0.02
    assert curves["inspected"][train] == pytest.approx(looks, abs=1.5)
    if target == "13":
        assert 12 <= curves["inspected"][5] <= 15
        assert rates[CLEAN[1:]].min() > rates[NOISY].max() > rates[NOISY].min() > rates[IRRELEVANT].max()


def test_the_command_reads_a_file_as_saved(cli):
    heart().assign(id=range(303)).to_csv(
        "heart.csv", sep=";", decimal=",", na_rep="?", index=False, encoding="utf-16"
    )
    result = cli("concepts heart.csv --predict THAL --ignore id --orders 5 --json").json
    assert result == fitkit.concept_curves(heart(), "thal", orders=5).to_dict()
    assert len(list(Path("runs/heart").glob("*.*"))) == 6
    assert "with attention" in cli("concepts heart.csv --predict age --ignore id --orders 1").out
    ran = cli("concepts heart.csv --predict tal")
    assert (ran.status, "Did you mean 'thal'" in ran.err) == (2, True)


@pytest.mark.long
def test_the_study_runs(tmp_path):
    command = [sys.executable, "-X", "utf8", "-m", "studies.gennari1991", tmp_path]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[2], encoding="utf-8")
    assert table.count("| agrees |") + table.count("| DIFFERS |") == 14
    assert len(list(tmp_path.glob("figure*.pdf"))) == 4
