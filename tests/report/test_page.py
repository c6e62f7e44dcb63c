import base64
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import fitkit
from fitkit.analyses.group.figures import FIGURES
from fitkit.errors import shell_words
from fitkit.report.figure_files import DrawnFigure, draw_figures
from fitkit.style import Layout
from tests.examples import ALCOVE, LINK, QUICK, VIEWS, study, toy


def page(folder="run"):
    return BeautifulSoup(Path(folder, "report.html").read_text("utf-8"), "html.parser")


@pytest.mark.saves_figures
def test_the_report_holds_everything_and_agrees_with_the_table():
    result = fitkit.compare("rehder2005", "alcove,alcove-ria", out="run", **QUICK)
    report, table = page(), pd.read_csv("run/comparison.csv")
    assert report.select_one(".answer").text.upper().startswith(result.finding[:30].upper())
    assert report.select_one(".opening figure")["id"] == "figure-learning"
    assert [x["href"][:5] for x in report.select("image")] == ["data:"] * 13
    assert [x.text.split(".")[0] for x in report.select("figcaption > b")] == [
        f"Figure {i + 1}" for i in range(13)
    ]
    assert sorted(table["sse"]) == pytest.approx([fit.sse for fit in result.fits])
    assert [float(x.text) for x in report.table.select(".lead")] == pytest.approx(
        table["expected_sse"].tolist(), abs=0.005
    )
    assert len(list(Path("run/figures").iterdir())) == 4 * 13
    assert "does not depend on dim2 and dim3 in type1" in report.select_one("#curves").text
    missed = result.tables["spread"]["missed"].sum()
    assert len(report.select("#distributions .miss")) == missed > 0
    assert result.plot("pairs").axes[0].get_title() == "People (deciles)"

    fitkit.compare("nosofsky1994", "alcove", set=ALCOVE, learners=1, out="run")
    assert not Path("run/figures/viewing.pdf").exists()


@pytest.mark.long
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
        page().select_one("#command").text.replace("fitkit", "printf '%s\\n'", 1), shell=True, text=True
    )
    assert cli("", *shown.splitlines(), "--jobs", 1, "--json").json["fits"] == first.to_dict()["fits"]


def test_users_text_stays_text(trials):
    label = r"<script>$\bad$ 颜色"
    source = study("", trials.replace({"easy": label, "A": "_a$x$"}))
    result = fitkit.compare(
        source, [toy("=../../<b>$x^$")], set={"rate": 0.3} | LINK, alike=True, learners=1, out="run"
    )
    report = page()
    assert len(report.select("script")) == 1 and not report.select("b b")
    assert label in report.text
    assert (
        r"$\bad$ 颜色"
        in base64.b64decode(report.select_one("#image-learning")["href"].split(",")[1]).decode()
    )
    assert pd.read_csv("run/comparison.csv")["model"][0] == "'=../../<b>$x^$"
    assert len(list(Path("run").glob("*.json"))) == 1
    assert "<b>$" not in result._repr_html_() + result.fits[0]._repr_html_()
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


@pytest.mark.saves_figures
def test_simulated_data_are_labelled_and_test_trials_drawn():
    def step(learners, state, trial):
        return trial.target * 0 + 0.5, trial.stimulus

    guess = fitkit.Model.from_step("guess", [], lambda _: {}, step)
    fitkit.compare(
        fitkit.simulate(guess, "five-four", 4), [guess], set=LINK, alike=True, learners=1, out="run"
    )
    assert "These data are simulated" in page().text
    assert Path("run/figures/transfer.png").exists()


@pytest.mark.saves_figures
def test_figures_drawn_in_parallel_are_the_same(trials):
    record = fitkit.compare(trials, "alcove", **QUICK)._record
    some = {name: FIGURES[name] for name in ("learning", "transfer")}
    one, two = (draw_figures(some, record, jobs) for jobs in (1, 2))
    assert one == two and not one["transfer"].files
    assert sorted(one["learning"].files) == [f"figures/learning.{x}" for x in ("csv", "pdf", "png", "svg")]


@pytest.mark.long
def test_a_file_that_is_open_elsewhere_leaves_the_old_report_whole(trials, monkeypatch):
    def compare(rate):
        return fitkit.compare(
            trials, [toy()], set={"rate": rate} | LINK, alike=True, learners=1, jobs=1, out="run"
        )

    def report():
        return {
            x: x.read_bytes()
            for pattern in ("*.html", "*.csv", "tables/*", "figures/*")
            for x in Path("run").glob(pattern)
        }

    def locked(draft, path):
        if path.name == "curves.csv":
            raise PermissionError(13, "Permission denied")
        return replace(draft, path)

    monkeypatch.setattr("fitkit.report.figure_files.FILE_KINDS", ())
    compare(0.3)
    before, replace = report(), Path.replace
    with (
        monkeypatch.context() as patch,
        pytest.raises(fitkit.InputError, match=r"curves.csv.*another program"),
    ):
        patch.setattr(Path, "replace", locked)
        compare(0.6)
    assert report() == before
    assert fitkit.open_run("run").comparison.fits[0].params["rate"] == 0.6


@pytest.mark.saves_figures
def test_only_what_has_changed_is_drawn_again(trials, monkeypatch):
    def drawn_by(**more):
        drawn.clear()
        fitkit.compare(
            trials, [toy()], set={"rate": 0.3} | LINK, alike=True, learners=1, jobs=1, out="run", **more
        )
        return sorted(drawn)

    drawn = []

    def draw(name, *_):
        drawn.append(name)
        return DrawnFigure({f"figures/{name}.svg": b"<svg/>"}, Layout(1, 1, []))

    monkeypatch.setattr("fitkit.report.figure_files._draw", draw)
    assert (len(drawn_by()), drawn_by()) == (len(FIGURES), [])
    Path("run/figures/learning.svg").unlink()
    assert drawn_by() == ["learning"]
    assert drawn_by(cv=2) == ["causes", "misses", "profiles", "ranking"]


def test_the_command_is_quoted_for_windows(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    words = ["fitkit", "compare", r"C:\Ann's data\study.toml", "--models", "alcove[c=2],gcm", "--set", "c=4"]
    assert (
        shell_words(words)
        == r"""fitkit compare "C:\Ann's data\study.toml" --models "alcove[c=2],gcm" --set c=4"""
    )


def test_observational_training_is_fitted_on_its_test_trials(trials):
    tested = trials["block"] == 4
    table = trials.drop(columns=VIEWS).assign(response=trials["response"].where(tested), feedback=1 - tested)
    result = fitkit.compare(table, [toy()], set={"rate": 0.3}, learners=1, jobs=1, out="run")
    assert (list(result.fits[0].to_dict()["weights"]), result.fits[0].warnings) == (
        ["individuals", "transfer", "patterns"],
        [],
    )
    assert "test choices" in page().select_one(".context").text
