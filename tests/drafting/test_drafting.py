"""`fitkit init` reads the usual programs' exports, and tables whose headers say nothing, or else it asks."""

import io
import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output.plain_text import PlainTextOutput

import fitkit
from fitkit.drafting import draft_study
from tests.data.readings import FEATURES, learners, reading
from tests.examples import DIMENSIONS

CLEAN = learners()
NAMED = CLEAN.rename(columns=dict(zip(DIMENSIONS, FEATURES, strict=True)))
RIGHT = CLEAN["category"] == CLEAN["response"]
TIMES = (300 + np.random.default_rng(1).lognormal(6, 0.6, len(CLEAN))).astype(int)
KEYS = {"A": "f", "B": "j"}
FOREIGN = {
    "subject": "osoba",
    "block": "seria",
    "trial": "próba",
    "category": "gatunek",
    "response": "odpowiedź",
    **dict(zip(DIMENSIONS, ["rozmiar", "odcień", "kształt"], strict=True)),
}


def in_turn(*tables):
    """One row from each table for every trial."""
    return pd.concat([table.astype(object) for table in tables]).sort_index(kind="stable")


def save_each(table, subject, name):
    for who, rows in table.groupby(subject):
        rows.to_csv(name.format(who), index=False)


def psychopy():
    table = NAMED[FEATURES].assign(
        image="stim/" + NAMED[FEATURES].astype(str).agg("".join, axis=1) + ".png",
        corrAns=CLEAN["category"].map(KEYS),
        **{
            "blocks.thisRepN": CLEAN["block"] - 1,
            "blocks.thisTrialN": 0,
            "blocks.thisN": CLEAN["block"] - 1,
            "trials.thisRepN": 0,
            "trials.thisTrialN": (CLEAN["trial"] - 1) % 8,
            "trials.thisN": (CLEAN["trial"] - 1) % 8,
            "trials.thisIndex": CLEAN[DIMENSIONS] @ [4, 2, 1],
            "key_resp.keys": CLEAN["response"].map(KEYS),
            "key_resp.corr": RIGHT.astype(int),
            "key_resp.rt": TIMES / 1000,
            "key_resp.started": TIMES.cumsum() / 1000,
        },
        participant=CLEAN["subject"],
        session="001",
        frameRate=59.9,
    )
    first = table.groupby("participant").head(1)[["participant", "session"]]
    screens = first.assign(**{"key_resp_2.keys": "space", "slider.response": 4})
    save_each(in_turn(screens, table), "participant", "data/{}_shapes_2024-03-01.csv")


def jspsych():
    page = {"subject_id": CLEAN["subject"], "trial_type": "html-keyboard-response"}
    cross = pd.DataFrame(page).assign(stimulus="<p>+</p>", task="cross")
    message = pd.DataFrame(page).assign(stimulus=RIGHT.map({True: "Yes!", False: "No,\nsorry"}), task="fb")
    shown = NAMED[["block", *FEATURES]].assign(
        **page,
        rt=TIMES,
        task="classify",
        stimulus="img/" + NAMED[FEATURES].astype(str).agg("".join, axis=1) + ".png",
        response=CLEAN["response"].map(KEYS),
        correct_response=CLEAN["category"].map(KEYS),
        correct=RIGHT,
    )
    table = in_turn(cross, shown, message)
    table["trial_index"] = table.groupby("subject_id").cumcount()
    table["time_elapsed"] = 700 * table["trial_index"]
    return table


def jspsych_csv():
    jspsych().to_csv("data/all.csv", index=False)


def jspsych_lines():
    lines = (rows.to_json(orient="records") for _, rows in jspsych().groupby("subject_id"))
    Path("data/jatos_results.txt").write_text("\n".join(lines))


def wrapped_json():
    for who, rows in CLEAN.groupby("subject"):
        trials = rows.drop(columns="subject").to_dict("records")
        Path(f"data/{who}.json").write_text(json.dumps({"subject": who, "trials": trials}, indent=1))


