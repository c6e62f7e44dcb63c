"""What a model is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypedDict, Unpack

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials
from fitkit.contract.parameter import Parameter
from fitkit.contract.stepping import Quantity, Step, Stepper
from fitkit.public import public

Parameters: TypeAlias = Sequence[Parameter] | Callable[..., Sequence[Parameter]]


class Title(NamedTuple):
    """What pages call a built-in model, and whom they cite for it."""

    full: str  # as within a sentence
    short: str
    reference: str  # in APA's form
    basis: str = ""  # how the model stands to that work, if it is not simply its authors'
    mechanism: str = ""  # the randomness of its own by which its learners differ, if it has any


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
    """A learning model. Make one with `Model.from_step`, `fitkit.kernels.model` or `fitkit.copy_model`.

    Attributes
    ----------
    name : str
        What results call it.
    parameters : callable
        From (design, settings) to its parameters. It raises InputError to refuse the design.
    start : callable
        From `learners` to their state, a dict of arrays.
    advance : callable
        It takes (learners, state, trials), and updates the state in place. It returns choice probabilities
        (T, K, n) and attention shares (T, D, n), both from before each trial's feedback. NaN marks a learner
        that has diverged. A model that `chooses_looks` returns, in place of attention, its probability of
        looking at each dimension, given which of those before it it looked at.
    single : bool
        Whether a search may give it its stimuli and exemplars in single precision.
    costly : bool
        Whether its trials cost so much that it pays to drop learners who have met the criterion.
    stores : bool
        Whether learning only stores the stimuli, whatever the parameters, and choices are smooth in those,
        with nothing random. A fit to one person can then follow their slopes.
    embeds : bool
        Whether it can take stimuli that are rows of an embedding.
    settings, summary, citation, pace, lapse, attends, chooses_looks, contains
        As in `Model.from_step`.

    Examples
    --------
    >>> def step(learners, state, trial):
    ...     return np.full(trial.target.shape, 0.5), np.ones(trial.stimulus.shape)
    >>> fitkit.Model.from_step("coin", [], lambda learners: {}, step)
    <Model coin>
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
    @public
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
        """Make a model from a function in plain NumPy, which runs one trial for all learners at once.

        fitkit rescales attention to shares, and undoes learning on trials without feedback.

        Parameters
        ----------
        name : str
            What results will call it.
        parameters : list of Parameter, or callable
            Or a function from the design to that list, which may raise InputError to refuse the design.
        start : callable
            From `learners` to their state: a dict of arrays, each with the learner axis last.
        step : callable
            It takes (learners, state, trial). It works out choice probabilities (K, n) and attention (D, n),
            then learns by changing the state, and returns the two.
        quantities : dict of callable, optional
            Columns for `predict`. Each takes the same three before the step, and gives a number for each
            learner.
        {traits}

        Returns
        -------
        Model
            It serves wherever a built-in model's name does.

        Examples
        --------
        A learner that only tracks how often each category is right:

        >>> def step(learners, state, trial):
        ...     p = state["rates"].copy()
        ...     state["rates"] += learners.params["rate"] * (trial.target - p)
        ...     return p, np.ones(trial.stimulus.shape)
        >>> start = lambda learners: {"rates": np.full((2, learners.n), 0.5)}
        >>> model = fitkit.Model.from_step("base-rate", [fitkit.Parameter("rate", 0, 1)], start, step)
        >>> trials = pd.DataFrame({"dim1": [0, 1, 0], "category": list("AAB")})
        >>> fitkit.predict(model, trials)["p_A"].tolist()
        [0.5, 0.75, 0.875]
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
    has_settings = bool(traits.get("settings"))

    def listed(design: Design, settings: Settings) -> Sequence[Parameter]:
        if not callable(parameters):
            return parameters
        return parameters(design, settings) if has_settings else parameters(design)

    return Model(name, parameters=listed, start=start, advance=advance, single=single, **traits)
