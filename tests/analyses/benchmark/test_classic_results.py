"""Default fits are as close as the published ones, and models fail where the literature says that they do."""

import pytest

import fitkit

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("model", "dataset", "effect", "most"),
    [
        ("exit", "kruschke1996-inverse", True, 0.026),
        ("alcove", "kruschke1993", True, 0.118),
        ("alcove", "kruschke1996-inverse", False, 0.11),
        ("prototype", "medin1982", False, 0.22),
        ("prototype", "levering2020", False, 0.14),
    ],
)
def test_a_default_fit(model, dataset, effect, most):
    (cell,) = fitkit.benchmark(model, dataset, jobs=1).to_dict()["results"]
    assert cell["effect"] is effect and cell["rmsd"] <= most


def test_workers_change_nothing():
    sources, options = ["medin1982", "levering2020"], {"shared": True, "budget": 60, "learners": 8}
    one, two = (fitkit.benchmark("alcove", sources, jobs=x, **options).to_dict() for x in (1, 2))
    assert one == two
