"""A finished run opens again without its data or its models."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import fitkit
from tests.examples import LINK, QUICK, toy

FIXED = {"set": {"rate": 0.3} | LINK, "alike": True, "learners": 1, "jobs": 1}


pytestmark = pytest.mark.usefixtures("without_figures")


@pytest.mark.long
def test_each_kind_comes_back_as_it_was(trials, cli):
    trials = trials.replace({"e1": "007", "e2": "NA", "e3": "=1+1"})
    comparison = fitkit.compare(
        trials, [toy(), toy("broken", lambda _, p: p * float("nan"))], cv=2, out="run", **QUICK
    )
    recovery = fitkit.recover(trials, [toy()], cohorts=1, out="run", **QUICK)
    subjects = fitkit.per_subject(trials, [toy()], out="run", **QUICK)
    run = fitkit.open_run("run")
    for made, opened in [(comparison, run.comparison), (recovery, run.recovery), (subjects, run.subjects)]:
        assert (type(opened), opened.to_dict()) == (type(made), made.to_dict())
    pd.testing.assert_frame_equal(run.subjects.trials, subjects.trials)
    pd.testing.assert_frame_equal(run.subjects.table, subjects.table)

    pages = {path: path.read_bytes() for path in Path("run").glob("*.html")}
    for path in pages:
        path.unlink()
    assert cli("report run --json").json == subjects.to_dict() | {"report": str(Path("run/subjects.html"))}
    assert {path: path.read_bytes() for path in Path("run").glob("*.html")} == pages and len(pages) == 3


def test_report_prints_what_compare_printed(trials, cli):
    trials.to_csv("trials.csv", index=False)
    first = cli("compare trials.csv --models alcove,alcove-rlr --budget 20 --learners 4 --jobs 1 --out run")
    Path("trials.csv").unlink()
    assert cli("report run").out == first.out != ""


def test_the_latest_run_is_taken_and_each_lists_its_files(trials, caplog):
    def compare(seed, **more):
        return fitkit.compare(trials, [toy()], seed=seed, out="run", **FIXED, **more).fits[0].sse

    first = compare(1, cv=2)
    assert fitkit.open_run("run").subjects is None and "several runs" not in caplog.text
    listed = json.loads(next(Path("run/history").iterdir()).read_bytes())["files"]
    saved = {x for pattern in ("*.json", "refits/*.json", "slopes/*.json") for x in Path("run").glob(pattern)}
    assert {Path("run", x) for x in listed} == saved
    second = compare(2)
    assert fitkit.open_run("run").comparison.fits[0].sse == second != first
    assert "several runs" in caplog.text
    assert compare(1) == compare(1) == fitkit.open_run("run").comparison.fits[0].sse == first
    assert len(list(Path("run/history").iterdir())) == 3


def test_a_result_that_is_saved_elsewhere_opens_there(trials):
    made = fitkit.compare(trials, [toy()], **FIXED)
    made.save("elsewhere")
    assert fitkit.open_run("elsewhere").comparison.to_dict() == made.to_dict()


@pytest.mark.parametrize("file", ["*.json", "history/*.json"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:100], "damaged"),
        (lambda text: text.replace("toy", "yot"), "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer fitkit"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_kept(trials, cli, file, damage, message):
    fitkit.fit(toy(), trials, out="run", **FIXED)
    (path,) = Path("run").glob(file)
    path.write_text(text := damage(path.read_text()))
    ran = cli("report run")
    assert (ran.status, message in ran.err, path.name in ran.err, path.read_text()) == (2, True, True, text)


@pytest.mark.parametrize(("folder", "message"), [(".", "holds no finished run"), ("absent", "no folder")])
def test_what_is_no_run_is_refused(cli, folder, message):
    ran = cli(f"report {folder}")
    assert (ran.status, message in ran.err, list(Path().iterdir())) == (2, True, [])


def test_a_folder_of_single_fits_gives_the_last_one(trials, cli):
    for seed in (1, 2):
        fit = fitkit.fit(toy(), trials, out="run", seed=seed, **QUICK)
        assert cli("report run --json").json["fits"][0].items() >= fit.to_dict().items()


def test_a_fit_that_follows_a_comparison_is_the_latest_run(trials, cli):
    fitkit.compare(trials, [toy()], out="run", **FIXED)
    fit = fitkit.fit(toy("later"), trials.query("condition == 'easy'"), out="run", **FIXED)
    ran = cli("report run --json")
    assert ran.json == fit.to_dict() and "from an earlier run" in ran.err


def test_a_damaged_history_file_costs_only_its_own_entry(trials, cli):
    comparison = fitkit.compare(trials, [toy()], out="run", **FIXED)
    fitkit.per_subject(trials, [toy()], out="run", **FIXED)
    (path,) = Path("run/history").glob("*subjects*")
    path.write_text(path.read_text()[:100])
    page = Path("run/subjects.html").read_bytes()
    run = fitkit.open_run("run")
    assert (run.subjects, run.comparison.to_dict()) == (None, comparison.to_dict())
    assert path.name in cli("report run").err and Path("run/subjects.html").read_bytes() == page


def test_a_page_is_not_replaced_by_a_poorer_one_when_its_history_has_gone(trials, cli):
    fitkit.compare(trials, [toy()], out="run", **FIXED)
    page = Path("run/report.html").read_bytes()
    shutil.rmtree("run/history")
    ran = cli("report run")
    assert (ran.status, "Repeat the command" in ran.err) == (2, True)
    assert Path("run/report.html").read_bytes() == page
