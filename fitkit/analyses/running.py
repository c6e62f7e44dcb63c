"""How every analysis starts and ends: its source and options, its workers, and its run folder."""

from collections.abc import Collection, Mapping
from typing import Any, Generic, TypeVar

from fitkit.analyses.at_hand import AtHand
from fitkit.analyses.result import Result, run_folder
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source, load
from fitkit.options import Options, Route
from fitkit.runs.record import RunRecord
from fitkit.runs.workers import Workers

T = TypeVar("T", bound=Result[Any])


def opened(source: Source, given: Mapping[str, Any], route: Route | None = None) -> tuple[Dataset, Options]:
    """A source's data, and its study's options as the arguments override them."""
    dataset = load(source)
    options = dataset.study.fit.overridden(**given)
    return dataset, options.on(route) if route else options


class Running(Generic[T]):
    """A run that is under way. It does not start if its report would replace a file that is not fitkit's."""

    def __init__(self, kind: type[T], options: Options, inputs: Collection[str]) -> None:
        self.kind, self.out, self.inputs = kind, options.out, inputs
        if self.out:
            run_folder(self.out, inputs).check(kind._report().files)
        self.workers = Workers(options)

    def finish(self, record: RunRecord, at_hand: AtHand | None = None, **more: object) -> T:
        """The result, with some more fields of its record. It is saved if the run has a folder."""
        workers = self.workers
        result = self.kind(
            record.model_copy(update=more), workers.cache.used, self.inputs, workers.jobs, at_hand, self.out
        )
        if self.out:
            result.save(self.out)
        return result
