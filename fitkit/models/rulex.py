"""RULEX: test simple rules, keep the first that is good enough, and memorise its exceptions.

A hypothesis is one or two dimensions and a table of counts; it answers a cell's unique largest count. A
learner answers from any matching exceptions, or else from the hypothesis, or else guesses, and rerr is the
probability of an unintended response. Learning has three stages.

1. Try single dimensions, and drop each at its first error. One that lasts uwind trials is permanent.
2. Try imperfect single dimensions and then pairs, or with probability 1 − branch the reverse. A trial enters
   the table with probability pstor, squared for a pair. From lwind trials on, drop a hypothesis if under
   lcrit of its answers were right. At uwind it is permanent if it reaches scrit (ccrit for a pair), and is
   dropped if not.
3. With a permanent rule, or none left to try, learn exceptions. Delete those that mislead. Where neither the
   rule nor an exception was right, take the rule's dimensions and each other one with probability pstor. Keep
   those n values with probability pstor^n capac^m, for m exceptions already held.

Each stage draws its hypotheses without replacement, by the dimensions' saliences W. With two categories, a
trial also counts for the other category at the opposite value of each binary dimension. Our choices: windows
are in trials, lwind is at most uwind, and more values or categories get more cells. Attention is even over
the dimensions consulted.

Learners branch differently, so they run one at a time: `n` is the learner's index throughout.
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.models.cues import refuse_numbers
from fitkit.simd.compiling import compiled, helper
from fitkit.simd.streams import Purpose, draw, uniform

PERFECT, IMPERFECT, PAIR, EXCEPTIONS = range(4)
STAGE, SECOND_STAGE, FIRST, SECOND, AGE, RIGHT, ANSWERED, HELD = range(8)  # the rows of `status`
NONE = -1  # for a dimension, an answer or a value in an exception
SALIENCE = Parameter(
    "W", 0.01, 1, default=1, log=True, fixed=True, domain=POSITIVE, meaning="salience of a dimension"
)


def parameters(design: Design, settings: Settings) -> list[Parameter]:
    refuse_numbers("rulex", design)

    def share(
        name: str, low: float, high: float, default: float, meaning: str, fixed: bool = False
    ) -> Parameter:
        return Parameter(name, low, high, default=default, domain=(0, 1), meaning=meaning, fixed=fixed)

    def window(name: str, default: int, meaning: str) -> Parameter:
        return Parameter(
            name, 1, 32, default=default, log=True, integer=True, domain=(1, 1e9), meaning=meaning
        )

    return [
        share("pstor", 0.4, 1, 0.8, "probability of storing one dimension's value"),
        share("scrit", 0.5, 1, 0.75, "accuracy that makes a one-dimensional rule permanent"),
        share("ccrit", 0.5, 1, 1, "accuracy that makes a two-dimensional rule permanent"),
        share("branch", 0, 1, 1, "probability of trying imperfect rules before pairs"),
        share("capac", 0.05, 1, 1, "factor by which each exception hinders storing another"),
        share("rerr", 0, 0.2, 0, "probability of an unintended response"),
        window("lwind", design.items, "trials before a poor rule can be dropped"),
        window("uwind", 2 * design.items, "trials before a rule is judged for good"),
        share("lcrit", 0, 1, 1 / len(design.categories) + 0.05, "accuracy below which a rule is poor", True),
        *SALIENCE.for_each(design.dimensions),
    ]


class Mind(NamedTuple):
    status: Array  # (8, n)
    tried: Array  # (D, D, n) in this stage; a single dimension is on the diagonal
    counts: Array  # (V, V, K, n) by the values of the rule's dimensions
    exceptions: Array  # (J, D + 1, n): values or NONE, and last the category. A stimulus owns at most one
    salience: Array  # (D, n)
    levels: Array  # (D,)
    pstor: Array
    scrit: Array
    ccrit: Array
    capac: Array
    rerr: Array
    lwind: Array
    uwind: Array
    lcrit: Array


@helper
def _draw_hypothesis(mind: Mind, n: int, u: float) -> None:
    """In one pass: each candidate replaces the choice so far with its share of the weight so far."""
    status, dimensions = mind.status, len(mind.levels)
    status[FIRST:HELD, n], mind.counts[:, :, :, n] = 0, 0
    status[FIRST, n] = status[SECOND, n] = NONE
    while status[STAGE, n] != EXCEPTIONS:
        total, pair = 0.0, status[STAGE, n] == PAIR
        for i in range(dimensions):
            for m in range(i + pair, dimensions if pair else i + 1):
                if not mind.tried[i, m, n]:
                    weight = mind.salience[i, n] * (mind.salience[m, n] if pair else 1.0)
                    total += weight
                    if draw(u, i * dimensions + m) * total < weight:
                        status[FIRST, n], status[SECOND, n] = i, m if pair else NONE
        if total:
            mind.tried[status[FIRST, n], max(status[FIRST, n], status[SECOND, n]), n] = True
            return
        stage, second = status[STAGE, n], status[SECOND_STAGE, n]
        status[STAGE, n] = (
            second if stage == PERFECT else IMPERFECT + PAIR - second if stage == second else EXCEPTIONS
        )
        mind.tried[:, :, n] = False


@helper
def _value(mind: Mind, n: int, x: Array, which: int) -> int:
    return int(x[mind.status[which, n]]) if mind.status[which, n] != NONE else 0


@helper
def _rule_answer(mind: Mind, n: int, x: Array) -> int:
    a, b, answer, top = _value(mind, n, x, FIRST), _value(mind, n, x, SECOND), NONE, 0
    for k in range(mind.counts.shape[2]):
        count = mind.counts[a, b, k, n]
        if count >= top:
            answer, top = k if count > top else NONE, count
    return answer


@helper
def _in_rule(mind: Mind, n: int, i: int) -> bool:
    return bool((i == mind.status[FIRST, n]) | (i == mind.status[SECOND, n]))


@helper
def _matches(mind: Mind, n: int, e: int, x: Array, rule_only: bool) -> bool:
    for i in range(len(x)):
        value = mind.exceptions[e, i, n]
        if value != NONE and value != x[i] and (not rule_only or _in_rule(mind, n, i)):
            return False
    return True


@helper
def _respond(mind: Mind, n: int, x: Array, answer: int, p: Array, share: Array) -> None:
    """Attention is shared evenly by the rule's dimensions and those of the exceptions that it calls up."""
    p[:] = 0
    for i in range(len(x)):
        share[i] = _in_rule(mind, n, i)
    for e in range(mind.status[HELD, n]):
        if _matches(mind, n, e, x, True):
            p[mind.exceptions[e, -1, n]] += _matches(mind, n, e, x, False)
            for i in range(len(x)):
                share[i] = max(share[i], 1.0 * (mind.exceptions[e, i, n] != NONE))
    if answer != NONE and not p.sum():
        p[answer] = 1
    for values in (p, share):
        total = values.sum()
        for i in range(len(values)):
            values[i] = values[i] / total if total else 1 / len(values)
    for k in range(len(p)):
        p[k] += mind.rerr[n] * ((1 - p[k]) / (len(p) - 1) - p[k])


