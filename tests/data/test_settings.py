"""Every setting and design column either takes effect or is named in a warning."""

from pathlib import Path

import pandas as pd
import pytest

import fitkit
from tests.data.readings import learners, reading
from tests.examples import DIMENSIONS, study

CLEAN = learners(people=3, blocks=3)
CODED = CLEAN.assign(code=CLEAN[DIMENSIONS].astype(str).agg("".join, axis=1))
DESIGN = CLEAN[[*DIMENSIONS, "category"]].drop_duplicates()
CURVES = pd.DataFrame({"condition": "type1", "block": [1, 2], "error": [0.2, 0.1]})


@pytest.mark.parametrize(
    ("text", "table", "warning"),
    [
        ('[columns]\nstimulus = "code"', CODED, "[columns] stimulus has no effect"),
        ('[design]\nname = "shepard"', CLEAN, "[design] name has no effect"),
        ("[sample]\nparticipants = 9", CLEAN, "[sample] participants has no effect"),
        (
            '[viewing]\nignore = "x"\nkeep = { a = 1 }',
            CLEAN,
            "[viewing] keep, [viewing] ignore have no effect",
        ),
        ("[viewing]\nprecision = 9", CLEAN, "[viewing] precision has no effect"),
        ('[responses]\nby = "subject"', CLEAN, "[responses] by has no effect"),
        ('sheet = "one"', CLEAN, "`sheet` has no effect"),
        (
            'accept = "tests-in-summaries"\ntest = { block = 2 }\n[design]\nname = "shepard"',
            CURVES,
            "[data] test has no effect",
        ),
        (
            '[stimuli]\nnumeric = "dim1"\n[design]\nname = "shepard"',
            CURVES,
            "[stimuli] numeric has no effect",
        ),
        ('[data]\ndrop = { a = 1 }\n[design]\nname = "shepard"', None, "[data] drop has no effect"),
    ],
)
def test_a_setting_without_effect_is_named(text, table, warning):
    assert sum(warning in note for note in fitkit.load(study(text, table)).notes) == 1


@pytest.mark.parametrize("column", ["colour", "repeat", "block"])
def test_a_design_column_without_effect_is_named(column):
    (note,) = fitkit.design(DESIGN.assign(**{column: 1}), 2, accept=["misspelt-column"]).notes
    assert f"no use for the column {column}." in note


def test_numbered_columns_can_be_ignored_or_named():
    ignored = '[columns]\nstimulus = "code"\ndim1 = ""\ndim2 = ""\ndim3 = ""'
    assert reading(study(ignored, CODED.assign(dim1=9, dim2=9, dim3=9))) == reading(CLEAN)
    assert reading(study('[columns]\ndim4 = ""', CLEAN.assign(dim4=CLEAN["trial"]))) == reading(CLEAN)
    named = study('[columns]\ndim1 = "size"', CLEAN.rename(columns={"dim1": "size"}))
    assert fitkit.load(named).digest == fitkit.load(CLEAN).digest
    with pytest.raises(fitkit.InputError, match="Did you mean 'subject'"):
        fitkit.load(study('[columns]\nsubjet = "a"', CLEAN))


def test_rows_that_disagree_are_not_combined_into_one_trial():
    table = CLEAN.assign(trial=(CLEAN["trial"] + 1) // 2)
    with pytest.raises(fitkit.InputError, match=r"combine makes these one trial, but they differ in"):
        fitkit.load(study('combine = "trial"', table))


def test_a_wide_table_numbered_by_block_and_trial():
    same_order = pd.concat([CLEAN.head(24).assign(subject=x) for x in ("p1", "p2", "p3")], ignore_index=True)
    table = same_order.assign(response=CLEAN["response"], trial=(CLEAN["trial"] - 1) % 8 + 1)
    wide = table.pivot(index="subject", columns=["block", "trial"], values="response")
    wide.columns = [f"B{block}_T{trial}" for block, trial in wide.columns]
    text = 'wide = { response = "B{block}_T{trial}" }\ntrial_table = "order.csv"'
    order = table.head(24).drop(columns=["subject", "response"])
    assert reading(study(text, wide[sorted(wide, reverse=True)].reset_index(), order=order)) == reading(table)


def test_headers_that_differ_only_in_case():
    for who, rows in CLEAN.rename(columns={"category": "Class"}).groupby("subject"):
        (rows.assign(**{"class": 1}) if who == "p2" else rows).to_csv(f"{who}.csv", index=False)
    text = '[data]\nfiles = "p*.csv"\n[columns]\ncategory = "{}"'
    assert reading(study(text.format("Class"))) == reading(CLEAN)
    with pytest.raises(fitkit.InputError, match=r"'Class' and 'class'|'class' and 'Class'"):
        fitkit.load(study(text.format("CLASS")))


def test_what_many_files_share_is_said_once():
    for who, rows in CLEAN.groupby("subject"):
        Path(f"{who}.csv").write_text("My study\n" + rows.to_csv(index=False, lineterminator="\n"))
    (note,) = fitkit.load(study('[data]\nfiles = "p*.csv"')).notes
    assert note.startswith("p1.csv, p2.csv and 1 more: skipped 1 line above the header")
