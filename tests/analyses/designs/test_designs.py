from itertools import permutations, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy.stats import nct, t

import fitkit
from fitkit.analyses.designs import fit, forecast
from fitkit.analyses.designs.candidates import LENGTHS, Lab
from fitkit.analyses.designs.record import SIZES, Direction, Forecast
from fitkit.analyses.group.problem import build_problems
from fitkit.analyses.group.uncertainty.linear import Linearised
from fitkit.analyses.group.uncertainty.sampling import sampling_of
from fitkit.analyses.running import opened
from tests.examples import LINK, QUICK, toy

XOR = pd.DataFrame({"dim1": [0, 0, 1, 1], "dim2": [0, 1, 0, 1], "category": list("ABBA")})


def lab_of(source, trials=200):
    return Lab.of(fitkit.load(source), trials, 50, np.random.default_rng(0))


def test_a_small_space_has_each_design_once_without_its_mirror_images():
    corners = list(product((0, 1), repeat=3))
    mirrors = [
        [corners.index(tuple(x[d] ^ flips[d] for d in order)) for x in corners]
        for order, flips in product(permutations(range(3)), corners)
    ]

    def family(way):
        images = (tuple(way[i] for i in order) for order in mirrors)
        return min(y for x in images for y in (x, tuple(k if k < 0 else 1 - k for k in x)))

    every = [family(x.categories) for x in lab_of("nosofsky1994").every]
    assert sorted(every) == sorted({family(x) for x in product((-1, 0, 1), repeat=8) if {0, 1} <= {*x}})
    assert not lab_of("medin1978").every


def test_one_dimension_of_nine_values_has_a_design_for_each_pair_of_category_sizes():
    table = pd.DataFrame({"dim1": list("abcdefghi"), "category": list("AAAABBBBB")})
    sizes = [sorted(map(x.categories.count, (0, 1))) for x in lab_of(fitkit.design(table, 2)).every]
    assert sorted(sizes) == [[a, b] for a in range(1, 5) for b in range(a, 10 - a)]


@pytest.mark.parametrize(("source", "trials"), [("medin1978", 32), ("nosofsky1988", 77), ("gluck1988", 500)])
def test_no_design_is_longer_than_allowed(source, trials):
    lab, rng = lab_of(source, trials), np.random.default_rng(0)
    candidates = [*lab.own, *(lab.near(lab.at_random(rng), rng) for _ in range(4))]
    for candidate, lengths in product(filter(lab.teaches_all, candidates), LENGTHS):
        table = lab.table(candidate._replace(lengths=lengths))
        assert trials / 3 < (table["blocks"] * table["repeats"]).sum() <= trials
    with pytest.raises(fitkit.InputError, match="at least --trials"):
        lab_of(source, 20)


def test_the_search_starts_from_the_users_own_structure():
    lab = lab_of("medin1978")
    taught = lab.table(lab.own[0]).query("feedback == 1")
    assert (len(lab.pool), taught["category"].value_counts().tolist()) == (16, [5, 4])


def test_without_free_parameters_the_power_is_that_of_a_t_test(monkeypatch):
    """The gap is d² + 2 d e, for noise e of SD 1 / √n along d. Its t has a noncentrality of d √n / 2."""
    monkeypatch.setattr(forecast, "HEADROOM", 0)
    monkeypatch.setattr(forecast, "SAMPLES", 2000)
    noise = np.random.default_rng(0).standard_normal((2000, 3)) / 10
    sampling = SimpleNamespace(noise=noise, observed=SimpleNamespace(sizes=np.array([100])))
    fixed, n = Linearised({}, (), np.empty((2, 3, 0)), sampling, ()), np.array(SIZES)
    powers = forecast.powers(fixed, fixed, np.array([0.8, 0, 0]), is_nested=False, learners=100)
    with np.errstate(divide="ignore"):  # of which older SciPy warns
        assert powers == pytest.approx(nct.sf(t.ppf(0.95, n - 1), n - 1, 0.4 * np.sqrt(n)), abs=0.035)
    assert 36 <= Direction(true_model="a", rival="b", powers=powers.tolist()).people <= 44


