"""Small plots of people beside a model, as the paths of SVG.

A benchmark's page has thousands, which would take matplotlib many minutes. Those of one experiment differ
only in the model's path, so the page draws the rest once.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

from fitkit.analyses.benchmark.record import Column
from fitkit.analyses.group.figures.curves import MOST_PANELS
from fitkit.analyses.group.figures.legend import BARS
from fitkit.analyses.group.figures.misses import SERIES, series_title
from fitkit.arrays import Array
from fitkit.style import short

WIDTH, MARGIN = 240, 10  # pixels
CURVE, ROW, LETTER = 110, 14, 8.4  # the height of a curve and of a named row, and the width of a capital
MOST_ROWS = 40  # beyond which items are drawn in their order, without names


@dataclass(frozen=True, eq=False)
class Sketch:
    """One series of an experiment's points: a curve, or else a row for each item. All are proportions."""

    title: str
    points: pd.DataFrame
    top: float  # the end of the scale

    @cached_property
    def counted(self) -> bool:
        """Whether it runs over numbers, such as blocks, so that a line may join its points."""
        return not isinstance(self.points["at"].iloc[0], str)

    @cached_property
    def names(self) -> list[str]:
        """Of the rows. A curve has none."""
        named = not self.counted and len(self.points) <= MOST_ROWS
        return [short(x, 14, 1) for x in self.points["at"]] if named else []

    @cached_property
    def left(self) -> float:
        return MARGIN + LETTER * max(map(cell_len, self.names), default=2)

    @cached_property
    def bottom(self) -> float:
        return MARGIN + (ROW * len(self.names) or CURVE)

    @property
    def size(self) -> tuple[float, float]:
        return WIDTH, self.bottom + 18

    @cached_property
    def _along(self) -> Array:
        return self.points["at"].to_numpy(float) if self.counted else np.arange(len(self.points)) + 1.0

    def _places(self, values: Array) -> Iterable[tuple[float, float]]:
        share, width = np.clip(values / self.top, 0, 1), WIDTH - MARGIN - self.left
        if self.names:
            return zip(self.left + width * share, MARGIN + ROW * (self._along - 0.5), strict=True)
        along = (self._along - self._along.min()) / (np.ptp(self._along) or 1)
        return zip(self.left + 4 + (width - 4) * along, self.bottom - CURVE * share, strict=True)

    @property
    def rules(self) -> str:
        """At 0, half way and the end of the scale."""
        if self.names:
            return "".join(
                f"M{x:.0f} {MARGIN}V{self.bottom}" for x in np.linspace(self.left, WIDTH - MARGIN, 3)
            )
        return "".join(
            f"M{self.left:.0f} {y:.0f}H{WIDTH - MARGIN}" for y in np.linspace(MARGIN, self.bottom, 3)
        )

    @property
    def labels(self) -> list[tuple[float, float, str, str]]:
        """Each one's place, anchor and text."""
        scale = [f"{x:g}".removeprefix("0") or "0" for x in (0, self.top / 2, self.top)]
        right, below = WIDTH - MARGIN, self.bottom + 14
        if self.names:
            rows = [(self.left - 7, MARGIN + ROW * (i + 0.8), "end", x) for i, x in enumerate(self.names)]
            across = np.linspace(self.left, right, 3)
            return rows + [(x, below, "middle", text) for x, text in zip(across, scale, strict=True)]
        up = np.linspace(self.bottom, MARGIN, 3) + 4
        return [
            *((self.left - 4, y, "end", text) for y, text in zip(up, scale, strict=True)),
            (self.left, below, "start", f"{self._along.min():g}"),
            ((self.left + right) / 2, below, "middle", self.points["by"].iloc[0]),
            (right + 3, below, "end", f"{self._along.max():g}"),
        ]

    @property
    def people(self) -> str:
        """Dots, if the ends of lines are round."""
        return "".join(f"M{x:.1f} {y:.1f}h0" for x, y in self._places(self.points["observed"].to_numpy()))

    @property
    def bars(self) -> str:
        observed, se = (self.points[x].to_numpy(float) for x in ("observed", "se"))
        ends = zip(self._places(observed - BARS * se), self._places(observed + BARS * se), se, strict=True)
        return "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*a, *b) for a, b, error in ends if error > 0)

    def model(self, predicted: Array) -> str:
        """A line, or a diamond for each item. `predicted` has a value for all of the experiment's points."""
        places = [f"{x:.1f} {y:.1f}" for x, y in self._places(predicted[self.points.index])]
        if self.counted and len(places) > 1:
            return "M" + " ".join(places)
        return "".join(f"M{place}m-4 0l4-4 4 4-4 4z" for place in places)


def sketches_of(column: Column, predictions: Iterable[Array]) -> list[Sketch]:
    """The series of one part share a scale, which has room for every model."""
    points = column.points
    highest = np.max([points["observed"].to_numpy(), *predictions], axis=0)
    tops = pd.Series(np.ceil(5 * highest) / 5).clip(0.2, 1).groupby(points["part"]).max().to_dict()
    several = (points.groupby("part")["measure"].nunique() > 1).to_dict()
    each: Any = points.groupby(SERIES, sort=False)
    return [
        Sketch(
            series_title(column.labels, part, condition, measure, several[part])
            + " (not fitted)" * (part not in column.fitted),
            own,
            tops[part],
        )
        for (part, condition, measure), own in each
    ][: 2 * MOST_PANELS]