def gorilla():
    row = NAMED[FEATURES].assign(
        **{"Participant Private ID": CLEAN["subject"], "Trial Number": CLEAN["trial"]},
        display="task",
        ANSWER=CLEAN["category"],
        Correct=0,
        Incorrect=1,
    )
    answer = {"Response": CLEAN["response"], "Correct": RIGHT + 0, "Incorrect": 1 - RIGHT, "Attempt": 1}
    table = in_turn(
        row.assign(**{"Zone Type": "timelimit_screen", "Screen Number": 1, "Reaction Time": 500}),
        row.assign(
            **{"Zone Type": "response_button_text", "Screen Number": 2, "Reaction Time": TIMES}, **answer
        ),
        row.assign(**{"Zone Type": "continue_button", "Screen Number": 3, "Response": "Next"}),
    )
    table.insert(0, "Event Index", table.groupby("Participant Private ID").cumcount() + 1)
    Path("data/task.csv").write_text(table.to_csv(index=False, lineterminator="\n") + "END OF FILE\n")


def opensesame():
    total = RIGHT.groupby(CLEAN["subject"]).cumsum()
    table = NAMED[FEATURES].assign(
        acc=100 * total / CLEAN["trial"],
        correct=RIGHT + 0,
        correct_keyboard_response=RIGHT + 0,
        correct_response=CLEAN["category"].map(KEYS),
        count_block_sequence=CLEAN["block"] - 1,
        count_logger=CLEAN["trial"] - 1,
        count_trial_sequence=CLEAN["trial"] - 1,
        live_row=(CLEAN["trial"] - 1) % 8,
        practice="no",
        response=CLEAN["response"].map(KEYS),
        response_keyboard_response=CLEAN["response"].map(KEYS),
        response_time=TIMES,
        subject_nr=0,  # nobody typed a number in
        total_correct=total,
        total_responses=CLEAN["trial"],
    )
    save_each(table, CLEAN["subject"], "data/subject-{}.csv")


def unknown_language():
    table = CLEAN.assign(czas=TIMES, wynik=RIGHT.map({True: "dobrze", False: "źle"})).rename(columns=FOREIGN)
    table[sorted(table)].to_csv("data/dane.csv", index=False, sep=";")


def all_zeros_and_ones():
    table = CLEAN.replace({"A": "0", "B": "1"}).assign(wynik=RIGHT + 0).rename(columns=FOREIGN)
    table[sorted(table)].to_csv("data/dane.csv", index=False)


def counterbalanced_keys():
    left = CLEAN["subject"].isin(["p1", "p3", "p5"])
    table = CLEAN.assign(response=np.where((CLEAN["response"] == "A") == left, "f", "j"), ręka=left + 1)
    table.rename(columns=FOREIGN).to_csv("data/dane.csv", index=False)


def two_rows():
    shown, pressed = CLEAN.drop(columns="response"), CLEAN[["subject", "block", "trial", "response"]]
    in_turn(shown, pressed.assign(czas=TIMES)).rename(columns=FOREIGN).to_csv("data/dane.csv", index=False)


def two_rows_without_numbers():
    shown = CLEAN.drop(columns=["trial", "response"]).assign(event="show")
    pressed = CLEAN[["subject", "block", "response"]].assign(event="press")
    in_turn(shown, pressed).to_csv("data/log.csv", index=False)


def once_merged_cells():
    labels = {x: CLEAN[x].mask(CLEAN.duplicated(["subject", x])) for x in ("subject", "block")}
    CLEAN.assign(**labels).to_csv("data/trials.csv", index=False)


def labels_like_missing_values():
    NAMED.replace({"size": {0: "none", 1: "some"}}).replace({"A": "NA"}).to_csv("data/a.csv", index=False)


def columns_that_change_by_block():
    outer = {x: (CLEAN["block"] % 2).astype(str) + x for x in ("room", "music", "light")}
    CLEAN.assign(**outer).to_csv("data/trials.csv", index=False)


def accuracy_alone():
    NAMED.drop(columns="response").assign(feedback=RIGHT + 0).to_csv("data/trials.csv", index=False)


