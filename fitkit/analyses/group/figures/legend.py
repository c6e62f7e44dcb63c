"""The key of a figure that sets models beside people, and the people's marks."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.arrays import Array
from fitkit.measures.names import AxisNames
from fitkit.measures.statistics import TRIALS_RUN, late_name, ratio_name
from fitkit.report.names import Names, name_of, names_of, people_of
from fitkit.report.panels import Key
from fitkit.style import PEOPLE, line, mark

BARS = 2  # standard errors on each side of the people's value


def key_of(fits: Sequence[FitRecord], people: str | None = None, **marks: Any) -> Key:
    """`people` follows their name. By default it tells of their error bars."""
    if people is None:
        people = f", ± {BARS} standard errors" * bool(fits[0].people.se)
    models = [(name_of(x.model, x.about).in_key, line(i) | mark(i) | marks) for i, x in enumerate(fits)]
    return [(people_of(fits[0].data).capitalize() + people, PEOPLE), *models]


def draw_people(axes: Axes, x: Array, values: Array, se: Array | None, most: int = 1) -> None:
    """The bars end at 0 and at the `most` that there can be."""
    if se is not None and np.isfinite(se).any():
        ends = np.clip([values - BARS * se, values + BARS * se, np.nan * se], 0, most)
        axes.plot(np.repeat(x, 3), ends.T.ravel(), color="#7d8791", linewidth=0.6, zorder=5)
    axes.plot(x, values, **PEOPLE, clip_on=False)


def draw_model(axes: Axes, x: Array, values: Array, rank: int, **more: Any) -> None:
    """A line with a few shapes along it, each model's in other places."""
    step = max(len(x) // 4, 1)
    style: dict[str, Any] = {"markevery": (rank % step, step), **line(rank), **mark(rank), **more}
    axes.plot(x, values, **style)


def statistics_of(labels: AxisNames) -> dict[str, str]:
    """Each per-person statistic in plain words."""
    names = labels.dimensions
    plain = {TRIALS_RUN: "Share of the trials run"} | {late_name(x): f"Late viewing of {x}" for x in names}
    for a, b, _ in labels.pairs:
        plain[ratio_name(names[a], names[b])] = f"Late viewing of {names[a]} rather than {names[b]}"
    return {name: plain.get(name, title) for name, title in labels.titles.items()}


def names_in(fits: Iterable[FitRecord]) -> Names:
    return names_of({fit.model: fit.about for fit in fits})
