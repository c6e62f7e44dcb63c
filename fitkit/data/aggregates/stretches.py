"""The stretch of trials that a figure covers, from its phase, its blocks or its trials."""

import re
from collections.abc import Sequence

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import match, plain
from fitkit.data.design.course import Course
from fitkit.data.design.phases import Phase
from fitkit.data.tables.table import Table
from fitkit.errors import listed

STRETCH = "phase", "block", "trial"


def span(text: str) -> range | None:
    """The numbers that '7' or '5-8' stands for."""
    found = re.fullmatch(r"(\d{1,9})(?: ?(?:[-–—−]|to) ?(\d{1,9}))?", plain(text))
    if not found:
        return None
    first, last = int(found[1]), int(found[2] or found[1])
    return range(first, last + 1) if first <= last else None


def stretches(table: Table, of_choices: Array, course: Course, phases: Sequence[Phase]) -> Array:
    """(figures, 2): the first trial of each, counted from 0, and the one after its last.

    A block is counted within its phase, and a trial within its block or phase, unless all of them already
    lie there when counted from the start of the experiment.
    """
    training = np.flatnonzero(course.block >= 0)
    ends = np.tile([0, len(course.row)], (len(table), 1))
    said = np.zeros(len(table), bool)
    if "phase" in table:
        names = [phase.name for phase in phases]
        text = table.labels("phase").text()
        said = text != ""
        phase = match(text, names)
        table.refuse(said & (phase < 0), f"but the design's phases are {listed(names)}.", "phase")
        ends[said] = np.searchsorted(course.phase, phase[said, None] + [0, 1])
    starts = np.flatnonzero(np.diff(course.round, prepend=-1))
    rounds = np.column_stack([starts, [*starts[1:], len(course.row)]])
    blocks = rounds[course.block[starts] >= 0]
    trials = np.arange(len(course.row))[:, None] + [0, 1]
    for header, units in (("block", blocks), ("trial", trials)):
        if header not in table:
            continue
        given = table.labels(header).text() != ""
        if given.any():
            ends[given] = _narrowed(table.take(given), header, units, ends[given])
            said = said | given
    ends[~said] = training[0], training[-1] + 1
    ends[~said & of_choices] = np.searchsorted(course.phase, course.phase[-1]), len(course.row)
    return ends


def _narrowed(table: Table, header: str, units: Array, ends: Array) -> Array:
    """`units` has the ends of every block with feedback, or of every trial."""
    spans = [span(text) for text in table.labels(header).text()]
    table.refuse(
        np.array([not x or x.start < 1 for x in spans]),
        "but must be a number from 1 up, or a range such as 5-8. A spreadsheet may turn that into a date.",
        header,
    )
    first, last = np.array([(x[0] - 1, x[-1] - 1) for x in spans if x]).T
    low, high = np.searchsorted(units[:, 0], ends).T
    if ((first >= low) & (last < high)).all():
        if low.any() and (last + low < high).all():
            table.note(low > 0, f"{header}s are counted from the start of the experiment, and not afresh")
    else:
        outside = ((first < low) | (last >= high)) & (last + low >= high)
        beyond = outside if outside.any() else last + low >= high
        there = f"but the design has {(high - low)[beyond.argmax()]:,} {header}s there"
        table.refuse(beyond, there + " with feedback." if header == "block" else there + ".", header)
        first, last = first + low, last + low
    return np.column_stack([units[first, 0], units[last, 1]])
