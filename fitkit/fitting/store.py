"""The run folder: one JSON file for each fit, named for its model and for a hash of what it depends on."""

import hashlib
import json
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fitkit import __version__
from fitkit.fitting.portable import fingerprint, own_source
from fitkit.fitting.problem import Problem
from fitkit.fitting.record import FORMAT, context_of
from fitkit.fitting.result import Fit
from fitkit.fitting.space import Space
from fitkit.fitting.starts import Plan
from fitkit.fitting.workers import Work
from fitkit.saving import write


def key_of(problem: Problem) -> str:
    experiment, options = problem.target.experiment, problem.options
    data = experiment.dataset.digest, experiment.fitted_blocks, experiment.pairs, problem.target.weights
    return key_from(problem.space, data, Plan.of(problem), options.learners, options.seed)


def key_from(space: Space, *more: object) -> str:
    model = space.label, space.settings, space.free, space.fixed, space.varied, space.precision
    code = __version__, own_source(), fingerprint(space.model)
    return hashlib.sha256(repr((model, code, more)).encode()).hexdigest()


def _path(folder: Path, label: str, key: str) -> Path:
    name = re.sub(r"[^\w.=-]+", "_", label).strip("._-")[:50]
    return folder / f"{name or 'fit'}-{key[:12]}.json"


def _checksum(record: dict[str, object]) -> str:
    return hashlib.sha256(json.dumps(record).encode()).hexdigest()[:16]


def save(problem: Problem, fit: Fit) -> None:
    if folder := problem.options.out:
        record = fit.to_dict(full=True)
        lines = (
            f"{json.dumps(k)}: {json.dumps(v)}" for k, v in (record | {"checksum": _checksum(record)}).items()
        )
        write(_path(folder, fit.model, record["hash"]), "{\n" + ",\n".join(lines) + "\n}\n")


def find(problem: Problem, key: str) -> Fit | None:
    folder = problem.options.out
    if not folder or not (path := _path(folder, problem.space.label, key)).exists():
        return None
    try:
        record = json.loads(path.read_bytes())
        if (record.pop("checksum"), record["format"], record["hash"]) == (_checksum(record), FORMAT, key):
            return Fit(record | context_of(problem))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    logging.getLogger("fitkit").warning(f"{path} is damaged or was edited, so the model is fitted afresh.")
    return None


class Shelf(NamedTuple):
    """The place for one further result, which is kept as JSON if there is a run folder."""

    path: Path | None

    @classmethod
    def of(cls, work: Work, kind: str, key: str) -> "Shelf":
        return cls(work.options.out and _path(work.options.out / kind, work.space.label, key))

    def read(self) -> Any:
        """None if it is absent or damaged."""
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            record = json.loads(self.path.read_bytes()) if self.path else {}
            if record.pop("checksum") == _checksum(record):
                return record["result"]
        return None

    def keep(self, result: Any) -> Any:
        if self.path:
            record = {"format": FORMAT, "result": result}
            write(self.path, json.dumps(record | {"checksum": _checksum(record)}))
        return result

    def get(self, work: Callable[[], Any]) -> Any:
        return self.keep(work()) if (result := self.read()) is None else result
