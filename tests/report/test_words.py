"""What the pages say."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import fitkit
from fitkit.analyses.group.warning_kinds import gathered
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.fitting.about import AboutModel
from fitkit.fitting.variants import find_variant
from fitkit.models.registry import MODELS
from fitkit.report.names import name_of
from fitkit.report.opening import Opening, Worry
from fitkit.report.references import WORKS, Reference
from fitkit.report.wording import number, p_value, percent, probability
from tests.examples import LINK, toy
from tests.report import runs

ROOT = Path(__file__).parents[2]


@pytest.fixture
def read(request):
    """Saves a result without its figures, and gives the text of parts of its page."""

    def parts(result):
        request.getfixturevalue("without_figures")
        page = BeautifulSoup(result.save("run").read_bytes(), "html.parser")
        return lambda selector: [" ".join(x.text.split()) for x in page.select(selector)]

    return parts


@pytest.mark.parametrize("kind", ["comparison", "subjects", "recovery", "benchmark"])
def test_the_prose_is_whole_sentences(read, kind):
    result = getattr(runs, kind)()
    text = read(result)
    paragraphs = text(".opening p, .worries li, .note, .paper, .context, .misses li")
    assert len(paragraphs) > 10 and all(text(f"#{x}")[0].endswith(".") for x in ("methods", "results"))
    assert [
        x for x in paragraphs if re.search(r"[a-z)]\.[A-Z]| [.,;](?!\d)|\b(nan|None|Undefined)\b", x)
    ] == []
    assert f"fitkit (Version {fitkit.__version__})" in text("#methods")[0]
    finding = repr(result).partition("\n\n")[0]
    assert len(finding.split()) <= 70 >= len(text(".answer")[0].split())
    assert repr(result).count("\n- ") == min(len(result.cautions), 3)
    elsewhere = " ".join(text("main p:not(.paper, .answer), .worries li"))
    assert not [x for x in text(".answer")[0].split(". ")[:-1] if x in elsewhere]
    assert "--budget" in text(".answer")[0] and "provisional" in text("#results")[0]


@pytest.mark.parametrize(
    ("chance", "words"),
    [
        (0.9498, ".9498"),
        (0.946, ".946"),
        (0.926, ".93"),
        (0.951, ".951"),
        (0.96, ".96"),
        (0.996, "above .99"),
        (0, "below .01"),
    ],
)
def test_a_probability_is_rounded_but_never_across_its_threshold(chance, words):
    assert probability(chance) == words


def test_no_number_is_printed_on_the_other_side_of_its_threshold():
    assert [number(x, 2, 0.25) for x in (0.246, 0.25, 0.2504, 0.3)] == ["0.246", "0.25", "0.2504", "0.30"]
    assert [number(x, 3, 0) for x in (0.0002, -0.0002, 0)] == ["0.0002", "−0.0002", "0.000"]
    assert [percent(x, 0.8) for x in (0.7975, 16 / 20, 0.9)] == ["79.8%", "80%", "90%"]
    assert [p_value(x) for x in (0.04996, 0.0504, 0.042)] == ["= .04996", "= .0504", "= .042"]


def test_a_finding_keeps_to_70_words_and_a_grave_worry_becomes_its_next_step():
    sentences = [f"{'word ' * 19}{x}." for x in "abcd"]
    slight, grave = Worry("Slight.", "Report it."), Worry("Cut short.", "Run it again.", grave=True)
    opening = Opening("The answer.", sentences, "Go on.", [slight, grave])
    assert opening.finding == " ".join(["The answer.", *sentences[:3], "Cut short. Run it again."])
    assert (opening.cautions, opening.unsaid(sentences)) == ([slight], sentences[3])


def test_an_estimate_at_a_bound_is_marked_and_the_miss_is_put_in_words(read, trials):
    slow = fitkit.compare(
        trials, [toy()], bounds={"rate": (0.01, 0.02)}, targets=["error"], learners=2, jobs=1
    )
    text = read(slow)
    assert text("#estimates .untrusted") == ["0.02† at the upper bound (0.01 to 0.02)"]
    assert pd.read_csv("run/tables/parameters.csv").query("untrusted")["parameter"].tolist() == ["rate"]
    assert "dagger" in Path("run/tables/parameters.tex").read_text("utf-8")
    curves = slow.fits[0].curves.assign(gap=lambda x: x["error_model"] - x["error"])
    worst = curves.loc[curves["gap"].idxmax()]
    (words,) = (x for x in text(".misses li") if x.startswith(f"Errors in {worst['condition']}."))
    assert "too high" in words
    assert (
        f"block {worst['block']}: {worst['error_model']:.2f} for the model, against {worst['error']:.2f}"
        in words
    )


def test_a_simulated_table_is_labelled_without_its_study_file(read, trials):
    fitkit.simulate(toy(), trials, 3, set=LINK, out="pilot.csv")
    Path("pilot.toml").unlink()
    result = fitkit.compare("pilot.csv", [toy()], set={"rate": 0.3} | LINK, learners=1, jobs=1)
    assert "6 simulated participants" in result.finding
    assert read(result)(".simulated") == ["These data are simulated. They do not come from people."]


def test_someone_who_guesses_gets_no_model(read):
    alone = fitkit.per_subject(runs.awkward_trials(), [toy()], guessing=False, budget=20, **runs.SMALL)
    text = read(alone)
    best = dict(zip(text(".people summary"), text(".people th + td + td"), strict=True))
    assert (best["e1"], best["e3"]) == ("None: chose at chance", "toy")
    assert pd.read_csv("run/tables/subjects_best.csv").query("at_chance")["subject"].tolist() == ["e1"]


def test_figures_by_stimulus_need_no_learning_curve():
    def step(learners, state, trial):
        return trial.target * 0 + 0.25, trial.stimulus * 0 + 1

    guess = fitkit.Model.from_step("exit", [], lambda _: {}, step)
    result = fitkit.compare("kruschke1996-inverse", [guess], learners=1, jobs=1, out="run")
    assert {x.stem for x in Path("run/figures").iterdir()} == {"ranking", "misses", "measures"}
    shown = pd.read_csv("run/figures/measures.csv")
    assert ((shown["predicted"] - shown["observed"]) ** 2).sum() == pytest.approx(result.fits[0].sse)
    assert "Kruschke, J. K." in Path("run/report.bib").read_text("utf-8")
    assert "2001" not in Path("run/report.bib").read_text("utf-8")  # which is the built-in EXIT's


def test_every_built_in_model_has_a_full_name_and_a_reference():
    for label in (*MODELS, "alcove[c=2]", "fitkit:delta"):
        name = name_of(label, AboutModel.of(find_variant(label).model))
        assert name.built_in and all(x.authors for x in name.references) and name.references


def test_a_users_model_never_gets_a_built_in_ones_name():
    for model in (toy("rational"), replace(MODELS["rational"], advance=toy().advance)):
        name = name_of("rational", AboutModel.of(model))
        assert (name.title, name.built_in) == ("rational", False)
    assert not name_of("prototype", AboutModel(summary="", citation="", built_in=False)).references


def test_references_are_read_whole():
    assert len({Reference.read(x).key for x in WORKS.values()}) == len(WORKS)
    for name in (path.parent.name for path in ROOT.glob("human_data/*/study.toml")):
        assert Reference.read(fitkit.load(name).study.credit).pages, name
    assert Reference.read(MODELS["diva"].title.reference).bibtex == (
        "@article{kurtz2007divergent,\n  author = {Kurtz, K. J.},\n"
        "  title = {The divergent autoencoder ({DIVA}) model of category learning},\n"
        "  journal = {Psychonomic Bulletin \\& Review},\n  year = {2007},\n  volume = {14},\n"
        "  number = {4},\n  pages = {560--576}\n}"
    )
    assert Reference.read(MODELS["alcove-1994"].title.reference).in_text == "Nosofsky, Gluck, et al., 1994"
    assert (
        Reference.read("Our lab's 50% sample").bibtex == "@misc{ourlabs50sample,\n  year = {n.d.},\n"
        "  note = {Our lab's 50\\% sample},\n  key = {ourlabs50sample}\n}"
    )


@pytest.mark.parametrize(
    ("wins", "cohorts", "cut_short", "verdict"),
    [
        (40, 40, False, "Yes"),
        (40, 40, True, "Probably"),
        (9, 10, False, "Probably"),
        (7, 10, False, "Probably not"),
        (20, 40, False, "No"),
        (0, 3, False, "Probably not"),
    ],
)
def test_a_recovery_says_whether_the_design_is_good_enough(wins, cohorts, cut_short, verdict):
    rows = [
        (20, true, i, model, float(not first), "best" if first else "worse")
        for true in "ab"
        for i in range(cohorts)
        for model in "ab"
        for first in [(model == true) == (true == "a" or i < wins)]
    ]
    fits = pd.DataFrame(rows, columns=["n", "true_model", "cohort", "model", "sse", "verdict"])
    record = RecoveryRecord.model_construct(
        models=["a", "b"], fits=fits, cut_short=cut_short, parameters=pd.DataFrame(), at="fitted"
    )
    result = fitkit.Recovery(record)
    assert result.finding.startswith(f"{verdict}: with 20 participants a condition")
    assert ("cut short" in result.finding) == cut_short


def test_warnings_are_gathered_by_kind_with_the_gravest_first(trials):
    fit = fitkit.fit(
        toy(), trials, bounds={"rate": (0.01, 0.02)}, budget=30, targets=["error"], learners=2, jobs=1
    )
    other = fit._record.model_copy(update={"model": "other", "warnings": fit.warnings[:0:-1]})
    said = [x.text for x in gathered([other, fit._record])]
    assert [x[:30] for x in said] == [
        "toy: The fit to the error curv",
        "The budget ran out for other a",
        "Estimates are at or near a bou",
    ]
