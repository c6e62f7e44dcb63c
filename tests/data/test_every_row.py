"""Every row is accounted for, and no model is fitted to less than people learned from."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.data.failed_checks import FailedCheck
from tests.data.readings import learners, reading
from tests.examples import study, toy

CLEAN = learners(people=8, blocks=12)
LUCK = np.random.default_rng(0).random(len(CLEAN))
TEST = CLEAN["block"] > 10
IN_BLOCKS = CLEAN.assign(trial=(CLEAN["trial"] - 1) % 8 + 1)


def test_the_summary_accounts_for_every_file_and_row(cli):
    table = CLEAN.assign(
        phase=np.select([CLEAN["block"] == 1, TEST], ["practice", "test"], "train"),
        response=CLEAN["response"].mask(CLEAN["trial"] == 20),
    )
    for subject, rows in table.groupby("subject"):
        Path(f"{subject}.csv").write_text(rows.to_csv(index=False) + ",,,\n" * (subject == "p1"))
    Path("pilot.csv").write_text("subject\n")
    source = study(
        '[data]\nfiles = "p?.csv"\ntest = { phase = "test" }\ndrop = { subject = "p8", phase = "practice" }'
    )
    rows = fitkit.summarize(source).to_dict()["rows"]
    left_out = {"empty, or the header again": 1, "[data] drop, on subject": 96, "[data] drop, on phase": 56}
    assert [rows[x] for x in ("read", "trained", "tested", "unanswered")] == [769, 7 * 71, 7 * 16, 7]
    assert (rows["left_out"], rows["files_not_read"]) == (left_out, ["pilot.csv"])
    assert [x["read"] for x in rows["files"]] == [97, *[96] * 7]
    said = " ".join(cli("summarize", source).out.split())
    assert "Read 769 rows from 8 files 497 trained on 112 tested on 7 unanswered" in said
    assert "No row was used from: p8.csv" in said


def test_rows_that_make_one_trial_are_accounted_for():
    rows = fitkit.summarize(study('combine = "trial"', pd.concat([CLEAN] * 3))).to_dict()["rows"]
    assert (rows["read"], rows["trained"], *rows["left_out"].values()) == (3 * 768, 768, 2 * 768)


LOSSES = {
    "half at random": lambda: CLEAN[LUCK < 0.5],
    "one in twenty": lambda: CLEAN[LUCK > 0.05],
    "the even trials": lambda: CLEAN[::2],
    "the end of each block": lambda: CLEAN[IN_BLOCKS["trial"] <= 4],
    "a fifth of one person's": lambda: CLEAN[(LUCK > 0.2) | (CLEAN["subject"] != "p3")],
    "where blocks restart the count": lambda: IN_BLOCKS[LUCK > 0.1],
    "by a setting": lambda: study("drop = { slow = 1 }", CLEAN.assign(slow=(LUCK < 0.1) + 0)),
    "by a setting, without numbers": lambda: study(
        "drop = { slow = 1 }", CLEAN.assign(slow=(LUCK < 0.1) + 0).drop(columns="trial")
    ),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_lost_trials_stop_every_learning_model_but_not_the_summary(loss):
    source = LOSSES[loss]()
    assert "[data] unscored" in " ".join(fitkit.summarize(source).to_dict()["warnings"])
    for verb in (
        lambda: fitkit.fit(toy(), source),
        lambda: fitkit.per_subject(source, toy()),
        lambda: fitkit.population(source, toy()),
        lambda: fitkit.predict(toy(), source),
    ):
        with pytest.raises(FailedCheck, match="People learned from those trials"):
            verb()
    fitkit.load(source, accept=["trial-gaps"]).check_for_group_fit()


def with_screens(**screen):
    """Each person's count starts elsewhere, and takes in a further screen for each trial."""
    count = 2 * CLEAN["trial"] + CLEAN["subject"].str[1].astype(int) % 2
    rows = [CLEAN.assign(trial=count, kind="trial"), CLEAN.assign(trial=count + 1, kind="pause", **screen)]
    return study('drop = { kind = "pause" }', pd.concat(rows).sort_index(kind="stable"))


WHOLE = {
    "steps of ten": lambda: CLEAN.assign(trial=10 * CLEAN["trial"]),
    "three screens a trial, and breaks": lambda: CLEAN.assign(trial=3 * CLEAN["trial"] + CLEAN["block"]),
    "a hundred for each block": lambda: IN_BLOCKS.assign(trial=100 * CLEAN["block"] + IN_BLOCKS["trial"]),
    "a clock": lambda: CLEAN.assign(trial=(900 + 2000 * LUCK).astype(int).cumsum()),
    "one count for everyone": lambda: CLEAN.sort_values("trial", kind="stable").assign(
        trial=range(len(CLEAN))
    ),
    "tests between": lambda: CLEAN.assign(feedback=CLEAN["block"] % 3 > 0),
    "a phase that is dropped": lambda: study("drop = { block = [5, 6] }\nblock_size = 8", CLEAN),
    "other screens": lambda: with_screens(category=""),
    "other screens with the category": with_screens,
}


@pytest.mark.parametrize("counting", WHOLE)
def test_other_ways_of_counting_are_no_loss(counting):
    data = fitkit.load(WHOLE[counting]())
    assert (data.failed_checks, [x for x in data.notes if "learns" in x]) == ((), [])


def test_a_few_lost_trials_only_warn():
    data = fitkit.load(CLEAN.drop(index=[10, 200, 300, 400]))
    assert data.failed_checks == () and "skips 4 training trials" in data.notes[0]


def test_unscored_trials_are_learned_from_as_blank_ones_are():
    slow = LUCK < 0.3
    source = study("unscored = { slow = 1 }", CLEAN.assign(slow=slow + 0))
    assert reading(source) == reading(CLEAN.assign(response=CLEAN["response"].mask(slow)))


@pytest.mark.parametrize("elsewhere", [False, True])
def test_tests_that_nobody_answered_stop_a_fit(elsewhere):
    table = CLEAN.assign(feedback=~TEST, response=CLEAN["response"].mask(TEST))
    table["later"] = CLEAN["response"].where(TEST & elsewhere, "NA")
    assert fitkit.summarize(table).to_dict()["rows"]["unanswered"] == TEST.sum()
    with pytest.raises(FailedCheck, match="nobody answered these 128" + ".*later seems to hold" * elsewhere):
        fitkit.fit(toy(), table)


def test_a_part_of_training_with_its_answers_elsewhere_is_flagged():
    table = CLEAN.assign(response=CLEAN["response"].mask(TEST), later=CLEAN["response"].where(TEST))
    with pytest.raises(FailedCheck, match="later seems to hold their answers"):
        fitkit.load(table)


@pytest.mark.parametrize(
    "pressed", [CLEAN["subject"] == "p2", LUCK < 0.05], ids=["one person", "now and then"]
)
def test_stray_presses_do_not_make_an_error_curve(pressed):
    watched = CLEAN.assign(feedback=~TEST, response=CLEAN["response"].where(TEST))
    table = watched.assign(response=CLEAN["response"].where(TEST | pressed))
    with pytest.raises(FailedCheck, match=r'observational.*unscored = "training"'):
        fitkit.load(table)
    assert reading(study('unscored = "training"', table)) == reading(watched)


def test_one_condition_may_only_watch():
    watches = CLEAN["subject"] > "p4"
    table = CLEAN.assign(condition=watches, feedback=~TEST, response=CLEAN["response"].where(TEST | ~watches))
    assert fitkit.load(table).failed_checks == ()
