"""Each made-up export in cases/ is read as its clean.csv, or gets a message that names the cause."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import fitkit
from fitkit.analyses.population.formulas import predictor_table, predictors_in, regressors
from fitkit.data.trials.traits import trait
from fitkit.drafting import draft_study
from tests.data.readings import reading

CASES = Path(__file__).with_name("cases")
CONVENTIONAL = ["subject", "block", "trial", "dim1", "dim2", "dim3", "category", "response"]


def enter(case):
    shutil.copytree(CASES / case, ".", dirs_exist_ok=True)


def edit_draft(pattern, line):
    text, count = re.subn(pattern, line, Path("study.toml").read_text("utf-8"), flags=re.MULTILINE)
    assert count == 1
    Path("study.toml").write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("case", "source"),
    [
        ("binary-formats", "trials.csv.gz"),
        ("binary-formats", "trials.rda"),
        ("encoding-ignored", "right.toml"),
        ("headers-differ-in-case", "study.toml"),
        ("long-field", "trials.csv"),
        ("merged-cells", "trials.xlsx"),
        ("stimulus-table-by-session", "study.toml"),
        ("text-named-xls", "trials.xls"),
        ("trailing-comma", "trials.csv"),
    ],
)
def test_it_loads_as_it_is(case, source):
    enter(case)
    assert fitkit.load(source).digest == fitkit.load("clean.csv").digest


@pytest.mark.parametrize(
    ("case", "files"),
    [
        ("bracket-folder", ["data [final]/*.csv"]),
        ("correct-taken-as-category", ["trials.csv"]),
        ("dims-constant-per-person", ["trials.csv"]),
        ("feedback-is-accuracy", ["trials.csv"]),
        ("fixations-as-trials", ["report.txt"]),
        ("gorilla-subject", ["task.csv"]),
        ("jspsych-json", ["data"]),
        ("jspsych-key-answer", ["trials.csv"]),
        ("merged-cells", ["trials.xlsx"]),
        ("observational-training", ["trials.csv"]),
        ("opensesame-running-total", ["data"]),
        ("outcome-as-dimension", ["trials.csv"]),
        ("outcome-as-dimension", ["fb.csv"]),
        ("prefixed-counters", ["data"]),
        ("prefixed-counters", ["one-table.csv"]),
        ("psychopy-consent-slider", ["data"]),
        ("trial-on-two-rows", ["trials.csv"]),
        ("block-is-task-order", ["trials.csv"]),
        ("category-and-response-swapped", ["trials.csv"]),
        ("code-in-image-name", ["trials.csv"]),
        ("comment-lines-above-data", ["with-header.txt"]),
        ("coordinate-as-subject", ["trials.csv"]),
        ("jspsych-page-log-as-subject", ["data"]),
        ("no-right-answer-coded-0", ["trials.csv"]),
        ("psychopy-aborted-run", ["data"]),
        ("psychopy-one-test-key-dropped", ["data"]),
        ("psychopy-training-rows-dropped", ["data"]),
        ("y-coordinates-left-out", ["trials.csv"]),
        ("wide-table", ["responses.csv", "order.csv"]),
        ("bids-runs-as-people", ["data"]),
        ("condition-in-two-columns", ["trials.csv"]),
        ("cues-listed-in-slots", ["trials.csv"]),
        ("eprime-text-files", ["export.txt"]),
        ("na-hides-second-response-column", ["trials.csv", "--force"]),
        ("lagged-columns-outrank-response", ["trials.csv"]),
        ("nan-category-on-test-trials", ["trials.csv"]),
        ("picture-name-as-only-dimension", ["trials.csv"]),
    ],
)
def test_the_draft_needs_no_edit(case, files, cli):
    enter(case)
    cli("init", *files)
    assert reading("study.toml") == reading("clean.csv")


@pytest.mark.parametrize(
    ("case", "file", "question", "key", "answer"),
    [
        (
            "no-header",
            "data",
            "There is no header",
            "header",
            ["block", "trial", "dim1", "dim2", "dim3", "category", "response", "time"],
        ),
        *(
            ("comment-lines-above-data", file, "There is no header", "header", CONVENTIONAL)
            for file in ("trials.txt", "refused.txt")
        ),
        ("one-person-no-id", "trials.csv", "each file is one person", "subject", ""),
        ("response-never-correct", "trials.csv", "a wrong answer or no answer?", "wrong", ["C"]),
    ],
)
def test_the_draft_needs_one_answer(case, file, question, key, answer, cli):
    enter(case)
    said = " ".join(cli("init", file).out.split())
    assert question in said
    assert "It does not load yet" in said
    with pytest.raises(fitkit.InputError, match=rf"{key} is still a question.*{re.escape(question)}"):
        fitkit.load("study.toml")
    edit_draft(rf'^{key} = "FILL IN.*', f"{key} = {answer!r}")
    assert reading("study.toml") == reading("clean.csv")


@pytest.mark.parametrize(
    ("case", "source", "message"),
    [
        ("binary-formats", "trials.mat", "a MATLAB file.*writetable"),
        ("binary-formats", "trials.sav", "an SPSS file.*Export"),
        ("encoding-ignored", "wrong.toml", "line 2 is not in the encoding 'utf-8'"),
        ("encoding-ignored", "misspelt.toml", "no encoding 'windows-125O'"),
        ("feedback-is-accuracy", "trials.csv", 'feedback equals the accuracy, so 19 wrong.*feedback = ""'),
        ("no-header", "data/sub1.txt", r"no header.*\[data\] header"),
        ("stray-quote-tsv", "trials.tsv", "line 12: a cell starts with a quote.*10 rows"),
        ("trial-on-two-rows", "trials.csv", 'combine = "trial"'),
        ("eprime-text-files", "Beetles-1-1.txt", "E-Prime's log.*E-DataAid"),
        ("headers-of-answer-and-response-swapped", "trials.csv", 'swapped.*category = "response"'),
    ],
)
def test_it_is_refused(case, source, message):
    enter(case)
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.load(source)


@pytest.mark.parametrize(
    ("case", "files", "failed_check", "mend"),
    [
        ("condition-typo", "trials.csv", "'easy.' .* nearly the same as 'easy'", None),
        (
            "keys-reversed",
            "trials.csv",
            "4 of 4 learners .* far below chance",
            '[responses]\nkeys = {A="B", B="A"}',
        ),
        (
            "keys-reversed-for-one-group",
            "trials.csv",
            r'3 of 6 learners \(2, 4, 6\) end far below chance.*by = "hand"',
            '[responses]\nby = "hand"\nkeys = {L = {A="A", B="B"}, R = {A="B", B="A"}}',
        ),
        (
            "test-file-sorts-first",
            "data/*.csv",
            "in which order",
            'order = ["train", "test"]\ntest = {phase = "test"}',
        ),
        (
            "second-copy-of-a-file",
            "data/*.csv",
            r"identical.*'p2' .* and 'p2 \(1\)'",
            'drop = {subject = "p2 (1)"}',
        ),
    ],
)
def test_it_is_flagged_until_its_setting_mends_it(case, files, failed_check, mend):
    enter(case)
    Path("study.toml").write_text(text := f'[data]\nfiles = "{files}"\n')
    with pytest.raises(fitkit.InputError, match=failed_check):
        fitkit.load("study.toml")
    assert not [x for x in fitkit.load("clean.csv").notes if "these are test trials" not in x]
    if mend:
        Path("study.toml").write_text(text + mend)
        assert reading("study.toml") == reading("clean.csv")


def test_a_time_out_breaks_a_run_towards_the_criterion(cli):
    enter("time-out-breaks-criterion-run")
    assert "How many blocks were people allowed?" in cli("init trials.csv").out
    edit_draft(r'^max_blocks = "FILL IN.*', "max_blocks = 10")
    assert fitkit.load("study.toml").study.criterion.window == 16
    assert reading("study.toml") == reading("clean.csv")


def test_a_run_that_was_quit_is_named(cli):
    enter("psychopy-aborted-run")
    assert re.search(r"Left out[^.]*data/5_sorting", " ".join(cli("init data").out.split()))


def test_it_says_how_it_took_ids_that_are_in_two_conditions(cli):
    enter("ids-restart-in-each-condition")
    said = " ".join(cli("init trials.csv").out.split())
    assert re.search(r"ids_restart = false.* gives 3 people.*write true, which gives 6", said)
    assert fitkit.load("study.toml").participants == 3
    edit_draft(r"^ids_restart = false", "ids_restart = true")
    assert fitkit.load("study.toml").participants == 6
    assert reading("study.toml") == reading("clean.csv")


def test_a_group_called_none_is_kept():
    enter("group-called-none")
    groups = trait(fitkit.load("study.toml"), "dose", False)
    assert groups.value_counts().to_dict() == {"Low": 4, "High": 4, "None": 4}


def test_observational_training_is_fitted_by_its_test():
    enter("observational-training")
    fits = [
        fitkit.fit(
            "alcove", "clean.csv", set={"c": 5, "phi": 2, "lambda_a": 0.1, "lambda_w": rate}, learners=2
        )
        for rate in (0.0001, 0.2)
    ]
    assert fits[0].sse > fits[1].sse > 0


def test_parquet():
    pytest.importorskip("pyarrow")
    enter("binary-formats")
    assert fitkit.load("trials.parquet").digest == fitkit.load("clean.csv").digest


def answering(**answers):
    """Stands for someone at a terminal. Any question but these is a failure."""
    return lambda question: answers[question.name.partition(".")[2]](question)


def as_guessed(question):
    return question.guess


@pytest.mark.parametrize(
    ("case", "files", "answers"),
    [
        ("test-file-sorts-first", "data", {"order": as_guessed}),
        (
            "headers-of-answer-and-response-swapped",
            "trials.csv",
            {"category": as_guessed, "response": as_guessed},
        ),
        ("stray-answers-in-observational-training", "trials.csv", {"unscored": as_guessed}),
        (
            "study-files-left-out",
            "data",
            {"files": as_guessed, "test": lambda _: [("part", "quiz")], "order": lambda _: ["study", "quiz"]},
        ),
        (
            "observed-training-tests-dropped",
            "data",
            dict.fromkeys(["response", "condition", "dimensions", "unscored"], as_guessed),
        ),
    ],
)
def test_its_owners_answers_give_the_right_reading(case, files, answers):
    enter(case)
    assert draft_study([files], Path("first.toml")).draft.open_questions()
    draft_study([files], Path("drafted.toml"), ask=answering(**answers))
    assert reading("drafted.toml") == reading("clean.csv")


def test_a_criterion_below_100_percent_is_found():
    enter("criterion-below-100-percent")
    data = draft_study(["trials.csv"], Path("study.toml"), ask=answering(max_blocks=lambda _: 20)).data
    assert data.digest == fitkit.load("clean.toml").digest


def test_trials_with_only_their_accuracy_need_a_design(cli):
    enter("running-count-as-subject")
    assert "accuracy alone needs a design" in " ".join(cli("init trials.csv").out.split())
    edit_draft(r'^file = "FILL IN.*', 'file = "design.csv"')
    ours, clean = (fitkit.summarize(x) for x in ("study.toml", "clean.toml"))
    pd.testing.assert_frame_equal(ours.curves, clean.curves)
    assert ours.to_dict()["warnings"] == []


def test_rows_of_unequal_lengths_are_named_as_the_cause():
    enter("row-kinds-with-own-layouts")
    header = ["subject", "kind", "block", "trial", "dim1", "dim2", "dim3", "category", "response", "rt"]
    text = f'[data]\nfiles = "data/*.txt"\nheader = {header}\n'
    Path("study.toml").write_text(text + 'keep = { kind = ["LEARN", "PROBE"] }\ntest = { kind = "PROBE" }')
    with pytest.raises(fitkit.InputError, match="48 of 240 rows are shorter than the others"):
        fitkit.load("study.toml")
    Path("study.toml").write_text(text + 'keep = { kind = "LEARN" }')
    assert fitkit.load("study.toml").trials == 192


def test_a_study_files_own_merge_passes_over_na():
    enter("na-hides-second-response-column")
    assert reading("study.toml") == reading("clean.csv")


def test_ids_under_an_unusual_header_outrank_a_coordinate(cli):
    enter("coordinate-as-subject")
    table = pd.read_csv("trials.csv")
    for header in ("sbjCode", "kod"):
        table.rename(columns={"prtCode": header}).assign(x1=table["x1"] // 8).to_csv(
            "trials.csv", index=False
        )
        cli("init trials.csv --force")
        assert re.search(rf'(?m)^subject = "({header}"|FILL IN)', Path("study.toml").read_text("utf-8"))


def test_a_predictor_may_be_called_class_and_a_factor_keeps_its_first_level():
    enter("predictor-names-and-factor-order")
    data = fitkit.load("study.toml")
    table = predictor_table(data, predictors_in(["class + dose"], data.traits.headers.values()))
    assert [x.name for x in regressors(["class"], table).predictors] == ["class"]
    contrasts = regressors(["dose"], table).predictors[0].contrasts
    assert {x.words.rpartition(" ")[2] for x in contrasts} == {"placebo"}


def typing(*texts):
    """Someone who types these in turn."""
    each = iter(texts)
    return lambda question: next(each)


def test_a_mistyped_table_is_asked_for_again_and_found_from_the_study_files_folder(trials):
    features = ["dim1", "dim2", "dim3"]
    trials["picture"] = (
        trials.groupby(features)
        .ngroup()
        .map(dict(enumerate(["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"])))
    )
    trials[["picture", *features]].drop_duplicates().to_csv("pictures.csv", index=False)
    trials[["subject", "condition", "block", "trial", "picture", "category", "response"]].to_csv(
        "t.csv", index=False
    )
    ask = answering(table=typing("pictres.csv", "pictures.csv"))
    assert draft_study(["t.csv"], Path("sub/s.toml"), ask=ask).data.dimension_names == tuple(features)


def test_a_header_that_is_typed_twice_is_asked_for_again(trials):
    trials.query("condition == 'easy'")[CONVENTIONAL].to_csv("t.csv", index=False, header=False)
    ask = answering(header=typing([*CONVENTIONAL[:-1], "Category"], CONVENTIONAL))
    assert draft_study(["t.csv"], Path("s.toml"), ask=ask).data.categories


def test_a_key_can_stand_for_no_category(trials):
    keys = pd.Series(["f", "j", "f", "j", "x"] * len(trials))[: len(trials)].to_numpy()
    trials[["condition", *CONVENTIONAL]].assign(response=keys, correct=trials.index % 3 > 0).to_csv(
        "t.csv", index=False
    )
    asked = {
        "keys": lambda question: {"f": "A", "j": "B", "x": question.choices["None of them"]},
        "wrong": typing([]),
    }
    settings = draft_study(["t.csv"], Path("s.toml"), ask=answering(**asked)).draft.settings
    assert (settings["responses.keys"].value, settings["data.missing"].value) == ({"f": "A", "j": "B"}, ["x"])
