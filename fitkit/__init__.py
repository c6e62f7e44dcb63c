"""Fit and compare models of category learning on people's choices and viewing times."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fitkit.version import VERSION

if TYPE_CHECKING:
    from fitkit.analyses.benchmark.result import Benchmark
    from fitkit.analyses.benchmark.run import benchmark
    from fitkit.analyses.concept_curves import ConceptCurves, concept_curves
    from fitkit.analyses.designs.result import Suggestion
    from fitkit.analyses.group.fit_result import Fit
    from fitkit.analyses.group.result import Comparison
    from fitkit.analyses.group.run import compare, fit
    from fitkit.analyses.opening import open_run
    from fitkit.analyses.population.result import Populations
    from fitkit.analyses.population.run import population
    from fitkit.analyses.recovery.result import Recovery
    from fitkit.analyses.recovery.run import recover
    from fitkit.analyses.strategies.result import Strategies
    from fitkit.analyses.strategies.run import strategies
    from fitkit.analyses.subjects.result import SubjectFits
    from fitkit.analyses.subjects.run import per_subject
    from fitkit.analyses.suggesting import suggest
    from fitkit.analyses.summary import Summary
    from fitkit.analyses.table import Run
    from fitkit.api import copy_model, predict, simulate, summarize, trace
    from fitkit.concepts.learner import Classit
    from fitkit.contract.model import Model
    from fitkit.contract.parameter import Parameter
    from fitkit.data.dataset import Dataset
    from fitkit.data.load import design, load
    from fitkit.errors import FitError, InputError
    from fitkit.objective import Objective
    from fitkit.optimize.sampler import VFSASampler
    from fitkit.optimize.vfsa import vfsa

__version__ = VERSION

# Imported on first use, so that `fitkit --help` answers at once.
_HOMES = {
    "api": ("copy_model", "predict", "simulate", "summarize", "trace"),
    "analyses.benchmark.run": ("benchmark",),
    "analyses.group.run": ("compare", "fit"),
    "analyses.population.run": ("population",),
    "analyses.suggesting": ("suggest",),
    "analyses.designs.result": ("Suggestion",),
    "analyses.recovery.run": ("recover",),
    "analyses.subjects.run": ("per_subject",),
    "analyses.strategies.run": ("strategies",),
    "analyses.strategies.result": ("Strategies",),
    "analyses.concept_curves": ("ConceptCurves", "concept_curves"),
    "concepts.learner": ("Classit",),
    "data.dataset": ("Dataset",),
    "data.load": ("design", "load"),
    "errors": ("FitError", "InputError"),
    "contract.model": ("Model",),
    "contract.parameter": ("Parameter",),
    "objective": ("Objective",),
    "optimize.sampler": ("VFSASampler",),
    "optimize.vfsa": ("vfsa",),
    "analyses.benchmark.result": ("Benchmark",),
    "analyses.group.result": ("Comparison",),
    "analyses.group.fit_result": ("Fit",),
    "analyses.population.result": ("Populations",),
    "analyses.recovery.result": ("Recovery",),
    "analyses.opening": ("open_run",),
    "analyses.table": ("Run",),
    "analyses.subjects.result": ("SubjectFits",),
    "analyses.summary": ("Summary",),
}
__all__ = [
    "Benchmark", "Classit", "Comparison", "ConceptCurves", "Dataset", "Fit", "FitError", "InputError",
    "Model", "Objective", "Parameter", "Populations", "Recovery", "Run", "Strategies", "SubjectFits",
    "Suggestion", "Summary", "VFSASampler", "benchmark", "compare", "concept_curves", "copy_model", "design",
    "fit", "load", "open_run", "per_subject", "population", "predict", "recover", "simulate",
    "strategies", "suggest", "summarize", "trace", "vfsa",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in ("kernels", "testing"):
        return import_module(f"fitkit.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"fitkit.{home}"), name)
    raise AttributeError(f"module 'fitkit' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
