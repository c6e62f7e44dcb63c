"""The analyses that fitkit has. A new one adds its result here."""

from dataclasses import dataclass
from typing import Any

from fitkit.analyses.benchmark.result import Benchmark
from fitkit.analyses.designs.result import Suggestion
from fitkit.analyses.group.fit_result import Fit
from fitkit.analyses.group.result import Comparison
from fitkit.analyses.population.result import Populations
from fitkit.analyses.recovery.result import Recovery
from fitkit.analyses.result import Result
from fitkit.analyses.strategies.result import Strategies
from fitkit.analyses.subjects.result import SubjectFits

ANALYSES: dict[str, type[Result[Any]]] = {
    result._kind: result
    for result in (Comparison, SubjectFits, Recovery, Populations, Benchmark, Strategies, Suggestion)
}


@dataclass(frozen=True)
class Run:
    """What `open_run` returns: the latest result of each kind in a run folder.

    Attributes
    ----------
    comparison, subjects, recovery, population, benchmark, fit, strategies, suggestion
        Each is what its function returned, or None if the folder has none.

    Examples
    --------
    >>> _ = fitkit.compare("nosofsky1994", ["alcove"], out="runs/one", budget=30, learners=10)
    >>> run = fitkit.open_run("runs/one")
    >>> len(run.comparison.table), run.recovery
    (1, None)
    """

    comparison: Comparison | None = None
    subjects: SubjectFits | None = None
    recovery: Recovery | None = None
    population: Populations | None = None
    benchmark: Benchmark | None = None
    fit: Fit | None = None
    strategies: Strategies | None = None
    suggestion: Suggestion | None = None