def test_an_undecided_comparison_ends_with_the_command(trials, cli):
    trials.to_csv("trials.csv", index=False)
    Path("toys.py").write_text("from tests.examples import toy\none, two = toy('one'), toy('two')")
    models = "toys.py:one,toys.py:two"
    ran = cli(f"compare trials.csv --models {models} --targets error --budget 4 --learners 2 --out run")
    assert ran.out.splitlines()[-1].endswith(f"fitkit suggest run --models {models}")
    assert f"fitkit suggest RUN --models {models}" in Path("run/report.html").read_text("utf-8")
    assert "give its file among the --models" in cli("suggest run").err
    assert "two models" in cli("suggest run --models toys.py:one").err

    trials[1:].to_csv("trials.csv", index=False)
    assert "not the data" in cli(f"suggest run --models {models}").err
    alone = fitkit.compare(trials, [toy()], set=LINK, out="alone", **QUICK)
    assert "fitkit suggest" not in Path("alone/report.html").read_text("utf-8")
    with pytest.raises(fitkit.InputError, match="no two models undecided"):
        fitkit.suggest(alone)


@pytest.mark.long
@pytest.mark.draws
def test_a_suggestion_is_checked_resumes_and_can_be_run(cli, monkeypatch):
    """Without an eye tracker, and with a user's model that contains its rival."""
    monkeypatch.setattr("fitkit.analyses.designs.fit.SUGGESTED", 1)
    monkeypatch.setattr("fitkit.analyses.designs.fit.SEMIFINALISTS", 4)
    design = fitkit.design(XOR.assign(category=list("AABB")), blocks=24)
    fitkit.simulate("alcove", design, 12, set={"c": 1, "lambda_a": 0.5}).filter(regex="^(?!view)").to_csv(
        "trials.csv", index=False
    )
    fitkit.copy_model("alcove", "mine.py")
    models = "mine.py[c=1],mine.py[c=1,lambda_a=0.0001]"
    assert cli(f"compare trials.csv --models {models} --out run").status == 0
    command = f"suggest run --models {models} --cohorts 4 --json"
    ran = cli(command, "--jobs", 2)
    assert "from its saved fit" in ran.err
    best = ran.json["designs"][0]
    assert [(x["true_model"], x["can_be_won"]) for x in best["directions"]] == [
        ("mine[c=1]", True),
        ("mine[c=1,lambda_a=0.0001]", False),
    ]
    (checked,) = best["checked"]
    assert (checked["rival"], checked["cohorts"]) == ("mine[c=1,lambda_a=0.0001]", 4)
    assert checked["power"] >= 0.75
    assert best["people"] < (ran.json["present"]["people"] or 501)
    assert "the rival contains the true model" in ran.json["cautions"][0]

    saved = {x: x.stat().st_mtime_ns for x in Path("run/refits").iterdir()}
    assert cli(command, "--jobs", 1).json == ran.json == cli("report run --json").json
    assert {x: x.stat().st_mtime_ns for x in Path("run/refits").iterdir()} == saved
    alone = cli(command.replace("--cohorts 4", "--cohorts 0"), "--jobs", 1, "--out", "other").json
    assert [x["design"] for x in alone["designs"]] == [x["design"] for x in ran.json["designs"]]

    table = fitkit.simulate("alcove", best["study"], 1)
    assert len(table) <= 96 and table.filter(like="view").empty and set(table["feedback"]) == {0, 1}
    assert len(fitkit.recover(best["study"], ["alcove"], n=4, cohorts=1, **QUICK).table) == 1
    page = BeautifulSoup(Path("run/designs.html").read_bytes(), "html.parser")
    assert len(page.select("figure")) == 1 and "Taught as" in page.select_one("#design-1").text


def test_the_best_design_needs_the_fewest_people_for_each_direction_that_it_wins():
    def design(*needed):
        each = [Direction(true_model="a", rival="b", powers=[1.0 * (n >= x) for n in SIZES]) for x in needed]
        return fit._joined([Forecast(directions=each)], None, 72)

    ranked = sorted([design(20, 60), design(16, 900), design(24, 30), design(90, 90)], key=lambda x: x.rank)
    assert [(x.people, len(x.won)) for x in ranked] == [(30, 2), (16, 1), (60, 2), (90, 2)]


def test_an_imitation_whose_learners_diverge_gives_way_to_the_next():
    data, options = opened("nosofsky1994", {})
    (problem,) = build_problems(["alcove-sal"], data, options)
    usual, sampling = problem.space.values({}), sampling_of(problem.observed)
    wild = usual | {"c": 0.1, "lambda_w": 50, "moves": 0.02}
    assert forecast._first_to_run(problem, [wild, usual], sampling, forecast.ROUGH).linear.values == usual
    with pytest.raises(fitkit.FitError, match="diverged"):
        forecast._first_to_run(problem, [wild], sampling, forecast.ROUGH)


def test_a_model_contains_itself_with_a_rate_of_0():
    whole, still = build_problems(["alcove", "alcove[lambda_a=0]"], *opened("nosofsky1994", {}))
    assert forecast.contains(whole, still) and not forecast.contains(still, whole)
