"""Roles must make sense, and one stray cell must not change a result in silence. All people are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import fitkit
from fitkit.data.failed_checks import FailedCheck
from fitkit.data.trials.traits import trait
from tests.data.readings import learners, reading
from tests.examples import DIMENSIONS, study

CLEAN = learners()
SWAP = {"category": "response", "response": "category"}


def on_a_plane(structure, people, noise=0.15, overlap=0.0, seed=0):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(-0.5, 0.5, (2, 200 * people))
    side = {"diagonal": (x - y) / np.sqrt(2), "xor": np.sign(x * y) * np.minimum(abs(x), abs(y))}[structure]
    labels = {"category": side + overlap * rng.standard_normal(len(x)) > 0}
    labels["response"] = rng.random(len(x)) < ndtr(side / noise)
    table = pd.DataFrame({"subject": np.arange(len(x)) // 200, "dim1": x, "dim2": y, **labels})
    return table.assign(block=np.arange(len(x)) % 200 // 50)


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        learners(categories=4),
        on_a_plane("diagonal", 1),
        on_a_plane("diagonal", 8),
        on_a_plane("xor", 8),
    ],
)
def test_swapped_headers_are_refused(table):
    assert fitkit.load(table).notes == ()
    with pytest.raises(FailedCheck, match="seem to be swapped"):
        fitkit.load(table.rename(columns=SWAP))


def test_people_may_be_steadier_than_overlapping_categories():
    assert fitkit.load(on_a_plane("diagonal", 8, noise=0.06, overlap=0.25)).notes == ()


@pytest.mark.parametrize("column", ["subject", "condition", "category", "dim2"])
def test_a_stray_cell_does_not_become_a_label(column):
    table = CLEAN.assign(condition="easy", dim2=CLEAN["dim2"].map({0: "dark", 1: "light"}))
    table.loc[47, column] = f"<span>{table.loc[47, column]}</span>"
    with pytest.raises(FailedCheck, match=r"row 48: .* If that is a slip, retype it"):
        fitkit.load(table.drop(columns="response").assign(correct=CLEAN["category"] == CLEAN["response"]))


def counterbalanced():
    """Each person's relevant dimension is their own, and draws most of their viewing."""
    table = learners(rule=lambda x: x[0]).assign(view_dim1=8, view_dim2=1, view_dim3=1)
    own = table["subject"].str[1].astype(int) % 3
    for columns in (DIMENSIONS, [f"view_{x}" for x in DIMENSIONS]):
        table[columns] = [np.roll(row, k) for row, k in zip(table[columns].to_numpy(), own, strict=True)]
    return table


def test_one_wrong_category_cell_leaves_the_roles_as_they_are():
    table = counterbalanced()
    table.loc[20, "category"] = {"A": "B", "B": "A"}[table.loc[20, "category"]]
    assert fitkit.summarize(table).curves["view_relevant"].tolist() == pytest.approx([0.8] * 6)


def test_roles_are_not_given_up_in_silence():
    table = counterbalanced()
    table["category"] = table["category"].mask(
        table["block"] == 2, table["category"].map({"A": "B", "B": "A"})
    )
    assert "not put in order of role" in " ".join(fitkit.load(table).notes)


def test_names_of_pictures_are_no_dimension():
    table = CLEAN.assign(picture=CLEAN[DIMENSIONS].astype(str).agg("".join, axis=1) + ".jpg")
    with pytest.raises(FailedCheck, match="seem to name the stimuli"):
        fitkit.load(study('[stimuli]\ndimensions = "picture"', table))


@pytest.mark.parametrize("header", ["stimID", "nummer"])
def test_nor_are_their_numbers(header):
    table = CLEAN.assign(**{header: CLEAN[DIMENSIONS] @ [1, 2, 4] + 1})
    with pytest.raises(FailedCheck, match="seems to number the stimuli"):
        fitkit.load(study(f'[stimuli]\ndimensions = "{header}"', table))
    lengths = learners(rule=lambda x: x[0]).assign(length=lambda x: x[DIMENSIONS] @ [4, 2, 1])
    assert fitkit.load(study('[stimuli]\ndimensions = "length"', lengths)).notes == ()


