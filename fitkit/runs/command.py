"""The command that repeats a run."""

from collections.abc import Iterable, Sequence

from fitkit.contract.model import Model
from fitkit.errors import shell_words
from fitkit.options import FLAGS, Options


def command_for(
    verb: str,
    source: str | None,
    models: Sequence[str | Model],
    options: Options | None,
    more: Iterable[tuple[str, object]] = (),
) -> str | None:
    """None if the run needs something that exists only in Python. An empty source is left out."""
    names = [model for model in models if isinstance(model, str)]
    if source is None or len(names) < len(models):
        return None
    flags = [("models", ",".join(names)), *more]
    for name in (name for name, flag in FLAGS.items() if flag.in_command and options):
        flags += [(name.replace("_", "-"), value) for value in _as_typed(getattr(options, name))]
    words = ["fitkit", verb, *[source] * bool(source)]
    for name, value in flags:
        if value is not False and value not in ("", None):
            words += [f"-{name}" if len(name) == 1 else f"--{name}", *[str(value)] * (value is not True)]
    return shell_words(words)


def _as_typed(value: object) -> Sequence[object]:
    """An option's values, one for each time that its flag is given."""
    if isinstance(value, dict):
        return [f"{name}={':'.join(map(str, x)) if isinstance(x, tuple) else x}" for name, x in value.items()]
    return value if isinstance(value, tuple) else [value]
