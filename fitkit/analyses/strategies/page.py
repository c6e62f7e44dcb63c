"""The report of people's strategies.

Each person's answers are written straight as SVG, since there are many.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fitkit.analyses.strategies import shown, words
from fitkit.analyses.strategies.figures import FIGURES, radii
from fitkit.analyses.strategies.record import TABLES, StrategiesRecord
from fitkit.arrays import Array
from fitkit.fitting.verdict import ALPHA, SURE
from fitkit.report.output import Contents, Report
from fitkit.report.wording import p_value, to_within
from fitkit.style import colour

SIDE = 200  # of a sketch, in the units of its SVG
MARKS = "h0", "m-3-3l6 6m0-6l-6 6"  # a dot for the first category, and a cross for the second


def _sketches(record: StrategiesRecord) -> Iterator[dict[str, Any]]:
    low, high = record.extent

    def placed(points: Array) -> list[str]:
        x, y = np.rint(SIDE * (points - low) / (high - low)).T
        return [f"{a:.0f} {SIDE - b:.0f}" for a, b in zip(x, y, strict=True)]

    for fit, row in zip(record.fits, record.rows, strict=True):
        outline = " ".join(placed(fit.bound.outline(10 * np.abs([low, high]).max())))
        sketch = {"outline": outline and f"M{outline}", "weight": fit.weights.max()}
        if not record.stimuli_repeat:
            each = (placed(fit.stimuli[fit.answers == i]) for i in (0, 1))
            marks = ["".join(f"M{x}{mark}" for x in own) for own, mark in zip(each, MARKS, strict=True)]
            yield row | sketch | {"marks": marks}
            continue
        stimuli, counts, shares = fit.tallies
        pies = list(zip(placed(stimuli), SIDE * radii(counts), shares, strict=True))
        discs, slices = "".join(_slice(x, r, 1) for x, r, _ in pies), "".join(_slice(*x) for x in pies)
        yield row | sketch | {"marks": (discs, slices)}


def _slice(centre: str, radius: float, share: float) -> str:
    """A path for this share of a disc, clockwise from its top."""
    r, angle = f"{radius:.1f}", 2 * np.pi * share
    if share == 1:
        return f"M{centre}m0-{r}a{r} {r} 0 1 1-.01 0z"
    end = f"{radius * np.sin(angle):.1f} {radius * (1 - np.cos(angle)):.1f}"
    return f"M{centre}v-{r}a{r} {r} 0 {int(share > 0.5)} 1 {end}z" if share else ""


def _contents(record: StrategiesRecord) -> Contents:
    people: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for sketch in _sketches(record):
        people.setdefault((sketch["subject"], sketch["condition"]), []).append(sketch)
    facts = {
        "record": record,
        "words": words,
        "defined": {"counts": shown.counts(record.counts)},
        "people": people,
        "ends": [
            [to_within(*x) for x in zip(end, record.steps, strict=True)]
            for end in record.typed(record.extent)
        ],
        "side": SIDE,
        "colours": [colour(0), colour(1)],
        "sure": SURE,
        "alpha": ALPHA,
        "p_value": p_value,
    }
    return Contents(words.opening(record, {}), {}, facts, record.tables, {"strategies": record.table})


REPORT = Report(
    Path(__file__).with_name("templates") / "strategies.html",
    _contents,
    FIGURES,
    "strategies_",
    TABLES,
    ["strategies"],
)
