"""The delta rule on cues that are present (1) or absent (0). It has no attention.

    o_k = Σ_i w_ki x_i,   p = softmax(theta o / 2)
    Δw_ki = rate (t_k − o_k) x_i                       for targets +1 and −1

Gluck and Bower have one output and p = 1 / (1 + exp(−theta o)). An output for each category is ours, and is
the same where there are two.

The configural model adds a cue for each conjunction of cues. There are too many of those to list, and no need
to: a trial changes the weights of all its stimulus's conjunctions alike. So each exemplar keeps the sum of
its own changes, and adds that to an output once for every conjunction that it shares with the stimulus.
"""

from typing import NamedTuple

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.models.cues import as_cues, cue_values, refuse_numbers
from fitkit.models.network import choose, output
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.lanes import Lanes, where

CUES = "single", "pairs", "triples", "configural"  # the last takes conjunctions of any size
PARAMETERS = (
    Parameter("theta", 0.1, 20, default=3.2, log=True, meaning="decisiveness of choices"),
    Parameter("rate", 0.001, 0.5, default=0.02, log=True, meaning="learning rate of associations"),
)


class Associations(NamedTuple):
    w: Lanes  # (cues, K), or (J, K) in the configural model
    theta: Lanes
    rate: Lanes
    o: Lanes  # (K,) working space


class Conjunctions(NamedTuple):
    exemplars: Lanes  # (J, cues)
    present: Lanes  # (J,)
    largest: int  # the most cues in one
    # Working space, each (J,)
    shared: Lanes  # the conjunctions that an exemplar shares with the stimulus
    same: Lanes  # 1 if it is the stimulus


@inline
def _trial(net: Associations, x: Lanes, learning: Lanes, label: Lanes, p: Lanes) -> None:
    """The inputs x give the outputs, and those in `learning` have their weights changed."""
    output(net.w, x, net.o)
    choose(net.o, 0.5 * net.theta, p)
    for k in range(len(net.o)):
        step = where(label >= 0, net.rate * (where(label == k, 1.0, -1.0) - net.o[k]), 0.0)
        for i in range(len(x)):
            net.w[i, k] += step * learning[i]


@kernel
def _learn(net: Associations, x: Lanes, label: Lanes, p: Lanes) -> None:
    for t in range(len(label)):
        _trial(net, x[t], x[t], label[t], p[t])


@inline
def _subsets(size: Lanes, largest: int) -> Lanes:
    """In how many ways 1, 2, ... or `largest` cues can be picked from `size`."""
    ways, total = 1.0, 0.0
    for picked in range(largest):
        ways *= (size - picked) * (1 / (picked + 1))
        total += ways
    return total


@kernel
def _learn_configural(net: Associations, cues: Conjunctions, x: Lanes, label: Lanes, p: Lanes) -> None:
    for t in range(len(label)):
        for j in range(len(cues.shared)):
            both, apart = 0.0, 0.0
            for i in range(x.shape[1]):
                both += cues.exemplars[j, i] * x[t, i]
                apart += abs(cues.exemplars[j, i] - x[t, i])
            cues.shared[j], cues.same[j] = (
                _subsets(both, cues.largest),
                where(apart == 0, cues.present[j], 0.0),
            )
        _trial(net, cues.shared, cues.same, label[t], p[t])


def parameters(design: Design, settings: Settings) -> tuple[Parameter, ...]:
    refuse_numbers("delta", design)
    return PARAMETERS


def start(learners: Learners) -> State:
    rows = (
        cue_values(learners.design).size if learners.settings["cues"] == "single" else len(learners.exemplars)
    )
    return {"w": learners.full((rows, len(learners.design.categories)), 0)}


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    def in_a_row(stimuli: Array) -> Array:
        return as_cues(learners, stimuli).reshape(len(stimuli), cue_values(learners.design).size, n)

    (t, d, n), k, kind = trials.stimulus.shape, len(learners.design.categories), learners.settings["cues"]
    net = Associations(state["w"], learners.params["theta"], learners.params["rate"], learners.blank(k))
    x, p = in_a_row(trials.stimulus), learners.blank(t, k)
    if kind == "single":
        _learn(net, x, trials.label, p)
    else:
        largest = d if kind == "configural" else CUES.index(kind) + 1
        space = learners.blank(len(net.w)), learners.blank(len(net.w))
        cues = Conjunctions(in_a_row(learners.exemplars), learners.present, largest, *space)
        _learn_configural(net, cues, x, trials.label, p)
    return p, learners.full((t, d), 1 / d)


MODEL = Model(
    "delta",
    title=Title(
        "the delta-rule network",
        "the delta-rule network",
        "Gluck, M. A., & Bower, G. H. (1988). From conditioning to category learning: An adaptive network"
        " model. Journal of Experimental Psychology: General, 117(3), 227-247.",
    ),
    summary="Cues, or also their conjunctions, associated with categories by the delta rule",
    citation="Gluck & Bower (1988), Journal of Experimental Psychology: General 117, 227-247",
    settings={"cues": CUES},
    parameters=parameters,
    pace="rate",
    start=start,
    advance=advance,
    single=True,
    attends=False,
)
