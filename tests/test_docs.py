"""The manual's examples run, and what it says of limits is true."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import fitkit
from fitkit.data.limits import LIMITS
from tests.data.readings import reading
from tests.examples import DIMENSIONS, VIEWS

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert found, f"{page} has no {language} examples to run"
    return found


def run_commands(page, cli):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *words = shlex.split(line, comments=True)
        assert program == "fitkit"
        ran = cli("", *words)
        assert ran.status == 0, ran.err


@pytest.mark.long
def test_reference(cli):
    run_commands("reference.md", cli)
    assert cli(blocks("suggest.md", "sh")[0].removeprefix("fitkit")).status == 0
    exec("\n".join(blocks("reference.md", "python")), names := {})
    assert names["scored"].sse < 0.5


@pytest.mark.long
def test_the_walkthrough_and_populations(cli):
    """With small budgets, and only the commands that no other test has."""
    runpy.run_path(str(ROOT / "docs" / "example_lab.py"))
    lines = "".join(blocks("walkthrough.md", "sh") + blocks("people.md", "sh")[1:]).splitlines()
    lines.append(blocks("suggest.md", "sh")[1])
    for line in (x for x in lines if x.startswith("fitkit")):
        quick = " --budget 2 --learners 4 --jobs 1" * ("--model" in line) + " --cohorts 1 -n 4" * (
            "recover" in line
        )
        ran = cli("", *shlex.split(line.replace("runs/study", "runs/beetles") + quick)[1:])
        assert ran.status == 0, ran.err
    assert {x.name for x in Path("runs", "beetles").glob("*.html")} == {"report.html", "population.html"}
    assert "simulated" in Path("runs", "beetles", "report.html").read_text("utf-8")


@pytest.mark.long
def test_the_readme_shows_what_its_command_prints(cli):
    """Another processor rounds differently, so its search ends elsewhere, but the finding must hold."""

    def rows(text):
        found = re.findall(r"(?m)^(alcove\S*) +(\d\.\d+) +(?:\S+ to \S+ +)?([a-z]+)", text)
        return {model: (verdict == "worse", float(sse)) for model, sse, verdict in found}

    ran, quoted = cli("compare rehder2005 --jobs 2"), blocks("../README.md", "text")[0]
    assert len(rows(quoted)) == 5 and rows(ran.out).keys() == rows(quoted).keys()
    for model, (_, sse) in rows(ran.out).items():
        assert sse == pytest.approx(rows(quoted)[model][1], rel=0.15)
    assert ran.out.partition("\n\n")[0].split() == quoted.partition("\n\n")[0].split()
    assert "bound" not in ran.err and "agreement" not in ran.err
    assert ran.err.count("Fitting") <= 1 and "failed" not in ran.err


@pytest.mark.long
def test_strategies_and_regressors(cli, trials):
    runpy.run_path(str(ROOT / "docs" / "example_bounds.py"))
    for line in blocks("strategies.md", "sh")[0].splitlines()[1:]:
        ran = cli(line.removeprefix("fitkit"))
    assert blocks("strategies.md", "text")[0].split("\n\n")[1] in ran.out
    trials.to_csv("trials.csv", index=False)
    Path("study.toml").write_text('[data]\nfiles = "trials.csv"')
    fitting, predicting = blocks("regressors.md", "sh")[0].replace("fitkit ", "").splitlines()
    assert [cli(x).status for x in (f"{fitting} --budget 2 --learners 4", predicting)] == [0, 0]
    assert {"prediction_error", "entropy", "gaze_dim1"} <= {*pd.read_csv("regressors.csv")}


@pytest.mark.long
def test_exemplars_or_prototypes(cli):
    runpy.run_path(str(ROOT / "docs" / "example_test.py"))
    ran = cli(blocks("exemplars.md", "sh")[0].splitlines()[1].removeprefix("fitkit"))
    assert blocks("exemplars.md", "text")[0].split()[:22] == ran.out.split()[:22]
    people = pd.read_csv("runs/creatures/tables/subjects_best.csv").query("not undecided")
    assert ((people["subject"].str[3:].astype(int) > 8) == (people["best"] == "mpm")).mean() > 0.9


def test_the_manual_is_under_30_000_words():
    assert sum(len(x.read_text("utf-8").split()) for x in (ROOT / "docs").glob("*.md")) < 30_000


def test_every_link_leads_somewhere():
    for page in (
        ROOT / "README.md",
        *(ROOT / "docs").glob("*.md"),
        *ROOT.glob("studies/*/README.md"),
        ROOT / "CHANGELOG.md",
    ):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / (path or page.name)
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]
            assert anchor in ("", *anchors), f"{page.name}: {path}#{anchor}"


@pytest.mark.long
def test_own_model(cli):
    model, more = blocks("own-model.md", "python")
    assert len(model.splitlines()) <= 30
    Path("prototype.py").write_text(model)
    run_commands("own-model.md", cli)
    exec(model + more, {"__name__": "__main__"})
    assert set(pd.read_csv("runs/rehder2005/comparison.csv")["model"]) == {"alcove", "prototype"}


def test_own_data_commands(cli, trials):
    trials.to_csv("trials.csv", index=False)
    run_commands("own-data.md", cli)
    assert len(list(Path("runs").glob("*/report.html"))) == 1


def test_the_long_study_file(trials):
    features = dict(zip(DIMENSIONS, ["legs", "wings", "tail"], strict=True))
    left = trials["subject"].str.endswith("1")
    table = trials.rename(columns=features | {"category": "species"}).assign(
        image=trials[DIMENSIONS].astype(str).agg("".join, axis=1) + ".png",
        key=((trials["response"] == "A") == left).map({True: "f", False: "j"}),
        phase=(trials["block"] == 4).map({True: "transfer", False: "training"}),
        hand=left.map({True: "left", False: "right"}),
    )
    Path("raw").mkdir()
    for subject, rows in table.groupby("subject"):
        rows[["phase", "block", "trial", "image", "species", "key"]].to_csv(
            f"raw/sub-{subject}.csv", index=False
        )
    table[["subject", "condition", "hand"]].drop_duplicates().to_csv("people.csv", index=False)
    table[["image", *features.values()]].drop_duplicates().to_csv("beetles.csv", index=False)
    looks = table.melt(["subject", "trial"], VIEWS, "aoi", "ms")
    looks.replace(dict(zip(VIEWS, ["top", "middle", "bottom"], strict=True))).to_csv(
        "fixations.csv", index=False
    )
    # These made-up people had no instructions, and were not stopped by the criterion.
    settings = blocks("own-data.md", "toml")[0].replace(
        "[data]\n", '[data]\naccept = ["criterion-did-not-stop", "unmatched-filter"]\n'
    )
    Path("study.toml").write_text(settings)

    read, plain = (
        fitkit.summarize(source).curves.query("block < 3").to_numpy() for source in ("study.toml", trials)
    )
    assert (read == plain).all()
    assert list(fitkit.fit("alcove", "study.toml", budget=5, learners=3).parts) == [
        "error",
        "viewing",
        "individuals",
        "transfer",
        "patterns",
    ]


def test_sections_in_python(trials):
    people = trials[["subject", "condition"]].drop_duplicates()
    table = trials.assign(key=trials["response"].map({"A": "f", "B": "j"})).rename(columns={"subject": "id"})
    names = {"fitkit": fitkit, "table": table.drop(columns=["condition", "response"]), "people": people}
    # These made-up people were not stopped by the criterion.
    accepting = 'people}, accept=["criterion-not-met", "criterion-did-not-stop"],'
    exec(blocks("own-data.md", "python")[0].replace("people},", accepting), names)
    assert (names["data"].conditions, names["data"].study.criterion.window) == (("easy", "hard"), 32)


def test_the_study_file_for_curves():
    for name in ("curves.csv", "design.csv"):
        Path(name).write_bytes((ROOT / "human_data" / "nosofsky1994" / name).read_bytes())
    Path("study.toml").write_text(blocks("own-data.md", "toml")[1])
    assert fitkit.Objective("alcove", "study.toml")({}) == fitkit.Objective("alcove", "nosofsky1994")({})


def test_the_stated_limits_are_the_real_ones():
    page = (ROOT / "docs" / "own-data.md").read_text("utf-8")
    assert {
        name: int(n.replace(",", "")) for name, n in re.findall(r"\| ([a-z ]+) \| ([\d,]+) \|", page)
    } == LIMITS


@pytest.mark.long
def test_classit(cli):
    shutil.copytree(ROOT / "studies" / "gennari1991", "studies/gennari1991")
    run_commands("classit.md", cli)
    exec(blocks("classit.md", "python")[0], names := {})
    assert (names["predicted"] == names["patients"]["diameter narrowing"][250:]).mean() > 0.7


def test_reshaping_with_pandas():
    shutil.copytree(ROOT / "tests/drafting/cases/row-kinds-with-own-layouts", ".", dirs_exist_ok=True)
    exec(blocks("own-data.md", "python")[1], {})
    assert reading("trials.csv") == reading("clean.csv")