def no_category():
    NAMED.drop(columns="category").assign(correct=RIGHT + 0).to_csv("data/trials.csv", index=False)


def category_in_the_stimulus_table():
    table = NAMED.assign(bild=(CLEAN[DIMENSIONS] @ [4, 2, 1]).map("b{}.png".format), art=CLEAN["category"])
    table[["bild", *FEATURES, "art"]].drop_duplicates().to_csv("data/bilder.csv", index=False)
    table[["subject", "block", "bild", "response"]].to_csv("data/trials.csv", index=False)


def a_file_for_each_day():
    table = CLEAN.assign(block=(CLEAN["block"] - 1) % 3).drop(columns=["subject", "trial"])
    save_each(table, CLEAN["subject"] + np.where(CLEAN["block"] > 3, "_day2", "_day1"), "data/{}.csv")


def awkward_folder():
    Path("data/{new} [2]").mkdir()
    save_each(CLEAN.drop(columns="subject"), CLEAN["subject"], "data/{{new}} [2]/{} [final].csv")


@pytest.mark.parametrize(
    "export",
    [
        psychopy,
        jspsych_csv,
        jspsych_lines,
        wrapped_json,
        gorilla,
        opensesame,
        unknown_language,
        all_zeros_and_ones,
        counterbalanced_keys,
        two_rows,
        two_rows_without_numbers,
        once_merged_cells,
        labels_like_missing_values,
        columns_that_change_by_block,
        accuracy_alone,
        no_category,
        category_in_the_stimulus_table,
        a_file_for_each_day,
        awkward_folder,
    ],
)
def test_an_export_needs_no_edit(export, cli):
    Path("data").mkdir()
    export()
    assert "This draft gives 6 people and 288 trials" in cli("init data").out
    assert reading("study.toml") == reading(CLEAN)


@pytest.mark.parametrize("categories", [3, 4])
def test_more_categories_under_unknown_headers(categories, cli):
    clean = learners(categories=categories)
    clean.rename(columns=FOREIGN).to_csv("dane.csv", index=False)
    cli("init dane.csv")
    assert reading("study.toml") == reading(clean)


def test_a_dimension_that_alone_settles_the_category_is_kept(cli):
    clean = learners(rule=lambda x: x[0])
    clean.assign(copy=clean["category"]).rename(columns=FOREIGN).to_csv("dane.csv", index=False)
    cli("init dane.csv")
    assert fitkit.load("study.toml").dimension_names == ("rozmiar", "odcień", "kształt")


def test_measurements_are_told_from_response_times(cli):
    noise = np.random.default_rng(2).random((len(CLEAN), 3))
    clean = CLEAN.assign(**(CLEAN[DIMENSIONS] / 2 + 0.45 * noise).round(3))
    clean.assign(czas=TIMES).rename(columns=FOREIGN).to_csv("dane.csv", index=False)
    cli("init dane.csv")
    assert reading("study.toml") == reading(clean)


@pytest.mark.parametrize("no_answer", ["", "-1"])
def test_what_follows_only_watching_is_a_test(no_answer, cli):
    test = CLEAN["block"] > 4
    table = CLEAN.assign(response=CLEAN["response"].where(test))
    table.assign(etap=np.where(test, "sprawdzian", "nauka")).to_csv("dane.csv", index=False, na_rep=no_answer)
    cli("init dane.csv")
    assert reading("study.toml") == reading(table.assign(feedback=~test))


def test_numbered_phases_are_offered_as_tests_although_they_also_order_the_trials(cli):
    late = CLEAN["block"] > 4
    table = CLEAN.assign(phase=late + 1, trial=CLEAN["trial"] - 32 * late).drop(columns="block")
    table.to_csv("trials.csv", index=False)
    assert "phase = '2' (96 rows)" in said_by(cli, "init trials.csv")


def test_it_ends_with_the_first_and_last_blocks_error(cli):
    CLEAN.to_csv("trials.csv", index=False)
    error = (~RIGHT).groupby(CLEAN["block"]).mean()
    said = " ".join(cli("init trials.csv").out.split())
    assert f"error is {error[1]:.2f} in their first block and {error[6]:.2f} in their last" in said


