"""Where people looked: from a table of fixations, from the rows of each trial, or from a column an area."""

import numpy as np

from fitkit.data.cells import words
from fitkit.drafting.draft import Draft, Question
from fitkit.drafting.names import ELSEWHERE, VIEWING, hint, mentions, named
from fitkit.drafting.reading import Reading
from fitkit.drafting.values import MANY, Values
from fitkit.errors import listed


def choose_viewing(reading: Reading) -> None:
    draft, looks, values = reading.draft, reading.sources.looks, reading.values
    dimensions = list(draft.study().stimuli.dimensions)
    columns = [
        x for x in reading.free() if mentions(x, VIEWING) and x not in dimensions and values[x].numeric
    ]
    conventional = [f"view_{name}" for name in dimensions]
    fixation_columns = _fixation_columns(reading, dimensions)
    if looks:
        draft.set("viewing.files", looks.files, "a row for each fixation")
        keys = {x: named(looks.values.headers, x) for x in ("subject", "condition", "block", "trial")}
        roles = {role: found[0] for role, found in keys.items() if found}
        _read_fixations(looks.values, looks.values.headers, roles, dimensions, draft)
    elif reading.uncombined and fixation_columns:
        draft.set("viewing.files", reading.sources.main.files, "its rows are fixations")
        _read_fixations(reading.uncombined, fixation_columns, {}, dimensions, draft)
    elif dimensions and len(columns) >= len(dimensions):
        _map_areas(conventional if set(conventional) <= set(columns) else columns, dimensions, draft)


def _fixation_columns(reading: Reading, dimensions: list[str]) -> list[str]:
    """The columns in which a trial's rows differ, if those rows are looks and not the trial's screens."""
    rows = reading.uncombined
    if not rows:
        return []
    differing = [x for x in rows.headers if x not in reading.values.headers]
    names_areas = any(set(dimensions) & set(rows[x].values) for x in differing)
    uneven = np.bincount(rows[reading.roles["trial"]].stretch).std() > 0.5
    return differing if named(differing, "area") or names_areas or uneven else []


def _read_fixations(
    values: Values, headers: list[str], roles: dict[str, str], dimensions: list[str], draft: Draft
) -> None:
    columns = [values[x] for x in headers]
    plausible = {
        "area": [x.header for x in columns if 1 < len(x.values) <= MANY and not x.numeric],
        "duration": [x.header for x in columns if x.numeric and len(x.values) > MANY and not x.counts],
    }
    found = {
        x: named(headers, x) or named(plausible[x], x, 0.5) or plausible[x] or ["..."] for x in plausible
    }
    guess = {role: candidates[0] for role, candidates in found.items()}
    if not all(hint(header, role) for role, header in guess.items()):
        text = "Which columns give each fixation's area and duration?"
        guess = draft.ask(Question("viewing.columns", text, guess, values.choices(headers), tuple(guess)))
    draft.set("viewing.columns", roles | guess)
    if guess["area"] in headers:
        areas = values[guess["area"]].values
        ignored = [name for name in areas if mentions(name, ELSEWHERE)]
        if ignored:
            draft.set("viewing.ignore", ignored, "areas that show no dimension", sure=False)
        _map_areas([name for name in areas if name not in ignored][:30], dimensions, draft)


def _map_areas(areas: list[str], dimensions: list[str], draft: Draft) -> None:
    def names(area: str, dimension: str) -> bool:
        return f" {' '.join(words(dimension))} " in f" {' '.join(words(area))} "

    found = [(area, dimension) for area in areas for dimension in dimensions if names(area, dimension)]
    if dimensions and sorted(dimension for _, dimension in found) == sorted(dimensions):
        draft.set("viewing.areas", dict(found), "their names say so")
        return
    text = (
        f"Which dimension ({listed(dimensions)}) did each area show? If that differed between people, "
        "name their column as [viewing] by, and give the areas for each of its values."
    )
    choices = {x: x for x in dimensions} | {"none of them": ""}
    answer = draft.ask(Question("viewing.areas", text, dict.fromkeys(areas, "..."), choices, tuple(areas)))
    draft.set("viewing.areas", {area: dimension for area, dimension in answer.items() if dimension})
    if "" in answer.values() and "viewing.files" in draft.settings:
        ignored = [area for area, dimension in answer.items() if not dimension]
        draft.set("viewing.ignore", [*draft.study().viewing.ignore, *ignored], "areas that show no dimension")
