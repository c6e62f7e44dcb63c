"""Fits in order of the SSE expected on a replication, each with its verdict."""

from collections.abc import Collection, Mapping, Sequence
from itertools import permutations, product

import numpy as np

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.problem import Problem
from fitkit.analyses.group.record import ComparisonRecord, Standing
from fitkit.analyses.group.searching.nesting import contains
from fitkit.analyses.group.tables import stacked
from fitkit.analyses.group.uncertainty.adequacy import misfit_table, relative_misfits
from fitkit.analyses.group.uncertainty.linear import LinearRefits, linear_refits
from fitkit.analyses.group.uncertainty.sampling import Sampling, sampling_of
from fitkit.arrays import Array, jackknife_error
from fitkit.fitting.verdict import Verdict, for_choosing, verdict_on
from fitkit.runs.workers import Workers

ROUNDING = 1e-9  # of an SSE: models without randomness have no Monte Carlo error, but sums are not exact


def standings(refits: Sequence[LinearRefits], nested: Collection[tuple[str, str]] = ()) -> list[Standing]:
    """The models in order of the SSE expected on a replication, each set against the first.

    `nested` has the pairs in which the first model contains the second.
    """
    refits, rows = sorted(refits, key=lambda x: x.priced.expected_sse), []
    sampling, best = refits[0].sampling, refits[0].priced
    predicted = np.array([_predicted(x.fit, sampling) for x in refits])
    # (samples, models): how each one's expected SSE would vary, leaving out what is the same for all. Its fit
    # takes up half of the optimism.
    luck = 2 * sampling.noise @ predicted.T + np.transpose([x.optimism.sum(axis=1) / 2 for x in refits])
    for i, refit in enumerate(refits):
        fit, low, high = refit.priced, np.nan, np.nan
        difference = fit.expected_sse - best.expected_sse
        if i:
            # The interval must hold whichever of their equally good ends the two searches had come to.
            ends, widening = [], for_choosing(luck, i)
            own, rival = (_equally_good(x, predicted.shape[1]) for x in (fit, best))
            for (sse, shift), (best_sse, best_shift) in product(own, rival):
                moved = shift - best_shift
                se = np.hypot(
                    (luck[:, i] - luck[:, 0] + 2 * sampling.noise @ moved).std(), _monte_carlo(best, fit)
                )
                margin = sampling.critical(predicted[i] - predicted[0] + moved) * widening * se
                gap = difference + sse - best_sse
                is_nested = (best.model, fit.model) in nested
                ends += [gap - (below_a_square(gap, margin) if is_nested else margin), gap + margin]
            low, high = np.min(ends), np.max(ends)
        verdict = _verdict(best, fit, difference - low)
        low, high = low - fit.convergence_gap, high + best.convergence_gap
        rows.append(Standing.of(fit, low, high, verdict, relative_misfits(refit)))
    return rows


def below_a_square(gap: Array | float, margin: Array | float) -> Array:
    """The lower margin of a gap between nested models.

    Such a gap is a squared distance, so its sampling error shrinks with it, and is steady only for its root.
    """
    return np.asarray(margin - margin**2 / np.maximum(4 * gap, 2 * margin).clip(1e-300))


def _equally_good(fit: FitRecord, size: int) -> list[tuple[float, Array]]:
    """How the SSE and the residuals differ at each end that agrees with the fit, itself included."""
    return [
        (0, np.zeros(size)),
        *((end.sse_shift, end.shift) for end in fit.other_ends if end.shift is not None),
    ]


def _verdict(best: FitRecord, other: FitRecord, margin: float) -> Verdict:
    if other is best:
        return "best"
    error = max(_monte_carlo(best, other), ROUNDING * best.sse)
    return verdict_on(other.expected_sse - best.expected_sse, margin, error, other.convergence_gap)


def _monte_carlo(one: FitRecord, other: FitRecord) -> float:
    """Two fits are scored on the same cohorts, so the error of their difference is paired."""
    return jackknife_error(other.jackknife - one.jackknife)


def _predicted(fit: FitRecord, sampling: Sampling) -> Array:
    return sampling.observed.weighted(fit.learners.parts)


def ranked(fitted: Mapping[Problem, FitRecord], workers: Workers) -> tuple[ComparisonRecord, Sampling | str]:
    """The fits, priced and ranked; and the sampling error, or the reason that it is unknown."""
    problems = sorted(fitted, key=lambda problem: fitted[problem].sse)
    fits, sampling = [fitted[problem] for problem in problems], sampling_of(problems[0].observed)
    if isinstance(sampling, str):
        # A saved fit may have intervals from when the figures had standard errors.
        return ranked_by_sse(
            [x.model_copy(update={"intervals": {}, "trades": {}, "moves": None}) for x in fits], sampling
        ), sampling
    refits = linear_refits(problems, fits, sampling, workers)
    tested = problems if problems[0].observed.experiment.design.tested else []  # where its errors are known
    nested = [(x.space.label, y.space.label) for x, y in permutations(tested, 2) if contains(x, y)]
    record = ComparisonRecord(
        fits=[x.priced for x in refits],
        standings=standings(refits, nested),
        sampling=sampling.record,
        refits={"misfit": stacked({x.fit.model: misfit_table(x) for x in refits})},
    )
    return record, sampling


def ranked_by_sse(fits: Sequence[FitRecord], why: str) -> ComparisonRecord:
    """For fits whose sampling error is unknown, and for the reason given."""
    fits = sorted((fit.model_copy(update={"penalty": None}) for fit in fits), key=lambda fit: fit.sse)
    rows = [Standing.of(fit, np.nan, np.nan, _verdict(fits[0], fit, np.nan)) for fit in fits]
    return ComparisonRecord(fits=fits, standings=rows, sampling=why)
