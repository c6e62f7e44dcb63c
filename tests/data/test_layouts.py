"""Each way that labs keep their data, described by a study file, equals the conventional table."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from tests.examples import ALCOVE, DIMENSIONS, QUICK, VIEWS, made_up_trials, measures, study


def code_of(table):
    return table[DIMENSIONS].astype(str).agg("".join, axis=1)


def renamed(trials):
    table = trials.rename(
        columns={"subject": "Participant ID", "category": "corrAns", "response": "key_resp.keys"}
    )
    return study(
        '[columns]\nsubject = "Participant ID"\ncategory = "corrAns"\nresponse = "key_resp.keys"', table
    )


def a_file_each(trials):
    Path("raw").mkdir()
    for subject, rows in trials.groupby("subject"):
        rows.drop(columns="subject").to_csv(f"raw/sub-{subject}_task.csv", index=False)
    return study('[data]\nfiles = "raw/sub-{subject}_task.csv"')


def other_rows(trials):
    extra = [trials.head(3).assign(phase="practice"), pd.DataFrame({"phase": ["instructions"] * 2})]
    return study(
        'drop = { phase = ["practice", "instructions"] }', pd.concat([*extra, trials.assign(phase="train")])
    )


def codes(trials):
    return study("", trials.assign(stimulus=code_of(trials)).drop(columns=DIMENSIONS))


def codes_without_zeros(trials):
    return study("", trials.assign(stimulus=code_of(trials).astype(int)).drop(columns=DIMENSIONS))


def images(trials):
    table = trials.assign(image="bug" + code_of(trials).map(lambda code: str(int(code, 2))) + ".png")
    text = '[columns]\nstimulus = "image"\n[stimuli]\ntable = "bugs.csv"'
    return study(text, table.drop(columns=DIMENSIONS), bugs=table[["image", *DIMENSIONS]].drop_duplicates())


def keys_by_person(trials):
    flipped = trials["subject"].str.endswith("2")
    table = trials.assign(response=np.where((trials["response"] == "A") ^ flipped, "f", "j"))
    people = pd.DataFrame({"subject": trials["subject"], "keymap": flipped + 1}).drop_duplicates()
    text = 'participant_table = "people.csv"\n[responses]\nby = "keymap"\n'
    return study(text + 'keys = { 1 = { f = "A", j = "B" }, 2 = { f = "B", j = "A" } }', table, people=people)


def only_correct(trials):
    right = trials["response"] == trials["category"]
    return study(
        "", trials.assign(correct=right.map({True: "Correct", False: "wrong"})).drop(columns="response")
    )


def fixations(trials):
    looks = trials.melt(["subject", "trial"], VIEWS, "aoi", "duration").replace({x: x[5:] for x in VIEWS})
    looks = pd.concat([looks.assign(duration=looks["duration"] / 2)] * 2 + [looks.assign(aoi="outside")])
    text = '[viewing]\nfiles = "looks.csv"\ncolumns = { area = "aoi" }\nignore = "outside"'
    return study(text, trials.drop(columns=VIEWS), looks=looks)


def areas_by_person(trials):
    flipped, (one, two, three) = trials["subject"].str.endswith("2"), (trials[x] for x in VIEWS)
    table = trials.drop(columns=VIEWS).assign(
        layout=flipped.map({False: "a", True: "b"}),
        left=one.mask(flipped, two),
        right=two.mask(flipped, one),
        top=three,
    )
    text = '[viewing]\nby = "layout"\nareas.a = { left = "dim1", right = "dim2", top = "dim3" }\n'
    return study(text + 'areas.b = { left = "dim2", right = "dim1", top = "dim3" }', table)


def no_blocks(trials):
    return study("", trials.drop(columns=["block", "trial"]))


def trials_within_blocks(trials):
    return study(
        "",
        trials.assign(trial=(trials["trial"] - 1) % 8, block=trials["block"] - 1).sample(
            frac=1, random_state=0
        ),
    )


def sessions(trials):
    restarted = {
        "day": (trials["block"] + 1) // 2,
        "block": (trials["block"] - 1) % 2,
        "trial": (trials["trial"] - 1) % 16,
    }
    return study('[columns]\nsession = "day"', trials.assign(**restarted).sample(frac=1, random_state=0))


def psychopy_table(trials):
    names = {
        "subject": "participant",
        "block": "trials.thisRepN",
        "trial": "trials.thisN",
        "response": "key_resp.keys",
    }
    return trials.rename(columns=names)


def psychopy(trials):
    welcome = pd.DataFrame({"instr_resp.keys": "space", "participant": trials["subject"].unique()})
    text = 'drop = { dim1 = "" }\n[columns]\nsubject = "participant"\nresponse = "key_resp.keys"'
    return study(text, pd.concat([welcome, psychopy_table(trials)]))


def jspsych(trials):
    screens = [
        trials[["subject", "trial"]].assign(task=name, stimulus="<p>+</p>")
        for name in ("fixation", "feedback")
    ]
    shown = trials.assign(task="response", stimulus=code_of(trials)).drop(columns=DIMENSIONS)
    return study('keep = { task = "response" }', pd.concat([*screens, shown]))


def correct_keys(trials):
    flipped = trials["subject"].str.endswith("2")
    keys = {x: np.where((trials[x] == "A") ^ flipped, "f", "j") for x in ("category", "response")}
    text = '[responses]\nby = "map"\nkeys = { 0 = { f = "A", j = "B" }, 1 = { f = "B", j = "A" } }'
    return study(text, trials.assign(**keys, map=flipped + 0))


GUESSABLE = [
    sessions,
    psychopy,
    jspsych,
    renamed,
    a_file_each,
    codes,
    codes_without_zeros,
    images,
    keys_by_person,
    only_correct,
    fixations,
    no_blocks,
    trials_within_blocks,
]


@pytest.mark.parametrize("layout", [*GUESSABLE, other_rows, areas_by_person, correct_keys])
def test_a_study_file_reads_the_layout(layout, trials):
    data = fitkit.load(layout(trials))
    without_areas = replace(data, behaviour=data.behaviour._replace(area=None))
    assert without_areas.digest == fitkit.load(trials).digest


@pytest.mark.parametrize("layout", GUESSABLE)
def test_init_guesses_the_layout(layout, trials, cli):
    Path(layout(trials)).unlink()
    ran = cli("init .")
    assert "does not load" not in ran.out
    assert fitkit.load("study.toml").digest == fitkit.load(trials).digest


def test_init_asks_what_it_could_not_guess_and_keeps_an_existing_file(trials, cli):
    mixed_up = trials.rename(columns={"subject": "wer"}).sort_values("trial")
    mixed_up.iloc[:-1].to_csv("data.csv", index=False)
    ran = cli("init data.csv")
    assert "[columns] subject: Which column tells the people apart?" in ran.out
    assert "It does not load yet" in ran.out
    mixed_up.to_csv("data.csv", index=False)
    draft = re.sub('subject = "FILL IN.*', 'subject = "wer"', Path("study.toml").read_text())
    Path("study.toml").write_text(draft)
    assert measures("study.toml") == measures(trials)
    assert cli("init data.csv").status == 2
    assert Path("study.toml").read_text() == draft


def test_init_finds_people_whose_rows_are_mixed_up(trials, cli):
    trials.rename(columns={"subject": "wer"}).sort_values("trial").to_csv("data.csv", index=False)
    cli("init data.csv")
    assert measures("study.toml") == measures(trials)


def test_init_knows_a_category_from_another_column_with_the_same_labels(trials, cli):
    table = trials.rename(columns={"category": "habitat"})
    table.assign(side=table["habitat"].to_numpy()[::-1]).to_csv("data.csv", index=False)
    cli("init data.csv")
    assert measures("study.toml") == measures(trials)


def test_init_finds_a_criterion(cli):
    fitkit.simulate("alcove", "rehder2005", 6, set=ALCOVE | {"phi": 4}).to_csv("data.csv", index=False)
    cli("init data.csv")
    study = Path("study.toml")
    study.write_text(re.sub('max_blocks = "FILL IN.*', "max_blocks = 28", study.read_text()))
    criterion = fitkit.load("study.toml").study.criterion
    assert (criterion.window, criterion.every) == (32, 8)


def test_counts_and_curves_give_the_error_curves_of_their_trials(trials):
    design = trials[["condition", *DIMENSIONS, "category"]].drop_duplicates()
    right = trials.assign(right=trials["response"] == trials["category"]).groupby(
        ["subject", "condition", "block"]
    )["right"]
    counts = right.agg(n_trials="size", n_correct="sum").reset_index()
    curves = right.mean().groupby(["condition", "block"]).mean().reset_index(name="accuracy")
    for table in (counts, curves):
        source = study('[design]\nfile = "design.csv"', table, design=design)
        np.testing.assert_allclose(fitkit.summarize(source).curves["error"], 1 - curves["accuracy"])
        assert fitkit.compare(source, "alcove", out="run", **QUICK).fits[0].sse > 0


def test_one_person_in_two_conditions_is_two_learners(trials):
    summary = measures(trials.assign(subject=trials["subject"].str[1]))
    assert summary["participants"] == 3
    assert summary["conditions"] == measures(trials)["conditions"]


def test_each_learner_gets_their_own_feedback(trials):
    """Structures that differ between people, reversals and noisy feedback are all only that."""
    flipped = (trials["subject"] == "e2") | ((trials["subject"] == "h1") & (trials["block"] > 2))
    table = trials.assign(
        category=trials["category"].mask(flipped, trials["category"].map({"A": "B", "B": "A"}))
    )
    facts = measures(table)["conditions"]
    assert [x["structure_differs_between_people"] for x in facts.values()] == [True, False]
    assert [x["labels_change_within_people"] for x in facts.values()] == [False, True]
    rows = fitkit.predict("alcove", table, set=ALCOVE)
    errors = (
        rows["p_B"]
        .where(rows["category"] == "A", rows["p_A"])
        .groupby([rows["condition"], rows["block"]])
        .mean()
    )
    np.testing.assert_allclose(
        fitkit.fit("alcove", table, set=ALCOVE, targets=["error"]).curves["error_model"], errors
    )


def test_continuous_stimuli_that_never_repeat(trials):
    table = trials.assign(dim1=trials["dim1"] + np.random.default_rng(0).random(len(trials)) / 2)
    assert fitkit.summarize(table).to_dict()["dimension_kinds"]["dim1"]["kind"] == "numeric"
    curves = fitkit.fit("alcove", table, set=ALCOVE, targets=["error"], learners=1).curves
    assert curves["error_model"][3] < curves["error_model"][0] - 0.1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[colums]", "Did you mean 'columns'"),
        ("[criterion]\nwindows = 3", "Did you mean 'window'"),
        ("[criterion]\nwindow = 8\naccuracy = 90", "criterion.accuracy"),
        ('[columns]\nsubject = "subjet"', "Did you mean 'subject'"),
        ("[fit]\nset = { cc = 1 }", "Did you mean 'c'"),
        ("title = “curly”", "not valid TOML"),
        ("""drop = { "__import__('os').mkdir('ran')" = 1 }""", "There is no column"),
    ],
)
def test_a_mistake_in_a_study_file_is_named(trials, text, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.Objective("alcove", study(text, trials))
    assert not Path("ran").exists()


def scored(source, **more):
    return fitkit.fit("alcove", source, set=ALCOVE, targets=["error"], learners=1, **more)


@pytest.mark.parametrize("block", [None, "pretest"])
def test_a_pretest_with_its_own_numbers_stays_first(trials, block):
    pretest = trials[trials["block"] == 1].assign(category=None, block=block)
    table = pd.concat([pretest, trials]).sort_values("subject", kind="stable")
    assert (scored(fitkit.load(table, accept=["tests-first"])).transfer["p_A_model"] == 0.5).all()


def test_named_blocks_go_by_their_numbers():
    trials = made_up_trials(blocks=11).query("subject != 'e1' or block != 2")
    named = trials.assign(block="Block" + trials["block"].astype(str), trial=(trials["trial"] - 1) % 8)
    named = named.sort_values(["subject", "block", "trial"])
    by_name, by_number = (fitkit.load(table, accept=["missing-block"]) for table in (named, trials))
    assert measures(by_name) == measures(by_number)


def test_a_condition_that_changes_between_trials_is_flagged(trials, cli):
    table = trials.assign(condition=np.where(trials["dim3"] == 1, "rule", "exception"))
    with pytest.raises(fitkit.InputError, match="goes back to an earlier condition"):
        fitkit.load(table)
    assert not fitkit.load(
        trials.assign(subject=trials["subject"].str[1]).sample(frac=1, random_state=0)
    ).notes
    table.to_csv("data.csv", index=False)
    cli("init data.csv")
    assert fitkit.load("study.toml").conditions == ("all",)


def test_curves_take_their_block_size():
    curves = pd.DataFrame({"condition": "type1", "block": [1, 2], "error": [0.2, 0.1]})
    design = '[design]\nname = "shepard"\n'
    sized, shuffled = (
        scored(study(x, curves)).sse for x in (f"block_size = 32\n{design}", f"{design}shuffle = [[4]]")
    )
    assert sized == shuffled != scored(study(design, curves)).sse
    with pytest.raises(fitkit.InputError, match="whole passes"):
        fitkit.load(study(f"block_size = 12\n{design}", curves))


def test_a_missing_block_is_not_passed_over(trials):
    with pytest.raises(fitkit.InputError, match="nobody has block 2"):
        fitkit.load(trials.query("block != 2"))
    counts = pd.DataFrame(
        {
            "subject": 1,
            "condition": "type1",
            "block": [1, 2, 3, 4],
            "n_trials": 8,
            "n_correct": [4, None, 6, 8],
        }
    )
    design = '[design]\nname = "shepard"'
    assert fitkit.summarize(study(design, counts)).to_dict()["conditions"]["type1"]["error"] == [
        0.5,
        None,
        0.25,
        0,
    ]
    with pytest.raises(fitkit.InputError, match="row 3: the block before this is missing"):
        fitkit.load(study(design, counts.dropna()))


def test_init_joins_a_psychopy_test_loop(trials, cli):
    tests = trials[trials["block"] == 4].drop(columns=["block", "trial"])
    table = pd.concat(
        [
            psychopy_table(trials),
            tests.rename(columns={"response": "test_resp.keys", "subject": "participant"}),
        ]
    )
    table.to_csv("data.csv", index=False)
    cli("init data.csv")
    assert measures("study.toml") == measures(
        pd.concat([trials.drop(columns="trial"), tests.assign(category=None)])
    )


@pytest.mark.parametrize("fixations", [False, True])
def test_each_trials_screen_areas_are_kept(trials, fixations):
    swapped = (trials["trial"] % 2 == 0).to_numpy()
    table = trials.assign(
        layout=np.where(swapped, "swapped", "plain"),
        left=trials["view_dim1"].mask(swapped, trials["view_dim2"]),
        right=trials["view_dim2"].mask(swapped, trials["view_dim1"]),
        top=trials["view_dim3"],
    ).drop(columns=VIEWS)
    settings = (
        '[viewing]\nby = "layout"\nareas.plain = {left = "dim1", right = "dim2", top = "dim3"}\n'
        'areas.swapped = {left = "dim2", right = "dim1", top = "dim3"}\n'
    )
    if fixations:
        looks = table.melt(["subject", "trial", "layout"], ["left", "right", "top"], "area", "duration")
        source = study(f'{settings}files = "looks.csv"', table.iloc[:, :-4], looks=looks)
    else:
        source = study(settings, table)
    behaviour = fitkit.load(source).behaviour
    assert (behaviour.viewing == trials[VIEWS].to_numpy()).all()
    assert (behaviour.area == np.where(swapped[:, None], [1, 0, 2], [0, 1, 2])).all()


def test_the_subject_may_come_from_merged_columns_in_several_files(trials):
    easy, hard = (trials[trials["condition"] == x] for x in ("easy", "hard"))
    files = {"one": easy.rename(columns={"subject": "old"}), "two": hard.rename(columns={"subject": "new"})}
    source = study(
        '[data]\nfiles = "*.csv"\nmerge = {id = ["old", "new"]}\n[columns]\nsubject = "id"', **files
    )
    assert fitkit.load(source).digest == fitkit.load(trials).digest
