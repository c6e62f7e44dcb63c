"""A fit's evaluations as an Optuna study, for Optuna's plots and dashboard."""

import math

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.fitting.about import Range


def study_of(fit: FitRecord, storage: str | None) -> optuna.Study:
    history, ranges = fit.history, fit.ranges
    distributions = {name: _distribution(ranges[name]) for name in history.params}
    trials = [
        create_trial(
            state=TrialState.COMPLETE if sse < math.inf else TrialState.FAIL,
            value=sse if sse < math.inf else None,
            params={x: min(max(own[i], ranges[x].low), ranges[x].high) for x, own in history.params.items()},
            distributions=distributions,
            user_attrs={"learners": history.learners[i]},
        )
        for i, sse in enumerate(history.sse)
    ]
    name = f"{fit.model} on {fit.data.name} ({fit.hash[:12]})"
    study = optuna.create_study(storage=storage, study_name=name, load_if_exists=True)
    study.add_trials(trials[len(study.trials) :])
    return study


def _distribution(x: Range) -> BaseDistribution:
    return (
        IntDistribution(round(x.low), round(x.high), x.log)
        if x.integer
        else FloatDistribution(x.low, x.high, x.log)
    )
