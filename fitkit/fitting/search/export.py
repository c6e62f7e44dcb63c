"""A fit's evaluations as an Optuna study, for Optuna's plots and dashboard."""

from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial


def study_of(record: dict[str, Any], storage: str | None) -> optuna.Study:
    history, ranges = record["history"], record["ranges"]
    distributions = {name: _distribution(**ranges[name]) for name in history["params"]}
    trials = [
        create_trial(
            state=TrialState.FAIL if sse == "inf" else TrialState.COMPLETE,
            value=None if sse == "inf" else sse,
            params={
                x: min(max(own[i], ranges[x]["low"]), ranges[x]["high"])
                for x, own in history["params"].items()
            },
            distributions=distributions,
            user_attrs={"learners": history["learners"][i]},
        )
        for i, sse in enumerate(history["sse"])
    ]
    name = f"{record['model']} on {record['data']['name']} ({record['hash'][:12]})"
    study = optuna.create_study(storage=storage, study_name=name, load_if_exists=True)
    study.add_trials(trials[len(study.trials) :])
    return study


def _distribution(low: float, high: float, log: bool, integer: bool, meaning: str) -> BaseDistribution:
    return IntDistribution(round(low), round(high), log) if integer else FloatDistribution(low, high, log)
