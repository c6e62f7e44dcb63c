"""Guesses about what people did: their keys, their viewing, and when they stopped."""

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, YES, match
from fitkit.data.dataset import Dataset
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.roles import LOOKS, NAMES, constant_within, find_roles, headers_of, mentions, words
from fitkit.data.drafting.sources import Group, Sources
from fitkit.data.table import Table
from fitkit.errors import counted, listed

VIEWING = r"view|viewing|dwell|gaze|look|looking|looktime|dwelltime|fixdur|aoi|roi"
ELSEWHERE = r"none|outside|other|background|blank|center|centre|cross|fixation|feedback|off|offscreen"
SHORTEST_CRITERION = 6  # trials


def guess_keys(table: Table, roles: dict[str, str], draft: Draft) -> None:
    if not roles.keys() >= {"response", "category"}:
        return
    pressed, category = table.labels(roles["response"]), table.labels(roles["category"])
    rows = pd.DataFrame({"key": pressed.text(), "category": category.text()})
    usable = ~pressed.among(MISSING) & ~category.among([""])
    right = table.labels(roles["correct"]).among(YES) if "correct" in roles else None
    if not (usable if right is None else usable & right).any():
        return
    same = pressed.index_in(category.names) == category.codes
    if same[usable if right is None else usable & right].mean() > (0 if right is None else 0.99):
        known = [name for name in pressed.names if match([name], category.names)[0] >= 0]
    else:
        known = _map_keys(
            table, roles, rows[usable if right is None else usable & right], right is not None, draft
        )
    if strays := [name for name in pressed.names if name not in known and name.casefold() not in MISSING]:
        draft.set("data", "missing", strays[:20], "responses that stand for no category", sure=False)


def _map_keys(
    table: Table, roles: dict[str, str], rows: pd.DataFrame, certain: bool, draft: Draft
) -> list[str]:
    """On correct trials a key shows its category. Without those, it is taken for the one it mostly met."""
    if not certain:
        rows = rows[rows["key"].isin(rows["key"].value_counts().index[: rows["category"].nunique()])]
    subject = roles.get("subject")
    between = constant_within(table, headers_of(table), subject) if subject else []
    between = [x for x in between if x != subject and 1 < len(table.labels(x).names) <= 8]
    between.sort(
        key=lambda x: (not mentions(x, r"keys?|map\w*|counterbal\w*|cb|hand"), len(table.labels(x).names))
    )
    counts = {
        by: rows.groupby([table.labels(by).text()[rows.index] if by else np.zeros(len(rows)), "key"])[
            "category"
        ]
        .value_counts()
        .unstack(fill_value=0)
        for by in [None, *between, *([subject] if certain and subject else [])]
    }
    agreement = {by: tally.max(axis=1).sum() / len(rows) for by, tally in counts.items()}
    by = next(by for by in counts if agreement[by] >= max(agreement.values()) - (0 if certain else 0.03))
    keys: dict[object, dict[str, str]] = {}
    for (group, key), label in counts[by].idxmax(axis=1).items():  # type: ignore[misc]
        keys.setdefault(group, {})[key] = str(label)  # type: ignore[has-type]
    reason = "from the correct trials" if certain else "the category that each key most often went with"
    draft.set("responses", "keys", keys if by else keys[0], reason, sure=certain and agreement[by] == 1)
    if by:
        draft.set("responses", "by", by, "the keys differ with this column")
    return list(rows["key"].unique())


def guess_viewing(table: Table, dimensions: list[str], sources: Sources, draft: Draft) -> None:
    if sources.looks:
        _guess_fixations(sources.looks, dimensions, draft)
        return
    columns = [
        header for header in headers_of(table) if mentions(header, VIEWING) and header not in dimensions
    ]
    if dimensions and all(f"view_{name}" in table for name in dimensions):
        draft.set("viewing", "areas", {f"view_{name}": name for name in dimensions})
    elif columns:
        _map_areas(columns, dimensions, draft)
    else:
        draft.guesses.append("There are no viewing times, so only choices will be fitted.")


def _guess_fixations(looks: Group, dimensions: list[str], draft: Draft) -> None:
    roles = find_roles(looks.table, {x: NAMES[x] for x in ("subject", "condition", "block", "trial")} | LOOKS)
    draft.set("viewing", "files", looks.files, "a row for each fixation")
    draft.set("viewing", "columns", roles)
    areas = [name for name in looks.table.labels(roles["area"]).names if name.casefold() not in MISSING]
    if ignored := [name for name in areas if mentions(name, ELSEWHERE)]:
        draft.set("viewing", "ignore", ignored, "areas that show no dimension", sure=False)
    _map_areas([name for name in areas if name not in ignored][:30], dimensions, draft)


def _map_areas(areas: list[str], dimensions: list[str], draft: Draft) -> None:
    def names(area: str, dimension: str) -> bool:
        return f" {' '.join(words(dimension))} " in f" {' '.join(words(area))} "

    found = [(area, dimension) for area in areas for dimension in dimensions if names(area, dimension)]
    if dimensions and sorted(dimension for _, dimension in found) == sorted(dimensions):
        draft.set("viewing", "areas", dict(found), "their names say so")
    else:
        reason = (
            f"give the dimension ({listed(dimensions)}) that each area showed. If that differed between "
            "people, "
            'add by = "a column", and give the areas for each of its values'
        )
        draft.suggest("viewing", "areas", dict.fromkeys(areas, "..."), reason)


def guess_criterion(data: Dataset, draft: Draft) -> None:
    """A run of correct trials, if it explains exactly where nearly everyone stopped."""
    if not data.behaviour:
        return
    rows = data.sequences
    training = rows.block >= 0
    lengths = np.bincount(rows.learner[training])
    early = lengths < pd.Series(lengths).groupby(data.condition).transform("max").to_numpy()
    if not early.any():
        return
    runs = [_runs(wrong) for wrong in np.split(data.behaviour.wrong[training] == 1, lengths.cumsum()[:-1])]
    final = np.array([run[-1] for run in runs])
    for window in np.unique(final[early & (final >= SHORTEST_CRITERION)])[:8].tolist():
        every = int(np.gcd.reduce(lengths[early & (final >= window)]))
        window -= window % every
        in_time = not any((run[every - 1 : -1 : every] >= window).any() for run in runs)
        if in_time and (met := (final[early] >= window).sum()) >= max(0.9 * early.sum(), 3):
            reason = f"{met} of the {early.sum()} early stops came after this many right in a row"
            draft.set("criterion", "window", window, reason, sure=False)
            draft.set("criterion", "every", every, "they all stopped at a multiple of this")
            return
    draft.doubts.append(
        f"{counted(int(early.sum()), 'learner')} had fewer trials than others, and no run of correct answers "
        "explains it. If a criterion stopped them, declare it under [criterion]."
    )


def _runs(wrong: Array) -> Array:
    """After each trial, the number since the last error."""
    trial = np.arange(1, len(wrong) + 1)
    since: Array = trial - np.maximum.accumulate(trial * wrong)
    return since
