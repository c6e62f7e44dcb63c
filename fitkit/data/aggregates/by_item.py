"""A paper's figures by stimulus: choice proportions, errors by item or by trial, and ratings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.aggregates.figure_tables import (
    LABELS,
    VALUES,
    a_row_for_each_response,
    a_row_for_each_value,
    text_of,
)
from fitkit.data.aggregates.sampling import standard_errors
from fitkit.data.aggregates.stretches import stretches
from fitkit.data.cells import match
from fitkit.data.dataset import ItemFigures, Terms
from fitkit.data.design.course import Course
from fitkit.data.design.items import Items
from fitkit.data.design.phases import optional_counts
from fitkit.data.study import Study
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table
from fitkit.errors import InputError, listed, unknown

ROUNDING = 0.03  # by which an item's printed proportions may miss a sum of 1


def read_by_item(
    table: Table, study: Study, items: Items, conditions: Sequence[str], courses: Sequence[Course]
) -> dict[str, ItemFigures]:
    """By part. `table` has its own headers, and `courses` go with the conditions."""
    responses, _ = _responses(items, study)
    table, kind, value = a_row_for_each_value(a_row_for_each_response(table, responses), study)
    labels = _labels(table, kind, items, responses, conditions)
    condition = pd.Index(conditions).get_indexer(pd.Index(labels["condition"]))
    spans = np.zeros((len(table), 2), int)
    for c, name in enumerate(conditions):
        own = (condition == c) & (kind != "rating")
        spans[own] = stretches(table.take(own), kind[own] == "observed", courses[c], items.phases_of(name))

    own_courses = [courses[c] for c in condition.tolist()]
    terms, shown = _terms_and_times(table, study, items, labels, kind, spans, own_courses)
    _check_single_trials(table, labels, spans, own_courses)

    people = optional_counts(table, "n")
    if len(conditions) == 1 and study.sample.participants:
        people[np.isnan(people)] = study.sample.participants
    scale = np.where(kind == "errors", shown, 1)
    table.refuse(value > scale, "which is more than the times that the item is shown.", "errors")
    answers = optional_counts(table, "observations")
    figures = pd.DataFrame(
        {
            "value": np.where(kind == "accuracy", 1 - value, value / scale),
            "n": people,
            "shown": shown,
            "answers": np.where(np.isnan(answers), people * shown, answers),
            "se": standard_errors(table, [*VALUES, ""], people, scale),
        }
    )
    by_trial = labels["trial"].ne("") & (labels["item"].eq("") | (np.diff(spans)[:, 0] == 1))
    part = np.select(
        [kind == "observed", kind == "rating", by_trial],
        ["choices", "ratings", "trial_errors"],
        "item_errors",
    )
    places = labels[["condition", "item", "response"]].assign(part=part, first=spans[:, 0], end=spans[:, 1])
    table.refuse(places.duplicated(keep=False).to_numpy(), "the same figure twice. Remove the copy.")
    figures["set"] = places.groupby(["part", "condition", "item", "first", "end"], sort=False).ngroup()
    _check_sums(table, figures.where(places["part"] == "choices"), len(responses))
    return {
        name: _of_part(part == name, labels, figures, terms, condition, spans)
        for name in dict.fromkeys(part.tolist())
    }


def _terms_and_times(
    table: Table,
    study: Study,
    items: Items,
    labels: pd.DataFrame,
    kind: Array,
    spans: Array,
    courses: Sequence[Course],
) -> tuple[pd.DataFrame, Array]:
    """The kinds of trial behind all the figures, and how often one person had those of each figure."""
    responses, counts_as = _responses(items, study)
    copy, names = text_of(items.table, study.pooled.by or ""), items.names
    has_category = items.listed.sequences.category >= 0
    terms = []
    shown = np.ones(len(table))
    copies = np.zeros(len(table), int)
    for i in np.flatnonzero(kind != "rating").tolist():
        item, response = labels["item"].iloc[i], labels["response"].iloc[i]
        times = _times_shown(items, courses[i], *spans[i])
        rows = np.flatnonzero((times > 0) & ((names == item) | (item == "")))
        chosen = counts_as[rows] == responses.index(response) if response else None
        terms.append(_terms(table.take(np.array([i])), items, rows, chosen).assign(figure=i))
        copies[i] = len(set(copy[rows]))
        scored = rows if response else rows[has_category[rows]]
        shown[i] = times[scored].sum()
    in_fewer_copies = (copies > 0) & (copies < copies.max())
    if in_fewer_copies.any():
        table.flag(
            "item-in-some-copies",
            f"the design has this item for only some values of {study.pooled.by}. Check its spelling there.",
            in_fewer_copies,
        )
    if not terms:
        return pd.DataFrame(columns=["figure", "stimulus", "category"]), shown
    return pd.concat(terms), shown


def _of_part(
    own: Array,
    labels: pd.DataFrame,
    figures: pd.DataFrame,
    terms: pd.DataFrame,
    condition: Array,
    spans: Array,
) -> ItemFigures:
    used = [x for x in labels if x == "condition" or labels[x][own].ne("").any()]
    terms = terms[own[terms["figure"].to_numpy(int)]]
    figure = terms["figure"].to_numpy(int)
    return ItemFigures(
        labels.loc[own, used].reset_index(drop=True),
        figures[own].reset_index(drop=True),
        Terms(
            own.cumsum()[figure] - 1,
            condition[figure],
            spans[figure, 0],
            spans[figure, 1],
            terms["stimulus"].to_numpy(int),
            terms["category"].to_numpy(int),
            terms.drop(columns=["figure", "stimulus", "category"]).to_numpy(bool),
        ),
    )


def _responses(items: Items, study: Study) -> tuple[list[str], Array]:
    """The responses that figures can name, and which one each category is on each row of the design."""
    categories, pooled, design = items.listed.categories, study.pooled, items.table

    def renamed(names: dict[str, str]) -> list[str]:
        found = match(names, categories).tolist()
        for name, k in zip(names, found, strict=True):
            if k < 0:
                raise InputError(f"[pooled] responses: {unknown('category', name, categories)}")
        given = dict(zip(found, names.values(), strict=True))
        return [given.get(k, name) for k, name in enumerate(categories)]

    tables = {x: y for x, y in pooled.responses.items() if isinstance(y, dict)}
    group = np.zeros(len(design), int)
    if pooled.by and tables:
        group = design.labels(pooled.by).index_in(list(tables))
        design.refuse(group < 0, f"but [pooled] responses has only {listed(tables)}.", pooled.by)
    else:
        tables = {"": {x: str(y) for x, y in pooled.responses.items()}}
    names = Labels.of(np.array([renamed(x) for x in tables.values()], object).ravel())
    return names.names, names.codes.reshape(len(tables), -1)[group]


def _labels(
    table: Table, kind: Array, items: Items, responses: list[str], conditions: Sequence[str]
) -> pd.DataFrame:
    """With names spelt as in the design."""
    labels = pd.DataFrame({x: text_of(table, x) for x in LABELS}, dtype=object)
    labels["condition"] = labels["condition"] if "condition" in table else conditions[0]
    chosen = np.isin(kind, ["observed", "rating"])
    labels.loc[~chosen, "response"] = ""
    table.refuse(
        chosen & (labels["response"] == "").to_numpy(),
        f"say whose proportion this is, in a column response. Choose from: {listed(responses, 30)}.",
    )
    # A rating is of whatever people were asked about, which need not be a stimulus.
    for header, known, own in (
        ("response", responses, chosen),
        ("item", [*dict.fromkeys(items.names)], kind != "rating"),
    ):
        given = np.flatnonzero(own & (labels[header] != "").to_numpy())
        found = match(labels[header].iloc[given], known)
        for i in given[found < 0][:1]:
            table.refuse(np.arange(len(table)) == i, unknown(header, labels[header].iloc[i], known))
        labels.loc[given.tolist(), header] = np.array(known, object)[found]
    return labels


def _times_shown(items: Items, course: Course, first: int, end: int) -> Array:
    """How often one learner meets each row of the design in these trials, on average over shuffles."""
    run_sizes = np.bincount(course.run)
    in_stretch = np.bincount(course.run[first:end], minlength=len(run_sizes))
    inside = in_stretch[course.run] / run_sizes[course.run]  # each trial's chance of falling there
    pool, probability = items.phases.pool, items.phases.probability
    draws = np.bincount(pool[course.row[course.drawn]], inside[course.drawn], minlength=len(pool))
    fixed = np.bincount(course.row[~course.drawn], inside[~course.drawn], minlength=len(pool))
    return np.asarray(fixed + np.where(pool >= 0, draws[pool] * probability, 0))


def _terms(figure: Table, items: Items, rows: Array, chosen: Array | None) -> pd.DataFrame:
    """The kinds of trial behind one figure, each with the answers that count: the chosen, or the wrong."""
    design, here = items.listed.sequences, np.ones(1, bool)
    figure.refuse(
        here & (not len(rows)),
        "which the design does not show then. Say when it was, in a column phase, block or trial; without "
        "one, choices are from the last phase and errors from training.",
        "item" if "item" in figure else None,
    )
    if chosen is None:
        rows = rows[design.category[rows] >= 0]
        figure.refuse(here & (not len(rows)), "the design gives no category, so no answer is an error.")
        chosen = design.category[rows, None] != np.arange(len(items.listed.categories))
    terms = pd.DataFrame(chosen).assign(stimulus=design.stimulus[rows], category=design.category[rows])
    terms = terms.drop_duplicates()
    figure.refuse(
        here & terms.duplicated(["stimulus", "category"]).any(),
        "the design has one stimulus twice in this item, with its responses pooled in different ways.",
    )
    return terms


def _check_single_trials(table: Table, labels: pd.DataFrame, spans: Array, courses: Sequence[Course]) -> None:
    """A table that gives the one item of each trial describes a fixed order, so the design must have it."""
    single = (np.diff(spans)[:, 0] == 1) & (labels["item"] != "").to_numpy()
    single &= (labels.groupby(["condition", spans[:, 0]])["item"].transform("nunique") == 1).to_numpy()
    for i in np.flatnonzero(single).tolist():
        course, t = courses[i], spans[i, 0]
        single[i] = course.drawn[t] or len(np.unique(course.row[course.run == course.run[t]])) > 1
    table.refuse(
        single,
        "this gives the item of a single trial, but the design shuffles it. If everyone had the same order, "
        'name the table that lists it: [design] order = "...".',
    )


def _check_sums(table: Table, choices: pd.DataFrame, responses: int) -> None:
    total, count = (choices.groupby("set")["value"].transform(x).to_numpy() for x in ("sum", "size"))
    wrong = (total > 1 + ROUNDING) | ((count == responses) & (total < 1 - ROUNDING))
    first = wrong & (choices["set"] == choices["set"].iloc[wrong.argmax()]).to_numpy()
    message = f"one item's proportions sum to {total[wrong.argmax()]:.3g}"
    table.refuse(first & (total > 1), f"{message}, which is more than 1.")
    if wrong.any():
        table.flag(
            "proportions-below-one",
            f"{message}, but a model's always sum to 1. Rescale them if some trials had no answer.",
            first,
        )
