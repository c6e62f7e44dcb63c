"""What a release offered still works, and what it wrote still opens. `record.py` made the files."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import fitkit
from tests.releases.record import OTHERS, RUNS, interface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.txt"))
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"
REMOVED = ["hierarchical", "SubjectFits.population"]  # on purpose, with an upgrade step
PAGES = {
    "group": "report.html",
    "figures": "report.html",
    "subjects": "subjects.html",
    "recovery": "recovery.html",
    "subject-recovery": "recovery.html",
    "population": "population.html",
    "population-recovery": "recovery.html",
    "benchmark": "benchmark.html",
    "strategies": "strategies.html",
}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    shutil.unpack_archive(request.param / "files.zip")
    return request.param


@pytest.fixture
def without_data(release):
    for path in Path().glob("?*.*"):
        path.unlink()


def printed_text(file):
    if not Path("printed", file).exists():
        pytest.skip("This release had no such run.")
    return Path("printed", file).read_text("utf-8")


def printed(name):
    """Less faint effects, and the verdict by plain SSE where it stood beside the real one in `ranking`."""
    old = json.loads(printed_text(f"{name}.json"))
    if name == "benchmark" and any(x["effect"] and x["verdict"] == "faint" for x in old["results"]):
        old["results"] = [x | {"effect": False} if x["verdict"] == "faint" else x for x in old["results"]]
        old["models"] = [x | {"effects": x["effects"] - x["faint"]} for x in old["models"]]
    for i, fit in enumerate(old["fits"] if "noise_floor" in old else ()):
        if "verdict" not in fit:
            continue
        del fit["difference_se"]
        gap = {key: fit.pop(key) for key in ("verdict", "difference", "difference_low", "difference_high")}
        if len(old.setdefault("ranking", [])) <= i:  # then it was the only verdict
            old["ranking"].append(
                {
                    "model": fit["model"],
                    "verdict": gap["verdict"],
                    "low": gap["difference_low"],
                    "high": gap["difference_high"],
                }
            )
    return old


def leaves(value, path=()):
    """Every value in some JSON, by its path. An empty list or dict has none."""
    if not isinstance(value, dict | list):
        return {path: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, member in members for key, leaf in leaves(member, (*path, name)).items()}


def keys(value):
    """The path of every key in some JSON, even one whose list is empty."""
    if isinstance(value, dict):
        return {(name, *path) for name, member in value.items() for path in {(), *keys(member)}}
    return {path for member in value for path in keys(member)} if isinstance(value, list) else set()


def assert_holds(old, new):
    """Every old value is in its place. One that is worked out again may differ in its last digits."""
    old, new = leaves(old), leaves(new)
    if old.pop(("finding",), None):  # whose words may change
        assert new["finding",]
    expected = {path: pytest.approx(x, rel=1e-9) if isinstance(x, float) else x for path, x in old.items()}
    assert {path: new.get(path, "lost") for path in old} == expected


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_there_are_releases_to_check():
    assert RELEASES


def test_the_changelog_opens_with_this_version():
    assert re.search(r"(?m)^## (.*)", CHANGELOG.read_text("utf-8"))[1] == fitkit.__version__


def test_no_name_argument_or_flag_is_lost(release):
    promised = (release / "interface.txt").read_text("utf-8").splitlines()
    assert len(promised) > 300
    assert [x for x in set(promised) - set(interface()) if not any(name in x for name in REMOVED)] == []
    assert all(name in CHANGELOG.read_text("utf-8") for name in REMOVED)


@pytest.mark.parametrize("name", ["pilot", "curves", "drafted"])
def test_a_study_file_gives_the_same_data(release, cli, name):
    # The drafted study reads a simulated table, which the first release took for people's.
    old = printed(name) | ({"simulated": True} if name == "drafted" else {})
    assert_holds(old, cli(f"{OTHERS.get(name, 'summarize drafted.toml')} --json").json)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["models", "datasets", "concepts", "fit", "group", "subjects", "recovery"])
@pytest.mark.long
def test_no_json_key_is_lost(cli, name):
    promised = set()
    for release in RELEASES:
        shutil.unpack_archive(release / "files.zip")
        promised |= keys(printed(name))
    of_shrinkage = {x for x in promised if x[:1] == ("population",) or x[-1].endswith("_ml")}
    ran = cli(f"{RUNS[name]} --out new --json" if name in RUNS else f"{OTHERS[name]} --json")
    assert promised - of_shrinkage - keys(json.loads(ran.out)) == set()


def test_no_key_of_a_saved_fit_is_lost(release):
    (path,) = Path("fit").glob("*.json")
    saved = json.loads(path.read_bytes())
    del saved["checksum"]
    run = fitkit.open_run("fit")
    opened = (run.fit or run.comparison.fits[0]).to_dict(full=True)
    assert leaves(saved).items() <= leaves(opened).items()
    assert fitkit.Fit(saved).sse == printed("fit")["sse"]


@pytest.mark.parametrize("name", PAGES)
def test_a_run_opens_whole_and_is_left_as_it_was(without_data, name):
    old, before, run = printed(name), files(name), fitkit.open_run(name)
    (result,) = (x for kind, x in vars(run).items() if x and kind != "fit")
    assert_holds(old, result.to_dict() | {"report": f"{name}/{PAGES[name]}"})
    for table, values in getattr(result, "tables", {}).items():
        if (path := Path(name, "tables", f"{table}.csv")).exists():
            saved = pd.read_csv(path).filter(regex="^(?!difference)")
            pd.testing.assert_frame_equal(
                values[saved.columns].map(lambda x: np.nan if str(x) == "" else x),
                saved,
                check_dtype=False,
                check_names=False,
            )
    assert files(name) == before


@pytest.mark.slow
@pytest.mark.draws
@pytest.mark.parametrize("name", ["group", "subjects", "recovery"])
@pytest.mark.long
def test_a_report_is_written_again_and_keeps_what_only_its_page_held(without_data, cli, name):
    def facts():
        page = BeautifulSoup(Path(name, PAGES[name]).read_bytes(), "html.parser")
        return page, " ".join(page.text.split())

    (before, _), paths = facts(), set(files(name))
    shown, old = cli(f"report {name}").out, printed_text(f"{name}.txt")
    tables = old.partition("\n\n")[2]
    # The terminal now shows the page's tables, so a number that it once had may be in a CSV file instead.
    assert "Report: " in shown
    saved = [pd.read_csv(x).select_dtypes("number").to_numpy(float) for x in Path(name).rglob("*.csv")]
    values = {abs(x) for table in saved for x in table.ravel()}
    for number in set(re.findall(r"\d+(?:\.\d+)?", tables)) - set(re.findall(r"[\d.]+", shown)):
        assert number in {f"{x:.{len(number.partition('.')[2])}f}" for x in values}
    page, text = facts()
    assert page.select_one("#command").text == (before.select_one("#command") or before.pre).text
    assert before.h1.text.removesuffix(": fits to each person") == re.sub("[“”]", "", page.h1.text)
    assert len(page.select("figure")) >= len(before.select("img")) - (name == "subjects")  # now a table
    for warning in before.select("h2#warnings + ul li"):
        assert warning.text.split(": ", 1)[-1] in text
    # LaTeX is written only for the page's tables, and every other table stays as its CSV file.
    assert {x.with_suffix(".csv") if x.suffix == ".tex" else x for x in paths} <= set(files(name))
    Path(name, PAGES[name]).unlink()
    assert_holds(printed(name), cli(f"report {name} --json").json)


def test_the_fits_of_other_runs_are_passed_over(without_data, caplog):
    for path in Path("figures").glob("*.json"):
        shutil.copy(path, "group")
    assert [fit.sse for fit in fitkit.open_run("group").comparison.fits] == [
        x["sse"] for x in printed("group")["fits"]
    ]
    assert "several runs" in caplog.text


@pytest.mark.parametrize(
    ("name", "file"), [("group", "alcove-*.json"), ("group", "comparison.csv"), ("subjects", "subjects.csv")]
)
def test_a_damaged_file_is_named(without_data, cli, name, file):
    if file.endswith(".csv") and Path(name, "history").exists():
        pytest.skip("With a history, no table is read.")
    (path,) = Path(name).glob(file)
    path.write_bytes(path.read_bytes()[:-40])
    before, ran = files(name), cli(f"report {name}")
    assert (ran.status, path.name in ran.err, "damaged" in ran.err) == (2, True, True)
    assert files(name) == before


def test_a_figure_without_saved_ranges_spans_the_unshrunk_estimates_too(without_data):
    fits = fitkit.open_run("subjects").subjects
    if "c_ml" not in fits.table:
        pytest.skip("This release did not shrink its estimates.")
    unshrunk = fits.table.query("model == 'alcove'")["c_ml"]
    low, high = fits.plot("parameters").axes[0].get_xlim()
    assert low <= unshrunk.min() < unshrunk.max() <= high


def test_a_study_file_that_asks_for_shrinkage_still_loads(release, caplog):
    with Path("pilot.toml").open("a") as file:
        file.write("\n[fit]\nper_subject = true\nhierarchical = true\n")
    assert fitkit.load("pilot.toml").study.fit.per_subject and "population = true" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("name", ["figures", "subjects", "benchmark"])
@pytest.mark.long
def test_a_run_can_be_repeated_into_the_folder_of_a_release(release, cli, without_figures, name):
    printed(name)
    mine = Path(name, "tables", "mine.csv")
    mine.write_text("mine")
    ran = cli(f"{RUNS[name]} --out {name} --seed 1")
    assert (ran.status, mine.read_text()) == (0, "mine"), ran.err
    assert "--seed 1" in Path(name, PAGES[name]).read_text("utf-8")


def test_a_simulation_can_be_repeated_over_that_of_a_release(release, cli):
    assert cli("simulate design.toml --model alcove -n 1 --out pilot.csv").status == 0


@pytest.mark.parametrize("name", ["group", "subjects", "recovery"])
def test_a_folder_is_whole_without_its_latex(without_data, cli, name):
    for path in Path(name).glob("tables/*.tex"):
        path.unlink()
    for _ in range(2):  # the second time, from the history that the first one saved
        assert_holds(printed(name), cli(f"report {name} --json").json)


def test_a_refused_report_changes_nothing(without_data, cli):
    Path("group/report.html").write_text("mine")
    before = files("group")
    assert cli("report group").status == 2
    assert {x: y for x, y in files("group").items() if x.suffix != ".lock"}.items() <= before.items()


@pytest.mark.parametrize("run", ["group", "subjects", "population"])
def test_a_gcm_that_was_stored_with_splits_predicts_what_it_did(run):
    """Release 8b9505b fitted three ways to simulated trials, and then predicted from each run."""
    shutil.unpack_archive(Path(__file__).parent / "8b9505b" / "gcm.zip")
    then, now = pd.read_csv(f"{run}.csv"), fitkit.predict(table="trials.csv", run=run)
    assert now[list(then)].to_numpy() == pytest.approx(then.to_numpy(), abs=1e-6)
