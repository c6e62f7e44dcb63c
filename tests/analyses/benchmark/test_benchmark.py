"""The benchmark, on made-up experiments whose fits and effects are known in closed form."""

import re
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup

import fitkit
from fitkit.analyses.benchmark.grid import models_named
from fitkit.analyses.benchmark.run import claims_in
from fitkit.analyses.group.observations import Observations
from fitkit.options import Options
from tests.examples import experiment, fussy, said, steady

QUICK = {"learners": 1, "jobs": 1}


def cells(result):
    return {(x["model"], x["dataset"]): x for x in result.to_dict()["results"]}


def fixed(**values):
    return {"set": values, **QUICK}


@pytest.mark.parametrize(
    ("p", "effect", "verdict"),
    [(0.8, True, "shown"), (0.55, False, "faint"), (0.5, False, "absent"), (0.3, False, "absent")],
)
def test_an_effect_is_judged_beside_the_peoples(p, effect, verdict):
    result = fitkit.benchmark(steady(), experiment("one", [0.9, 0.7]), **fixed(p=p))
    (cell,), sse = cells(result).values(), (p - 0.9) ** 2 + (p - 0.7) ** 2
    assert (cell["effect"], cell["verdict"], cell["skipped"]) == (effect, verdict, None)
    assert [cell[x] for x in ("sse", "rmsd", "strength")] == pytest.approx(
        [sse, (sse / 2) ** 0.5, (p - 0.5) / 0.3]
    )
    words = {
        "shown": "shows the signature effect of one.",
        "faint": "does not show",
        "absent": "does not show",
    }
    assert words[verdict] in said(result)
    assert result.effects[["size", "size_model"]].to_numpy().tolist() == [pytest.approx([0.3, p - 0.5])]
    assert result.points[["observed", "predicted"]].to_numpy() == pytest.approx(
        np.array([[0.9, p], [0.7, p]])
    )


def test_an_effect_within_monte_carlo_error_does_not_count():
    effect = Observations.of(fitkit.load(experiment("one", [0.9])), Options()).people.effect
    noise = np.tile([[0.1], [-0.1]], (10, 1))
    error = noise.std(ddof=1) / 20**0.5
    for errors, holds in ((2.9, False), (3.1, True)):
        (claim,) = claims_in(effect, {"choices": 0.5 + errors * error + noise})
        assert (claim.holds, claim.se) == (holds, pytest.approx(error))


def test_a_cell_is_the_fit_that_fit_gives():
    source, options = experiment("one", [0.9, 0.7]), {"budget": 30, "seed": 3, **QUICK}
    (cell,) = cells(fitkit.benchmark(steady(), source, **options)).values()
    fit = fitkit.fit(steady(), source, **options)
    assert (cell["params"], cell["sse"], cell["warnings"]) == (fit.params, fit.sse, fit.warnings)


def test_shared_parameters_count_each_experiment_the_same():
    sources = [experiment("small", [0.9]), experiment("large", [0.3] * 5)]
    apart, shared = (fitkit.benchmark(steady(), sources, shared=x, **QUICK) for x in (False, True))
    assert list(apart.parameters["value"]) == pytest.approx([0.9, 0.3], abs=0.005)
    assert list(shared.parameters["value"]) == pytest.approx(
        [0.6, 0.6], abs=0.005
    )  # by figures, it would be 0.4
    assert shared.models["rmsd"][0] == pytest.approx(0.3, abs=0.001)


def test_a_parameter_of_one_design_is_not_shared_and_bounds_overlap():
    sources = [experiment("a", [0.9]), experiment("b", [0.3])]
    own = fitkit.benchmark(steady(parameter="p.dim1"), sources, shared=True, **QUICK)
    assert list(own.parameters["value"]) == pytest.approx([0.9, 0.3], abs=0.005)
    sources[0] = experiment("a", [0.9], "[fit]\nbounds = { p = [0.7, 1] }")
    narrow = fitkit.benchmark(steady(), sources, shared=True, **QUICK)
    assert list(narrow.parameters["value"]) == pytest.approx([0.7, 0.7], abs=0.005)
    sources[1] = experiment("b", [0.3], "[fit]\nbounds = { p = [0, 0.5] }")
    with pytest.raises(fitkit.InputError, match="p cannot be shared"):
        fitkit.benchmark(steady(), sources, shared=True, **QUICK)


