"""A suspect reading is refused until it is accepted, and real oddities pass."""

import re

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.data.failed_checks import FailedCheck
from tests.data.readings import learners
from tests.examples import study

CLEAN = learners()
RIGHT = CLEAN["category"] == CLEAN["response"]
OTHER = {"A": "B", "B": "A"}
FOUR = learners(categories=4)


def flipped(table, columns, rows=slice(None)):
    table = table.copy()
    table.loc[rows, columns] = table.loc[rows, columns].replace(OTHER)
    return table


def conditions(*names):
    return CLEAN.assign(condition=np.repeat(names, 48))


def doubled(rows):
    return CLEAN.loc[CLEAN.index.repeat(1 + rows)]


SUSPECT = {
    "If a trial has several rows": pd.concat([CLEAN.assign(response=""), CLEAN])
    .sort_index(kind="stable")
    .drop(columns="trial"),
    "1 of 6 learners (p2) end far below chance": flipped(CLEAN, "response", CLEAN["subject"] == "p2"),
    "correct is 1 for a right answer": CLEAN.drop(columns="response").assign(correct=~RIGHT),
    "6 of 6 learners": FOUR.assign(response=FOUR["response"].map(dict(zip("ABCD", "BCDA", strict=True)))),
    "mostly answer": flipped(FOUR, "response"),
    "people are right from the start": CLEAN.assign(response=CLEAN["category"]),
    "whether [stimuli] dimensions lacks one": CLEAN.drop(columns="dim2"),
    "dim4 never changes for any one learner": CLEAN.assign(dim4=CLEAN["subject"] > "p3"),
    "dim4 always goes with the accuracy": CLEAN.assign(dim4=RIGHT),
    "dim4 always goes with the response": CLEAN.assign(dim4=CLEAN["response"].str.lower()),
    "If rows are fixations": CLEAN.loc[CLEAN.index.repeat(1 + CLEAN.index % 3)].drop(columns="trial"),
    "in every column for 'p2'": doubled(CLEAN["subject"] == "p2").drop(columns="trial"),
    "in every column for 'p1' (row 2)": doubled(CLEAN.index < 4).rename(columns={"trial": "count"}),
    "a second copy of 1 session: 'p7'": pd.concat([CLEAN, CLEAN.head(40).assign(subject="p7")]),
    "a second copy of 6 sessions": pd.concat([CLEAN, CLEAN.assign(block=CLEAN["block"] + 6)]).drop(
        columns="trial"
    ),
    "'hadr' (48 rows) is nearly the same as 'hard'": conditions(*["easy"] * 3, "hard", "hard", "hadr"),
    "is nearly the same as 'rule-based'": conditions(*["rule-based"] * 5, "rule based"),
    "response is what they chose, and not the accuracy": CLEAN.replace({"A": "0", "B": "1"}).assign(
        response=RIGHT + 0
    ),
}


@pytest.mark.parametrize("cause", SUSPECT)
def test_a_suspect_reading_is_refused_until_it_is_accepted(cause):
    with pytest.raises(FailedCheck, match=re.escape(cause)) as refusal:
        fitkit.load(SUSPECT[cause])
    check = refusal.value.check
    assert f'fitkit.load(..., accept=["{check}"])' in str(refusal.value)
    (note,) = fitkit.load(SUSPECT[cause], accept=[check]).notes
    assert cause in note


def test_the_advice_for_a_bare_table_can_be_followed(tmp_path):
    table = tmp_path / "trials.csv"
    SUSPECT["people are right from the start"].to_csv(table, index=False)
    with pytest.raises(FailedCheck) as refusal:
        fitkit.load(table)
    settings = re.findall(r'\[data\] (accept = \[.*?\]|files = ".*?")', str(refusal.value))
    (tmp_path / "study.toml").write_text("\n".join(["[data]", *settings]))
    assert fitkit.load(tmp_path / "study.toml").trials == len(CLEAN)


def test_a_misspelt_check_is_refused():
    with pytest.raises(fitkit.InputError, match="Did you mean 'no-errors'"):
        fitkit.load(study('accept = "no-error"', CLEAN))


def test_ids_that_start_again_in_each_condition_are_different_people():
    table = conditions(*["easy"] * 3, *["hard"] * 3).assign(subject=np.repeat([1, 2, 3] * 2, 48))
    assert fitkit.load(table).participants == 3
    data = fitkit.load(study("ids_restart = true", table))
    assert data.subjects == ("easy-1", "easy-2", "easy-3", "hard-1", "hard-2", "hard-3")


def one_key_in_one_order():
    table = pd.concat([CLEAN.head(48).assign(subject=f"p{i}", response="A") for i in range(3)])
    return table.reset_index(drop=True)


ODD = {
    "probabilistic feedback": flipped(CLEAN, "category", np.random.default_rng(0).random(len(CLEAN)) < 0.25),
    "a reversal that people follow": flipped(CLEAN, ["category", "response"], CLEAN["block"] > 3),
    "a reversal that they miss": flipped(learners(pace=0.1), "category", CLEAN["block"] > 3),
    "nobody learns": learners(people=60, pace=1),
    "people press one key": one_key_in_one_order(),
    "categories are taught in turn": CLEAN.sort_values(["subject", "block", "category"]).drop(
        columns="trial"
    ),
    "numbered conditions": conditions("type II", "type II", "type III", "type1", "type2", "type2"),
    "signed conditions": conditions("A+", "A+", "A-", "gain 1.5", "gain 1.5", "gain 15"),
}


@pytest.mark.parametrize("oddity", ODD)
def test_a_real_oddity_gets_none(oddity):
    assert fitkit.load(ODD[oddity]).notes == ()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            CLEAN.replace({"A": "0", "B": "1"}).assign(category=RIGHT + 0),
            "category .* seems to hold the accuracy",
        ),
        (CLEAN.assign(category=RIGHT + 0), "If category says whether the answer was right"),
        (
            pd.concat([CLEAN.assign(response=""), CLEAN.assign(category="")]).sort_index(kind="stable"),
            "combine",
        ),
        (CLEAN.assign(feedback=RIGHT), "feedback equals the accuracy"),
        (CLEAN.assign(feedback=~RIGHT), "feedback equals the accuracy"),
        (CLEAN.assign(subject=CLEAN["subject"].mask(CLEAN["trial"] > 1)), 'merged cells.*fill = "subject"'),
    ],
)
def test_an_impossible_reading_is_refused(table, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.load(table)


def test_a_response_that_is_never_right_is_scored_as_the_study_says():
    table = CLEAN.assign(response=CLEAN["response"].where(RIGHT, "C"))
    counted = fitkit.load(study('[responses]\nwrong = "C"', table))
    assert (counted.behaviour.wrong.tolist(), counted.notes) == ((~RIGHT).tolist(), ())
    with pytest.raises(FailedCheck, match=rf"leaves {(~RIGHT).sum()} responses .*\[responses\] wrong"):
        fitkit.load(study('missing = "C"', table))


@pytest.mark.parametrize("name", ["rehder2005", "nosofsky1994", "shepard", "redundant", "five-four"])
def test_the_bundled_sources_get_no_warning(name):
    assert fitkit.load(name).notes == ()


@pytest.mark.parametrize("name", ["rehder2005", "nosofsky1994", "sfu"])
def test_real_trials_get_no_warning(name, participants):
    assert fitkit.load(participants / f"{name}-trials.csv").notes == ()
