import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from rich.cells import cell_len

import fitkit
from fitkit.cli import printing
from tests.examples import LINK, toy

QUICK = "--budget 20 --learners 8 --jobs 1"
FIT_KEYS = {"model", "params", "sse", "sse_se", "parts", "evaluations", "warnings"}


def test_help_imports_nothing_heavy():
    script = "import sys, fitkit.cli.commands; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_every_public_name_exists():
    assert all(callable(getattr(fitkit, name)) for name in fitkit.__all__)


@pytest.mark.slow
def test_json_has_the_promised_keys(cli):
    fit = cli(f"fit rehder2005 --model alcove {QUICK} --json").json
    assert fit.keys() >= FIT_KEYS
    assert list(fit["parts"]) == ["error", "viewing", "individuals", "coupling"]
    fits = cli(f"compare rehder2005 --models alcove,alcove-rlr {QUICK} --json").json["fits"]
    assert [x["sse"] for x in fits] == sorted(x["sse"] for x in fits)
    assert fit["sse"] in [x["sse"] for x in fits]
    summary = cli("summarize rehder2005 --json").json
    assert summary.keys() >= {"participants", "trials", "dimensions", "categories", "conditions"}
    assert (summary["conditions"]["type1"]["n"], len(summary["conditions"]["type1"]["viewing"]["dim1"])) == (
        18,
        28,
    )


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("models", "alcove-csl"),
        ("datasets", "five-four"),
        ("--version", fitkit.__version__),
        ("summarize rehder2005", "14.1 blocks were run"),
        (f"fit nosofsky1994 --model alcove-sal[edge=clip] --set c=5 {QUICK}", "fixed  specificity"),
        (f"compare nosofsky1994 --models alcove {QUICK}", "report.html"),
    ],
)
@pytest.mark.slow
def test_results_go_to_standard_output(cli, command, shown):
    ran = cli(command)
    assert ran.status == 0
    assert shown in ran.out
    assert "Warning" not in ran.out


def test_simulate_then_predict(cli):
    assert cli("simulate shepard --model alcove -n 2 --out sim.csv").status == 0
    assert cli("predict sim.csv --model alcove --set c=3 --out p.csv").status == 0
    assert pd.read_csv("p.csv")["p_A"].count() == 6 * 2 * 32 * 8


def test_flags_override_the_study_file(cli, trials):
    trials.to_csv("trials.csv", index=False)
    Path("study.toml").write_text('[data]\nfiles = "trials.csv"\n[fit]\nseed = 5\nset = { c = 1, phi = 2 }')
    fit = cli(f"fit study.toml --model alcove --set c=3 {QUICK} --json").json
    assert (fit["seed"], fit["params"]["c"], fit["params"]["phi"]) == (5, 3, 2)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare rehder2050", "Did you mean 'rehder2005'"),
        ("compare rehder2005 --models alcove,alcov-sal", "Did you mean 'alcove-sal'"),
        ("compare rehder2005 --models alcove,alcove", "Two of the models"),
        ("compare shepard", "fitkit simulate"),
        ("compare rehder2005 --set c", "--set c=4"),
        ("compare rehder2005 --bounds c=3", "c=0.5:10"),
        ("compare rehder2005 --set edge=wrap", "redraw, clip"),
        ("compare rehder2005 --targets errors", "'errors'"),
        ("compare rehder2005 --jobs 0", "jobs"),
        ("compare rehder2005 --budget 1000000000000", "less than or equal to 10000000"),
        ("compare rehder2005 --out runs/rehder2005/report.html", "Cannot write"),
        ("fit rehder2005 --model none.py:x", "no model file"),
        ("simulate shepard --model alcove -n 0 --out a.csv", "from 1 up"),
        ("simulate shepard --model alcove -n 99999999 --out a.csv", "at most"),
        ("predict rehder2005 --model alcove --out a.csv", "a row for each trial"),
        ("init nothing.csv", "no file"),
    ],
)
def test_bad_input_exits_with_2_and_loses_nothing(cli, command, message):
    (earlier := Path("runs/rehder2005/report.html")).parent.mkdir(parents=True)
    earlier.write_text("earlier")
    ran = cli(command)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert earlier.read_text() == "earlier"


def test_the_ranking_fits_80_columns(trials, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    models = [toy("a-model-with-a-long-name[and=choices]"), toy("模型", lambda _, p: 0.2 + 0.6 * p)]
    result = fitkit.compare(trials, models, set={"rate": 0.3} | LINK, alike=True, cv=2, learners=1, jobs=1)
    printing.result(result, Path("run"), in_json=False)
    lines = capsys.readouterr().out.splitlines()
    assert max(map(cell_len, lines)) <= 80
    (head,) = (x for x in lines if "Verdict" in x)
    assert head.split()[-1] == "looking" and lines.count(models[0].name) >= 1
