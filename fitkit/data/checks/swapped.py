"""Headers of the category and the response that were swapped.

Nobody's answers follow the stimulus without fail from the first trial on, but most categories do. Where
stimuli never repeat, each is set beside its nearest neighbour.
"""

import numpy as np

from fitkit.arrays import Array
from fitkit.data.checks.answered import Answered, repeats
from fitkit.data.failed_checks import Findings

MOST_ROWS = 5000  # are enough to tell
FEWEST_CHANGES = 8  # of the category between like stimuli
NEVER = 0.005  # the share of repeats on which a true category may change, through slips in the table
MOST_ON_A_BORDER = 0.05  # a clean border parts a share n^(-1/d) of n neighbours in d dimensions, up to this
FAR_MORE = 3  # times as often, the supposed category must change


def swapped_columns(trials: Answered) -> Findings:
    rows = np.flatnonzero(trials.response >= 0)[:MOST_ROWS]
    if len(np.unique(trials.response[rows])) < 2:
        return
    learner, stimulus, response = trials.learner[rows], trials.stimulus[rows], trials.response[rows]
    now, before, allowed = _like_stimuli(trials.data.stimuli, stimulus, trials.data.condition[learner])
    # People are taken singly if they met stimuli again, or if their labels seem to be counterbalanced.
    met_again, _ = repeats(learner * len(trials.data.stimuli) + stimulus)
    if len(met_again) >= len(rows) / 4 or np.count_nonzero(response[now] != response[before]) > len(now) / 4:
        now, before, allowed = _like_stimuli(trials.data.stimuli, stimulus, learner)
    changes, slips = (np.count_nonzero(x[now] != x[before]) for x in (trials.category[rows], response))
    uses_both_keys = (np.diff(response)[np.diff(learner) == 0] != 0).any()
    if uses_both_keys and slips <= allowed and changes >= FAR_MORE * slips + FEWEST_CHANGES:
        taught, given = trials.header("category"), trials.header("response")
        message = (
            f"{given} follows the stimulus, changing on {slips:,} of {len(now):,} pairs of like stimuli, but "
            f"{taught} changes on {changes:,}. People make errors and categories do not, so the two seem to "
            f'be swapped. If they are, set [columns] category = "{given}" and response = "{taught}".'
        )
        yield "swapped-columns", message


def _like_stimuli(stimuli: Array, stimulus: Array, group: Array) -> tuple[Array, Array, float]:
    """Pairs of a group's rows with the same or nearest stimulus, and how many a true category could part."""
    now, before = repeats(group * len(stimuli) + stimulus)
    if len(now) >= len(stimulus) / 4:
        return now, before, NEVER * len(now)
    from scipy.spatial import KDTree  # which most loads do not need

    points = stimuli[stimulus] / np.ptp(stimuli[stimulus], axis=0).clip(1e-300)
    nearest, allowed = np.arange(len(points)), 0.0
    for own in (np.flatnonzero(group == x) for x in np.flatnonzero(np.bincount(group) > 1)):
        first, second = own[KDTree(points[own]).query(points[own], k=2)[1].T]
        nearest[own] = np.where(first == own, second, first)
        allowed += len(own) * min(len(own) ** (-1 / points.shape[1]), MOST_ON_A_BORDER)
    return np.arange(len(points)), nearest, allowed
