import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import fitkit
from fitkit import saving
from fitkit.models.registry import MODELS
from fitkit.runs import own_code
from fitkit.runs.model_code import fingerprint
from fitkit.sources import PACKAGE, import_closure
from tests.examples import QUICK, study, toy


def saved(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.json")}


def start(*arguments):
    command = [
        sys.executable,
        "-m",
        "fitkit",
        "compare",
        "trials.csv",
        "--budget",
        "150",
        "--learners",
        "8",
        "--jobs",
        "1",
    ]
    return subprocess.Popen(
        [*command, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )


@pytest.fixture
def on_disk(trials):
    trials.to_csv("trials.csv", index=False)


def test_a_saved_fit_is_reused_until_something_that_matters_changes(trials, caplog):
    def reused(data=trials, **changes):
        caplog.clear()
        with caplog.at_level("INFO"):
            fitkit.fit("alcove", data, out="run", **QUICK | changes)
        return "from its saved fit" in caplog.text

    assert [reused(), reused(), reused(jobs=2), reused(trials.assign(rt=1))] == [False, True, True, True]
    edited = trials.copy()
    edited.loc[5, "view_dim2"] += 1
    assert not reused(edited)
    for change in (
        {"seed": 1},
        {"budget": 41},
        {"learners": 9},
        {"set": {"c": 3}},
        {"bounds": {"c": (1, 5)}},
        {"targets": ["error"]},
    ):
        assert not reused(**change)
    assert reused()
    record = json.loads(next(iter(saved("run").values())))
    assert (record["format"], record["version"]) == (1, fitkit.__version__)


@pytest.mark.parametrize(
    "damage", [lambda text: text[:200], lambda text: "[]", lambda text: text.replace('"sse": ', '"sse": 1')]
)
def test_a_damaged_fit_is_made_again(trials, damage, caplog):
    first = fitkit.fit("alcove", trials, out="run", **QUICK)
    (path,) = Path("run").glob("*.json")
    path.write_text(damage(path.read_text()))
    assert fitkit.fit("alcove", trials, out="run", **QUICK).to_dict() == first.to_dict()
    assert "damaged" in caplog.text


@pytest.mark.long
def test_a_killed_run_ends_as_an_unbroken_one(on_disk):
    models = "alcove,alcove-rlr,alcove-ria"
    with start("--models", models, "--out", "broken") as process:
        next(line for line in process.stderr if "SSE" in line)
        process.kill()
    assert 0 < len(saved("broken")) < 3
    for folder in ("broken", "whole"):
        fitkit.compare("trials.csv", models, budget=150, learners=8, jobs=1, out=folder)
    assert saved("broken") == saved("whole")
    assert Path("broken/report.html").read_bytes() == Path("whole/report.html").read_bytes()


@pytest.mark.long
def test_two_runs_can_share_a_folder(on_disk):
    with (
        start("--models", "alcove,alcove-rlr", "--out", "run") as one,
        start("--models", "alcove,alcove-ria", "--out", "run") as other,
    ):
        assert [one.wait(), other.wait()] == [0, 0]
    assert sorted(json.loads(x)["model"] for x in saved("run").values()) == [
        "alcove",
        "alcove-ria",
        "alcove-rlr",
    ]
    assert Path("run/report.html").read_text("utf-8").endswith("</html>")
    assert not list(Path("run").rglob(".*"))


def test_a_failed_write_keeps_the_old_file(monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    saving.write(Path("kept.txt"), "old")
    monkeypatch.setattr(saving.os, "fsync", full)
    with pytest.raises(fitkit.InputError, match="No space left"):
        saving.write(Path("kept.txt"), "new")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"kept.txt": "old"}


def test_fitkits_own_code_counts_but_not_its_wording_or_line_ends():
    source = (PACKAGE / "models" / "alcove.py").read_text("utf-8")

    def digest(name, old, new):
        assert old in source
        Path(name).write_bytes(source.replace(old, new).encode())
        return own_code._file_digest(Path(name).resolve())

    same = [
        ("\n", "\r\n"),
        ("@inline\n", "# Why.\n@inline\n"),
        ("Equation (6).", "Six."),
        ("decisiveness", "zeal"),
    ]
    assert len({digest(f"{i}.py", *edit) for i, edit in enumerate([("", ""), *same])}) == 1
    assert digest("edited.py", "-lambda_a", "lambda_a") != digest("0.py", "", "")


def test_a_theory_depends_on_what_it_imports_and_on_no_other(monkeypatch):
    def digests():
        own_code.code_behind.cache_clear()
        return [fingerprint(MODELS[name]) for name in ("alcove", "alcove-sal")]

    before, real = digests(), own_code._file_digest
    with monkeypatch.context() as patch:
        patch.setattr(
            own_code, "_file_digest", lambda file: real(file) + b"!" * (file.name == "annealing.py")
        )
        edited = digests()
    assert (edited[0] == before[0], edited[1] == before[1], digests() == before) == (True, False, True)


def test_a_models_wording_can_change_without_a_new_fit(trials, caplog):
    def fitted(summary):
        rate = fitkit.Parameter("rate", 0.01, 1, meaning=summary)
        model = replace(toy(), summary=summary, parameters=lambda design, settings: [rate])
        return fitkit.fit(model, trials, out="run", **QUICK)

    fitted("first")
    with caplog.at_level("INFO"):
        assert fitted("second").parameters["meaning"][0] == "second"
    assert "from its saved fit" in caplog.text


def test_a_study_file_cannot_name_a_scheduler(trials, monkeypatch, caplog):
    monkeypatch.setattr("fitkit.runs.pools.cluster", lambda address: pytest.fail("The data were sent away."))
    source = study('[fit]\nscheduler = "elsewhere"', trials)
    assert fitkit.fit(toy(), source, targets=["error"], **QUICK).sse > 0
    assert "scheduler is ignored" in caplog.text


def test_saved_work_depends_on_all_the_code_behind_it_and_on_no_page():
    behind = {x.relative_to(PACKAGE).as_posix() for x in import_closure("fitkit.analyses.population.fit")}
    assert {"likelihood/filtering.py", "simd/lanes.py", "measures/parts/__init__.py"} <= behind
    assert not {x for x in behind if x.startswith("report/") or x.endswith(("words.py", "page.py"))}
    with pytest.raises(AssertionError):
        import_closure("fitkit.moved_away")
