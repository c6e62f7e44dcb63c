"""What a model is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypedDict, Unpack

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials
from fitkit.contract.parameter import Parameter
from fitkit.contract.stepping import Quantity, Step, Stepper
from fitkit.errors import InputError, unknown

Parameters: TypeAlias = Sequence[Parameter] | Callable[..., Sequence[Parameter]]


class Title(NamedTuple):
    """What pages call a built-in model, and whom they cite for it."""

    full: str  # as within a sentence
    short: str
    reference: str  # in APA's form
    basis: str = ""  # how the model stands to that work, if it is not simply its authors'


class Traits(TypedDict, total=False):
    """The fields of `Model` that its author may give, in either way of writing one."""

    settings: Mapping[str, Sequence[str]]
    summary: str
    citation: str
    title: Title
    pace: str
    lapse: str
    costly: bool
    attends: bool
    chooses_looks: bool
    stores: bool
    contains: Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Model:
    """A learning model.

    `parameters(design, settings)` lists its parameters, or raises InputError to refuse the design.
    `start(learners)` makes their state. `advance(learners, state, trials)` updates that state in place
    and returns choice probabilities (T, K, n) and attention shares (T, D, n), both from before each
    trial's feedback; NaN marks a learner that has diverged. `settings` lists each setting's choices,
    the default first. `pace` names the parameter that sets its speed of learning, in which simulated people
    then differ. `lapse` names the parameter, if it has one, by which it sometimes answers at random;
    a likelihood then adds no lapse rate of its own. `single` says that it can also run in single precision:
    a search then gives it its stimuli and exemplars as float32. `costly` says that its trials cost more than
    copying their results, so that it pays to run them in slices and drop learners who have met the criterion.
    `contains` names the models that it becomes at certain values, so that a comparison can start it from
    their fits. `attends` is False for a model without attention: its shares are even, and predict nothing
    about viewing. `stores` says that learning only stores the stimuli, whatever the parameters, and that
    choices are smooth in those, with nothing random. A fit to one person can then follow their slopes.
    `embeds` says that it can take stimuli that are rows of an embedding.

    A model that `chooses_looks` returns, in place of attention, its probability of looking at each dimension,
    given which of the dimensions before it it looked at. It does look if that exceeds `trials.thresholds`.
    """

    name: str
    _: KW_ONLY
    parameters: Callable[[Design, Settings], Sequence[Parameter]]
    start: Callable[[Learners], State]
    advance: Callable[[Learners, State, Trials], tuple[Array, Array]]
    settings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    summary: str = ""
    citation: str = ""
    title: Title | None = None
    pace: str = ""
    lapse: str = "lapse"
    single: bool = False
    costly: bool = False
    attends: bool = True
    chooses_looks: bool = False
    stores: bool = False
    embeds: bool = False
    contains: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    @classmethod
    def from_step(
        cls,
        name: str,
        parameters: Parameters,
        start: Callable[[Learners], State],
        step: Step,
        *,
        quantities: Mapping[str, Quantity] | None = None,
        **traits: Unpack[Traits],
    ) -> "Model":
        """A model from a function that runs one trial for all learners at once.

        `start(learners)` returns the state, a dict of arrays. `step(learners, state, trial)` works out
        choice probabilities (K, n) and attention (D, n), then learns by changing the state, and returns
        the two. fitkit rescales attention to shares, and undoes learning on trials without feedback. In
        both functions, each call of `learners.uniform` gives new random numbers.

        With `chooses_looks`, the step returns probabilities of looking in place of attention, and
        `trial.seen(probabilities)` says where each learner then looked.
        """
        steps = Stepper(name, start, step, quantities or {}, traits.get("chooses_looks", False))
        traits.setdefault("costly", True)
        return model_of(name, parameters, steps.start, steps.advance, traits)

    def __repr__(self) -> str:
        return f"<Model {self.name}>"


def model_of(
    name: str, parameters: Parameters, start: Any, advance: Any, traits: Traits, single: bool = False
) -> Model:
    """What both ways of writing a model share."""
    if strange := traits.keys() - Traits.__optional_keys__:
        raise InputError(f"{name}: {unknown('argument', min(strange), Traits.__optional_keys__)}")
    has_settings = bool(traits.get("settings"))

    def listed(design: Design, settings: Settings) -> Sequence[Parameter]:
        if not callable(parameters):
            return parameters
        return parameters(design, settings) if has_settings else parameters(design)

    return Model(name, parameters=listed, start=start, advance=advance, single=single, **traits)