def test_refusals_and_failures_leave_the_rest_of_the_grid():
    models = [steady(), fussy(), steady("broken", spoil=np.nan)]
    result = fitkit.benchmark(models, [experiment("one", [0.9]), "gluck1988"], **fixed(p=0.8))
    found = cells(result)
    assert [found[x.name, "one"]["verdict"] for x in models] == ["shown", "skipped", "failed"]
    assert (found["fussy", "one"]["skipped"], found["fussy", "one"]["sse"]) == ("It needs colours.", None)
    assert found["steady", "gluck1988"]["effect"] is None and found["steady", "gluck1988"]["sse"] > 0
    assert list(result.failed) == [("broken", "one"), ("broken", "gluck1988")]
    assert "The search failed for broken on one and broken on gluck1988." in said(result)


def test_a_run_resumes_and_a_new_effect_needs_no_new_fit(caplog):
    caplog.set_level("INFO", "fitkit")

    def run(*sources):
        result = fitkit.benchmark(steady(), sources, budget=12, out="run", **QUICK)
        return result, caplog.text

    first, said = run(one := experiment("one", [0.9]))
    assert "1 model on 1 experiment: 1 fit" in said
    one.write_text(one.read_text().replace("> 0.5", "> 0.99"))
    second, said = run(one, experiment("two", [0.2]))
    assert "2 fits, of which 1 is saved" in said
    assert first.table["sse"][0] == second.table["sse"][0]
    assert (first.table["effect"][0], second.table["effect"][0]) == (True, False)
    opened = fitkit.open_run("run").benchmark
    assert opened.to_dict() == second.to_dict() and opened.points.to_csv() == second.points.to_csv()


def test_the_command_takes_a_users_files_and_can_be_repeated(cli):
    Path("mine.py").write_text("from tests.examples import steady\nmodel = steady('prototype')\n")
    sources = f"{experiment('one', [0.9, 0.7])},levering2020"
    ran = cli(f"benchmark --models mine.py --datasets {sources} --set p=0.8 --learners 1 --jobs 1 --json")
    found = {(x["model"], x["dataset"]): x for x in ran.json["results"]}
    assert found["prototype", "one"]["sse"] == pytest.approx(0.02)
    page = BeautifulSoup(Path(ran.json["report"]).read_bytes(), "html.parser")
    command = page.select_one("#command").text.removeprefix("fitkit ")
    assert cli(command, "--json").json == ran.json
    Path(ran.json["report"]).unlink()
    again = cli("report runs/benchmark")
    assert (
        re.search(r"(?s)prototype shows 1 of the 2.*one +\.100\+\nlevering2020 +\.\d+x", again.out)
        and Path(ran.json["report"]).exists()
    )


def test_all_takes_every_built_in_model_beside_a_users_of_the_same_name():
    models = models_named(["all", mine := steady("prototype")])
    assert {"alcove", "exit", "fitkit:prototype"} < set(models[:-1]) and models[-1] is mine


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--datasets medin78", "Did you mean 'medin1978'"),
        ("--datasets shepard", "shepard is a design without people's data"),
        ("--datasets medin1982,medin1982", "Two of the experiments are named medin1982"),
        ("--datasets shin1992 --models exit", "no model suits"),
        ("--datasets rehder2005 --models delta", "delta has no attention"),
        ("--datasets medin1982 --models alcove --set lambda=1", "Did you mean 'lambda_"),
        ("--datasets medin1982 --models alcove[cc=1]", "Did you mean 'c'"),
        ("--datasets medin1982 --targets viewing", "which medin1982 lacks"),
        ("--datasets one/study.toml --models alcove", "one: alcove"),
    ],
)
def test_mistakes_are_named_before_any_fitting(cli, flags, message):
    experiment("one", [0.9], "[fit]\nset = { lamda_a = 1 }")
    ran = cli(f"benchmark {flags}")
    assert ran.status == 2 and message in ran.err and not Path("runs").exists()
