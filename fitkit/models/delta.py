"""The delta rule on cues that are present (1) or absent (0). It has no attention.

    o_k = Σ_i w_ki x_i,   p = softmax(theta o / 2)
    Δw_ki = rate (t_k − o_k) x_i                       for targets +1 and −1

Gluck and Bower have one output and p = 1 / (1 + exp(−theta o)). An output for each category is ours, and is
the same where there are two.

The configural model adds a cue for each conjunction of cues. There are too many of those to list, and no need
to: a trial changes the weights of all its stimulus's conjunctions alike. So each exemplar keeps the sum of
its own changes, and adds that to an output once for every conjunction that it shares with the stimulus.
"""

from typing import Any

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Design, Learners, Settings, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.kernels import model
from fitkit.models.cues import as_cues, cue_values, find_cues, refuse_numbers
from fitkit.models.network import associate, choose, output
from fitkit.simd.compiling import inline
from fitkit.simd.lanes import Lanes, where

CUES = "single", "pairs", "triples", "configural"  # the last takes conjunctions of any size
PARAMETERS = (
    Parameter("theta", 0.1, 20, default=3.2, log=True, meaning="decisiveness of choices"),
    Parameter("rate", 0.001, 0.5, default=0.02, log=True, meaning="learning rate of associations"),
)


def parameters(design: Design, settings: Settings) -> tuple[Parameter, ...]:
    refuse_numbers("delta", design)
    return PARAMETERS


def _inputs(learners: Learners) -> int:
    """There is one for each cue, or with conjunctions one for each exemplar."""
    is_single = learners.settings["cues"] == "single"
    return cue_values(learners.design).size if is_single else len(learners.exemplars)


def start(learners: Learners) -> State:
    return {"w": learners.full((_inputs(learners), len(learners.design.categories)), 0)}


def workspace(learners: Learners) -> dict[str, Any]:
    values, kind = cue_values(learners.design), learners.settings["cues"]
    return {
        "values": learners.constant(values),
        "exemplars": as_cues(learners, learners.exemplars[: 0 if kind == "single" else None]),
        "present": learners.present,
        "conjunctions": kind != "single",
        "largest": len(values) if kind == "configural" else CUES.index(kind) + 1,  # the most cues in one
        "cues": learners.scratch(*values.shape),
        "inputs": learners.scratch(_inputs(learners)),
        "learning": learners.scratch(_inputs(learners)),  # 1 for an input whose weights this trial changes
        "o": learners.scratch(len(learners.design.categories)),
    }


@inline
def _subsets(size: Lanes, largest: int) -> Lanes:
    """In how many ways 1, 2, ... or `largest` cues can be picked from `size`."""
    ways, total = 1.0, 0.0
    for picked in range(largest):
        ways *= (size - picked) * (1 / (picked + 1))
        total += ways
    return total


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    cues, (dimensions, values) = state.cues, state.cues.shape
    find_cues(trial.stimulus, state.values, cues)
    for j in range(len(state.inputs)):
        if not state.conjunctions:
            state.inputs[j] = state.learning[j] = cues[j // values, j % values]
            continue
        both, apart = 0.0, 0.0
        for i in range(dimensions):
            for v in range(values):
                both += state.exemplars[j, i, v] * cues[i, v]
                apart += abs(state.exemplars[j, i, v] - cues[i, v])
        state.inputs[j] = _subsets(both, state.largest)
        state.learning[j] = where(apart == 0, state.present[j], 0.0)
    output(state.w, state.inputs, state.o)
    choose(state.o, 0.5 * params.theta, p)
    for i in range(dimensions):
        attention[i] = 1.0


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    e = state.o
    for k in range(len(e)):
        e[k] = where(label >= 0, where(label == k, 1.0, -1.0) - state.o[k], 0.0)
    associate(state.w, state.learning, e, params.rate)


MODEL = model(
    "delta",
    parameters,
    start,
    respond,
    learn,
    workspace=workspace,
    title=Title(
        "the delta-rule network",
        "the delta-rule network",
        "Gluck, M. A., & Bower, G. H. (1988). From conditioning to category learning: An adaptive network"
        " model. Journal of Experimental Psychology: General, 117(3), 227-247.",
    ),
    summary="Cues, or also their conjunctions, associated with categories by the delta rule",
    citation="Gluck & Bower (1988), Journal of Experimental Psychology: General 117, 227-247",
    settings={"cues": CUES},
    pace="rate",
    attends=False,
)