def test_cues_may_be_listed_in_slots_or_in_one_cell():
    rng = np.random.default_rng(0)
    lists = [
        [*rng.permutation(np.array([*"xyz"])[row > 0]), "", "", ""][:3]
        for row in CLEAN[DIMENSIONS].to_numpy()
    ]
    table = CLEAN.drop(columns=DIMENSIONS).assign(**dict(zip("abc", np.transpose(lists), strict=True)))
    table["all"] = [" + ".join(filter(None, x)) for x in lists]
    with pytest.raises(FailedCheck, match="seem to list the cues"):
        fitkit.load(study('[stimuli]\ndimensions = ["a", "b", "c"]', table))
    for slots in (["a", "b", "c"], ["all"]):
        data = fitkit.load(study(f"[stimuli]\nslots = {slots}", table))
        assert (reading(data), data.cues) == (reading(CLEAN), ("x", "y", "z"))


def test_a_condition_may_be_made_of_several_columns():
    person = CLEAN["subject"].str[1].astype(int)
    people = pd.DataFrame({"subject": CLEAN["subject"], "set": person % 2}).drop_duplicates()
    text = 'participant_table = "people.csv"\n[columns]\ncondition = ["hint", "set"]'
    data = fitkit.load(study(text, CLEAN.assign(hint=np.where(person > 3, "yes", "no")), people=people))
    assert data.conditions == ("no 0", "no 1", "yes 0", "yes 1")
    with pytest.raises(fitkit.InputError, match="no column 'hint'"):
        fitkit.load(study(text, CLEAN))


@pytest.mark.parametrize(("header", "setting"), [("ID", ""), ("code", 'participant_id = "code"')])
def test_a_participant_table_may_have_its_own_header_for_the_ids(header, setting, cli):
    people = pd.DataFrame({"age": range(26, 20, -1), header: [f"p{i}" for i in range(6, 0, -1)]})
    source = study(f'participant_table = "people.csv"\n{setting}', CLEAN, people=people)
    cli("init trials.csv people.csv --out drafted.toml")
    for file in (source, "drafted.toml"):
        assert trait(fitkit.load(file), "age", False).tolist() == list(range(21, 27))
    if setting:
        with pytest.raises(fitkit.InputError, match="participant_id"):
            fitkit.load(study('participant_table = "people.csv"', CLEAN))


def test_bids_names_give_people_sessions_runs_and_tasks(cli):
    for (subject, block), rows in CLEAN.groupby(["subject", "block"]):
        who, session = f"sub-0{subject[1]}", f"ses-{(block + 2) // 3}"
        (folder := Path("bids", who, session, "func")).mkdir(parents=True, exist_ok=True)
        name = f"{who}_{session}_task-sort_run-{(block - 1) % 3 + 1}_events.tsv"
        rows.drop(columns=["subject", "block", "trial"]).to_csv(folder / name, sep="\t", index=False)
    Path("bids/participants.tsv").write_text(
        "participant_id\tage\n" + "".join(f"sub-0{i}\t2{i}\n" for i in range(1, 7))
    )
    cli("init bids --out drafted.toml")
    pattern = "bids/*/*/func/sub-{subject}_ses-{session}_task-{task}_run-{block}_events.tsv"
    study(
        f'[data]\nfiles = "{pattern}"\nkeep = {{ task = "sort" }}\nparticipant_table = '
        '"bids/participants.tsv"'
    )
    for file in ("study.toml", "drafted.toml"):
        assert reading(file) == reading(CLEAN)
        assert trait(fitkit.load(file), "age", False).tolist() == list(range(21, 27))
    with pytest.raises(FailedCheck, match="a person may have several"):
        fitkit.load(study('[data]\nfiles = "bids/**/*_events.tsv"'))


@pytest.mark.parametrize("table", [CLEAN, on_a_plane("diagonal", 4)], ids=["repeated", "continuous"])
def test_fixed_prototypes_are_refused_for_a_reversal_but_not_for_noisy_feedback(table):
    def is_relabelled(flipped):
        other = dict(zip(table["category"].unique(), table["category"].unique()[::-1], strict=True))
        changed = table.assign(**{x: table[x].mask(flipped, table[x].map(other)) for x in SWAP})
        try:
            fitkit.Objective("prototype", changed)
        except fitkit.InputError as error:
            return "they change during training" in str(error)
        return False

    assert is_relabelled(table["block"] > table["block"].mean())
    assert not is_relabelled(np.random.default_rng(0).random(len(table)) < 0.25)
