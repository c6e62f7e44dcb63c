"""fitkit replaces and deletes only what it wrote itself."""

import errno
import threading
from pathlib import Path

import pandas as pd
import pytest

import fitkit
from fitkit.runs.folder import Folder
from tests.examples import LINK, toy

FIXED = {"set": {"rate": 0.3} | LINK, "alike": True, "learners": 1, "jobs": 1}
pytestmark = pytest.mark.usefixtures("without_figures")


def mine(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("mine")
    return Path(name)


@pytest.mark.parametrize("name", ["figures/viewing.pdf", "tables/transfer.tex", "report.bib", "tables"])
def test_a_clash_is_refused_before_any_fitting_and_names_the_file(trials, name):
    file = mine(f"run/{name}")
    with pytest.raises(fitkit.InputError, match=file.name):
        fitkit.compare(trials, [toy()], out="run", **FIXED)
    assert [x for x in Path("run").rglob("*") if x.is_file()] == [file] and file.read_text() == "mine"


def test_a_rerun_replaces_its_own_files_and_leaves_the_rest(trials):
    others = [mine(f"run/{name}") for name in ("notes.txt", "figures/mine.pdf", "tables/mine.tex")]
    fitkit.compare(trials, [toy()], cv=2, out="run", **FIXED)
    assert Path("run/tables/held_out.csv").exists()
    fitkit.compare(trials, [toy("other")], out="run", **FIXED)
    assert not Path("run/tables/held_out.csv").exists()
    assert pd.read_csv("run/comparison.csv")["model"].tolist() == ["other"]
    assert [x.read_text() for x in others] == ["mine"] * 3


def test_a_file_that_the_user_edited_has_become_theirs(trials):
    result = fitkit.compare(trials, [toy()], out="run", **FIXED)
    edited = mine("run/tables/ranking.tex")
    with pytest.raises(fitkit.InputError, match=r"ranking\.tex"):
        result.save("run")
    assert edited.read_text() == "mine"


def test_no_output_replaces_an_input(trials):
    trials.to_csv("trials.csv", index=False)
    trials[["subject"]].drop_duplicates().assign(age=30).to_csv("subjects.csv", index=False)
    Path("pilot.toml").write_text('[data]\nfiles = "trials.csv"\nparticipant_table = "subjects.csv"\n')
    before = {x: x.read_bytes() for x in Path().iterdir()}
    attempts = [
        lambda: fitkit.per_subject("pilot.toml", [toy()], out=".", **FIXED),
        lambda: fitkit.predict(toy(), "pilot.toml", out="subjects.csv"),
        lambda: fitkit.simulate(toy(), "pilot.toml", out="trials.csv"),
        lambda: fitkit.simulate(toy(), "pilot.toml", out="pilot.csv"),
    ]
    for attempt in attempts:
        with pytest.raises(fitkit.InputError, match="one of the input files"):
            attempt()
    assert {x: x.read_bytes() for x in Path().iterdir()} == before


def test_a_simulation_replaces_an_earlier_one_but_never_real_trials(trials):
    for n in (1, 2):
        fitkit.simulate(toy(), trials, n, out="simulated.csv")
    assert pd.read_csv("simulated.csv")["subject"].nunique() == 4
    with pytest.raises(fitkit.InputError, match="one of the input files"):
        fitkit.simulate(toy(), "simulated.toml", out="simulated.csv")
    trials.to_csv("real.csv", index=False)
    with pytest.raises(fitkit.InputError, match=r"real\.csv, which fitkit did not write"):
        fitkit.simulate(toy(), trials, out="real.csv")


def test_concept_curves_leave_the_users_files(trials, cli):
    trials[["dim1", "dim2", "category"]].to_csv("table.csv", index=False)
    file = mine("out/learning.csv")
    ran = cli("concepts table.csv --predict category --out out")
    assert (ran.status, "learning.csv" in ran.err, file.read_text()) == (2, True, "mine")


def test_two_runs_that_finish_at_once_each_keep_their_entry(trials):
    results = [fitkit.compare(trials, [toy(name)], **FIXED) for name in ("first_toy", "second_toy")]
    threads = [threading.Thread(target=result.save, args=["run"]) for result in results]
    with Folder(Path("run")).locked():
        for thread in threads:
            thread.start()
        threads[0].join(0.3)
        assert not Path("run/history").exists()
    for thread in threads:
        thread.join()
    assert sorted(x.name[:4] for x in Path("run/history").iterdir()) == ["0001", "0002"]
    latest = fitkit.open_run("run").comparison.fits[0].model
    assert pd.read_csv("run/comparison.csv")["model"].tolist() == [latest]
    assert f">{latest}<" in Path("run/report.html").read_text("utf-8")


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOTSUP, errno.ENOSYS])
def test_a_drive_without_locks_still_gets_its_report(trials, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "No locks")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    fitkit.compare(trials, [toy()], out="run", **FIXED)
    assert Path("run/report.html").exists()


def test_a_read_only_folder_gives_its_result_and_can_be_reported_elsewhere(trials, cli, monkeypatch):
    sse, touch = fitkit.compare(trials, [toy()], out="run", **FIXED).fits[0].sse, Path.touch

    def refuse(path, *more):
        if path.parts[0] == "run":
            raise OSError(errno.EROFS, "Read-only file system")
        touch(path, *more)

    monkeypatch.setattr(Path, "touch", refuse)
    ran = cli("report run --json")
    assert ran.json["fits"][0]["sse"] == sse and "read-only" in ran.err
    assert cli("report run --out copy --json").json["report"] == str(Path("copy/report.html"))
    assert fitkit.open_run("copy").comparison.fits[0].sse == sse


def test_two_sources_never_share_a_default_folder(trials, cli):
    def folder(source, *flags):
        ran = cli(
            "compare", source, "--models", "alcove", "--budget", "2", "--learners", "2", *flags, "--json"
        )
        return Path(ran.json["report"]).parent.as_posix()

    for i, source in enumerate(["exp1/trials.csv", "exp2/trials.csv", "old/exp2/trials.csv"]):
        Path(source).parent.mkdir(parents=True)
        trials[i:].to_csv(source, index=False)
    assert cli("compare exp2/trials.csv --models nonesuch").status == 2 and not Path("runs").exists()
    assert folder("exp1/trials.csv") == "runs/trials"
    assert (folder("exp2/trials.csv"), folder("old/exp2/trials.csv")) == ("runs/exp2-trials", "runs/trials-2")
    trials[:-1].to_csv("exp1/trials.csv", index=False)
    assert folder(Path("exp1/trials.csv").resolve()) == "runs/trials"
    Path("runs/trials/drawn/source.txt").unlink()  # as an earlier release left it
    assert (folder("exp2/trials.csv"), folder("exp1/trials.csv")) == ("runs/exp2-trials", "runs/trials")
