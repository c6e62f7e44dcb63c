"""Which of a model's parameters are free, within what bounds, and what the rest are fixed at."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.contract.learners import ATTENTION, EQUAL, STRAY, Design, Learners, Settings, State, Trials
from fitkit.contract.model import Model
from fitkit.contract.parameter import Parameter
from fitkit.data.limits import LIMITS
from fitkit.embedding import MANY_DIMENSIONS
from fitkit.errors import InputError, listed, unknown
from fitkit.fitting.shares import Shares, shared_out, shares_among
from fitkit.fitting.variants import Variant
from fitkit.gaze.habits import habit_parameters
from fitkit.gaze.protocol import PRECISION, Gaze
from fitkit.gaze.registry import SETTING, gaze_of
from fitkit.options import Options
from fitkit.runs.cache import digest
from fitkit.runs.model_code import fingerprint
from fitkit.simulation.agent import Agent, spread_of
from fitkit.simulation.key_habits import key_parameters

AT_BOUND = 0.01  # of the range
# A likelihood has this parameter besides the model's.
LAPSE = Parameter(
    "lapse", 1e-3, 1, default=0.02, log=True, domain=(0, 1), meaning="share of random responses"
)


@dataclass(frozen=True)
class Space:
    label: str
    model: Model
    gaze: Gaze
    settings: dict[str, str]
    parameters: dict[str, Parameter]  # every one that can be given a value
    free: tuple[Parameter, ...]
    fixed: dict[str, float]
    varied: tuple[Parameter, ...]
    precision: float | None  # of viewing, where it is set and not estimated
    lapsing: bool  # whether fitkit adds lapses, as it does in a likelihood unless the model has its own
    ordinary: frozenset[str]  # the parameters in use that are for differences in pace and in habit
    asked_to_vary: tuple[str, ...]  # in a population, these alone differ between people, if there are any
    shares: Sequence[Shares] = ()
    of_gaze: frozenset[str] = frozenset()  # the parameters that change looks, but no learning or answer

    @classmethod
    def of(
        cls, variant: Variant, design: Design, options: Options, viewing: bool, strict: bool = True
    ) -> "Space":
        """Options that the model has no use for are passed over. `viewing` frees the gaze's parameters.

        `strict` refuses a variant that names what the model lacks.
        """
        model, label = variant.model, variant.label
        given: dict[str, float | str] = {**options.set, **variant.chosen}
        is_at_test = options.tests_only and options.route != "group"
        if is_at_test and model.stores and model.pace not in ("", *options.bounds):
            given.setdefault(model.pace, 0)  # since a test cannot show the pace of learning
        settings = settings_of(variant, options, design)
        gaze = gaze_of(model, given.get(SETTING))
        own = parameters_of(model, design, settings)
        lapsing = options.route != "group" and model.lapse not in (p.name for p in own)
        if lapsing:
            own.append(LAPSE)
        link = list(gaze.parameters(design, options.route))
        if PRECISION in given or not viewing:
            link = [p for p in link if p.name != PRECISION]
        # Those of a group's fit are known on every route, so that its estimates can be `set` on any.
        habits = {p.name: p for route in ("group", options.route) for p in habit_parameters(design, route)}
        keys = {p.name: p for p in key_parameters(design)}
        _check_model(
            variant, own, [*settings, *{PRECISION, SETTING, *habits, *keys, *(p.name for p in link)}]
        )

        parameters = {p.name: _bounded(p, options) for p in (*own, *link, *habits.values(), *keys.values())}
        named = tuple(dict.fromkeys([*options.vary, *variant.vary]))
        asked_to_vary = set() if options.route == "population" else set(named)  # by a spread
        may_vary = [p for p in parameters.values() if p.name in {model.pace, *asked_to_vary}]
        parameters |= {spread.name: _bounded(spread, options) for spread in map(spread_of, may_vary)}
        ordinary = {*habits, *keys}
        if model.pace not in ("", *asked_to_vary):
            ordinary.add(f"{model.pace}_spread")

        # A parameter that is out of use has no value at all, unless the user gives it one, or bounds.
        unused = set(ordinary) if options.alike else set()
        if not design.tested:
            unused |= keys.keys()
        of_gaze = {*habits, *(p.name for p in link)}
        if not viewing:
            for name in of_gaze & options.bounds.keys():
                raise InputError(f"{name} has bounds, but no fitted part uses viewing times. Set it instead.")
            unused |= of_gaze
        unused -= {*given, *options.bounds}
        if options.route != "group":  # where each person has their own values, no spread has any use
            unused |= ordinary - {p.name for p in habit_parameters(design, options.route)}

        fixed, free = dict[str, float](), []
        for name, parameter in parameters.items():
            if name in unused:
                fixed |= {name: parameter.default} if name in asked_to_vary else {}
            elif name in given:
                fixed[name] = parameter.check(given[name])
            elif parameter.fixed:
                fixed[name] = parameter.default
            else:
                free.append(parameter)
        shares, decided = shares_among(own, fixed)
        fixed, free = fixed | decided, [p for p in free if p.name not in decided]
        varied = tuple(p for p in may_vary if f"{p.name}_spread" not in unused)
        only_looks = frozenset(of_gaze - {STRAY} if model.chooses_looks else of_gaze)
        space = cls(
            label, model, gaze, settings, parameters, tuple(free), fixed, varied, _precision(given), lapsing,
            frozenset(ordinary - unused), named, shares, only_looks,
        )  # fmt: skip
        if strict:
            check_names([space], variant.chosen, variant.vary)
        return space

    @property
    def identity(self) -> str:
        """A digest of all about the model that can change a fit, and of none of its wording."""
        ranges = [[replace(p, meaning="") for p in some] for some in (self.free, self.varied)]
        chosen = (
            self.label,
            self.settings,
            self.fixed,
            self.precision,
            self.lapsing,
            self.gaze,
            self.asked_to_vary,
        )
        return digest(ranges, chosen, fingerprint(self.model))

    def values(self, given: Mapping[str, float | str]) -> dict[str, float]:
        """A value for every parameter in use: the one given, or the fixed one, or the default."""
        for name in given.keys() - self.parameters.keys():
            raise InputError(f"{self.label}: {unknown('parameter', name, self.parameters)}")
        checked = {name: self.parameters[name].check(value) for name, value in given.items()}
        values = {parameter.name: parameter.default for parameter in self.free} | self.fixed | checked
        for names, room in self.shares:  # those that are not given share out what the others leave
            rest = [x for x in names if x not in given]
            left = max(room - sum(checked.get(x, 0) for x in names), 0)
            values |= {x: left / len(rest) for x in rest}
        values = shared_out(values, self.shares)
        return {name: float(values[name]) for name in self.parameters if name in values}

    def at(self, position: Iterable[float]) -> dict[str, float]:
        """The values at a point of the unit cube, which has an axis for each free parameter."""
        free = {p.name: p.at(x) for p, x in zip(self.free, position, strict=True)}
        values = shared_out(self.fixed | free, self.shares)
        return {name: float(values[name]) for name in self.parameters if name in values}

    def at_each(self, positions: Array) -> dict[str, Array]:
        """The same for many points at once."""
        values = {name: np.full(len(positions), value) for name, value in self.fixed.items()}
        values |= {p.name: p.at_each(x) for p, x in zip(self.free, positions.T, strict=True)}
        return shared_out(values, self.shares)

    def with_room(self, position: Array) -> Array:
        """The same values from a point at which no set of shares is near 0, where any step would upset it."""
        moved = position.copy()
        for names, _ in self.shares:
            own = np.isin([p.name for p in self.free], names)
            moved[own] = 0.75 * position[own] / position[own].max() if position[own].any() else 0.75
        return moved

    def with_equal_shares(self, wholes: Collection[str] | None = None) -> "Space":
        """In these wholes, or in all."""
        held = [x for x in self.shares if wholes is None or self.parameters[x.names[0]].share_of in wholes]
        equal = {name: room / len(names) for names, room in held for name in names}
        free = tuple(p for p in self.free if p.name not in equal)
        return replace(
            self, free=free, fixed=self.fixed | equal, shares=[x for x in self.shares if x not in held]
        )

    def with_lapses(self, p: Array, chance: Array | float, params: Mapping[str, Array]) -> Array:
        return p + params[LAPSE.name] * (chance - p) if self.lapsing else p

    def pinned(self, values: Mapping[str, float], precision: float) -> "Space":
        """The same model with nothing left free."""
        return replace(self, free=(), fixed=dict(values), precision=precision, shares=())

    def agent(self, values: Mapping[str, float]) -> Agent:
        return Agent(self.model, self.gaze, self.settings, values, self.varied)

    def agent_for_each(self, stream: Array, values: Mapping[str, Array]) -> Agent:
        """The learners with these keys, who each have their own values, and lapse as a likelihood says."""

        def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
            outputs = self.model.advance(learners, state, trials)
            # In a wide population a few learners may diverge. From then on they guess, and look evenly.
            p, attention = (
                np.where(np.isfinite(x).all(axis=1, keepdims=True), x, 1 / x.shape[1]) for x in outputs
            )
            return self.with_lapses(p, 1 / p.shape[1], learners.params), attention

        each = pd.DataFrame(shared_out(values, self.shares), index=stream)
        return Agent(replace(self.model, advance=advance), self.gaze, self.settings, {}, each=each)


def parameters_of(model: Model, design: Design, settings: Settings) -> list[Parameter]:
    """It raises InputError if the model does not suit the design."""
    if design.embedding and not (model.embeds and settings.get(ATTENTION, EQUAL) == EQUAL):
        raise InputError(
            f"{model.name} gives each dimension its own attention or weights, and cannot with "
            f"{design.size:,}. Use gcm or mpm with equal attention, or reduce the dimensions to "
            f"{LIMITS['dimensions']} or fewer."
        )
    return list(model.parameters(design, settings))


def settings_of(variant: Variant, options: Options, design: Design) -> dict[str, str]:
    """On many dimensions, a model that can have equal attention has it, and Euclidean distance in a space."""
    given, allowed = {**options.set, **variant.chosen}, variant.model.settings
    if design.size > MANY_DIMENSIONS and EQUAL in allowed.get(ATTENTION, ()):
        is_space = design.embedding or not any(design.nominal)
        given = {ATTENTION: EQUAL, **({"distance": "euclidean"} if is_space else {}), **given}
    settings = {name: str(given.get(name, choices[0])) for name, choices in allowed.items()}
    for name, choice in settings.items():
        if choice not in allowed[name]:
            raise InputError(f"{variant.label}: {unknown(name, choice, allowed[name])}")
    return settings


def check_names(spaces: Sequence[Space], named: Iterable[str], ranged: Iterable[str]) -> None:
    """Refuse a name that none of the models has. A `ranged` one must be a parameter's."""
    parameters = list(dict.fromkeys(name for space in spaces for name in space.parameters))
    settable = [
        *parameters,
        *dict.fromkeys(name for space in spaces for name in space.settings),
        PRECISION,
        SETTING,
    ]
    for names, kind, known in ((named, "parameter or setting", settable), (ranged, "parameter", parameters)):
        for name in names:
            if name not in known:
                raise InputError(
                    f"{listed(dict.fromkeys(x.label for x in spaces))}: {unknown(kind, name, known)}"
                )


