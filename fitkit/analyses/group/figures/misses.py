"""Where the best model misses the people, in words and in a figure. It serves any part of the misfit."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fitkit.analyses.group.figures.curves import MOST_PANELS, has, points_of, whole_ticks
from fitkit.analyses.group.figures.legend import BARS, draw_model, draw_people, key_of, statistics_of
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_tables import point_table
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.errors import in_words
from fitkit.measures.names import AxisNames
from fitkit.measures.parts import PARTS
from fitkit.report.panels import Key, panels
from fitkit.style import INK, Figure, short

SHOWN, MOST_NAMED = 4, 32  # series in the figure, and places that are named along an axis
SLIGHT = 0.01  # a gap so small that it is no miss, even where people do not vary at all
SERIES = ["part", "condition", "measure"]
WITH_OWN_FIGURE = "error", "viewing", "looking", "individuals", "coupling", "transfer", "patterns"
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
        worst = among.iloc[[int(among["gap"].abs().argmax())]]
        (x,) = worst.to_dict("records")
        error = "" if pd.isna(x["se"]) else f"\u00a0±\u00a0{BARS * x['se']:.2f}"
        values = f"{x['predicted']:.2f} for the model, against {x['observed']:.2f}{error}"
        widest = f"The widest gap is at {_places(worst)}: {values}."
        if outside.empty:
            return "No point is clearly outside its error bar. " * bool(error) + widest
        sides = {"high": outside[outside["gap"] > 0], "low": outside[outside["gap"] < 0]}
        ways = [f"too {way} at {_places(own)}" for way, own in sides.items() if len(own)]
        return f"The model is {', and '.join(ways)}. {widest}"


def _places(points: pd.DataFrame) -> str:
    """Such as 'blocks 2 and 5 to 9', or a count if that would be long."""
    by, step = points["by"].iloc[0], 10 if points["by"].iloc[0] == "percentile" else 1
    runs: list[list[Any]] = []
    for at in points["at"]:
        if runs and not isinstance(at, str) and at == runs[-1][-1] + step:
            runs[-1].append(at)
        else:
            runs.append([at])
    noun = by if len(points) == 1 else "stimuli" if by == "stimulus" else f"{by}s"
    form = "{}th" if by == "percentile" else "{}"
    words = [
        y
        for x in runs
        for y in (map(form.format, x) if len(x) < 3 else [f"{form} to {form}".format(x[0], x[-1])])
    ]
    if len(words) > 4:
        return f"{len(points)} {noun}"
    return f"the {in_words(words)} {noun}" if by == "percentile" else f"{noun} {in_words(words)}"


def series_title(labels: AxisNames, part: str, condition: str, measure: str, several: bool) -> str:
    what = {
        "error": "Errors",
        "viewing": f"Viewing of {labels.with_role(condition, measure.removeprefix('view_'))}",
        "looking": "Dimensions looked at",
        "individuals": f"{statistics_of(labels).get(measure)}, by individual,",
        "transfer": f"Test choices of {measure.removeprefix('p_')}",
    }.get(part, PARTS[part].title.capitalize() + f" ({measure})" * (several or " " in measure))
    return f"{what} in {condition}" if len(labels.conditions) > 1 else what.removesuffix(",")


def other_parts(fit: FitRecord) -> list[str]:
    """Those that have no figure of their own."""
    return [part for part in fit.parts if part not in WITH_OWN_FIGURE and has(fit, part)]


def _all_series(fit: FitRecord, parts: Sequence[str]) -> dict[tuple[str, ...], Miss]:
    points = point_table(fit, parts).assign(gap=lambda x: x["predicted"] - x["observed"])
    if len(fit.labels.categories) == 2:  # the choices of one category mirror those of the other
        points = points[
            (points["part"] != "transfer") | (points["measure"] == f"p_{min(fit.labels.categories)}")
        ]
    points = points.assign(outside=points["gap"].abs() > (BARS * points["se"]).clip(SLIGHT).fillna(np.inf))
    several = (points.groupby("part")["measure"].nunique() > 1).to_dict()
    each: Any = points.groupby(SERIES, sort=False)
    return {(x, y, z): Miss(series_title(fit.labels, x, y, z, several[x]), own) for (x, y, z), own in each}


def worst_misses(comparison: ComparisonRecord) -> list[Miss]:
    """Those in a part and condition that is beyond sampling error come first, and then those that pass their
    error bars by the most."""
    best, cells = comparison.best_first[0], comparison.refits.get("misfit")
    flagged = () if cells is None else cells[cells["beyond"] & (cells["model"] == best.model)].itertuples()
    beyond, ranked = {(x.part, x.condition) for x in flagged}, []
    for (part, condition, _), miss in _all_series(best, list(best.weights)).items():
        gaps, weight = miss.points["gap"].abs(), best.weights[part]
        if part in ("coupling", "patterns"):  # which are no curves, and have sections of their own
            continue
        excess = weight * np.square((gaps - BARS * miss.points["se"])[miss.points["outside"]]).sum()
        miss = miss._replace(beyond=(part, condition) in beyond)
        ranked.append(((miss.beyond and excess > 0, excess, weight * np.square(gaps).sum()), miss))
    return [miss for _, miss in sorted(ranked, key=lambda x: x[0], reverse=True)[:SHOWN]]


def _panel(axes: Axes, points: pd.DataFrame, models: Sequence[pd.DataFrame]) -> None:
    """Places that are whole numbers make a curve, and any others are set side by side."""
    curve = all(isinstance(at, int | np.integer) for at in points["at"])
    x = points["at"].to_numpy(int) if curve else np.arange(len(points))
    observed, outside = points["observed"].to_numpy(), points["outside"].to_numpy()
    draw_people(axes, x, observed, points["se"].to_numpy(), int(np.ceil(max(observed.max(), 1))))
    for rank, own in enumerate(models):
        if curve:
            draw_model(axes, x, own["predicted"].to_numpy(), rank)
        else:
            beside = x + (rank + 1) * min(0.2, 0.6 / len(models))
            draw_model(axes, beside, own["predicted"].to_numpy(), rank, linestyle="none", markevery=1)
    if len(models) == 1:
        axes.plot(x[outside], observed[outside], **RING, clip_on=False)  # type: ignore[arg-type]
    whole_ticks(axes)
    named = not curve and len(x) <= MOST_NAMED
    if named:
        names = [short(str(at), 16, 1) for at in points["at"]]
        slant = 45 if len(x) <= 16 else 90
        turned: dict[str, Any] = {"rotation": slant, "ha": "right", "va": "center", "rotation_mode": "anchor"}
        axes.set_xticks(x, names, size=7, **turned if len(x) * (1 + max(map(len, names))) > 48 else {})
        axes.tick_params(axis="x", pad=4)
    elif not curve:
        axes.set_xticks([])
    if points["by"].iloc[0] == "percentile":
        axes.set_xticks(range(10, 100, 20))
    if not named:
        axes.set_xlabel(str(points["by"].iloc[0]).capitalize())
    axes.set_ylim(bottom=0)


def _figure(series: Sequence[Miss], key: Key) -> tuple[Figure, list[Axes]]:
    names = [
        len(at) for x in series if len(x.points) <= MOST_NAMED for at in x.points["at"] if isinstance(at, str)
    ]
    bottom = max(0.42, 0.22 + 0.055 * min(max(names, default=0), 16))
    titles = [x.title for x in series]
    return panels(
        titles,
        2,
        1.35,
        key=key,
        up="Proportion" + " or number" * any(x.part == "looking" for x in series),
        share=False,
        left=0.5,
        bottom=bottom,
    )


def misses(comparison: ComparisonRecord) -> Figure | None:
    best, worst = comparison.best_first[0], worst_misses(comparison)
    if not worst:
        return None
    ringed = [("Missed by more than the error bar", RING)] * any(x.points["outside"].any() for x in worst)
    figure, grid = _figure(worst, [*key_of([best]), *ringed])
    for miss, axes in zip(worst, grid, strict=True):
        _panel(axes, miss.points, [miss.points])
    figure.numbers = pd.concat([miss.points for miss in worst])
    return figure


def measures(fits: Sequence[FitRecord]) -> Figure | None:
    """Every part that has no figure of its own."""
    if not (parts := other_parts(fits[0])):
        return None
    each: list[Mapping[tuple[str, ...], Miss]] = [_all_series(fit, parts) for fit in fits]
    if not (keys := list(each[0])[:MOST_PANELS]):
        return None
    figure, grid = _figure([each[0][key] for key in keys], key_of(fits))
    for key, axes in zip(keys, grid, strict=True):
        _panel(axes, each[0][key].points, [own[key].points for own in each])
    figure.numbers = points_of(fits, *parts)
    return figure
