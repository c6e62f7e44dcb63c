"""A fit's parameters as the report lists them."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.contract.parameter import Parameter
from fitkit.errors import listed
from fitkit.fitting.space import at_bound
from fitkit.report.wording import estimate

UNKNOWN = "not determined"


class Estimate(NamedTuple):
    name: str
    meaning: str
    value: str
    free: bool = False
    bound: str = ""  # words for the end of the range at which it lies, if it does
    interval: str = ""
    trades: str = ""

    @property
    def untrusted(self) -> bool:
        return bool(self.bound) or self.interval == UNKNOWN


def estimates_of(fit: FitRecord, refits: pd.DataFrame | None) -> Iterator[Estimate]:
    """The free parameters first, with any intervals from refits in place of those from slopes."""
    intervals = dict(fit.intervals)
    for row in () if refits is None else refits[refits["model"] == fit.model].to_dict("records"):
        intervals[row["parameter"]] = None if pd.isna(row["low"]) else (row["low"], row["high"])
    for name in fit.free:
        value, ends, p = fit.params[name], intervals.get(name), Parameter(name, **dict(fit.ranges[name]))
        bound, span = "", f"{estimate(p.low)} to {estimate(p.high)}"
        if not p.low <= value <= p.high:
            bound = "the value that gives a simpler model"
        elif at_bound(p, value):
            bound = f"at the {'upper' if p.position(value) > 0.5 else 'lower'} bound ({span})"
        unknown = name in intervals and not ends
        interval = "\u00a0to ".join(map(estimate, ends)) if ends else UNKNOWN if unknown else ""
        trades = f"trades with {listed(others, 3)}" if unknown and (others := fit.trades.get(name)) else ""
        yield Estimate(name, p.meaning, estimate(value), True, bound, interval, trades)
    yield from (
        Estimate(x, fit.ranges[x].meaning, estimate(y)) for x, y in fit.params.items() if x not in fit.free
    )
    yield from (Estimate(name, "a setting", choice) for name, choice in fit.settings.items())
