"""Whether an experiment can tell models apart: simulate from each model, and fit them all to the result."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from fitkit.analyses.group.searching.plan import SearchPlan
from fitkit.analyses.recovery.problem import RecoveryRoute
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.analyses.recovery.true_values import Truth, stated_values
from fitkit.errors import FitError, counted
from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.fitting.space import Space
from fitkit.simulation.trials import check_count
from fitkit.version import VERSION

FEWEST = 4  # pairs for a correlation


def recover_by(route: RecoveryRoute, source: str, at: str, truth: Truth) -> RecoveryRecord:
    for size in route.sizes:
        check_count(route.simulator.experiment, size)
    stated, (count, work) = stated_values(route.spaces, truth), route.cost()
    route.workers.announce(f"Making up to {counted(count, 'fit')} to simulated people", work)
    fits, values, effects = [], [], []
    for space in route.spaces:
        for size in route.sizes:
            for number, (true, contenders) in enumerate(route.contests(space, size, stated[space.label]), 1):
                where = {"n": size, "true_model": space.label, route.unit: number}
                fits += [where | {"model": x.model, **x.scores, "verdict": x.verdict} for x in contenders]
                effects += [where | test for x in contenders for test in x.effects]
                found = next((x.params for x in contenders if x.model == space.label), {})
                names = [p.name for p in space.free if p.name in found]
                values += [where | {"parameter": x, "true": true[x], "recovered": found[x]} for x in names]
    if not fits:
        raise FitError("No model could be fitted to the simulated data.")
    return RecoveryRecord(
        source=source,
        models=[space.label for space in route.spaces],
        fits=pd.DataFrame(fits),
        values=pd.DataFrame(values),
        parameters=_accuracy(pd.DataFrame(values), route.spaces),
        at=at,
        stated=stated,
        parts=route.parts,
        view_precision=route.precision,
        ranges={space.label: {p.name: Range.of(p) for p in space.free} for space in route.spaces},
        version=VERSION,
        about={space.label: AboutModel.of(space.model) for space in route.spaces},
        data=AboutData.of(route.simulator.experiment.dataset),
        route=route.simulator.options.route,
        effects=pd.DataFrame(effects) if effects else None,
        cut_short=_cut_short(route),
    )


def _cut_short(route: RecoveryRoute) -> bool:
    """Only a group's search has a least budget. For single people, any that was set may be too small."""
    if problems := getattr(route, "problems", None):
        return any(SearchPlan.of(problem).cut_short for problem in problems)
    return bool(route.simulator.options.budget)


def _accuracy(values: pd.DataFrame, spaces: Sequence[Space]) -> pd.DataFrame:
    rows, parameters = [], {space.label: space.parameters for space in spaces}
    groups = values.groupby(["n", "true_model", "parameter"], sort=False) if len(values) else ()
    for (n, model, name), group in groups:
        true = group["true"]
        recovered = group["recovered"]
        position = parameters[str(model)][str(name)].position
        miss, varied = recovered.map(position) - true.map(position), min(true.nunique(), recovered.nunique())
        r = (
            scipy.stats.spearmanr(true, recovered).statistic
            if varied > 1 and len(group) >= FEWEST
            else np.nan
        )
        rows.append(
            (
                n,
                model,
                name,
                true.median(),
                recovered.median(),
                r,
                miss.mean(),
                np.sqrt(np.square(miss).mean()),
            )
        )
    columns = ["n", "true_model", "parameter", "true", "recovered", "correlation", "bias", "error"]
    return pd.DataFrame(rows, columns=columns)
