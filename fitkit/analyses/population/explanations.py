"""Whether people differ with a predictor at all, and which parameter could explain it alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from fitkit.analyses.population.differences import p_of_difference
from fitkit.analyses.population.formulas import Predictor
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.profile import Interval, profile
from fitkit.analyses.population.quantities import Combination, Quantity
from fitkit.analyses.population.store import Point
from fitkit.analyses.population.surface import Surface
from fitkit.fitting.verdict import ALPHA
from fitkit.runs.record import Number, Record

# The model's share of the false alarms in a joint test. The plain test of errors has the rest, so that little
# is missed even where people break the model.
MODELS_SHARE = 0.1


class Hypothesis(Record):
    """That a predictor acts on just one parameter, its carrier, or on none. Others still act on them all."""

    point: Point | None  # its best population, if that was found
    p: Number = np.nan  # without a carrier: the model's test of any difference


def hypothesis(predictor: Predictor, carrier: int | None, surface: Surface) -> Hypothesis:
    surface = _under(predictor, carrier, surface)
    held = np.setdiff1d(surface.problem.distribution.estimated, surface.places)
    best = surface.climb(surface.problem.distribution.without(held, surface.top))
    if best is None or carrier is not None:
        return Hypothesis(point=best)
    effects, rng = surface.problem.effects_of(predictor), surface.problem.people[0].rng("signs")
    return Hypothesis(point=best, p=p_of_difference(surface.at(best.vector), list(effects.values()), rng))


def sizes(
    predictor: Predictor, carrier: int, best: Point, known: Sequence[Point], surface: Surface
) -> list[Interval]:
    """How large each contrast must be in the carrier.

    That may be quite different at the other end of a ridge, so the farthest `known` population is tried too.
    """
    own, first_effect = (
        replace(_under(predictor, carrier, surface), top=best.vector),
        surface.problem.distribution.log_sds.stop,
    )
    farthest = max(known, key=lambda x: np.linalg.norm((x.vector - best.vector)[: len(surface.problem.free)]))
    other = own.climb(np.r_[farthest.vector[:first_effect], best.vector[first_effect:]])
    others, terms = [other] if other else [], map(predictor.terms_of, predictor.contrasts)
    return [profile(own, Quantity.of(surface.problem, Combination((carrier,)), *x), others) for x in terms]


def _under(predictor: Predictor, carrier: int | None, surface: Surface) -> Surface:
    held = [x for j, places in surface.problem.effects_of(predictor).items() if j != carrier for x in places]
    return replace(surface, places=np.setdiff1d(surface.places, held))


def joint_test(problem: PopulationProblem, predictor: Predictor, null: Hypothesis | None) -> Sequence[float]:
    """Its p, by Bonferroni's weighted rule, and those of errors and of the model.

    Between different tasks errors may differ anyway, so only the model's test is fair. It also stands alone
    where errors in training are unknown, or are not what is fitted.
    """
    p_model, p_errors = null.p if null else np.nan, problem.behaviour.p[predictor.name]
    if (
        predictor.name in problem.behaviour.of_tasks
        or problem.options.tests_only
        or problem.behaviour.contrasts.empty
    ):
        return p_model, np.nan, p_model
    return np.minimum(np.fmin(p_errors / (1 - MODELS_SHARE), p_model / MODELS_SHARE), 1), p_errors, p_model


def ruled_out(
    problem: PopulationProblem, predictor: Predictor, points: Mapping[int, Point | None]
) -> set[int]:
    """Those that do worse than the best of them, or than every parameter together.

    Each of those two likelihood-ratio tests has half of the 5%.
    """
    counts, found = {j: len(x) for j, x in problem.effects_of(predictor).items()}, set()
    carriers = {j: x for j, x in points.items() if x}
    for j, point in carriers.items():
        best, others = max(carriers.values(), key=lambda x: x.height), sum(counts.values()) - counts[j]
        change = {"height": point.height - best.height, "errors": point.errors - best.errors}
        tests = (point.model_copy(update=change), counts[j]), (point, others)
        if any(freedom and -2 * x.at_most > chdtri(freedom, ALPHA / 2) for x, freedom in tests):
            found.add(j)
    return found