@helper
def _store(mind: Mind, n: int, x: Array, label: int) -> None:
    """With two categories, the opposite value of a binary dimension counts for the other category."""
    a, b, first, second = (
        _value(mind, n, x, FIRST),
        _value(mind, n, x, SECOND),
        mind.status[FIRST, n],
        mind.status[SECOND, n],
    )
    mind.counts[a, b, label, n] += 1
    if mind.counts.shape[2] == 2:
        if mind.levels[first] == 2:
            mind.counts[1 - a, b, 1 - label, n] += 1
        if second != NONE and mind.levels[second] == 2:
            mind.counts[a, 1 - b, 1 - label, n] += 1


@helper
def _test_hypothesis(mind: Mind, n: int, x: Array, label: int, answer: int, u: float) -> None:
    status, stage = mind.status, mind.status[STAGE, n]
    status[AGE, n] += 1
    status[RIGHT, n] += answer == label
    status[ANSWERED, n] += answer != NONE
    if stage == PERFECT or draw(u, 0) < mind.pstor[n] ** (2 if stage == PAIR else 1):
        _store(mind, n, x, label)
    accuracy, due = status[RIGHT, n] / max(status[ANSWERED, n], 1), status[AGE, n] >= mind.uwind[n]
    if stage == PERFECT:
        failed = status[RIGHT, n] < status[ANSWERED, n]
    else:
        failed = status[AGE, n] >= min(mind.lwind[n], mind.uwind[n]) and accuracy < mind.lcrit[n]
        failed |= due and accuracy < (mind.ccrit[n] if stage == PAIR else mind.scrit[n])
    if failed:
        _draw_hypothesis(mind, n, draw(u, 1))
    elif due:
        status[STAGE, n] = EXCEPTIONS


