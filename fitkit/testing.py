"""The contract that every model must keep, as checks that raise AssertionError.

Call `check_model(my_model)`, or give each of `CHECKS` a test of its own. They run the model at its default
parameters on a small made-up experiment.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, State, Trials, taken
from fitkit.contract.model import Model
from fitkit.fitting.space import Space
from fitkit.fitting.variants import find_variant
from fitkit.options import Options
from fitkit.public import public

__all__ = ["CHECKS", "check_model"]

TRIALS, LEARNERS = 40, 19
DESIGN = Design(("dim1", "dim2", "dim3"), (True,) * 3, ((0, 1),) * 3, ("A", "B"), ("all",), 8)


@dataclass(frozen=True)
class _Case:
    model: Model
    learners: Learners
    trials: Trials

    @classmethod
    def of(cls, model: str | Model) -> "_Case":
        rng, space = np.random.default_rng(0), Space.of(find_variant(model), DESIGN, Options(), viewing=False)
        cube, shown = (
            np.indices((2, 2, 2)).reshape(3, 8).T.astype(float),
            rng.integers(8, size=(TRIALS, LEARNERS)),
        )
        params = {name: np.full(LEARNERS, value) for name, value in space.values({}).items()}
        for p in space.free:  # so that one learner's value cannot stand in for the others'
            near = p.position(p.default) + rng.uniform(-0.02, 0.02, LEARNERS)
            params[p.name] = np.array([p.at(x) for x in near])
        exemplars, present = cube[..., None].repeat(LEARNERS, axis=-1), np.ones((8, LEARNERS))
        label = np.array([0, 0, 0, 1, 0, 1, 1, 1], np.int32)[shown]
        lessons = np.zeros((8, 2, LEARNERS))
        np.add.at(lessons, (shown, label, np.arange(LEARNERS)), 1)
        condition, stream = np.zeros(LEARNERS, int), rng.random(LEARNERS)
        learners = Learners(DESIGN, space.settings, params, exemplars, present, condition, stream, lessons)
        return cls(space.model, learners, Trials(cube[shown].transpose(0, 2, 1).copy(), label))

    def start(self) -> State:
        return self.model.start(self.learners)

    def advance(self, state: State, first: int = 0, last: int = TRIALS) -> Array:
        """Choice probabilities and attention shares, stacked."""
        trials = Trials(self.trials.stimulus[first:last], self.trials.label[first:last], first)
        return np.concatenate(self.model.advance(self.learners, state, trials), axis=1)

    def run(self) -> Array:
        return self.advance(self.start())

    def labelled(self, label: Array) -> "_Case":
        return replace(self, trials=replace(self.trials, label=label.astype(np.int32)))

    def only(self, which: Array) -> "_Case":
        trials = Trials(taken(self.trials.stimulus, which), taken(self.trials.label, which))
        return _Case(self.model, self.learners.only(which), trials)


def _expect(actual: Array, wanted: Array | float, complaint: str) -> None:
    if not np.allclose(actual, wanted, rtol=0, atol=1e-9):
        raise AssertionError(complaint)


def gives_shares(model: str | Model) -> None:
    case = _Case.of(model)
    outputs = case.run()
    if outputs.shape != (TRIALS, 5, LEARNERS):
        raise AssertionError("Choice probabilities must be (T, K, n), and attention shares (T, D, n).")
    _expect(outputs.clip(0, 1), outputs, "Probabilities and shares must be numbers from 0 to 1.")
    _expect(outputs[:, :2].sum(axis=1), 1, "Choice probabilities must sum to 1.")
    if not case.model.chooses_looks:
        _expect(outputs[:, 2:].sum(axis=1), 1, "Attention shares must sum to 1.")


def repeats_exactly(model: str | Model) -> None:
    case = _Case.of(model)
    _expect(case.run(), case.run(), "Two runs differ. Take random numbers from learners.uniform alone.")


def leaves_its_inputs_alone(model: str | Model) -> None:
    used, fresh = _Case.of(model), _Case.of(model)
    used.run()
    before, after = (
        [
            x.learners.exemplars,
            x.learners.present,
            np.asarray(x.learners.lessons),
            x.trials.stimulus,
            x.trials.label,
            *x.learners.params.values(),
        ]
        for x in (fresh, used)
    )
    for one, other in zip(before, after, strict=True):
        _expect(other, one, "The model changed its parameters or stimuli. Only the state may change.")


def answers_before_feedback(model: str | Model) -> None:
    case, t = _Case.of(model), np.arange(TRIALS)[:, None]
    for trial in (0, 7, TRIALS - 1):
        changed = case.labelled(np.where(t >= trial, 1 - case.trials.label, case.trials.label))
        complaint = "An output depends on feedback from its own trial or a later one."
        _expect(changed.run()[: trial + 1], case.run()[: trial + 1], complaint)


def runs_in_any_slices(model: str | Model) -> None:
    case = _Case.of(model)
    state = case.start()
    pieces = [case.advance(state, *ends) for ends in ((0, 1), (1, 13), (13, TRIALS))]
    _expect(
        np.concatenate(pieces), case.run(), "Results depend on how trials are sliced. Keep all in the state."
    )


def learns_nothing_without_feedback(model: str | Model) -> None:
    case = _Case.of(model)
    case = case.labelled(np.where(np.arange(TRIALS)[:, None] < 20, case.trials.label, -1))
    case.advance(state := case.start(), 0, 20)
    before = {name: np.nan_to_num(array) for name, array in state.items()}
    case.advance(state, 20)
    for name, array in before.items():
        _expect(np.nan_to_num(state[name]), array, f"state['{name}'] changed on trials without feedback.")


def keeps_learners_apart(model: str | Model) -> None:
    case, which = _Case.of(model), np.array([17, 3, 3, 8])
    complaint = "A learner's results depend on the others'. Look for a sum or a maximum without an axis."
    _expect(case.only(which).run(), case.run()[..., which], complaint)


def can_be_copied_between_learners(model: str | Model) -> None:
    case, which = _Case.of(model), np.array([17, 3, 3, 8])
    case.advance(state := case.start(), 0, 15)
    copied = case.only(which).advance({name: taken(x, which) for name, x in state.items()}, 15)
    _expect(copied, case.run()[15:, :, which], "The state must hold all that is learned, with learners last.")


def learns_only_from_what_it_sees(model: str | Model) -> None:
    """This applies only to a model that chooses its looks."""
    case = _Case.of(model)
    if case.model.chooses_looks:
        looks = np.random.default_rng(1).random(case.trials.stimulus.shape) < 0.7
        stimuli = case.trials.stimulus, np.where(looks, case.trials.stimulus, 1 - case.trials.stimulus)
        p, other = (
            case.model.advance(case.learners, case.start(), Trials(x, case.trials.label, looks=looks))[0]
            for x in stimuli
        )
        _expect(other, p, "A choice depends on a dimension that was not looked at.")


def agrees_in_single_precision(model: str | Model) -> None:
    """This applies only to a model that lets the search run it in single precision."""
    case = _Case.of(model)
    if case.model.single:
        arrays = case.learners.exemplars, case.learners.present, case.learners.lessons
        exemplars, present, lessons = (np.asarray(x, np.float32) for x in arrays)
        learners = replace(case.learners, exemplars=exemplars, present=present, lessons=lessons)
        trials = replace(case.trials, stimulus=case.trials.stimulus.astype(np.float32))
        if not np.abs(_Case(case.model, learners, trials).run() - case.run()).mean() < 1e-4:
            raise AssertionError("Results differ in single precision. Give the model single=False.")


CHECKS: tuple[Callable[[str | Model], None], ...] = (
    gives_shares,
    repeats_exactly,
    leaves_its_inputs_alone,
    answers_before_feedback,
    keeps_learners_apart,
    runs_in_any_slices,
    learns_nothing_without_feedback,
    can_be_copied_between_learners,
    learns_only_from_what_it_sees,
    agrees_in_single_precision,
)


@public
def check_model(model: str | Model) -> None:
    """Test that a model keeps the rules for every model. It raises AssertionError if one is broken.

    Parameters
    ----------
    {model}

    Examples
    --------
    >>> from fitkit.testing import check_model
    >>> check_model("alcove")
    """
    for check in CHECKS:
        check(model)
