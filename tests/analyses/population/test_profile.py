"""An interval and its p agree, however the points that a walk finds contradict one another."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from fitkit.analyses.population.profile import End, Walk, profile
from fitkit.analyses.population.store import Point

QUANTITY = SimpleNamespace(value=lambda vector: vector[0])


def point(value, fall):
    return Point(vector=[value], height=-fall, errors=[0], mean_z=[0])


def profiled(monkeypatch, low, fall_at_end, fall_at_zero):
    """The estimate is 1. A walk from 0, if that is allowed and lies beyond the end, closes at −.5."""

    def end(walk, start):
        reached = (
            point(3, 2) if walk.side > 0 else point(low, fall_at_end) if start.vector[0] else point(-0.5, 2)
        )
        return End(kind="closed", point=reached)

    monkeypatch.setattr(Walk, "end", end)
    monkeypatch.setattr(Walk, "zero", lambda *_: point(0, fall_at_zero))
    surface = SimpleNamespace(top=np.ones(1), summit=point(1, 0), problem=SimpleNamespace(freedom=60))
    return profile(surface, QUANTITY, testing=True)


@pytest.mark.parametrize("case", list(product([-1, -0.02, 0.02, 0.5], [1.7, 2.3], [0.1, 1.8, 2.1, 6])))
def test_p_is_below_5_percent_just_where_the_interval_excludes_0(monkeypatch, case):
    interval = profiled(monkeypatch, *case)
    assert (interval.p < 0.05) == (interval.ends[0].value > 0) and 0 < interval.p < 1


def test_a_quadratic_profile_gives_the_t_test(monkeypatch):
    interval = profiled(monkeypatch, -1, 2, 0.5)
    assert (interval.ends[0].value, interval.p) == pytest.approx((-1, 0.3213), abs=1e-3)
