"""A design table says what a paper did, and simulated learners get just that."""

import shutil
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.contract.learners import blank_outputs
from fitkit.data.catalogue import FIGURES
from tests.test_docs import blocks, run_commands

TWO = "item,dim1,category\na,0,A\nb,1,B\n"


def source(design, settings="", **tables):
    for name, text in {"design": design, **tables}.items():
        Path(f"{name}.csv").write_text(text, "utf-8")
    Path("study.toml").write_text(f'[design]\nfile = "design.csv"\n{settings}', "utf-8")
    return "study.toml"


def watcher(seen):
    """A model that guesses, and keeps the learners that it is given."""

    def advance(learners, state, trials):
        seen.append(learners)
        p, attention = blank_outputs(learners, trials)
        p[:], attention[:] = 1 / p.shape[1], 1 / attention.shape[1]
        return p, attention

    return fitkit.Model(
        "watcher", parameters=lambda design, settings: (), start=lambda learners: {}, advance=advance
    )


def shown(source, n=4, seen=None):
    return fitkit.simulate(watcher([] if seen is None else seen), source, n)


def test_phases_run_in_order_with_their_own_frequencies_and_labels():
    design = "phase,blocks,dim1,category,repeats\n2,1,0,B,1\n,,1,A,2\n1,3,0,A,3\n1,3,1,B,\n1,3,2,B,0\n"
    counts = shown(source(design)).groupby(["block", "dim1", "category"]).size() / 4
    early = {(b, *x): times for b in (1, 2, 3) for x, times in ((("0", "A"), 3), (("1", "B"), 1))}
    assert counts.to_dict() == early | {(4, "0", "B"): 1, (4, "1", "A"): 2}


def test_the_last_taught_phase_may_take_its_length_from_the_study():
    design = "phase,blocks,dim1,category\nfirst,2,0,A\nfirst,2,1,B\nthen,,0,B\nthen,,1,A\n"
    trials = shown(source(design, "blocks = 5"), 1).query("dim1 == '0'")
    assert "".join(trials["category"]) == "AABBB"


def test_test_items_are_shuffled_in_among_taught_ones_and_teach_nothing():
    design = "phase,blocks,dim1,category,feedback\n1,2,0,A,1\n1,2,1,B,1\n1,2,2,A,0\n"
    trials = shown(source(design), 40, seen := [])
    tests = trials[trials["feedback"] == 0]
    assert set(tests["dim1"]) == {2} and len(tests) == 80 and tests["block"].isna().all()
    assert set(tests["trial"]) == {1, 2, 3, 4, 5, 6}
    assert set(seen[0].exemplars.ravel()) == {0, 1}


def test_trials_are_drawn_anew_for_each_learner():
    design = "blocks,trials,dim1,category,probability\n2,50,0,A,.6\n,,0,B,.1\n,,1,B,.3\n"
    trials = shown(source(design), 200, seen := [])
    assert trials.groupby(["dim1", "category"]).size().to_numpy() / 20_000 == pytest.approx(
        [0.6, 0.1, 0.3], abs=0.01
    )
    assert trials.query("category == 'A'").groupby("subject").size().std() == pytest.approx(24**0.5, rel=0.2)
    assert seen[0].lessons[..., 0] == pytest.approx(np.array([[60, 10], [0, 30]]))


def test_feedback_alone_is_drawn_where_each_stimulus_sums_to_one():
    design = "dim1,category,probability,repeats\n0,A,.8,2\n0,B,.2,2\n1,B,1,1\n"
    trials = shown(source(design, "blocks = 20"), 100)
    assert set(trials.query("dim1 == '0'").groupby(["subject", "block"]).size()) == {2}
    assert (trials.query("dim1 == '0'")["category"] == "A").mean() == pytest.approx(0.8, abs=0.02)


def test_a_column_order_fixes_each_block_and_shuffles_ties():
    trials = shown(source("dim1,category,order\n0,A,2\n1,B,1\n2,A,2\n", "blocks = 1\nshuffle = [[2]]"), 40)
    orders = set(trials.groupby("subject")["dim1"].agg(lambda x: "".join(f"{value:g}" for value in x)))
    assert orders == {"102102", "102120", "120102", "120120"}


def test_a_table_fixes_the_first_trials_for_everyone():
    order = "trial,item\n4,b\n3,a\n2,a\n1,b\n"
    trials = shown(source(TWO, 'blocks = 3\norder = "order.csv"', order=order), 20)
    assert set(trials.groupby("subject")["category"].sum()) == {"BAABAB", "BAABBA"}


def test_cues_are_coded_and_declared_to_the_model():
    design = "fever,rash,size,category\nx,,big,A\n,present,small,B\n"
    stimuli = 'blocks = 1\n[stimuli]\ndimensions = ["fever", "rash", "size"]\ncues = ["Rash", "fever"]'
    trials = shown(source(design, stimuli), 1, seen := [])
    assert seen[0].design.cues == fitkit.load(trials).cues == ("fever", "rash")
    assert seen[0].exemplars[:, :2, 0].tolist() == [[1, 0], [0, 1]]


