from dataclasses import replace

import numpy as np
import pytest

import fitkit
from fitkit.analyses.group.fit import fit_each
from fitkit.analyses.group.fit_record import End
from fitkit.analyses.group.problem import build_problems
from fitkit.analyses.group.ranking import ranked
from fitkit.models.registry import MODELS
from fitkit.options import Options
from fitkit.runs.workers import Workers
from fitkit.simd.streams import uniform
from tests.examples import ALCOVE, LINK, QUICK, said, toy

SAL = {"c": 7.31, "phi": 5.7, "lambda_w": 0.153, "t0": 0.0964, "nu": 0.118, "zeta": 0.214, "moves": 0.757}


@pytest.mark.long
def test_a_model_ties_with_its_copy_on_other_seeds():
    def advance(learners, state, trials):
        return MODELS["alcove-sal"].advance(
            replace(learners, stream=uniform(learners.stream, 99)), state, trials
        )

    copy = replace(MODELS["alcove-sal"], name="copy", advance=advance)
    result = fitkit.compare("nosofsky1994", ["alcove-sal", copy], set=SAL, learners=1)
    assert result.table["verdict"].tolist() == ["best", "tie"]
    assert result.table["sse"][1] > result.table["sse"][0]
    assert result.finding.startswith("alcove-sal and copy could each be best")
    assert result["copy"].sse == pytest.approx(0.1, abs=0.02)


def test_a_clear_winner_is_named():
    result = fitkit.compare("nosofsky1994", "alcove[phi=1],alcove", set=ALCOVE, learners=1)
    assert [fit.model for fit in result.fits] == ["alcove", "alcove[phi=1]"]
    assert result.finding.startswith("alcove is the best model for these 120 people")


def test_a_lead_within_the_convergence_gap_of_a_search_is_unresolved(trials):
    data = fitkit.load(trials)
    problems = build_problems(
        [toy(), toy("chance", lambda _, p: 0 * p + 0.5)],
        data,
        Options(set={"rate": 0.3} | LINK, alike=True, learners=1),
    )
    workers = Workers(Options(jobs=1))
    best, other = fit_each(problems, workers)

    def with_gap(gap):
        worse = other.model_copy(update={"sse": best.sse + 10, "convergence_gap": gap})
        return ranked(dict(zip(problems, [best, worse], strict=True)), workers)[0]

    sure, unsure = with_gap(0), with_gap(10)
    assert [x.standings[1].verdict for x in (sure, unsure)] == ["worse", "unresolved"]
    assert unsure.standings[1].low == pytest.approx(sure.standings[1].low - 10)
    assert "could be luck, or close in a longer search" in said(fitkit.Comparison(unsure))


def test_one_failing_model_does_not_stop_the_others(trials):
    result = fitkit.compare(trials, [toy("broken", lambda _, p: p * np.nan), toy()], out="run", **QUICK)
    assert ([fit.model for fit in result.fits], list(result.failed)) == (["toy"], ["broken"])
    assert "broken could not be fitted" in said(result)


def test_the_interval_spans_the_equally_good_ends_and_a_close_call_is_worded_so(trials):
    models = [toy(), toy("chance", lambda _, p: 0 * p + 0.5)]
    problems = build_problems(
        models, fitkit.load(trials), Options(set={"rate": 0.3} | LINK, learners=1, alike=True)
    )
    workers = Workers(Options(jobs=1))
    best, other = fit_each(problems, workers)

    def with_end(sse_shift):
        size = sum(best.points[part] for part in best.weights)
        end = End(params=other.params, excess=0, sse_shift=sse_shift, shift=np.zeros(size))
        worse = other.model_copy(update={"sse": best.sse + 10, "other_ends": [end]})
        return ranked(dict(zip(problems, [best, worse], strict=True)), workers)[0]

    low = with_end(0).standings[1].low
    just, not_quite = with_end(0.01 - low), with_end(-0.01 - low)
    assert [x.standings[1].low for x in (just, not_quite)] == pytest.approx([0.01, -0.01])
    assert [x.standings[1].verdict for x in (just, not_quite)] == ["worse", "uncertain"]
    assert "Its lead is only just beyond sampling error" in said(fitkit.Comparison(just))
    assert "chance and toy could each be best" in said(fitkit.Comparison(not_quite))
    assert "worse (close)" in repr(fitkit.Comparison(just))
