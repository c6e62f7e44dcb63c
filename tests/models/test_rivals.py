from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitkit
from fitkit.contract.learners import Design, Learners, Trials
from fitkit.fitting.space import Space
from fitkit.fitting.variants import find_variant
from fitkit.models.registry import MODELS
from fitkit.options import Options
from tests.examples import ALCOVE, DIMENSIONS, QUICK, study
from tests.models import rivals

RIVALS = [
    "classit",
    "sustain",
    "rashnl",
    "rulex",
    "gecle",
    "gecle-csl",
    "gcm",
    "mpm",
    "exit",
    "diva",
    "prototype",
]
WITHOUT_ATTENTION = ["rational", "delta"]
RULEX = {"ccrit": 1, "rerr": 0, "lwind": 4, "uwind": 4}
RASHNL = {"lg": 1, "rho": 0.012}
PLAIN_RASHNL = {"c": 5.24, "phi": 4.12, "P": 1, "ls": 0.349, "lw": 0.134, "lg": 1, "rho": 0}
GECLE = {"c": 6.76, "phi": 3.48, "lw": 0.14, "ls": 0.08}
DESIGN = Design(("x", "y", "z"), (True, True, False), ((0, 2), (0, 1), (0, 2)), tuple("ABC"), ("all",), 6)


def ordered(fit):
    one, two, *middle, six = fit.curves.groupby("condition")["error_model"].mean()
    return one < two < min(middle) and max(middle) < six


@pytest.mark.parametrize(
    "name",
    [
        "sustain[r=3]",
        "rashnl[P=2.8,rho=0.01,s.y=2]",
        "gcm[gamma=2]",
        "mpm[gamma=2]",
        "mpm[prototypes=mean,distance=euclidean,bias.A=0.6]",
        "gcm[distance=euclidean,similarity=gaussian,bias.A=0.6,bias.B=0.3]",
        "gecle[transfer=exponential,ls=0.02]",
        "gecle[shape=full,ls=1]",
        "gecle[fields=local,shape=full,transfer=cauchy,units=prototypes,prototypes=6,ls=0.5]",
    ],
)
def test_matches_plain_numpy_and_finite_differences(name):
    rng, n, space = np.random.default_rng(2), 2, Space.of(find_variant(name), DESIGN, Options(), False)
    items = np.column_stack([np.arange(6) % 3, np.arange(6) % 2, 2 * rng.random(6)])
    params = {key: x * rng.uniform(0.9, 1, n) for key, x in space.values({}).items()}
    shown, known = rng.integers([6, 5], size=(40, n)), [6, 5]
    label = np.where(rng.random(shown.shape) < 0.8, shown % 3, rng.integers(-1, 3, shown.shape)).astype(
        np.int32
    )
    exemplars, present = items[..., None].repeat(n, -1), (np.arange(6)[:, None] < known) * 1.0
    learners = Learners(DESIGN, space.settings, params, exemplars, present, np.zeros(n, int), rng.random(n))
    trials = Trials(items[shown].swapaxes(1, 2).copy(), label)
    outputs = np.concatenate(space.model.advance(learners, space.model.start(learners), trials), axis=1)
    for i in range(n):
        own, seen = (
            {key: x[i] for key, x in params.items()},
            zip(items[shown[:, i]], label[:, i], strict=True),
        )
        expected = [*getattr(rivals, space.model.name)(own, space.settings, DESIGN, items[: known[i]], seen)]
        np.testing.assert_allclose(outputs[..., i], expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "values", "sse", "within", "in_order"),
    [
        ("rashnl", RASHNL | {"c": 2.6, "phi": 4.6, "P": 2.8, "ls": 0.31, "lw": 0.17}, 0.060, 0.002, True),
        ("rashnl", PLAIN_RASHNL, 0.085, 0.002, True),
        ("rulex", RULEX | {"pstor": 0.8, "scrit": 0.75, "branch": 0.1, "capac": 0.4}, 0.15, 0.01, True),
        ("rulex", RULEX | {"pstor": 0.77, "scrit": 0.8, "branch": 0.02, "capac": 0.63}, 0.081, 0.005, True),
        ("gecle", GECLE, 0.186, 0.003, True),
        ("gecle[shape=full]", GECLE, 0.236, 0.003, True),
        ("gecle[fields=local]", GECLE, 0.282, 0.003, False),
        ("gecle[fields=local,shape=full]", GECLE, 0.283, 0.003, False),
    ],
)  # fmt: skip
def test_gives_the_scores_of_an_independent_version(model, values, sse, within, in_order):
    fit = fitkit.fit(model, "nosofsky1994", set=values, alike=True, learners=30)
    assert (fit.sse, ordered(fit)) == (pytest.approx(sse, abs=within), in_order)


def test_sustain_at_its_published_parameters():
    """An independent version gave .0645 with an SD of .002, on blocks of two shuffled runs of eight."""
    source = Path(__file__).parents[2] / "human_data" / "nosofsky1994"
    tables = {name: pd.read_csv(source / f"{name}.csv") for name in ("curves", "design")}
    text = '[data]\nfiles = "curves.csv"\n[design]\nfile = "design.csv"\nshuffle = [[1, 1]]\n'
    published = {"r": 9.01245, "beta": 1.252233, "d": 16.924073, "eta": 0.092327}
    fit = fitkit.fit("sustain", study(text, **tables), set=published)
    assert (fit.sse, ordered(fit)) == (pytest.approx(0.0645, abs=0.002), True)


