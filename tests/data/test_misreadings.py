"""Data that are easy to misread give the right numbers, or are refused with a setting that gives them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.data.checks.criterion import endings
from fitkit.data.failed_checks import CHECKS, FailedCheck
from fitkit.data.study import Criterion
from fitkit.data.trials.traits import trait
from fitkit.measures.stopping import find_stop
from tests.data.readings import learners, reading
from tests.examples import DIMENSIONS, VIEWS, study

CLEAN = learners()
OTHER = {"A": "B", "B": "A"}
DESIGN = CLEAN[[*DIMENSIONS, "category"]].drop_duplicates()
SIXTEEN = "[criterion]\nwindow = 16\nevery = 8\nmax_blocks = 6"


def refusal(source, check):
    with pytest.raises(FailedCheck) as raised:
        fitkit.load(source)
    assert raised.value.check == check
    return str(raised.value)


def errors(source):
    return fitkit.summarize(source).curves["error"].tolist()


def answering(*people):
    """Blocks of 8, from a string for each person of + for right, - for wrong and ? for unanswered."""
    tables = []
    for name, marks in zip(CLEAN["subject"].unique(), people, strict=False):
        rows, marks = CLEAN[CLEAN["subject"] == name].head(len(marks)), np.array(list(marks))
        response = rows["category"].where(marks == "+", rows["category"].map(OTHER)).mask(marks == "?")
        tables.append(rows.assign(response=response))
    return pd.concat(tables, ignore_index=True)


def pivoted():
    """Two trials in three have looks at dim1 alone. The true shares are 7/9, 1/9 and 1/9."""
    times = np.where(CLEAN[["subject"]].isin(["p1", "p2"]), [100, 100, 100], [300, np.nan, np.nan])
    return CLEAN.assign(**dict(zip(VIEWS, times.T, strict=True)))


def shares(source):
    return fitkit.summarize(source).curves[VIEWS].mean().tolist()


@pytest.mark.parametrize("blank", [np.nan, "NA"])
def test_an_area_that_a_pivot_table_left_blank_was_not_looked_at(blank):
    assert shares(pivoted().map(lambda x: blank if pd.isna(x) else x)) == pytest.approx([7 / 9, 1 / 9, 1 / 9])


def test_blanks_beside_zeros_need_a_setting():
    table = pivoted()
    table.loc[table["subject"] == "p3", VIEWS[1:]] = 0
    assert 'blanks = "zero"' in refusal(table, "viewing-blanks")
    assert shares(study('[viewing]\nblanks = "zero"', table)) == pytest.approx([7 / 9, 1 / 9, 1 / 9])
    assert shares(study('[viewing]\nblanks = "missing"', table)) == pytest.approx([5 / 9, 2 / 9, 2 / 9])


def test_an_area_that_is_blank_throughout_is_flagged():
    refusal(pivoted().assign(view_dim3=np.nan), "viewing-blanks")


def test_a_time_that_is_declared_missing_is_not_zero():
    assert shares(study("missing = -1", pivoted().fillna(-1))) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(("counter", "shift"), [("trial", -1), ("trial", 1), ("block", -1)])
def test_fixations_that_are_counted_from_another_number(counter, shift):
    times = np.random.default_rng(0).integers(1, 900, (3, len(CLEAN)))
    table = CLEAN.assign(trial=(CLEAN["trial"] - 1) % 8 + 1, **dict(zip(VIEWS, times, strict=True)))
    looks = table.melt(["subject", "block", "trial"], VIEWS, "area", "duration")
    looks = looks.assign(area=looks["area"].str.removeprefix("view_"), **{counter: looks[counter] + shift})
    text, setting = '[viewing]\nfiles = "looks.csv"\n', f"offsets = {{ {counter} = {-shift} }}"
    assert setting in refusal(study(text, table.drop(columns=VIEWS), looks=looks), "fixations-shifted")
    assert reading(study(text + setting, table.drop(columns=VIEWS))) == reading(table)


def test_fixations_on_a_practice_trial_0_are_only_left_out():
    table = CLEAN.assign(view_dim1=CLEAN["trial"], view_dim2=1, view_dim3=2)
    practice = table.query("trial == 1").assign(trial=0)
    looks = pd.concat([practice, table]).melt(["subject", "trial"], VIEWS, "area", "duration")
    looks["area"] = looks["area"].str.removeprefix("view_")
    assert reading(study('[viewing]\nfiles = "looks.csv"', CLEAN, looks=looks)) == reading(table)


@pytest.mark.parametrize("afresh", ["trials", "fixations"])
def test_fixations_and_trials_of_which_only_one_counts_afresh_in_each_block(afresh):
    running = CLEAN.assign(area="dim1", duration=100)
    restarting = running.assign(trial=(CLEAN["trial"] - 1) % 8 + 1)
    table, looks = (
        (restarting, running) if afresh == "trials" else (running, restarting.drop(columns="block"))
    )
    source = study('[viewing]\nfiles = "looks.csv"', table, looks=looks)
    assert "240 of the 288 trials" in refusal(source, "fixations-unmatched")


def test_people_who_were_not_tracked_are_no_sign_of_a_mismatch():
    looks = CLEAN.query("subject < 'p3'").assign(area="dim1", duration=100)
    assert shares(study('[viewing]\nfiles = "looks.csv"', CLEAN, looks=looks)) == [1, 0, 0]


def test_guessers_who_stop_answering_did_not_meet_the_criterion():
    table = answering("-+" * 24, "-+" * 8 + "?" * 16, "+-" * 8 + "++" + "?" * 14)
    assert errors(study(SIXTEEN, table)) == pytest.approx([0.5, 0.5, 0.25, 0.5, 0.5, 0.5])


def test_a_time_out_breaks_a_run_so_that_training_goes_on():
    table = answering("-+" * 24, "-" * 8 + "+++?++++" + "+" * 16)
    summary = fitkit.summarize(study(SIXTEEN, table))
    assert (summary.curves["n"].tolist(), summary.to_dict()["warnings"]) == ([2] * 6, [])


def test_someone_who_was_stopped_despite_one_time_out_met_the_criterion():
    table = answering("-+" * 24, "-" * 8 + "+++?++++" + "+" * 8)
    assert errors(study(SIXTEEN, table)) == [0.75] + [0.25] * 5


@pytest.mark.parametrize("accuracy", [1, 0.75])
def test_people_and_simulated_learners_meet_the_criterion_alike(accuracy):
    wrong = np.random.default_rng(0).random((48, 6)) < 0.2
    block = np.tile(np.arange(48)[:, None] // 8, 6)
    stop = find_stop(Criterion(window=12, every=4, accuracy=accuracy), block, wrong, np.full(6, 48))
    marks = ["".join(np.where(own[:end], "-", "+")) for own, end in zip(wrong.T, stop.end, strict=True)]
    text = f"[criterion]\nwindow = 12\nevery = 4\naccuracy = {accuracy}\nmax_blocks = 6"
    assert (stop.window >= 0).any()
    assert endings(fitkit.load(study(text, answering(*marks)))).window.tolist() == stop.window.tolist()


def test_answers_after_the_criterion_are_never_overwritten():
    table = answering(*["-+" * 4 + "+" * 16 + "---+" * 2 + "-+++" * 2] * 3)
    table.loc[table["block"] > 3, ["category", "response"]] = table[["category", "response"]].replace(OTHER)
    assert "3 learners (p1, p2, p3) went on" in refusal(study(SIXTEEN, table), "criterion-did-not-stop")
    accepted = study(f'accept = "criterion-did-not-stop"\n{SIXTEEN}', table)
    np.testing.assert_equal(errors(accepted), [0.5, 0, 0, 0.75, 0.25, np.nan])


def test_a_criterion_that_those_who_stopped_did_not_meet():
    table = answering("-+" * 24, *["-+" * 3 + "--" + "+" * 8] * 3)
    refusal(study(SIXTEEN, table), "criterion-not-met")
    assert errors(study(SIXTEEN.replace("16", "8"), table))[1:] == [0.125] * 5


def test_a_criterion_that_was_not_declared_stops_only_a_group_fit():
    table = answering("-+" * 24, *("-" * 8 * blocks + "+" * 16 for blocks in (1, 2, 3)))
    with pytest.raises(FailedCheck, match=r"3 learners \(p2, p3, p4\) stopped early .* under \[criterion\]"):
        fitkit.load(table).check_for_group_fit()
    fitkit.load(table, accept=["criterion-undeclared"]).check_for_group_fit()
    assert (errors(table)[-1], errors(study(SIXTEEN, table))[-1]) == (0.5, 0.125)
    fitkit.load(study(SIXTEEN, table)).check_for_group_fit()
    fitkit.load(answering("-+" * 24, *["-" * 8 + "+" * 16] * 3)).check_for_group_fit()


def test_the_most_blocks_allowed_are_not_taken_from_the_slowest_person():
    table, text = answering("-" * 8 + "+" * 16, "-+-" * 5 + "-" + "+" * 16), "[criterion]\nwindow = 16"
    assert "[criterion] max_blocks" in refusal(study(text, table), "max-blocks-unknown")
    assert len(errors(study(f"{text}\nmax_blocks = 6", table))) == 6
    assert len(errors(study(text, answering("-" * 8 + "+" * 16, "-+" * 20)))) == 5


LOST = (CLEAN["subject"] > "p3") & (CLEAN["block"] < 3)


@pytest.mark.parametrize("without", [[], ["block"]])
def test_people_who_lack_their_first_blocks(without):
    table = CLEAN.drop(columns=without)
    assert "3 learners started at a later" in refusal(table[~LOST], "late-start")
    expected = (CLEAN["response"] != CLEAN["category"])[~LOST].groupby(CLEAN["block"]).mean()
    assert errors(table.assign(response=table["response"].mask(LOST))) == pytest.approx(expected.tolist())


@pytest.mark.parametrize("without", [[], ["block"]])
def test_people_who_lack_a_block_in_the_middle(without):
    table, lost = CLEAN.drop(columns=without), (CLEAN["subject"] > "p3") & (CLEAN["block"] == 2)
    assert "jumps here" in refusal(table[~lost], "missing-block")
    expected = (CLEAN["response"] != CLEAN["category"])[~lost].groupby(CLEAN["block"]).mean()
    assert errors(table.assign(response=table["response"].mask(lost))) == pytest.approx(expected.tolist())


@pytest.mark.parametrize("without", [[], ["block"]])
def test_a_test_in_the_middle_of_some_peoples_training_is_no_lost_block(without):
    tested = (CLEAN["subject"] > "p3") & (CLEAN["block"] == 2)
    assert fitkit.load(CLEAN.assign(feedback=~tested).drop(columns=without)).trials == len(CLEAN)


def test_blocks_may_be_numbered_on_through_a_persons_tasks():
    tasks = CLEAN.assign(condition=np.where(CLEAN["block"] > 3, "second", "first"))
    assert reading(tasks) == reading(tasks.assign(block=(tasks["block"] - 1) % 3))


def groups(values, text="", as_groups=False):
    data = fitkit.load(study(text, CLEAN.assign(dose=np.repeat(values * 2, 48))))
    return trait(data, "dose", as_groups).astype(object).fillna("missing").tolist()[:3]


def test_a_group_may_be_called_none():
    assert groups(["Low", "High", "None"]) == ["Low", "High", "None"]
    assert groups(["Low", "High", "None"], 'missing = "None"') == ["Low", "High", "missing"]
    assert groups(["NA", "None", "None"], '[columns]\ncondition = "dose"', True) == ["NA", "NA", "None"]
    assert groups(["10", "20", "NA"]) == [10, 20, "missing"]


@pytest.mark.parametrize("values", [["EU", "Asia", "NA"], ["10", "20", "None"]])
def test_a_predictor_that_may_be_a_group_or_missing_needs_a_setting(values):
    with pytest.raises(FailedCheck, match=f"dose is '{values[2]}' for 2 people"):
        groups(values)
    assert groups(values, 'accept = "missing-or-label"') == values
    assert groups(values, f'missing = "{values[2]}"')[2] == "missing"


def test_a_predictor_may_stand_on_one_trial_with_na_on_the_others():
    table = CLEAN.assign(hand=np.where(CLEAN["trial"] == 9, "left", "NA"))
    assert trait(fitkit.load(table), "hand", False).tolist() == ["left"] * 6


def test_test_choices_are_not_pooled_over_counterbalancing():
    table = pd.concat([CLEAN, CLEAN.query("block == 6").assign(category=None)]).drop(columns="trial")
    swapped = table.assign(side=np.where(table["subject"] > "p3", "right", "left")).reset_index(drop=True)
    swapped.loc[swapped["side"] == "right", ["category", "response"]] = swapped.replace(OTHER)
    refusal(swapped, "pooled-counterbalancing")
    keys = '[responses]\nby = "side"\nkeys.left = { A = "x", B = "y" }\nkeys.right = { A = "y", B = "x" }'
    assert reading(study(keys, swapped)) == reading(table)


def test_accuracy_that_disagrees_with_the_responses():
    right = CLEAN["response"] == CLEAN["category"]
    widely = CLEAN.assign(correct=(right ^ (CLEAN["subject"] == "p2")).map({True: "yes", False: "no"}))
    assert 'correct = ""' in refusal(widely, "correct-disagrees")
    assert reading(study('[columns]\ncorrect = ""', widely)) == reading(CLEAN)
    (note,) = fitkit.load(CLEAN.assign(correct=right ^ (CLEAN.index == 5))).notes
    assert "correct disagrees" in note


def test_what_the_feedback_said_is_not_whether_there_was_any():
    told_right = (CLEAN["response"] == CLEAN["category"]) ^ (CLEAN["block"] == 3)
    table = CLEAN.assign(fb=np.where(told_right, "Correct", "Incorrect"))
    assert 'feedback = ""' in refusal(study('[columns]\nfeedback = "fb"', table), "feedback-is-accuracy")
    assert errors(study('[columns]\nfeedback = ""', table)) == errors(CLEAN)


def test_answers_in_training_that_stand_in_a_column_of_their_own():
    test = CLEAN["block"] == 6
    table = CLEAN.assign(category=CLEAN["category"].mask(test))
    apart = table.assign(response=CLEAN["response"].where(test), early=CLEAN["response"].mask(test))
    merge = 'merge = { answer = ["response", "early"] }'
    assert merge in refusal(apart, "training-answers-unused")
    assert reading(study(f'{merge}\n[columns]\nresponse = "answer"', apart)) == reading(table)
    assert "observational" in fitkit.load(apart.assign(early=table["category"])).notes[-1]


def test_a_person_with_a_file_for_each_day_is_one_person():
    table = CLEAN.rename(columns={"subject": "participant"}).drop(columns=["block", "trial"])
    for (who, later), rows in table.groupby(["participant", CLEAN["block"] > 3]):
        rows.to_csv(f"{who}-day{later + 1}.csv", index=False)
    text, setting = '[data]\nfiles = "p*.csv"\n[columns]\n', 'subject = "participant"'
    assert setting in refusal(study(text), "files-are-not-people")
    assert reading(study(text + setting)) == reading(CLEAN)
    for path in Path().glob("*-day2.csv"):
        path.unlink()
    assert fitkit.load(study(text)).participants == 6


def test_a_trial_table_is_not_started_again_in_each_block():
    own = CLEAN.query("subject == 'p1'").assign(trial=lambda x: (x["trial"] - 1) % 8 + 1)
    table, shown = own.drop(columns=[*DIMENSIONS, "category"]), own.drop(columns=["subject", "response"])
    text = 'trial_table = "order.csv"'
    refusal(study(text, table, order=shown.drop(columns=["block", "trial"])), "trial-table-too-long")
    assert reading(study(text, table, order=shown)) == reading(own)


def test_counts_from_a_test_are_not_taken_for_training():
    counts = pd.DataFrame({"subject": 1, "block": [1, 2, 3], "n_trials": 8, "n_correct": [4, 6, 7]})
    text = '{} = {{ block = 3 }}\n[design]\nfile = "design.csv"'
    assert "[data] drop" in refusal(study(text.format("test"), counts, design=DESIGN), "tests-in-summaries")
    assert errors(study(text.format("drop"), counts)) == [0.5, 0.25]


ITEM = 1 + CLEAN[DIMENSIONS] @ [4, 2, 1]
WORDS = np.array(["cat", "dog", "pig", "hen", "cow", "fox", "owl", "ant"])
PHASE = CLEAN.assign(phase=np.where(CLEAN["block"] == 1, "practice", "main"))


@pytest.mark.parametrize(
    ("check", "text", "table"),
    [
        ("unmatched-filter", 'drop = { phase = "practise" }', PHASE),
        ("unmatched-filter", 'test = { phase = "transfer" }', PHASE),
        ("unmatched-filter", "drop = { subject = 2 }", CLEAN),
        ("never-answered", "", CLEAN.assign(response=CLEAN["response"].mask(CLEAN["subject"] == "p2"))),
        ("ids-as-codes", "", CLEAN.drop(columns=DIMENSIONS).assign(stimulus=ITEM)),
        ("ids-as-codes", "", CLEAN.drop(columns=DIMENSIONS).assign(stimulus=WORDS[ITEM - 1])),
        ("ids-as-codes", "", CLEAN.drop(columns=DIMENSIONS).assign(stimulus=ITEM + 100 + 96 * (ITEM > 4))),
        ("ids-as-codes", "", CLEAN.drop(columns=DIMENSIONS).assign(stimulus="s" + ITEM.astype(str))),
        ("missing-or-label", "", CLEAN.assign(category=CLEAN["category"].mask(ITEM == 1, "NA"))),
        ("missing-block", "", CLEAN.query("block != 2")),
        ("tables-disagree", 'participant_table = "people.csv"', CLEAN.assign(age=20)),
    ],
)
def test_a_probable_slip_is_refused_until_it_is_accepted(check, text, table):
    people = pd.DataFrame({"subject": CLEAN["subject"].unique(), "age": 30})
    refusal(study(text, table, people=people), check)
    assert fitkit.load(study(f'accept = "{check}"\n{text}', table)).trials == len(table)


def test_the_manual_names_every_check():
    docs = Path(__file__).parents[2] / "docs"
    manual = (docs / "own-data.md").read_text("utf-8") + (docs / "designs.md").read_text("utf-8")
    assert [check for check in CHECKS if f"`{check}`" not in manual] == []


def test_a_design_in_python_can_accept_a_check():
    with pytest.raises(FailedCheck, match=r'fitkit.design\(..., accept=\["misspelt-column"\]\)'):
        fitkit.design(DESIGN.assign(repeat=2), 4)
    assert len(fitkit.design(DESIGN.assign(repeat=2), 4, accept=["misspelt-column"]).stimuli) == 8


def test_the_three_people_whom_edmunds_and_colleagues_left_out_are_named(participants):
    table = pd.read_csv(participants / "edmunds2017-trials.csv")
    kept = table["subject"].isin(pd.read_csv(participants / "edmunds2017-strategies.csv")["subject"])
    assert f"({', '.join(map(str, table['subject'][~kept].unique()))})" in refusal(table, "below-chance")
    data = fitkit.load(table[kept])
    assert (data.participants, data.notes, data.scales["dim1"]) == (37, (), (25, 285))