def test_it_asks_which_of_two_columns_is_the_response(cli):
    table = CLEAN.assign(druga=learners(answers=1)["response"]).rename(columns=FOREIGN)
    table.to_csv("dane.csv", index=False)
    assert "It does not load yet" in cli("init dane.csv").out
    (question,) = [x for x in Path("study.toml").read_text("utf-8").splitlines() if x.startswith("response")]
    assert "odpowiedź" in question
    assert "druga" in question
    assert "druga" not in Path("study.toml").read_text("utf-8").split("\ndimensions")[-1].split("#")[0]


def test_ids_of_stimuli_are_not_taken_for_a_dimension(cli):
    CLEAN.assign(item=CLEAN[DIMENSIONS] @ [4, 2, 1] + 1).drop(columns=DIMENSIONS).to_csv(
        "trials.csv", index=False
    )
    said = cli("init trials.csv").out
    assert "Which table has a row for each item" in " ".join(said.split())
    assert "It does not load yet" in said


def said_by(cli, command):
    return " ".join(cli(command).out.split())


def answer(key, value):
    study = Path("study.toml")
    text, count = re.subn(rf'(?m)^{key} = "FILL IN.*', f"{key} = {value!r}", study.read_text("utf-8"))
    assert count == 1
    study.write_text(text, "utf-8")


def test_it_shows_the_first_trials_and_the_columns_that_it_did_not_use(cli):
    CLEAN.assign(response=CLEAN["response"].map(KEYS), rt=TIMES, lab="north").to_csv("a.csv", index=False)
    said = said_by(cli, "init a.csv")
    rows = CLEAN[["block", *DIMENSIONS, "category", "response"]].head(5).astype(str).agg(" ".join, axis=1)
    assert re.search(" ".join(rf"p1 \S+ {row}" for row in rows), said)
    assert "These columns vary, but are not used: rt." in said


def test_it_names_groups_that_a_condition_pools(cli):
    person = CLEAN["subject"].str[1].astype(int)
    table = CLEAN.assign(condition=person > 3, room=person > 3, experiment=person % 2)
    table.to_csv("trials.csv", index=False)
    assert "also differ in experiment, and are pooled" in said_by(cli, "init trials.csv")


@pytest.mark.parametrize("false_blocks", [[], [3, 4]])
def test_feedback_in_words_is_never_taken_for_its_absence(false_blocks, cli):
    luck = np.random.default_rng(3).random(len(CLEAN)) < 0.5
    told_right = np.where(CLEAN["block"].isin(false_blocks), luck, RIGHT)
    CLEAN.assign(fb=np.where(told_right, "Correct", "Incorrect")).to_csv("trials.csv", index=False)
    cli("init trials.csv")
    if false_blocks:
        with pytest.raises(fitkit.InputError, match=r"fb disagrees with response.*false feedback"):
            fitkit.load("study.toml")
        answer("correct", "")
    assert reading("study.toml") == reading(CLEAN)


def test_many_stray_keys_do_not_cost_the_responses(cli):
    clean = learners(people=12)
    stray = np.arange(25) * 23
    clean.loc[stray, "response"] = ""
    table = clean.assign(correct=clean["response"] == clean["category"])
    table.loc[stray, "response"] = [f"key{i}" for i in stray]
    table.to_csv("trials.csv", index=False)
    cli("init trials.csv")
    assert reading("study.toml") == reading(clean)


@pytest.mark.parametrize("rule", [None, lambda x: x[0]])
def test_it_asks_if_the_headers_of_category_and_response_are_swapped(rule, cli):
    clean = learners(rule=rule)
    clean.rename(columns={"category": "response", "response": "corrAns"}).to_csv("a.csv", index=False)
    assert "The guess is response" in said_by(cli, "init a.csv")
    answer("category", "response")
    answer("response", "corrAns")
    assert reading("study.toml") == reading(clean)