def test_a_condition_with_its_own_dimensions_learns_as_it_would_alone():
    both = pd.read_csv(StringIO("condition,dim1,dim2,dim3,category\nfew,0,,1,A\nfew,1,,3,B\nfew,2,,2,B\n"))
    both = pd.concat([both, both.assign(condition="many", dim2=[5, 6, 8])])
    alone = both.query("condition == 'few'").drop(columns="dim2")
    together, apart = (
        fitkit.trace("alcove", fitkit.design(x, 3), 5).query("condition == 'few'") for x in (both, alone)
    )
    pd.testing.assert_frame_equal(together[apart.columns], apart)
    assert (together["attention_dim2"] == 0).all()
    assert fitkit.load(shown(fitkit.design(both, 3))).lacking.tolist() == [[0, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("design", "settings", "message"),
    [
        (TWO, "", "needs its length"),
        ("phase,dim1,category\n1,0,A\n2,1,B\n", "blocks = 4", "how long the phase '1' is"),
        ("phase,blocks,dim1,category\n1,4,0,A\n2,,1,B\n", "blocks = 4", "leaves none for the phase '2'"),
        ("blocks,dim1,category\n2,0,A\n3,1,B\n", "", "rows 2, 3: blocks is '2', '3', but the phase"),
        ("phase,dim1,category\nx,0,A\ny,1,B\nx,1,B\n", "", "row 4: phase is 'x', which comes again"),
        ("phase,dim1,category\n,0,A\n1,1,B\n", "", "row 2: phase is blank"),
        ("dim1,category,repeats\n0,A,1.5\n1,B,1\n", "", "repeats is '1.5', but must be a whole number"),
        ("dim1,category,probability\n0,A,60\n1,B,40\n", "", "Divide percentages"),
        ("dim1,category,probability\n0,A,.6\n1,B,.3\n", "", "Over the phase they sum to 0.9"),
        ("dim1,category,probability\n0,A,.6\n1,B,.4\n", "", "in a column trials"),
        ("dim1,category,trials\n0,A,6\n1,B,6\n", "", "make 2 trials a block"),
        ("dim1,category,order\n0,A,1\n1,B,\n", "", "row 3: order is blank"),
        ("dim1,category\n0,A\n2,B\n", '[stimuli]\ncues = "dim1"', "dim1 is '2', but a cue must be 1"),
        (TWO, '[stimuli]\ncues = "dim2"', "no dimension 'dim2'"),
        (
            "phase,blocks,dim1,category\n1,2,0,A\n2,2,1,B\n",
            "[criterion]\nwindow = 2",
            "several taught phases",
        ),
        (
            "blocks,dim1,category\n2,0,A\n2,1,B\n",
            "[criterion]\nwindow = 2\nmax_blocks = 3",
            "allows 3 blocks",
        ),
    ],
)
def test_an_inconsistent_design_is_refused(design, settings, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.load(source(design, settings))


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ("a\nc", "row 3: item is 'c', which the design does not have"),
        ("a\na", "more often in this block"),
        ("a\nb\na", "ends after 3 trials"),
        ("a\nb\na\nb\na\nb", "ends after 6 trials"),
    ],
)
def test_an_order_must_agree_with_the_design(order, message):
    with pytest.raises(fitkit.InputError, match=message):
        fitkit.load(source(TWO, 'blocks = 2\norder = "order.csv"', order=f"item\n{order}\n"))


@pytest.mark.parametrize(
    ("design", "note"),
    [
        ("dim1,category,repaets\n0,A,3\n1,B,1\n", "Did you mean repeats?"),
        ("phase,blocks,dim1,category\ntrain,2,0,A\ntest,1,1,B\n", "so they are taught"),
        (
            "phase,blocks,dim1,category\n" + "learn,1,0,A\n" * 4 + "laern,1,1,B\n",
            "no other row has this phase",
        ),
    ],
)
def test_a_likely_slip_is_refused(design, note):
    with pytest.raises(fitkit.InputError, match=note):
        fitkit.load(source(design, "blocks = 2"))


def test_a_length_that_is_given_twice_is_named():
    notes = fitkit.load(source("blocks,dim1,category\n3,0,A\n3,1,B\n", "blocks = 2")).notes
    assert sum("the other `blocks` has no effect" in x for x in notes) == 1


@pytest.mark.slow
def test_the_manuals_examples(cli):
    Path("design.csv").write_text((tables := blocks("designs.md", "csv"))[0])
    Path("choices.csv").write_text(tables[1])
    study, pooled, effect = blocks("designs.md", "toml")
    Path("study.toml").write_text(study)
    run_commands("designs.md", cli)
    assert fitkit.summarize("study.toml").effect["size"].tolist() == pytest.approx([0.3, 0.15])

    shutil.copytree(FIGURES["kruschke1996-shifts"].parent, "shifts")
    Path("shifts/study.toml").write_text(
        f'[data]\nfiles = "curves.csv"\n[design]\nfile = "design.csv"\n{effect}'
    )
    assert fitkit.summarize("shifts").effect["size"].tolist() == pytest.approx(
        [0.047, 0.095, 0.045], abs=0.001
    )

    shutil.copy(FIGURES["kruschke1996-inverse"].with_name("design.csv"), ".")
    Path("choices.csv").write_text("item,C,R,other\nI,.7,.2,.1\n")
    Path("study.toml").write_text(f'[data]\nfiles = "choices.csv"\n[design]\nfile = "design.csv"\n{pooled}')
    assert len(fitkit.summarize("study.toml").by_item["choices"]) == 3
