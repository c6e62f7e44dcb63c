"""Fit and compare models of category learning on people's choices and viewing times."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fitkit.comparison.ranking import Comparison, compare
    from fitkit.comparison.recovered import Recovery
    from fitkit.comparison.recovery import recover
    from fitkit.comparison.subject_fits import SubjectFits
    from fitkit.comparison.subjects import per_subject
    from fitkit.concepts.curves import ConceptCurves, concept_curves
    from fitkit.concepts.learner import Classit
    from fitkit.data.dataset import Dataset
    from fitkit.data.load import design, load
    from fitkit.errors import FitError, InputError
    from fitkit.fitting.driver import fit
    from fitkit.fitting.objective import Objective
    from fitkit.fitting.prediction import predict
    from fitkit.fitting.result import Fit
    from fitkit.fitting.search.sampler import VFSASampler
    from fitkit.fitting.search.vfsa import vfsa
    from fitkit.fitting.simulation import simulate
    from fitkit.fitting.summary import Summary, summarize
    from fitkit.fitting.tracing import trace
    from fitkit.models.contract import Model
    from fitkit.models.parameter import Parameter

__version__ = "0.1.0"

# Imported on first use, so that `fitkit --help` answers at once.
_HOMES = {
    "comparison.ranking": ("Comparison", "compare"),
    "comparison.recovered": ("Recovery",),
    "comparison.recovery": ("recover",),
    "comparison.subject_fits": ("SubjectFits",),
    "comparison.subjects": ("per_subject",),
    "concepts.curves": ("ConceptCurves", "concept_curves"),
    "concepts.learner": ("Classit",),
    "data.dataset": ("Dataset",),
    "data.load": ("design", "load"),
    "errors": ("FitError", "InputError"),
    "fitting.driver": ("fit",),
    "fitting.objective": ("Objective",),
    "fitting.result": ("Fit",),
    "fitting.search.sampler": ("VFSASampler",),
    "fitting.prediction": ("predict",),
    "fitting.simulation": ("simulate",),
    "fitting.summary": ("Summary", "summarize"),
    "fitting.search.vfsa": ("vfsa",),
    "fitting.tracing": ("trace",),
    "models.contract": ("Model",),
    "models.parameter": ("Parameter",),
}
__all__ = [
    "Classit", "Comparison", "ConceptCurves", "Dataset", "Fit", "FitError", "InputError", "Model",
    "Objective", "Parameter", "Recovery", "SubjectFits", "Summary", "VFSASampler", "compare",
    "concept_curves", "design", "fit", "load", "per_subject", "predict", "recover", "simulate", "summarize",
    "trace", "vfsa",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"fitkit.{home}"), name)
    raise AttributeError(f"module 'fitkit' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
