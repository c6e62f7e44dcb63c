"""What the recoveries of groups, of single people and of populations each provide."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.fitting.model_list import spaces_of
from fitkit.fitting.space import Space
from fitkit.fitting.verdict import Verdict
from fitkit.measures.experiment import Experiment
from fitkit.options import Options
from fitkit.runs.timing import Work
from fitkit.runs.workers import Workers
from fitkit.simulation.trials import Simulator, usual_precision


def simulator_for(
    models: Sequence[str | Model], data: Dataset, options: Options, viewing: bool
) -> tuple[Simulator, list[Space]]:
    experiment = Experiment.of(data, options)
    spaces = spaces_of(models, data, experiment.design, options, viewing)
    precision = (spaces[0].precision or usual_precision(experiment)) if viewing else None
    return Simulator(experiment, options, precision), spaces


USUAL_N = 20  # people a condition, where the source does not say


class Contender(NamedTuple):
    """One model's fit to one simulated cohort or person."""

    model: str
    scores: dict[str, float]  # of which the last decides
    verdict: Verdict
    params: dict[str, float]
    effects: Sequence[dict[str, Any]] = ()  # a true model's tests of its effects, each with the true value


class RecoveryRoute(Protocol):
    """What differs between recovering fits to groups and fits to single people."""

    unit: str  # what is fitted
    simulator: Simulator
    workers: Workers
    spaces: list[Space]
    sizes: list[int]
    parts: list[str]
    precision: float | None  # of viewing, where all the simulated people have the same

    def cost(self) -> tuple[int, list[Work]]:
        """The most fits that it takes, and the work in them."""

    def contests(
        self, space: Space, size: int, stated: dict[str, float]
    ) -> Iterator[tuple[dict[str, float], list[Contender]]]:
        """For each cohort or person simulated from this model: the true values, and every model's fit."""


Contests = Iterator[tuple[dict[str, float], list[Contender]]]