def test_a_bad_cell_is_named_and_does_not_change_the_roles(cli):
    table = NAMED.assign(size=(1.5 * NAMED["size"] + 0.1 * NAMED["shade"]).astype(object), correct=RIGHT + 0)
    table.loc[0, "size"] = "#DIV/0!"
    table.assign(response=CLEAN["response"].map(KEYS)).to_csv("trials.csv", index=False)
    assert "It does not load yet: trials.csv, row 2: size is '#DIV/0!'" in said_by(cli, "init trials.csv")


@pytest.mark.parametrize("header", ["condition", "session", "trial"])
def test_one_blank_cell_does_not_cost_a_column_its_role(header, cli):
    late = CLEAN["block"] > 3
    table = CLEAN.assign(trial=CLEAN["trial"] - 24 * late).drop(columns="block")
    table = CLEAN.astype(object) if header == "trial" else table.assign(**{header: late + 1}).astype(object)
    table.loc[30, header] = ""
    table.to_csv("trials.csv", index=False)
    said = said_by(cli, "init trials.csv")
    assert "It does not load yet" in said
    assert re.search(rf'(?m)^{header} = "({header}|FILL IN)', Path("study.toml").read_text("utf-8"))


@pytest.mark.parametrize("called_response", ["category", "accuracy"])
def test_it_asks_where_the_header_and_the_values_point_to_different_columns(called_response, cli):
    table = CLEAN.replace({"A": "0", "B": "1"}).assign(accuracy=RIGHT + 0)
    table = table.assign(choice=table["response"], response=table[called_response]).drop(columns="accuracy")
    table.to_csv("trials.csv", index=False)
    assert "what people chose? The guess is choice" in said_by(cli, "init trials.csv")
    answer("response", "choice")
    assert reading("study.toml") == reading(CLEAN)


def test_a_flag_for_feedback_marks_the_tests(cli):
    clean = CLEAN.assign(feedback=(CLEAN["block"] < 5) + 0)
    clean.rename(columns={"feedback": "fb"}).to_csv("trials.csv", index=False)
    cli("init trials.csv")
    assert reading("study.toml") == reading(clean)


def test_one_persons_blocks_do_not_pass_for_people(cli):
    learners(people=1, blocks=12).drop(columns="subject").rename(columns=FOREIGN).to_csv("a.csv", index=False)
    assert "Which column tells the people apart?" in said_by(cli, "init a.csv")


def test_it_asks_whether_a_grouping_is_the_condition(cli):
    clean = CLEAN.assign(condition=np.where(CLEAN["subject"] > "p3", "late", "early"))
    clean.rename(columns={"condition": "warunek"}).to_csv("trials.csv", index=False)
    assert "The candidates are: warunek (early, late)" in said_by(cli, "init trials.csv")
    answer("condition", "warunek")
    assert fitkit.load("study.toml").digest == fitkit.load(clean).digest


PEOPLE = "subject,age\n" + "".join(f"p{i},2{i}\n" for i in range(1, 7))
ONE_MORE = CLEAN[CLEAN["subject"] == "p1"].assign(subject="p7")


@pytest.mark.parametrize(
    "content",
    [
        "",
        "\0\1\2" * 50,
        "PK\3\4 not a workbook",
        '{"subject": ',
        "1,2,3\n4,5,6\n",
        ONE_MORE.head(0).to_csv(index=False),
        PEOPLE + "p1,30\n",
        PEOPLE.replace("p6", "p9"),
        PEOPLE.replace("age", "block"),
    ],
    ids=lambda content: repr(content[:12] + content[-12:]),
)
def test_a_bad_file_is_named_and_left_out(content, cli):
    Path("data").mkdir()
    save_each(CLEAN, "subject", "data/{}.csv")
    Path("data/odd.csv").write_text(content)
    assert re.search(r"Left out.*odd\.csv", said_by(cli, "init data"))
    assert reading("study.toml") == reading(CLEAN)


def test_a_doubled_column_in_one_file_does_not_spoil_the_others(cli):
    save_each(CLEAN, "subject", "{}.csv")
    ONE_MORE[[*CLEAN, "response"]].to_csv("odd.csv", index=False)
    assert re.search(r"Which of them are to be read.*odd\.csv", said_by(cli, "init ."))
    answer("files", "p*.csv")
    assert reading("study.toml") == reading(CLEAN)


