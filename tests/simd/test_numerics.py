from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from scipy import stats

from fitkit.contract.parameter import Parameter
from fitkit.models.annealing import STEP_SETTINGS, Steps, moved
from fitkit.simd.compiling import compiled, kernel
from fitkit.simd.elementary import exp, log
from fitkit.simd.streams import coarse_draw, draw, random_key, uniform
from fitkit.simulation.agent import Agent
from fitkit.testing import DESIGN


@kernel
def functions(x, out):
    out[0], out[1], out[2] = exp(x), log(exp(x)), draw(x, 5)


@kernel
def step(u, steps, out):
    out[0] = moved(0.0 * u + 0.2, 0.0, 1.0, 0.0 * u + 0.3, u, 0, steps)


def test_exp_log_and_random_numbers_match_numpy():
    x, out = np.linspace(-650, 650, 1001), np.empty((3, 1001))
    functions(x, out)
    np.testing.assert_allclose(out[0], np.exp(x), rtol=2e-13)
    np.testing.assert_allclose(out[1], x, rtol=1e-13, atol=1e-13)
    np.testing.assert_array_equal(out[2], uniform(x, 5))


def test_single_precision_has_its_own_exp_and_log_and_the_same_random_numbers():
    x, out = np.linspace(-79, 79, 1001).astype(np.float32).astype(float), np.empty((3, 1001), np.float32)
    functions(x, out)
    np.testing.assert_allclose(out[0], np.exp(x), rtol=5e-6)
    np.testing.assert_allclose(out[1], x, rtol=5e-7, atol=5e-7)
    np.testing.assert_array_equal(out[2], uniform(x, 5).astype(np.float32))


@kernel
def coarse(key, out):
    for i in range(len(out)):
        out[i] = coarse_draw(key, i)


def test_coarse_numbers_are_uniform_independent_and_the_same_in_both_precisions():
    keys = uniform(0.5, np.arange(20_000))
    double, single = (np.empty((20, len(keys)), x) for x in (np.float64, np.float32))
    coarse(keys, double), coarse(keys, single)
    np.testing.assert_array_equal(double, single)
    np.testing.assert_array_equal(double, uniform(keys, np.arange(20)[:, None], coarse=True))
    assert double.min() > 0 and double.max() < 1 and stats.kstest(double.ravel(), "uniform").pvalue > 0.01
    for lag in (1, 2, 7):
        pairs = np.histogram2d(double[:-lag].ravel(), double[lag:].ravel(), 32)[0]
        assert stats.chisquare(pairs.ravel()).pvalue > 0.001


def overwritten(content):
    middle = len(content) // 3
    return content[:middle] + bytes(x ^ 1 for x in content[middle : middle + 8]) + content[middle + 8 :]


@pytest.mark.parametrize("damage", [lambda x: b"", lambda x: x[: len(x) // 2], overwritten])
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_file_is_compiled_again_and_replaced(files, damage, monkeypatch):
    def hits():
        twice = compiled(lambda x: 2 * x)
        assert twice(21) == 42
        return twice.stats.cache_hits.total()

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(Path.cwd()))
    assert hits() == 0
    (file,) = Path().rglob(files)
    file.write_bytes(damage(file.read_bytes()))
    assert [hits(), hits()] == [0, 1]


def test_random_numbers_are_split_mix():
    """These are the first two numbers that Vigna's splitmix64.c gives from a state of 0."""
    expected = [(bits >> 12) / 2**52 + 2**-53 for bits in (0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4)]
    assert uniform(0.0, [0, 1]).tolist() == expected


def test_random_numbers_are_uniform_and_independent():
    keys = uniform(random_key(0), np.arange(20_000))
    draws = np.array([keys, uniform(keys, 0), uniform(keys, 1), np.roll(keys, 1)])
    assert min(stats.kstest(row, "uniform").pvalue for row in draws) > 0.001
    assert np.abs(np.corrcoef(draws) - np.eye(4)).max() < 0.03


CDFS = {
    "vfsa": lambda y: 0.5 + np.sign(y) * np.log1p(np.abs(y) / 0.3) / (2 * np.log1p(1 / 0.3)),
    "cauchy": stats.cauchy(scale=0.3).cdf,
    "gaussian": stats.norm(scale=0.3).cdf,
    "uniform": stats.uniform(-0.3, 0.6).cdf,
}


@pytest.mark.parametrize("redraw", [True, False])
@pytest.mark.parametrize("kind", STEP_SETTINGS["step"])
def test_steps_have_their_distributions(kind, redraw):
    out, cdf = np.empty((1, 20_000)), CDFS[kind]
    step(uniform(random_key(kind), np.arange(20_000)), Steps(STEP_SETTINGS["step"].index(kind), redraw), out)
    inside = out[(out > 0) & (out < 1)] - 0.2
    assert (out == 0).mean() == pytest.approx(0 if redraw else cdf(-0.2), abs=0.01)
    assert stats.kstest(inside, lambda y: (cdf(y) - cdf(-0.2)) / (cdf(0.8) - cdf(-0.2))).pvalue > 0.001


def test_a_varied_parameter_is_normal_on_its_own_scale_and_stays_in_bounds():
    c, streams = Parameter("c", 0.1, 20, log=True), uniform(random_key(0), np.arange(20_000))
    learners = SimpleNamespace(n=len(streams), design=DESIGN)
    narrow, wide = (
        Agent(None, None, {}, {"c": 2, "c_spread": x}, (c,)).params(learners, lambda _: streams)["c"]
        for x in (0.3, 3)
    )
    assert stats.kstest(np.log(narrow), stats.norm(np.log(2), 0.3).cdf).pvalue > 0.001
    assert 0.1 < wide.min() < 0.11
    assert 19 < wide.max() < 20
