"""Where the best model misses the people, in words and in a figure. It serves any part of the misfit."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fitkit.errors import counted
from fitkit.measures.parts import PARTS
from fitkit.records.fit import FitRecord
from fitkit.records.results import ComparisonRecord
from fitkit.records.tables import point_table
from fitkit.report.curves import MOST_PANELS, points_of, whole_ticks
from fitkit.report.legend import BARS, draw_model, draw_people, key_of
from fitkit.report.panels import Key, panels
from fitkit.style import INK, Figure, short

SHOWN = 4
SLIGHT = 0.01  # a gap so small that it is no miss, even where people do not vary at all
SERIES = ["part", "condition", "measure"]
WITH_OWN_FIGURE = "error", "viewing", "individuals", "transfer"
RING = {"color": INK, "marker": "o", "ms": 6.5, "mfc": "none", "mew": 0.7, "ls": "none", "zorder": 21}


class Miss(NamedTuple):
    """One series of a fit's `point_table`, such as a curve."""

    title: str
    points: pd.DataFrame
    beyond: bool = False  # whether its part and condition as a whole are beyond sampling error

    @property
    def part(self) -> str:
        return str(self.points["part"].iloc[0])

    @property
    def words(self) -> str:
        points, outside = self.points, self.points[self.points["outside"]]
        among = outside if len(outside) else points
        worst = among.iloc[int(among["gap"].abs().argmax())]
        place = (
            f"the {worst['at']}th percentile" if worst["by"] == "percentile" else "{by} {at}".format(**worst)
        )
        error = "" if pd.isna(worst["se"]) else f" ± {BARS * worst['se']:.2f}"
        widest = (
            f"The widest gap is at {place}, where the model gives {worst['predicted']:.2f} and the data "
            f"{worst['observed']:.2f}{error}."
        )
        if outside.empty:
            return "No point is clearly outside its error bar. " * bool(error) + widest
        high, low = int((outside["gap"] > 0).sum()), int((outside["gap"] < 0).sum())
        ways = [f"too {way} at {count}" for way, count in (("high", high), ("low", low)) if count]
        return f"The model is {' and '.join(ways)} of {counted(len(points), 'point')}. {widest}"


def _title(fit: FitRecord, part: str, condition: str, measure: str, several: bool) -> str:
    what = {
        "error": "Errors",
        "viewing": f"Viewing of {measure.removeprefix('view_')}",
        "individuals": f"Individuals: {fit.labels.titles.get(measure, measure)}",
        "transfer": f"Test choices of {measure.removeprefix('p_')}",
    }.get(part, PARTS[part].title.capitalize() + f" ({measure})" * several)
    return what + f" in {condition}" * (len(fit.labels.conditions) > 1)


def _all_series(fit: FitRecord, parts: Sequence[str]) -> dict[tuple[str, ...], Miss]:
    points = point_table(fit).eval("gap = predicted - observed")
    points = points[points["part"].isin(parts)]
    if len(fit.labels.categories) == 2:  # the choices of one category mirror those of the other
        points = points[
            (points["part"] != "transfer") | (points["measure"] == f"p_{min(fit.labels.categories)}")
        ]
    points = points.assign(outside=points["gap"].abs() > (BARS * points["se"]).clip(SLIGHT).fillna(np.inf))
    several = (points.groupby("part")["measure"].nunique() > 1).to_dict()
    each: Any = points.groupby(SERIES, sort=False)
    return {(x, y, z): Miss(_title(fit, x, y, z, several[x]), own) for (x, y, z), own in each}


def worst_misses(comparison: ComparisonRecord) -> list[Miss]:
    """Those in a part and condition that is beyond sampling error come first, and then those that pass their
    error bars by the most."""
    best, cells = comparison.best_first[0], comparison.refits.get("misfit")
    flagged = () if cells is None else cells[cells["beyond"] & (cells["model"] == best.model)].itertuples()
    beyond, ranked = {(x.part, x.condition) for x in flagged}, []
    for (part, condition, _), miss in _all_series(best, list(best.weights)).items():
        gaps, weight = miss.points["gap"].abs(), best.weights[part]
        excess = weight * np.square((gaps - BARS * miss.points["se"])[miss.points["outside"]]).sum()
        miss = miss._replace(beyond=(part, condition) in beyond)
        ranked.append(((miss.beyond and excess > 0, excess, weight * np.square(gaps).sum()), miss))
    return [miss for _, miss in sorted(ranked, key=lambda x: x[0], reverse=True)[:SHOWN]]


def _panel(axes: Axes, points: pd.DataFrame, models: Sequence[pd.DataFrame]) -> None:
    """Places that are whole numbers make a curve, and any others are set side by side."""
    curve = all(isinstance(at, int | np.integer) for at in points["at"])
    x = points["at"].to_numpy(int) if curve else np.arange(len(points))
    observed, outside = points["observed"].to_numpy(), points["outside"].to_numpy()
    draw_people(axes, x, observed, points["se"].to_numpy())
    for rank, own in enumerate(models):
        if curve:
            draw_model(axes, x, own["predicted"].to_numpy(), rank)
        else:
            beside = x + 0.4 * (rank + 1) / len(models)
            draw_model(axes, beside, own["predicted"].to_numpy(), rank, linestyle="none", markevery=1)
    if len(models) == 1:
        axes.plot(x[outside], observed[outside], **RING, clip_on=False)  # type: ignore[arg-type]
    whole_ticks(axes)
    named = not curve and len(x) <= 18
    if named:
        names = [short(str(at), 16, 1) for at in points["at"]]
        axes.set_xticks(x, names, rotation=40, ha="right", rotation_mode="anchor", size=7)
    elif not curve:
        axes.set_xticks([])
    if not named:
        axes.set_xlabel(str(points["by"].iloc[0]).capitalize(), labelpad=2)
    axes.set_ylim(bottom=0)


def _figure(series: Sequence[Miss], key: Key) -> tuple[Figure, list[Axes]]:
    names = [len(at) for x in series if len(x.points) <= 18 for at in x.points["at"] if isinstance(at, str)]
    bottom = max(0.42, 0.25 + 0.04 * min(max(names, default=0), 16))
    titles = [x.title for x in series]
    return panels(titles, 2, 1.35, key=key, up="Proportion", share=False, left=0.5, bottom=bottom)


def misses(comparison: ComparisonRecord) -> Figure:
    best, worst = comparison.best_first[0], worst_misses(comparison)
    ringed = [("Missed by more than the error bar", RING)] * any(x.points["outside"].any() for x in worst)
    figure, grid = _figure(worst, [*key_of([best]), *ringed])
    for miss, axes in zip(worst, grid, strict=True):
        _panel(axes, miss.points, [miss.points])
    figure.numbers = pd.concat([miss.points for miss in worst])
    return figure


def measures(fits: Sequence[FitRecord]) -> Figure | None:
    """Every part that has no figure of its own."""
    if not (parts := [part for part in fits[0].parts if part not in WITH_OWN_FIGURE]):
        return None
    each: list[Mapping[tuple[str, ...], Miss]] = [_all_series(fit, parts) for fit in fits]
    if not (keys := list(each[0])[:MOST_PANELS]):
        return None
    figure, grid = _figure([each[0][key] for key in keys], key_of(fits))
    for key, axes in zip(keys, grid, strict=True):
        _panel(axes, each[0][key].points, [own[key].points for own in each])
    figure.numbers = points_of(fits, *parts)
    return figure
