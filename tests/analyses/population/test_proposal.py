"""Likelihoods with more than one peak, whose integrals are known. All the data are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal as normal

import fitkit
from fitkit.analyses.population import search
from fitkit.analyses.population.particles.proposal import LikelihoodApproximation, Prior, Proposal

NAMES, SECRET = list("abcd"), np.array([0.9, 0.15, 0.8, 0.3])


def test_a_proposal_learns_each_peaks_place_and_share_and_its_weights_are_fair():
    centres, variances, heights = np.array([[1.0, 0, 0], [-1, 1, 2]]), [0.2, 0.001], np.array([1, 4])
    parts = list(zip(centres, variances, strict=True))
    masses = heights * [normal.pdf(x, np.zeros(3), 1 + variance) for x, variance in parts]
    peaks = Proposal(centres + 0.1, np.array([0.5, 0.02])[:, None, None] * np.eye(3), np.ones(2) / 2)
    rng = np.random.default_rng(0)
    for _ in range(10):
        u, log_weights = peaks.draw(8000, rng)
        logs = log_weights + np.log(heights @ [normal.pdf(u, x, variance) for x, variance in parts])
        peaks = peaks.adapted(u, softmax(logs))
    assert logsumexp(logs, b=1 / len(u)) == pytest.approx(np.log(masses.sum()), abs=0.03)
    assert peaks.share == pytest.approx(masses / masses.sum(), abs=0.02)
    assert peaks.centre == pytest.approx(centres / np.add(1, variances)[:, None], abs=0.04)

    prior = Prior(np.array([1.0, -2, 0]), np.array([0.5, 2, 3]))
    for kept, given in zip(LikelihoodApproximation.of(peaks, prior).proposal(prior), peaks, strict=True):
        assert kept == pytest.approx(given)


def _advance(learners, state, trials):
    """It looks at the first dimension, as the people do, only if every parameter is near its secret value."""
    (t, _, n), apart = trials.stimulus.shape, np.array([learners.params[x] for x in NAMES]).T - SECRET
    distance = np.linalg.norm(apart, axis=1)
    first = 0.5 + 0.4 * np.exp(-np.square(distance / 0.05))
    return np.full((t, 2, n), 0.5), np.tile([first, 1 - first], (t, 1, 1))


@pytest.mark.parametrize("searching", [True, False])
@pytest.mark.long
def test_a_narrow_peak_is_found_only_by_searching_for_modes(searching, monkeypatch):
    if not searching:
        monkeypatch.setattr(search, "FINDING_MODES", ())
    parameters = [fitkit.Parameter(x, 0, 1) for x in NAMES]
    model = fitkit.Model("needle", parameters=lambda *_: parameters, start=lambda _: {}, advance=_advance)
    trial = np.arange(5 * 64)
    columns = {"subject": trial // 64, "block": trial % 64 // 2, "dim1": trial % 2, "dim2": trial // 2 % 2}
    table = pd.DataFrame(columns).assign(
        category=trial % 2, response=trial // 4 % 2, view_dim1=0.9, view_dim2=0.1
    )
    link = {"view_power": 1, "view_lag": 0, "view_floor": 0.01, "view_precision": 30, "lapse": 0}
    data = fitkit.load(table, accept=["copied-session"])
    people = fitkit.population(data, model, set=link, alike=True, budget=8, jobs=1).people
    misses = (people.pivot(index="subject", columns="parameter", values="mean") - SECRET).abs().max(axis=1)
    assert (misses < 0.02).all() == searching
