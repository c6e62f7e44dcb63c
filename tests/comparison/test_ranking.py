from dataclasses import replace

import numpy as np
import pytest

import fitkit
from fitkit.comparison.finding import finding
from fitkit.comparison.ranking import ranked_by_sse
from fitkit.comparison.verdicts import gap
from fitkit.models.registry import MODELS
from fitkit.simd.streams import uniform
from tests.examples import ALCOVE, QUICK, toy

SAL = {"c": 7.31, "phi": 5.7, "lambda_w": 0.153, "t0": 0.0964, "nu": 0.118, "zeta": 0.214, "moves": 0.757}


def test_a_model_ties_with_its_copy_on_other_seeds():
    def advance(learners, state, trials):
        return MODELS["alcove-sal"].advance(
            replace(learners, stream=uniform(learners.stream, 99)), state, trials
        )

    copy = replace(MODELS["alcove-sal"], name="copy", advance=advance)
    result = fitkit.compare("nosofsky1994", ["alcove-sal", copy], set=SAL, learners=1)
    assert result.table["verdict"].tolist() == ["best", "tie"]
    assert result.table["difference"][1] > 0
    assert "no single one" in result.finding
    assert result["copy"].sse == pytest.approx(0.1, abs=0.02)


def test_a_clear_winner_is_named():
    result = fitkit.compare("nosofsky1994", "alcove[phi=1],alcove", set=ALCOVE, learners=1)
    assert [fit.model for fit in result.fits] == ["alcove", "alcove[phi=1]"]
    assert result.finding.startswith(
        "Of 2 models, alcove comes closest to the error curves of these 120 people"
    )


def test_a_lead_smaller_than_the_gap_between_starts_is_unresolved(trials):
    record = fitkit.fit(toy(), trials, **QUICK)._record

    def made(name, sse, starts):
        return record.model_copy(
            update={"model": name, "sse": sse, "starts": starts, "jackknife": np.zeros(20)}
        )

    best, near, far = made("best", 1, [1, 1.05]), made("near", 1.1, [1.1, 1.3]), made("far", 1.1, [1.1, 1.11])
    assert [gap(best, fit).verdict for fit in (near, far)] == ["unresolved", "worse"]
    assert "unresolved lead over near" in finding(ranked_by_sse([best, near, far], ""))
    assert "The search was cut short" in finding(ranked_by_sse([best, far], ""))


def test_one_failing_model_does_not_stop_the_others(trials):
    result = fitkit.compare(trials, [toy("broken", lambda _, p: p * np.nan), toy()], out="run", **QUICK)
    assert ([fit.model for fit in result.fits], list(result.failed)) == (["toy"], ["broken"])
    assert "broken could not be fitted" in result.finding
