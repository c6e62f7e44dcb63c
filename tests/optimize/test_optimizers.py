import pickle

import cmaes
import numpy as np
import optuna
import pytest
from scipy import stats

import fitkit
from fitkit.optimize.descent import Descent, descend
from fitkit.optimize.evolution import GENERATION, Evolution
from fitkit.optimize.vfsa import COLDEST, Annealer, Proposal


def rastrigin(x):
    return float(np.sum(10 + (x - 1) ** 2 - 10 * np.cos(2 * np.pi * (x - 1))))


@pytest.mark.parametrize("seed", range(3))
def test_vfsa_escapes_false_minima_within_its_budget(seed):
    seen = []
    best, cost = fitkit.vfsa(lambda x: seen.append(x) or rastrigin(x), [(-5, 5)] * 2, budget=3000, seed=seed)
    np.testing.assert_allclose(best, 1, atol=0.01)
    assert cost == rastrigin(best)
    assert len(seen) == 3000
    assert np.abs(seen).max() <= 5


def test_vfsa_never_returns_a_failure():
    best, _ = fitkit.vfsa(lambda x: np.nan if x[0] < 0.5 else x[0], [(0, 1)], budget=300)
    assert 0.5 <= best[0] < 0.51
    with pytest.raises(fitkit.FitError):
        fitkit.vfsa(lambda x: -np.inf, [(0, 1)], budget=20)


def warmed(dimensions):
    annealer = Annealer(dimensions, 1000, np.random.default_rng(0))
    for _ in range(5):
        annealer.tell(Proposal(np.full(dimensions, 0.3)), 1.0)
    return annealer


def test_steps_follow_ingbers_formula_with_redrawing():
    annealer, steps = warmed(1), []
    for _ in range(4000):
        annealer.k[:], annealer.generated = 99, 0
        steps.append(annealer.ask().position[0] - 0.3)
    t, u = annealer.temperature(100), np.random.default_rng(1).random(20_000)
    y = np.sign(u - 0.5) * t * ((1 + 1 / t) ** np.abs(2 * u - 1) - 1)
    assert stats.ks_2samp(steps, y[(y > -0.3) & (y < 0.7)]).pvalue > 0.001
    assert annealer.temperature(1000) == pytest.approx(COLDEST)


def test_reannealing_warms_a_parameter_by_the_ratio_of_sensitivities():
    annealer = warmed(3)
    annealer.k[:] = 200
    before = annealer.temperature(200)
    for axis, cost in enumerate([11, 2, 1]):
        annealer.tell(Proposal(annealer.best, (axis, 1.0)), cost)
    np.testing.assert_allclose(annealer.temperature(annealer.k), [before, 10 * before, 1])


def test_descent_sees_through_roughness_and_stops_at_a_bound():
    rng = np.random.default_rng(0)
    slopes, truth = rng.standard_normal((60, 3)), np.array([0.3, 0.7, 1])

    def rough(x):
        assert ((x >= 0) & (x <= 1)).all()
        return None if x[0] > 0.8 else slopes @ (x - truth) + rng.normal(0, 0.05, 60)

    np.testing.assert_allclose(
        descend(rough, np.array([0.75, 0.1, 0.1]), Descent((0.4, 0.1), 25), rng)[0], truth, atol=0.02
    )


def test_a_descent_that_is_given_earlier_rings_strays_less_from_a_noisy_minimum():
    rng, one_round, errors = np.random.default_rng(0), Descent((0.1, 0.1), 1), []
    slopes, truth = rng.standard_normal((60, 4)), np.linspace(0.3, 0.6, 4)

    def noisy(x):
        return slopes @ (x - truth) + rng.normal(0, 0.1, 60)

    for _ in range(20):
        _, rings = descend(noisy, truth, Descent((0.1, 0.1), 3), rng)
        ends = (descend(noisy, truth, one_round, rng, rings=known)[0] for known in (rings, ()))
        errors.append([np.linalg.norm(end - truth) for end in ends])
    informed, afresh = np.mean(errors, axis=0)
    assert informed < 0.75 * afresh  # four fading rings are worth about three, which could give .55 at best


def bowl(trial):
    x, n = trial.suggest_float("x", 1e-3, 1e3, log=True), trial.suggest_int("n", 0, 30, step=3)
    return np.log(x / 5) ** 2 + (n - 12) ** 2


@pytest.mark.parametrize("sign", [1, -1])
def test_sampler_optimises_in_either_direction_and_survives_pickling(sign):
    sampler = fitkit.VFSASampler(budget=300, seed=1)
    study = optuna.create_study(sampler=sampler, direction="minimize" if sign > 0 else "maximize")
    study.optimize(lambda trial: sign * bowl(trial), 100)
    copy = pickle.loads(pickle.dumps(study))
    for each in (study, copy):
        each.optimize(lambda trial: sign * bowl(trial), 200)
    assert study.best_params == copy.best_params == {"x": pytest.approx(5, rel=0.02), "n": 12}


def test_each_run_of_evolution_solves_a_tilted_valley_as_fast_as_the_cmaes_package():
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((5, 5)))[0]

    def valley(points):
        return np.square((points - 0.4) @ turn) @ np.geomspace(1, 1e4, 5)

    def theirs(seed):
        search = cmaes.CMA(np.full(5, 0.6), 0.15, population_size=GENERATION, seed=seed)
        while valley(search.mean) > 1e-9:
            search.tell([(x, valley(x)) for x in (search.ask() for _ in range(GENERATION))])
        return search.generation

    ours = Evolution(np.full((4, 5), 0.6), 0.15, np.random.default_rng(0))
    assert (valley(ours.centre) > 1).all()
    for _ in range(round(1.5 * max(map(theirs, range(3))))):
        ours.tell(valley(ours.ask()))
    assert (valley(ours.centre) < 1e-9).all()


def test_evolution_keeps_to_the_cube_and_drops_its_worst_runs():
    search = Evolution(np.array([[0.1, 0.5], [0.9, 0.5]]), 0.05, np.random.default_rng(0))
    for _ in range(30):
        points = search.ask()
        assert ((points >= 0) & (points <= 1)).all()
        search.tell(-np.abs(points[..., 0] - 0.4) + (points[..., 1] - 0.5) ** 2)
    assert search.best_first()[:1].centre.tolist() == [pytest.approx([1, 0.5], abs=0.02)]


@pytest.mark.parametrize("cheap", [[0, 1, 0, 0], [1, 1, 0, 1, 1]])
def test_a_descent_keeps_the_costly_axes_still_while_it_tries_the_cheap_ones(cheap):
    cheap, rng, tried = np.array(cheap, bool), np.random.default_rng(0), []
    matrix, truth = rng.standard_normal((12, len(cheap))), np.linspace(0.3, 0.6, len(cheap))

    def residuals(x):
        tried.append(x)
        return matrix @ (x - truth)

    end, _ = descend(residuals, np.full(len(cheap), 0.8), Descent((0.3, 0.05), 12), rng, cheap=cheap)
    np.testing.assert_allclose(end, truth, atol=1e-3)
    changes = 1 + np.diff(np.array(tried)[:, ~cheap], axis=0).any(axis=1).sum()
    assert len(tried) == 12 * (len(cheap) + 1) and changes <= 12 * ((~cheap).sum() + 1)