@pytest.mark.parametrize("link", [False, True])
def test_it_never_replaces_an_input_file(link, cli):
    data = Path("trials.csv" if link else "study.toml")
    CLEAN.to_csv(data, index=False)
    before = data.read_bytes()
    if link:
        Path("study.toml").hardlink_to(data)
    ran = cli(f"init {data} --force")
    assert (ran.status, data.read_bytes()) == (2, before)
    assert "is one of the input files" in " ".join(ran.err.split())


DOWN, ENTER = "\x1b[B", "\r"


def in_a_terminal(command, keys, cli, monkeypatch):
    """What the prompts showed, when these keys were pressed."""
    screen = io.StringIO()
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    with create_pipe_input() as keyboard, create_app_session(keyboard, PlainTextOutput(screen)):
        keyboard.send_text(keys)
        keyboard.close()  # so that one question too many is an error, and no endless wait
        assert cli(command).status == 0
    return screen.getvalue()


def test_in_a_terminal_each_choice_of_a_role_gives_its_own_reading(cli, monkeypatch):
    other = learners(answers=1)
    CLEAN.assign(choice=other["response"]).rename(columns={"response": "resp"}).to_csv("a.csv", index=False)
    chosen = set()
    for keys in (ENTER, DOWN + ENTER):
        screen = in_a_terminal("init a.csv --force", keys, cli, monkeypatch)
        header = fitkit.load("study.toml").study.columns.response
        assert re.search(rf"{header} \((A, B|B, A)\)", screen)
        assert reading("study.toml") == reading({"resp": CLEAN, "choice": other}[header])
        chosen.add(header)
    assert chosen == {"resp", "choice"}


def test_in_a_terminal_names_are_typed_or_left_for_later(cli, monkeypatch):
    CLEAN.to_csv("a.csv", index=False, header=False)
    in_a_terminal("init a.csv", ENTER, cli, monkeypatch)
    with pytest.raises(fitkit.InputError, match="header is still a question"):
        fitkit.load("study.toml")
    in_a_terminal("init a.csv --force", ", ".join(CLEAN) + ENTER, cli, monkeypatch)
    assert reading("study.toml") == reading(CLEAN)


def test_in_a_terminal_test_phases_are_ticked(cli, monkeypatch):
    late = CLEAN["block"] > 4
    CLEAN.assign(phase=np.where(late, "two", "one")).to_csv("a.csv", index=False)
    in_a_terminal("init a.csv", DOWN + " " + ENTER, cli, monkeypatch)
    assert reading("study.toml") == reading(CLEAN.assign(feedback=~late))


def test_in_a_terminal_a_sheet_is_chosen(cli, monkeypatch):
    with pd.ExcelWriter("a.xlsx") as book:
        learners(answers=1).to_excel(book, sheet_name="pilot", index=False)
        CLEAN.to_excel(book, sheet_name="main", index=False)
    in_a_terminal("init a.xlsx", DOWN + ENTER, cli, monkeypatch)
    assert reading("study.toml") == reading(CLEAN)


def test_in_a_terminal_each_viewing_area_is_given_its_dimension(cli, monkeypatch):
    times = {"dwell_top": TIMES, "dwell_left": TIMES[::-1], "dwell_right": np.roll(TIMES, 9)}
    CLEAN.assign(**times).to_csv("a.csv", index=False)
    in_a_terminal("init a.csv", 2 * DOWN + ENTER + ENTER + DOWN + ENTER, cli, monkeypatch)
    clean = CLEAN.assign(**dict(zip(["view_dim3", "view_dim1", "view_dim2"], times.values(), strict=True)))
    assert reading("study.toml") == reading(clean)


def test_it_finds_the_criterion_of_a_study_that_passed_over_time_outs(participants, cli):
    cli("init", participants / "rehder2005-trials.csv")
    criterion = fitkit.load("study.toml").study.criterion
    assert (criterion.window, criterion.every) == (32, 8)


