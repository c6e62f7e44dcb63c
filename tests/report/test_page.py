import base64
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import fitkit
from fitkit.report.figures import OF_FITS
from fitkit.report.output import write_figures
from tests.examples import ALCOVE, LINK, QUICK, study, toy


def page(folder="run"):
    return BeautifulSoup(Path(folder, "report.html").read_text("utf-8"), "html.parser")


def test_the_report_holds_everything_and_agrees_with_the_table():
    result = fitkit.compare("rehder2005", "alcove,alcove-ria", out="run", **QUICK)
    report, table = page(), pd.read_csv("run/comparison.csv")
    assert report.p.text == result.finding
    assert [x["src"][:5] for x in report.select("[src]")] == ["data:"] * 9
    assert all(x["href"].startswith("#") for x in report.select("[href]"))
    assert table["sse"].tolist() == pytest.approx([fit.sse for fit in result.fits])
    assert [float(x.text) for x in report.table.select("b")] == pytest.approx(
        table["sse"].tolist(), abs=0.005
    )
    assert len(list(Path("run/figures").iterdir())) == 18
    assert result.plot("pairs").axes[0].get_title() == "people (deciles)"

    fitkit.compare("nosofsky1994", "alcove", set=ALCOVE, learners=1, out="run")
    assert not Path("run/figures/viewing.pdf").exists()


def test_the_command_in_the_report_repeats_the_run(trials, cli):
    first = fitkit.compare(
        Path(study("", trials)).rename("Ann's study $1.toml"),
        "alcove[c=2]",
        set={"phi": 3},
        bounds={"lambda_a": (0.1, 0.5)},
        seed=4,
        out="run",
        **QUICK,
    )
    shown = subprocess.check_output(
        page().pre.text.replace("fitkit", "printf '%s\\n'", 1), shell=True, text=True
    )
    assert cli("", *shown.splitlines(), "--jobs", 1, "--json").json["fits"] == first.to_dict()["fits"]


def test_users_text_stays_text(trials):
    label = r"<script>$\bad$ 颜色"
    source = study("", trials.replace({"easy": label, "A": "_a$x$"}))
    result = fitkit.compare(source, [toy("=../../<b>$x^$")], set={"rate": 0.3} | LINK, learners=1, out="run")
    report = page()
    assert not report.select("script")
    assert label in report.text
    assert r"$\bad$ 颜色" in base64.b64decode(report.img["src"].split(",")[1]).decode()
    assert pd.read_csv("run/comparison.csv")["model"][0] == "'=../../<b>$x^$"
    assert len(list(Path("run").glob("*.json"))) == 1
    assert "<b>$" not in result._repr_html_() + result.fits[0]._repr_html_()
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


def test_simulated_data_are_labelled_and_test_trials_drawn():
    def step(learners, state, trial):
        return trial.target * 0 + 0.5, trial.stimulus

    guess = fitkit.Model.from_step("guess", [], lambda _: {}, step)
    fitkit.compare(fitkit.simulate(guess, "five-four", 4), [guess], set=LINK, learners=1, out="run")
    assert "These data are simulated" in page().text
    assert Path("run/figures/transfer.png").exists()


def test_figures_drawn_in_parallel_are_the_same(trials):
    fits, some = (
        [fitkit.fit("alcove", trials, **QUICK)._record],
        {x: OF_FITS[x] for x in ("learning", "transfer")},
    )
    assert write_figures(some, fits, Path("run1"), jobs=1) == write_figures(some, fits, Path("run2"), jobs=2)
    one, two = ({x.name: x.read_bytes() for x in Path(run).glob("figures/*")} for run in ("run1", "run2"))
    assert one == two and sorted(one) == ["learning.pdf", "learning.png"]
