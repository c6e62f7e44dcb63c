"""`predict` gives back what it was given, from the right person's fit. All the data are made up."""

import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.runs.cache import checksum
from tests.data.readings import learners
from tests.examples import QUICK, study, toy

CLEAN = learners(people=5, blocks=3)
pytestmark = pytest.mark.usefixtures("without_figures")


def cells(file, separator=","):
    with Path(file).open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.reader(opened, delimiter=separator))


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
@pytest.mark.parametrize("with_run", [False, True])
def test_every_row_and_cell_comes_back(separator, decimal, with_run):
    table = CLEAN.assign(mark="+-+", rt=0.25, code="007", p_A="mine", p_A_model="too", gone="NA")
    table = pd.concat([table, table[["gone"]]], axis=1).sample(frac=1, random_state=0)
    table.to_csv("trials.csv", sep=separator, decimal=decimal)
    source = study('[data]\nfiles = "trials.csv"\ndrop = { subject = "p2" }')
    fit = fitkit.fit(toy(), source, set={"rate": 0.3}, alike=True, learners=1) if with_run else None
    fitkit.predict(toy(), source, run=fit, out="out.csv", set=None if with_run else {"rate": 0.3})
    given, written = cells("trials.csv", separator), cells("out.csv", separator)
    assert [row[: len(given[0])] for row in written] == given
    p = pd.read_csv("out.csv", sep=separator, decimal=decimal, index_col=0)["p_A_model_model"].sort_index()
    wanted = fitkit.predict(toy(), CLEAN, set={"rate": 0.3})["p_A"].mask(CLEAN["subject"] == "p2")
    np.testing.assert_allclose(p, wanted)


def test_each_of_a_trials_rows_gets_its_values_and_its_files_name():
    for subject, rows in CLEAN.loc[CLEAN.index.repeat(2)].groupby("subject"):
        rows.drop(columns="subject").assign(screen=range(len(rows))).to_csv(f"{subject}.csv", index=False)
    rows = fitkit.predict(toy(), study('[data]\nfiles = "{subject}.csv"\ncombine = "trial"'))
    wanted = fitkit.predict(toy(), CLEAN).loc[CLEAN.index.repeat(2)]
    assert rows[["subject", "p_A"]].to_numpy().tolist() == wanted[["subject", "p_A"]].to_numpy().tolist()
    assert rows["screen"].tolist() == list(range(48)) * 5


def test_text_from_a_workbook_does_not_become_a_formula():
    CLEAN.assign(note="@note").to_excel("trials.xlsx", index=False)
    fitkit.predict(toy(), "trials.xlsx", out="out.csv")
    assert cells("out.csv")[1][len(CLEAN.columns)] == "'@note"


def test_nobody_gets_another_persons_fit():
    fits = fitkit.per_subject(CLEAN, toy(), budget=20, jobs=1)
    whole = fitkit.predict(toy(), CLEAN, run=fits)
    pd.testing.assert_frame_equal(fitkit.predict(toy(), CLEAN[48:], run=fits), whole[48:])
    renumbered = CLEAN.assign(subject=[f"p{int(x[1]) + 1}" for x in CLEAN["subject"]])
    for others in (learners(people=5, blocks=3, answers=1), renumbered):
        with pytest.raises(fitkit.InputError, match="may be other people"):
            fitkit.predict(toy(), others, run=fits)


def test_it_says_which_fit_it_used_and_finds_earlier_ones(cli):
    CLEAN.to_csv("trials.csv", index=False)
    quick = "--budget 2 --learners 4 --jobs 1"
    for flags in ("alcove --population", "alcove[c=2]", "alcove[c=3]"):
        assert cli(f"fit trials.csv --model {flags} {quick}").status == 0
    for flag, which in {
        "": "alcove[c=3] to the group, on trials, from run 3",
        "--model alcove[c=2]": "alcove[c=2] to the group, on trials, from run 2",
        "--model alcove": "alcove to the population, on trials, from run 1",
    }.items():
        ran = cli(f"predict trials.csv --from runs/trials --out out.csv --learners 4 {flag}")
        assert (ran.status, f"Using the fit of {which}" in ran.err) == (0, True), ran.err


def test_an_edited_run_folder_cannot_run_a_file(cli):
    CLEAN.to_csv("trials.csv", index=False)
    Path("theirs.py").write_text("open('ran', 'w').close()")
    fitkit.fit("alcove", "trials.csv", budget=2, learners=2, out="run")
    (path,) = Path("run").glob("*.json")
    fields = json.loads(path.read_bytes()) | {"model": "theirs.py"}
    del fields["checksum"]
    path.write_text(json.dumps(fields | {"checksum": checksum(fields)}))
    assert "Name its file with --model" in cli("predict trials.csv --from run --out out.csv").err
    assert not Path("ran").exists()


def test_a_fresh_result_knows_its_data_and_its_users_models_but_a_pickled_one_does_not(trials):
    model = toy()
    result = fitkit.compare(trials, [model], **QUICK)
    for run in (result, result["toy"]):
        assert fitkit.predict(run=run, learners=4).equals(fitkit.predict(model, trials, run=run, learners=4))
        assert len(fitkit.predict(model, run=run, learners=4)) == len(trials)
        assert fitkit.simulate(run=run).equals(fitkit.simulate(model, trials, run=run))
    with pytest.raises(fitkit.InputError, match="one of your own"):
        fitkit.simulate(run=pickle.loads(pickle.dumps(result["toy"])))