def _check_model(variant: Variant, own: Sequence[Parameter], taken: Sequence[str]) -> None:
    names, pace = [p.name for p in own], variant.model.pace
    twice = {name for name in (*names, *taken) if [*names, *taken].count(name) > 1}
    if twice:
        raise InputError(
            f"{variant.label} uses the name {listed(sorted(twice))} twice, or one of fitkit's own."
        )
    if pace and pace not in names:
        raise InputError(f"The pace of {variant.label}: {unknown('parameter', pace, names)}")


def _bounded(parameter: Parameter, options: Options) -> Parameter:
    if parameter.name not in options.bounds:
        return parameter
    if parameter.share_of:
        raise InputError(f"{parameter.name} is a share of a whole, so it can be set but cannot be bounded.")
    if parameter.name in options.set:
        raise InputError(f"{parameter.name} is both set and given bounds. Choose one.")
    low, high = options.bounds[parameter.name]
    return replace(parameter, low=low, high=high, default=min(max(parameter.default, low), high), fixed=False)


def _precision(given: Mapping[str, float | str]) -> float | None:
    if PRECISION not in given:
        return None
    try:
        precision = float(given[PRECISION])
    except ValueError:
        precision = math.nan
    if not precision > 0:
        raise InputError(
            f"{PRECISION} must be a number above 0, or inf for no noise, not '{given[PRECISION]}'."
        )
    return precision


def at_bound(p: Parameter, value: float) -> bool:
    return value in (p.low, p.high) or not AT_BOUND < p.position(value) < 1 - AT_BOUND
