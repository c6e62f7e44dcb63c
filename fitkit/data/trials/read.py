"""A table with one row a trial."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import match
from fitkit.data.checks.criterion import check_criterion
from fitkit.data.checks.expectations import check_reading
from fitkit.data.checks.gaps import check_gaps
from fitkit.data.checks.lookalikes import check_strays
from fitkit.data.checks.pooling import check_pooling
from fitkit.data.checks.unanswered import check_unanswered
from fitkit.data.dataset import Behaviour, Dataset, Sequences
from fitkit.data.limits import check_limit
from fitkit.data.pictures import pictures_in
from fitkit.data.roles import by_role
from fitkit.data.study import Study
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table
from fitkit.data.trials.blocks import read_blocks
from fitkit.data.trials.categories import read_categories
from fitkit.data.trials.ordering import trial_order
from fitkit.data.trials.responses import (
    check_accuracy_column,
    read_responses,
    with_categories,
    without_unscored_answers,
)
from fitkit.data.trials.roster import check_interleaving, check_strays_among_learners, read_roster
from fitkit.data.trials.stimuli import check_two_valued, own_dimensions, read_stimuli, with_dimensions
from fitkit.data.trials.traits import GLANCE, read_traits
from fitkit.data.trials.viewing import read_viewing
from fitkit.errors import InputError, listed


def read_sequences(name: str, table: Table, study: Study, folder: Path) -> tuple[Dataset, Table, Array]:
    """What people were shown; the table in trial order; and where each of its rows stood before."""
    table, names, declared = with_dimensions(table, study, folder)
    table = with_categories(table, study)
    roster = read_roster(table, study)
    check_interleaving(table, study, roster)
    check_strays_among_learners(table, study, roster)
    category, test = read_categories(table, study)
    order = trial_order(table, study, roster.learner, test)
    table, learner, test, codes = table.take(order), roster.learner[order], test[order], category.codes[order]
    untaught = np.bincount(learner, weights=~test)[learner] == 0
    table.refuse(
        untaught,
        "this subject has only test trials in this condition. Give tests their training's condition.",
    )

    # The stated categories come first, and the rest in order of appearance. A code of -1 stays -1.
    appearance = pd.unique(codes[codes >= 0])
    stated = match(category.names, study.stimuli.categories)[appearance]
    appearance = appearance[
        np.argsort(np.where(stated < 0, len(study.stimuli.categories), stated), kind="stable")
    ]
    codes = np.append(np.argsort(appearance), -1)[codes]
    categories = tuple(category.names[i] for i in appearance)
    table, lacking = own_dimensions(table, names, declared, roster.condition[learner])
    if lacking is not None and not study.simulated:
        table.notes.append(
            f"{table.name}: a dimension that is blank throughout a condition is one that its stimuli lack: "
            f"{listed(f'{names[d]} in {roster.conditions[c]}' for c, d in np.argwhere(lacking))}."
        )
    dimensions, stimuli, stimulus = read_stimuli(table, names, declared)
    if not (study.simulated or pictures_in(table)):  # the design that it came from has had this warning
        check_two_valued(table, dimensions, study.stimuli)
        _check_strays(table, study, names, ~test)
    most = pd.Series(stimulus).groupby(learner).nunique().max()
    check_limit("distinct stimuli for one learner", most, table.name, "Check the subject and the dimensions.")
    block = read_blocks(table, study, learner, roster.person[learner], test, stimulus)
    check_gaps(table, study, learner, ~test)
    sequences = Sequences(learner, block, np.arange(len(table)), stimulus, codes)
    shown = Dataset(
        name,
        study,
        dimensions,
        stimuli,
        categories,
        roster.conditions,
        sequences,
        roster.condition,
        roster.subjects,
        cues=declared.cues_among(names),
        lacking=lacking,
    )
    return shown, table, order


def _check_strays(table: Table, study: Study, dimensions: Sequence[str], training: Array) -> None:
    condition = table.role("condition", study.columns)
    if condition:
        check_strays(table, condition, table.labels(condition), np.ones(len(table), bool))
    for header in (table.required("category", study.columns), *dimensions):
        if len(pd.unique(table.cells(header)[:GLANCE])) < GLANCE / 10:  # measurements are all rare
            check_strays(table, header, table.labels(header), training)


def read_trials(name: str, table: Table, study: Study, folder: Path) -> Dataset:
    shown, table, order = read_sequences(name, table, study, folder)
    if np.ptp(shown.sequences.stimulus[shown.sequences.block >= 0]) == 0:
        raise InputError(
            f"{table.name}: every training trial has the same stimulus. Check [stimuli] dimensions."
        )
    table = without_unscored_answers(table, study, shown.sequences.block >= 0)
    wrong, response = read_responses(table, study, Labels(shown.sequences.category, list(shown.categories)))
    check_accuracy_column(table, study, shown.sequences, wrong)
    check_unanswered(replace(shown, behaviour=Behaviour(wrong, response, None)), table)
    viewing, area = read_viewing(table, study, shown.dimension_names, folder) or (None, None)
    traits = read_traits(table, study, shown.subjects, shown.sequences.learner)
    data = replace(shown, behaviour=Behaviour(wrong, response, viewing, area), traits=traits)
    data = replace(by_role(data, table.notes), labels=labels_of(table, study, order))
    check_reading(data, table)
    check_pooling(data, table)
    check_criterion(data, table)
    return data


def labels_of(table: Table, study: Study, order: Array) -> pd.DataFrame:
    """Each trial's session, block and number as the table gives them, indexed by its place there."""
    headers = {role: table.role(role, study.columns) for role in ("session", "block", "trial")}
    given = {role: header for role, header in headers.items() if header}
    unused = [
        header for header in table.headers.values() if table.key(header) not in map(table.key, given.values())
    ]
    frame = table.without(unused).to_frame().rename(columns=table.key)
    return pd.DataFrame({role: frame[table.key(x)].to_numpy() for role, x in given.items()}, index=order)
