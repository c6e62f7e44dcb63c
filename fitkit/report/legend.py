"""The legend of a figure that sets models beside people."""

from collections.abc import Sequence
from typing import Any

from matplotlib.lines import Line2D

from fitkit.records.fit import FitRecord
from fitkit.style import PEOPLE, Figure, line, short


def people_of(fit: FitRecord) -> str:
    return "simulated data" if fit.data.simulated else "people"


def add_legend(figure: Figure, fits: Sequence[FitRecord], people: bool = True, **marks: Any) -> None:
    handles = [Line2D([], [], **PEOPLE), *(Line2D([], [], **line(i) | marks) for i in range(len(fits)))]
    names = [people_of(fits[0]), *(short(fit.model, 34) for fit in fits)]
    columns = int(figure.get_figwidth() * 16 // (max(map(len, names)) + 7))
    rows = -(-len(names[not people :]) // max(columns, 1))
    figure.legend(
        handles[not people :],
        names[not people :],
        loc="outside upper center",
        ncols=-(-len(names[not people :]) // rows),
        columnspacing=1.4,
    )
