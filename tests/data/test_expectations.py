"""An impossible reading is refused, a doubtful one gets a warning, and real oddities pass."""

import re

import numpy as np
import pandas as pd
import pytest

import fitkit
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


@pytest.mark.parametrize("warning", SUSPECT)
def test_a_doubtful_reading_gets_one_warning(warning):
    (note,) = fitkit.load(SUSPECT[warning]).notes
    assert warning in note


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
    notes = fitkit.load(study('missing = "C"', table)).notes
    assert re.search(rf"leaves {(~RIGHT).sum()} responses .*\[responses\] wrong", notes[0])


@pytest.mark.parametrize("name", ["rehder2005", "nosofsky1994", "shepard", "redundant", "five-four"])
def test_the_bundled_sources_get_no_warning(name):
    assert fitkit.load(name).notes == ()


@pytest.mark.parametrize("name", ["rehder2005", "nosofsky1994", "sfu"])
def test_real_trials_get_no_warning(name, participants):
    assert fitkit.load(participants / f"{name}-trials.csv").notes == ()
