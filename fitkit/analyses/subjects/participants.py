"""Each participant's row of the table, and their curves under every model.

The curves are written straight as SVG paths, because there may be thousands.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fitkit.analyses.subjects.ranking import chance_of, has_learned, in_order, standings
from fitkit.analyses.subjects.record import SubjectsRecord, parameter_column
from fitkit.arrays import Array
from fitkit.report import tables
from fitkit.report.one_person import MOST_DIMENSIONS, dimensions_of, strips_of
from fitkit.report.wording import estimate

MOST_TRIALS = 200_000  # in a study whose page shows every trial
LEVELS = 40  # of height in a strip of trials
DOT = "h0"
# A shape for each dimension, so that colour is never needed.
MARKS = (
    "m-2-2h4v4h-4z",
    "m0-2l2 4h-4z",
    "m-2-2l4 4m0-4l-4 4",
    "m-2 0h4m-2-2v4",
    "m0-2l2 2-2 2-2-2z",
    "m0 2l2-4h-4z",
)
MOST_POINTS = 40  # longer curves are averaged over several blocks
SIDE, TOP = 200, 50  # a curve's width and height, in the units of its SVG
NOTES = {"degenerate filter": "rough likelihood", "failed": "a fit failed"}


class Curves(NamedTuple):
    """One participant's in one condition under one model, as paths."""

    condition: str
    blocks: str  # the label of the axis
    errors: str
    predicted: str
    views: list[str]
    attention: list[str]


def _path(values: Array, mark: str = "", apart: bool = False) -> str:
    """From 0 at the bottom to 1 at the top: a line, or else a `mark` at each point.

    With `apart`, the last point is not joined to the rest.
    """
    step = SIDE / len(values)
    points = [
        f"{round((i + 0.5) * step)} {round(TOP - TOP * y)}" for i, y in enumerate(values.tolist()) if y == y
    ]
    if mark or len(points) < 2:
        return "".join(f"M{point}{mark or DOT}" for point in points)
    return f"M{' '.join(points[:-1])}h0M{points[-1]}h0" if apart else f"M{' '.join(points)}"


def _steps(values: Array) -> str:
    """A level for each trial, one unit wide, with a gap where there is none."""
    levels = np.round(LEVELS * (1 - values)).tolist()
    pieces = []
    for t, (before, y) in enumerate(pairwise([np.nan, *levels])):
        if y == y:
            pieces.append((f"V{y:.0f}" if before == before else f"M{t} {y:.0f}") + "h1")
    return "".join(pieces)


def _every_trial(fits: SubjectsRecord) -> dict[str, list[dict[str, Any]]]:
    """By participant, each condition under their best learning model. A very large study has none."""
    table = fits.table[fits.table["model"].isin(fits.trials["model"].unique())].dropna(subset="bic")
    best = table.sort_values("bic", kind="stable").drop_duplicates("subject")[["subject", "model"]]
    trials, found = in_order(fits).merge(best), dict[str, list[dict[str, Any]]]()
    for (subject, condition), own in (
        trials.groupby(["subject", "condition"]) if len(trials) <= MOST_TRIALS else ()
    ):
        strips = [
            (x.title, f"{_steps(np.nan_to_num(x.person))}V{LEVELS}H0", _steps(x.model))
            for x in strips_of(own, dimensions_of(fits.trials))
        ]
        task = {"condition": condition, "model": own["model"].iloc[0], "trials": len(own), "strips": strips}
        found.setdefault(str(subject), []).append(task)
    return found


def _curves(fits: SubjectsRecord) -> dict[tuple[str, str], list[Curves]]:
    """By participant and model. Test trials make one last point."""
    trials, keys = fits.trials, ["subject", "model", "condition"]
    dimensions = dimensions_of(fits.trials)[:MOST_DIMENSIONS]
    looks = [
        [x for name in dimensions if (x := f"{kind}_{name}") in trials]
        for kind in ("block_share", "attention")
    ]
    block = trials["block_number"].astype(float)
    last = block.groupby([trials[key] for key in keys]).transform("max").fillna(0)
    step = ((block - 1) // np.ceil(last / MOST_POINTS)).fillna(np.inf)
    table = trials.assign(
        step=step, last=last, error=1 - trials["correct"], predicted=1 - trials["p_correct"]
    )
    means = table.groupby([*keys, "step"])[["last", "error", "predicted", *looks[0], *looks[1]]].mean()
    values, steps = means.to_numpy(float), means.index.get_level_values("step").to_numpy()
    result: dict[tuple[str, str], list[Curves]] = {}
    each: Any = means.groupby(keys, sort=False).indices
    for (subject, model, condition), rows in each.items():
        (blocks, *_), errors, predicted, *shares = values[rows].T
        tested = bool(np.isinf(steps[rows[-1]]))
        label = " and ".join([f"Blocks 1 to {blocks:.0f}"] * bool(blocks) + ["test trials"] * tested)
        views = [_path(x, mark) for x, mark in zip(shares[: len(looks[0])], MARKS, strict=False)]
        attention = [_path(x, apart=tested) for x in shares[len(looks[0]) :]]
        own = Curves(condition, label, _path(errors, DOT), _path(predicted, apart=tested), views, attention)
        result.setdefault((subject, model), []).append(own)
    return result


def participants(fits: SubjectsRecord, free: dict[str, list[str]]) -> Iterator[dict[Any, Any]]:
    """Each one's standing, with their fits from the best down. `free` names each model's parameters."""
    curves, rows = _curves(fits), dict[str, list[dict[Any, Any]]]()
    chance, dimensions = chance_of(fits), len(dimensions_of(fits.trials))
    baseline, every_trial = fits.baseline, _every_trial(fits)
    for row in fits.table.sort_values("bic", kind="stable").to_dict("records"):
        bounded = str(row.get("at_bound")).split("; ")
        values = {name: row.get(parameter_column(name), np.nan) for name in free.get(row["model"], ())}
        row["estimates"] = ", ".join(
            f"{name} {estimate(x)}{tables.MARKS['untrusted'] * (name in bounded)}"
            for name, x in values.items()
            if x == x
        )
        row["curves"] = curves.get((row["subject"], row["model"]), [])
        rows.setdefault(row["subject"], []).append(row)
    for person in standings(fits).assign(learned=has_learned).reset_index().to_dict("records"):
        own = rows[person["subject"]]
        flags = dict.fromkeys(flag for row in own for flag in row["flags"].split("; ") if flag)
        drawn: list[Curves] = next((row["curves"] for row in own if row["curves"]), [])
        for row in own:
            if row["model"] == baseline and chance:
                level, even = (f"M0 {TOP - TOP * y:.0f}H{SIDE}" for y in (1 - chance, 1 / dimensions))
                row["curves"] = [
                    x._replace(predicted=level, attention=[even] * len(x.attention)) for x in drawn
                ]
        best = person["best"] if isinstance(person["best"], str) else None
        if best and best == baseline and person["learned"]:
            flags["learned, but no model suits them"] = None
        yield person | {
            "best": best,
            "fits": own,
            "tasks": every_trial.get(person["subject"], []),
            "notes": "; ".join(NOTES.get(x, x) for x in flags),
        }
