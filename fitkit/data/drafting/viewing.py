"""Guesses about where people looked."""

from fitkit.data.cells import words
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.names import ELSEWHERE, VIEWING, hint, mentions, named
from fitkit.data.drafting.rows import Rows
from fitkit.data.drafting.values import MANY, Values, runs
from fitkit.errors import listed


def guess_viewing(rows: Rows, dimensions: list[str], uncombined: Values | None) -> None:
    """From a table of fixations, from rows that were combined into trials, or from a column for each area."""
    draft, looks = rows.draft, rows.sources.looks
    columns = [
        x
        for x in rows.values.headers
        if mentions(x, VIEWING) and x not in dimensions and rows.values[x].numeric
    ]
    if looks:
        values = Values(looks.table, None)
        draft.set("viewing", "files", looks.files, "a row for each fixation")
        roles = {
            x: found[0]
            for x in ("subject", "condition", "block", "trial")
            if (found := named(values.headers, x))
        }
        _guess_fixations(values, values.headers, roles, dimensions, draft)
    elif uncombined and (differing := _fixation_columns(rows, uncombined, dimensions)):
        draft.set("viewing", "files", rows.sources.main.files, "its rows are fixations")
        _guess_fixations(uncombined, differing, {}, dimensions, draft)
    elif dimensions and all(f"view_{name}" in rows.values.table for name in dimensions):
        draft.set("viewing", "areas", {f"view_{name}": name for name in dimensions})
    elif columns:
        _map_areas(columns, dimensions, draft)
    else:
        draft.guesses.append("There are no viewing times, so only choices will be fitted.")


def _fixation_columns(rows: Rows, uncombined: Values, dimensions: list[str]) -> list[str]:
    """The columns in which a trial's rows differ, if those rows are looks and not the trial's screens."""
    differing = [x for x in uncombined.headers if x not in rows.values.headers]
    names_areas = any(set(dimensions) & set(uncombined[x].values) for x in differing)
    uneven = runs(uncombined[rows.roles["trial"]]).std() > 0.5
    return differing if named(differing, "area") or names_areas or uneven else []


def _guess_fixations(
    values: Values, headers: list[str], roles: dict[str, str], dimensions: list[str], draft: Draft
) -> None:
    plausible = {
        "area": [x for x in headers if 1 < len(values[x].values) <= MANY and not values[x].numeric],
        "duration": [
            x for x in headers if values[x].numeric and len(values[x].values) > MANY and not values[x].counts
        ],
    }
    for role, candidates in plausible.items():
        if (
            found := named(headers, role)
            or named(candidates, role, 0.5)
            or candidates * (len(candidates) == 1)
        ):
            roles[role] = found[0]
    if not roles.keys() >= plausible.keys():
        example = roles | {role: "..." for role in plausible if role not in roles}
        return draft.ask(
            "viewing", "columns", example, "Which columns give each fixation's area and duration?", headers
        )
    sure = all(hint(roles[role], role) for role in plausible)
    draft.set("viewing", "columns", roles, "" if sure else "they alone could be those", sure=sure)
    if not sure and (kinds := [x for x in plausible["area"] if x not in roles.values()]):
        question = f"Is every row's {roles['duration']} a viewing time? If not, which rows count?"
        draft.ask("viewing", "keep", {kinds[0]: "..."}, question, kinds)
    areas = values[roles["area"]].values
    if ignored := [name for name in areas if mentions(name, ELSEWHERE)]:
        draft.set("viewing", "ignore", ignored, "areas that show no dimension", sure=False)
    return _map_areas([name for name in areas if name not in ignored][:30], dimensions, draft)


def _map_areas(areas: list[str], dimensions: list[str], draft: Draft) -> None:
    def names(area: str, dimension: str) -> bool:
        return f" {' '.join(words(dimension))} " in f" {' '.join(words(area))} "

    found = [(area, dimension) for area in areas for dimension in dimensions if names(area, dimension)]
    if dimensions and sorted(dimension for _, dimension in found) == sorted(dimensions):
        draft.set("viewing", "areas", dict(found), "their names say so")
    else:
        question = (
            f"Which dimension ({listed(dimensions)}) did each area show? If that differed between people, "
            'add by = "a column", and give the areas for each of its values.'
        )
        draft.ask("viewing", "areas", dict.fromkeys(areas, "..."), question)
