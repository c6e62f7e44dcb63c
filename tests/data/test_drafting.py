"""`fitkit init` reads the usual programs' exports, and tables whose headers say nothing, or else it asks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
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


def accuracy_called_response():
    table = CLEAN.replace({"A": "0", "B": "1"}).rename(columns={"response": "pressed"})
    table.assign(response=RIGHT + 0).to_csv("data/trials.csv", index=False)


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
        accuracy_called_response,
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


def test_what_follows_only_watching_is_a_test(cli):
    table = CLEAN.assign(response=CLEAN["response"].where(test := CLEAN["block"] > 4))
    table.assign(etap=np.where(test, "sprawdzian", "nauka")).to_csv("dane.csv", index=False)
    cli("init dane.csv")
    assert reading("study.toml") == reading(table.assign(feedback=~test))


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
