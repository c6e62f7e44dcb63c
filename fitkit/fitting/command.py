"""The command that repeats a run."""

import shlex
from collections.abc import Iterable, Sequence

from fitkit.models.contract import Model
from fitkit.options import Options

PLAIN = (
    "optimizer",
    "budget",
    "learners",
    "cv",
    "bootstrap",
    "profile",
    "per_subject",
    "hierarchical",
    "holdout_blocks",
    "seed",
)


def command_for(
    verb: str,
    source: str | None,
    models: Sequence[str | Model],
    options: Options,
    more: Iterable[tuple[str, object]] = (),
) -> str | None:
    """None if the run needs something that exists only in Python."""
    names = [model for model in models if isinstance(model, str)]
    if source is None or len(names) < len(models):
        return None
    flags = [("models", ",".join(names)), *more, ("targets", ",".join(options.targets))]
    flags += [("set", f"{name}={value}") for name, value in options.set.items()]
    flags += [("bounds", f"{name}={low}:{high}") for name, (low, high) in options.bounds.items()]
    flags += [(flag, name) for flag in ("vary", "holdout") for name in getattr(options, flag)]
    flags += [(name.replace("_", "-"), getattr(options, name)) for name in PLAIN]
    words = ["fitkit", verb, source]
    for name, value in flags:
        if value is not False and value not in ("", None):
            words += [f"-{name}" if len(name) == 1 else f"--{name}", *[str(value)] * (value is not True)]
    return shlex.join(words)
