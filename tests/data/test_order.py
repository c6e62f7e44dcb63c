"""The order of trials comes from the data or the user, and never from how names sort."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.data.failed_checks import FailedCheck
from tests.data.readings import learners, reading
from tests.examples import study

CLEAN = learners()
LATE = CLEAN["block"] > 3
RESTARTED = CLEAN.assign(block=CLEAN["block"] - 3 * LATE, trial=CLEAN["trial"] - 24 * LATE)
COUNTERS = [["block", "trial"], ["block"], ["trial"], []]


def with_only(counters, table=RESTARTED):
    return table.drop(columns=list({"block", "trial"} - {*counters}))


def in_files(table, first, second, pattern, more=""):
    Path("data").mkdir(exist_ok=True)
    for (subject, late), rows in table.groupby(["subject", LATE]):
        rows.to_csv(f"data/{subject}_{second if late else first}.csv", index=False)
    return study(f"[data]\nfiles = {pattern!r}\n{more}")


@pytest.mark.parametrize("counters", COUNTERS)
def test_named_sessions_in_files_need_their_order(counters):
    pattern = "data/{subject}_{session}.csv"
    with pytest.raises(FailedCheck, match=r"order = \[.pre., .post.\]"):
        fitkit.load(in_files(with_only(counters), "pre", "post", pattern))
    assert reading(
        in_files(with_only(counters), "pre", "post", pattern, 'order = ["pre", "post"]')
    ) == reading(CLEAN)


@pytest.mark.parametrize(
    ("counters", "names", "pattern"),
    [
        (with_only(["trial"], CLEAN), ("pre", "post"), "data/*.csv"),
        (with_only(["block"], CLEAN), ("pre", "post"), "data/*.csv"),
        (with_only([]), ("pre", "post"), ["data/*_pre.csv", "data/*_post.csv"]),
        (with_only([]), ("day9", "day10"), "data/*.csv"),
        (with_only([]), ("2023-12-30_09h00", "2024-01-02_08h00"), "data/*.csv"),
        (with_only([]), ("30.12.2023", "02.01.2024"), "data/*.csv"),
        (RESTARTED, ("30-01-2024", "02-02-2024"), "data/{subject}_{session}.csv"),
    ],
)
def test_numbers_dates_or_a_list_settle_the_order_of_files(counters, names, pattern):
    assert reading(in_files(counters, *names, pattern)) == reading(CLEAN)


@pytest.mark.parametrize("names", [("b", "a"), ("a", "b"), ("02-01-2024", "01-02-2024")])
def test_other_names_of_files_do_not(names):
    with pytest.raises(FailedCheck, match="nothing shows in which order the files"):
        fitkit.load(in_files(with_only([]), *names, "data/*.csv"))
    assert reading(in_files(with_only([]), *names, "data/*.csv", f"order = {list(names)}")) == reading(CLEAN)


def test_the_order_must_list_everything():
    with pytest.raises(fitkit.InputError, match="no word of this file's name"):
        fitkit.load(in_files(with_only([]), "pre", "post", "data/*.csv", 'order = ["pre", "pots"]'))


@pytest.mark.parametrize("counters", COUNTERS)
@pytest.mark.parametrize("dates", [("2024-01-30", "2024-02-02"), ("30/1/2024", "2/2/2024"), (1, 2)])
def test_dates_may_stand_newest_first(counters, dates):
    table = with_only(counters).assign(session=np.where(LATE, *dates[::-1]))
    assert reading(pd.concat([table[LATE], table[~LATE]])) == reading(CLEAN)


@pytest.mark.parametrize("counters", COUNTERS)
def test_rows_show_the_order_of_named_sessions_unless_they_may_have_been_sorted(counters):
    table = with_only(counters).assign(session=np.where(LATE, "post", "pre"))
    assert reading(table) == reading(CLEAN)
    by_name = table.sort_values(["subject", "session"], kind="stable")
    with pytest.raises(FailedCheck, match="in which order the names in session"):
        fitkit.load(by_name)
    assert reading(study('order = ["pre", "post"]', by_name)) == reading(CLEAN)


@pytest.mark.parametrize("names", [("pre", "post"), (1, 2)])
def test_tests_keep_their_place_in_their_session(names):
    tested = (RESTARTED["block"] < 3) + 0
    table = RESTARTED.assign(session=np.where(LATE, *names[::-1]), feedback=tested)
    shuffled = table.groupby(["subject", LATE]).sample(frac=1, random_state=0)
    assert reading(study(f"order = {list(names)}", shuffled)) == reading(CLEAN.assign(feedback=tested))
    assert reading(table) == reading(CLEAN.assign(feedback=tested))


def test_tests_before_all_training_are_flagged_unless_others_follow():
    with pytest.raises(FailedCheck, match="every test comes before all training"):
        fitkit.load(CLEAN.assign(feedback=CLEAN["block"] > 1))
    assert fitkit.load(CLEAN.assign(feedback=CLEAN["block"].between(2, 5))).trials == len(CLEAN)


def test_a_list_of_files_in_the_order_of_the_alphabet_shows_no_order():
    files = [f"data/p{i}_{name}.csv" for i in range(1, 7) for name in ("post", "pre")]
    with pytest.raises(FailedCheck, match="nothing shows in which order"):
        fitkit.load(in_files(with_only([]), "pre", "post", files))
    assert reading(in_files(with_only([]), "pre", "post", files[::-1])) == reading(CLEAN)
