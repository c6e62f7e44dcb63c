import numpy as np
import pytest

from fitkit.models.dirichlet import dirichlet


def test_the_spline_is_as_good_as_single_precision_over_the_whole_domain():
    rng = np.random.default_rng(0)
    evenness, uniform = np.geomspace(0.05, 1e8, 5000), rng.random((3, 5000))
    exact = dirichlet(evenness, uniform, single=False)
    assert dirichlet(evenness, uniform, single=True) == pytest.approx(exact, abs=2e-7)
