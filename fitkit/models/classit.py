"""CLASSIT as a model of people. The bridge is fitkit's own: Gennari did not offer it as one.

On each trial the learner classifies the stimulus with the label hidden, and its looks stand for viewing
time. With n_k instances of label k at the concept that it reaches, it responds by

    P(k) = lapse / K + (1 − lapse) (n_k + 1)^gamma / Σ_l (n_l + 1)^gamma

It then learns from the values that it inspected and the label, with no further looks, except that it
inspects everything until its hierarchy has a second level.
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.concepts.hierarchy.attention import HIDDEN, INSPECTED, UNSEEN, Instance, inspect
from fitkit.concepts.hierarchy.concepts import CHILD, count, starts
from fitkit.concepts.hierarchy.sorting import ACUITY, LEARNING, Mode, begin, predictor, sort
from fitkit.concepts.hierarchy.tree import LEAVES, ROOT, Tree, attribute, link, rows_for, widened
from fitkit.concepts.hierarchy.utility import Level
from fitkit.contract.learners import Design, Learners, State, Trials
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.simd.compiling import compiled, helper
from fitkit.simd.streams import Purpose, draw, uniform

PARAMETERS = (
    Parameter("gamma", 0.5, 8, default=1.7, log=True, meaning="decisiveness of choices"),
    Parameter("lapse", 0, 0.5, default=0, domain=(0, 1), meaning="share of choices that are guesses"),
    Parameter(
        "label_weight",
        0.1,
        3,
        default=0.65,
        log=True,
        domain=POSITIVE,
        meaning="weight of the label, against 1 for a dimension",
    ),
    Parameter("recognition", 0.5, 1, default=0.9, domain=(0, 1), meaning="match at which classifying stops"),
)


class Person(NamedTuple):
    gamma: float
    lapse: float
    classifying: Mode
    key: float


@helper
def _respond(tree: Tree, node: int, who: Person, p: Array) -> None:
    label = len(tree.levels) - 1
    concept, a = tree.rows[predictor(tree, node, label)], attribute(tree, label)
    most = total = 0.0
    for k in range(len(p)):
        most = max(most, count(concept, a, k))
    for k in range(len(p)):
        n = count(concept, a, k)
        p[k] = 1.0 if n == most else ((n + 1) / (most + 1)) ** who.gamma
        total += p[k]
    for k in range(len(p)):
        p[k] = who.lapse / len(p) + (1 - who.lapse) * p[k] / total


@helper
def _trial(tree: Tree, level: Level, x: Instance, who: Person, trial: int, p: Array, share: Array) -> None:
    label = len(share)
    begin(x)
    x.status[label] = HIDDEN
    sort(tree, level, x, who.classifying, draw(who.key, 2 * trial))
    _respond(tree, x.node[0], who, p)
    looks = 0
    for i in range(label):
        looks += x.status[i] == INSPECTED
    for i in range(label):
        share[i] = (x.status[i] == INSPECTED) / looks if looks else 1 / label
        if x.status[i] == UNSEEN and link(tree, ROOT, CHILD):
            x.status[i] = HIDDEN
    if x.values[label] >= 0:
        inspect(x, label)
        x.node[0] = ROOT
        sort(tree, level, x, Mode(True, True, LEARNING), draw(who.key, 2 * trial + 1))


@compiled
def _run(
    tree: Tree, level: Level, x: Instance, who: Person, first: int, values: Array, p: Array, share: Array
) -> None:
    for t in range(len(values)):
        for i in range(len(x.values)):
            x.values[i] = values[t, i]
        _trial(tree, level, x, who, first + t, p[t], share[t])


def _levels(design: Design) -> Array:
    """Of the dimensions, and then the label."""
    kinds = zip(design.nominal, design.ranges, strict=True)
    return np.array(
        [*(int(high) + 1 if nominal else 0 for nominal, (_, high) in kinds), len(design.categories)]
    )


def start(learners: Learners) -> State:
    """A numeric dimension's scale is its SD over the learner's stimuli."""
    sd = learners.exemplars.std(axis=0, where=learners.present[:, None] > 0)
    acuity = np.where(np.array(learners.design.nominal)[:, None] | (sd < 1e-12), 1, ACUITY * sd)
    return {
        "rows": np.zeros((rows_for(1), starts(_levels(learners.design))[-1], learners.n)),
        "acuity": acuity,
    }


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    """Hierarchies differ in shape, so learners run one by one, each with its own arrays in one piece."""
    (t, d, n), levels, params = trials.stimulus.shape, _levels(learners.design), learners.params
    leaves = state["rows"][0, LEAVES] + (trials.label >= 0).sum(axis=0)
    rows = np.ascontiguousarray(widened(np.moveaxis(state["rows"], -1, 0), rows_for(int(leaves.max()))))
    state["rows"] = np.moveaxis(rows, 0, -1)
    values = (
        np.concatenate([trials.stimulus / state["acuity"], trials.label[:, None]], axis=1)
        .transpose(2, 0, 1)
        .copy()
    )
    weights = np.column_stack([np.ones((n, d)), params["label_weight"]])
    p, share, places = np.empty((n, t, levels[-1])), np.empty((n, t, d)), starts(levels)
    level, x, keys = (
        Level.like(rows, d + 1),
        Instance.blank(d + 1),
        uniform(learners.stream, Purpose.MODEL_TRIALS),
    )
    for i in range(n):
        classifying = Mode(False, learners.settings["attention"] == "on", params["recognition"][i])
        who = Person(params["gamma"][i], params["lapse"][i], classifying, keys[i])
        _run(
            Tree(rows[i], places, levels, weights[i]), level, x, who, trials.first, values[i], p[i], share[i]
        )
    return np.moveaxis(p, 0, -1), np.moveaxis(share, 0, -1)


MODEL = Model(
    "classit",
    title=Title(
        "CLASSIT with attention",
        "CLASSIT",
        "Gennari, J. H. (1991). Concept formation and attention.",
        basis="fitkit’s own adaptation of",
    ),
    summary="A hierarchy of concepts that inspects only the dimensions that it needs",
    citation="fitkit's own bridge from Gennari (1991), who did not offer CLASSIT as a model of people",
    settings={"attention": ("on", "off")},
    parameters=lambda design, settings: PARAMETERS,
    start=start,
    advance=advance,
    costly=True,
)