@helper
def _revise_exceptions(mind: Mind, n: int, x: Array, label: int, answer: int, u: float) -> None:
    held, covered, exceptions = 0, answer == label, mind.exceptions
    for e in range(mind.status[HELD, n]):
        matches, agrees = _matches(mind, n, e, x, False), exceptions[e, -1, n] == label
        covered |= matches and agrees
        if agrees or not matches:
            for i in range(len(x) + 1):
                exceptions[held, i, n] = exceptions[e, i, n]
            held += 1
    if not covered and held < len(exceptions):
        taken, exceptions[held, -1, n] = 0, label
        for i in range(len(x)):
            take = _in_rule(mind, n, i) or draw(u, 1 + i) < mind.pstor[n]
            taken, exceptions[held, i, n] = taken + take, x[i] if take else NONE
        held += taken > 0 and draw(u, 0) < mind.pstor[n] ** taken * mind.capac[n] ** held
    mind.status[HELD, n] = held


@compiled
def _begin(mind: Mind, u: Array) -> None:
    for n in range(len(u)):
        _draw_hypothesis(mind, n, u[n])


@compiled
def _learn(mind: Mind, key: Array, first: int, stimulus: Array, label: Array, p: Array, share: Array) -> None:
    _learn_each(mind, key, first, stimulus, label, p, share)


@helper
def _learn_each(
    mind: Mind, key: Array, first: int, stimulus: Array, label: Array, p: Array, share: Array
) -> None:
    for t in range(len(label)):
        for n in range(len(key)):
            x, y, u = stimulus[t, :, n], label[t, n], draw(key[n], first + t)
            answer = _rule_answer(mind, n, x)
            _respond(mind, n, x, answer, p[t, :, n], share[t, :, n])
            if y >= 0 and mind.status[STAGE, n] == EXCEPTIONS:
                _revise_exceptions(mind, n, x, y, answer, u)
            elif y >= 0:
                _test_hypothesis(mind, n, x, y, answer, u)


def _mind(learners: Learners, state: State) -> Mind:
    known = {
        **learners.params,
        **state,
        "salience": learners.by_dimension("W"),
        "levels": np.array(learners.design.levels),
    }
    return Mind._make(known[name] for name in Mind._fields)


def start(learners: Learners) -> State:
    (exemplars, d, n), values = learners.exemplars.shape, max(learners.design.levels)
    state = {
        "status": np.zeros((8, n), np.int32),
        "tried": np.zeros((d, d, n), bool),
        "counts": np.zeros((values, values, len(learners.design.categories), n), np.int32),
        "exceptions": np.zeros((exemplars, d + 1, n), np.int32),
    }
    order, first = learners.uniform(2)
    state["status"][SECOND_STAGE] = np.where(order < learners.params["branch"], IMPERFECT, PAIR)
    _begin(_mind(learners, state), first)
    return state


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    key, outputs = uniform(learners.stream, Purpose.MODEL_TRIALS), blank_outputs(learners, trials)
    _learn(_mind(learners, state), key, trials.first, trials.stimulus, trials.label, *outputs)
    return outputs


MODEL = Model(
    "rulex",
    title=Title(
        "the rule-plus-exception model",
        "RULEX",
        "Nosofsky, R. M., Palmeri, T. J., & McKinley, S. C. (1994). Rule-plus-exception model of "
        "classification learning. Psychological Review, 101(1), 53-79.",
        mechanism="the random choice of rules and exceptions",
    ),
    summary="Simple rules found by testing hypotheses, plus memorised exceptions",
    citation="Nosofsky, Palmeri & McKinley (1994), Psychological Review 101, 53-79",
    parameters=parameters,
    pace="pstor",
    start=start,
    advance=advance,
    costly=True,
    lapse="rerr",
)