def test_it_asks_before_it_leaves_out_rows_with_answers(cli):
    CLEAN.assign(phase=np.where(CLEAN["trial"] < 5, "practice", "main")).to_csv("trials.csv", index=False)
    assert "would leave out 24 rows with answers" in said_by(cli, "init trials.csv")
    with pytest.raises(fitkit.InputError, match="drop is still a question"):
        fitkit.load("study.toml")


def test_it_asks_before_it_leaves_out_a_session_that_it_cannot_read(cli):
    save_each(CLEAN, "subject", "{}.csv")
    Path("odd.csv").write_text(ONE_MORE.to_csv(index=False) + "1,2,3,4,5,6,7,8,9,10\n")
    assert re.search(r"Which of them are to be read.*odd\.csv \(unreadable", said_by(cli, "init ."))


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_column_from_another_trial_is_not_the_guess_under_any_name(shift, cli):
    other = CLEAN.groupby(["subject", "category"])["response"].shift(shift)
    CLEAN.assign(inna=other).rename(columns=FOREIGN).to_csv("dane.csv", index=False)
    cli("init dane.csv")
    line = re.search(r"(?m)^response = .*", Path("study.toml").read_text("utf-8"))[0]
    assert line.startswith('response = "odpowiedź"') or "The guess is odpowiedź" in line


def test_a_second_column_of_answers_is_merged_under_any_name(cli):
    late = CLEAN["block"] > 4
    table = CLEAN.assign(response=CLEAN["response"].mask(late), druga=CLEAN["response"].where(late))
    table.to_csv("trials.csv", index=False, na_rep="NA")
    cli("init trials.csv")
    assert reading("study.toml") == reading(CLEAN)


@pytest.mark.parametrize("name", ["{group}{number}", "{group}_{number}", "s{person}_{group}"])
def test_it_asks_about_groups_in_the_files_names(name):
    person = CLEAN["subject"].str[1].astype(int)
    clean = CLEAN.assign(condition=np.where(person > 3, "hard", "easy"))
    names = [
        name.format(group=x, number=(i - 1) % 3 + 1, person=i)
        for x, i in zip(clean["condition"], person, strict=True)
    ]
    save_each(CLEAN.drop(columns=["subject", "trial"]), np.array(names), "{}.csv")
    answers = {"columns.subject": "", "columns.condition": "part"}
    data = draft_study(["."], Path("study.toml"), ask=lambda question: answers[question.name]).data
    assert (data.conditions, reading(data)) == (("easy", "hard"), reading(clean))


def test_each_person_may_have_a_table_of_stimuli(cli):
    number = (CLEAN[DIMENSIONS] @ [4, 2, 1] + CLEAN["subject"].str[1].astype(int)) % 8 + 1
    table = CLEAN.assign(item=number)
    save_each(table.drop(columns=["subject", *DIMENSIONS]), table["subject"], "{}_trials.csv")
    stimuli = table[["subject", "item", *DIMENSIONS, "category"]].drop_duplicates()
    save_each(stimuli.drop(columns="subject"), stimuli["subject"], "{}_stimuli.csv")
    cli("init .")
    assert reading("study.toml") == reading(CLEAN)


def test_people_who_share_a_first_name_are_not_joined(cli):
    names = dict(
        zip(
            CLEAN["subject"].unique(),
            ["al_doe", "al_roe", "bo_poe", "cy_loe", "di_moe", "ed_noe"],
            strict=True,
        )
    )
    save_each(CLEAN.drop(columns=["subject", "trial", "block"]), CLEAN["subject"].map(names), "{}.csv")
    cli("init .")
    answer("subject", "")
    assert reading("study.toml") == reading(CLEAN)


def test_a_column_named_by_a_letter_of_the_conditions_header_is_listed_as_unused():
    time = np.random.default_rng(0).uniform(300, 3000, len(CLEAN))
    CLEAN.assign(group=CLEAN["subject"] > "p3", r=time).to_csv("trials.csv", index=False)
    assert draft_study(["trials.csv"], Path("study.toml")).unused == ["r"]