def test_rulex_on_the_five_four_task():
    items = [1112, 1212, 1211, 1121, 2111, 1122, 2112, 2221, 2222, 1221, 1222, 1111, 2212, 2121, 2211, 2122]
    published = [950, 974, 997, 867, 734, 391, 210, 26, 1, 726, 486, 991, 251, 299, 477, 45]
    values = {"pstor": 0.55, "scrit": 0.55, "W.dim1": 0.43, "W.dim2": 0.33, "W.dim3": 0.19, "W.dim4": 0.05}
    test = fitkit.simulate("rulex", "five-four", 2000, set=values).query("feedback == 0")
    item = test[[*DIMENSIONS, "dim4"]].astype(int) @ [1000, 100, 10, 1]
    chosen = test["response"].eq("A").groupby(item).mean()[items]
    assert np.sqrt(np.mean((chosen - np.divide(published, 1000)) ** 2)) <= 0.04


def test_gecle_reduces_to_alcove(trials):
    same = {"c": ALCOVE["c"], "phi": ALCOVE["phi"], "lw": ALCOVE["lambda_w"], "ls": ALCOVE["lambda_a"]}
    gecle, alcove = (
        fitkit.predict("gecle[teacher=humble]", trials, set=same),
        fitkit.predict("alcove", trials, set=ALCOVE),
    )
    pd.testing.assert_frame_equal(gecle, alcove[gecle.columns], rtol=0, atol=1e-9)


def test_gecle_csl_is_alcove_csl_on_nominal_stimuli_and_learns_with_a_step():
    def sse(name):
        return fitkit.Objective(name, "nosofsky1994", learners=16)({"c": 8, "moves": 3, "nu": 0.001})

    assert sse("gecle-csl") == sse("alcove-csl") != sse("gecle-csl[transfer=step]")
    errors = fitkit.simulate("gecle-csl[transfer=step]", "shepard", 16, set={"c": 8, "moves": 3, "nu": 0.001})
    assert errors.query("block > 12").eval("response != category").mean() < 0.2


def test_rulex_refuses_numbers_and_all_leaves_it_out(trials, cli, monkeypatch):
    source = study(table=trials.assign(dim3=trials["dim3"] + trials["dim2"] / 4))
    refused = cli("compare --models alcove,rulex", source)
    assert (refused.status, "rulex needs nominal" in refused.err, "Fitting" in refused.err) == (
        2,
        True,
        False,
    )
    for name in MODELS.keys() - {"gcm", "rulex"}:  # which spares compiling them for this design
        monkeypatch.delitem(MODELS, name)
    result = cli("compare --models all --budget 5 --learners 4 --jobs 1 --json", source).json
    assert [fit["model"] for fit in result["fits"]] == ["gcm"]
    assert "dim3" in result["left_out"]["rulex"]
    assert "<b>rulex</b> was left out" in Path(result["report"]).read_text("utf-8")


def test_a_condition_with_its_own_parameters_is_not_predicted(trials, caplog):
    result = fitkit.compare(trials, "gcm,gcm[attention=shared]", holdout="hard", **QUICK)
    assert list(result.tables["held_out"]["model"]) == ["gcm[attention=shared]"]
    assert "gcm cannot predict condition hard" in caplog.text


def test_a_model_with_random_answers_of_its_own_gets_no_second_lapse_rate(trials):
    one = trials.query("subject == 'h1'")
    table = fitkit.per_subject(one, "rulex,classit", guessing=False, targets=["error"], **QUICK).table
    assert table[["rerr", "lapse"]].notna().to_numpy().tolist() == [[True, False], [False, True]]
    assert table["free_parameters"][0] == 8


def test_every_model_is_fitted_and_reported(trials):
    result = fitkit.compare(trials, "all", **QUICK)
    assert (set(result.table["model"]), result.failed) == (set(MODELS) - {*WITHOUT_ATTENTION}, {})
    assert sum(len(x.texts) for x in result.plot("learning").legends) == 7  # people, and the best six
    assert len(result.plot("ranking").axes[0].get_yticks()) == len(result.table)


def test_every_rival_is_fitted_to_single_people_and_recovered(trials):
    two = trials.query("subject in ('e1', 'h1')")
    table = fitkit.per_subject(two, RIVALS, guessing=False, **QUICK).table
    assert np.isfinite(table["loglik"]).sum() == 2 * len(RIVALS)
    for model in RIVALS:
        recovery = fitkit.recover(trials, model, n=3, cohorts=1, at="sampled", **QUICK)
        assert np.isfinite(recovery.tables["recovery_values"]["recovered"]).all()


@pytest.mark.parametrize("model", WITHOUT_ATTENTION)
def test_a_model_without_attention_is_fitted_only_to_choices(trials, model):
    one = trials.query("subject == 'h1'")
    for run in lambda: fitkit.fit(model, trials, **QUICK), lambda: fitkit.per_subject(one, model, **QUICK):
        with pytest.raises(fitkit.InputError, match=f"{model} has no attention"):
            run()
    assert np.isfinite(fitkit.fit(model, trials, targets="error", **QUICK).sse)
    table = fitkit.per_subject(one, model, guessing=False, targets="error", **QUICK).table
    assert np.isfinite(table["loglik"]).all()
