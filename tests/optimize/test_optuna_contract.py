import pytest

import fitkit

pytest_samplers = pytest.importorskip(
    "optuna.testing.pytest_samplers", reason="older Optuna has no such tests"
)


class TestSamplerAsOptunaSpecifies(
    pytest_samplers.BasicSamplerTestCase, pytest_samplers.SingleOnlySamplerTestCase
):
    @pytest.fixture
    def sampler(self):
        return lambda: fitkit.VFSASampler(seed=0)

    # The other tests of relative sampling need categorical parameters, which VFSA draws at random.
    test_sample_relative_numerical = pytest_samplers.RelativeSamplerTestCase.test_sample_relative_numerical
    test_trial_relative_params = pytest_samplers.RelativeSamplerTestCase.test_trial_relative_params
