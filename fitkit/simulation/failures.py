"""What to say when a model's code fails."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fitkit.contract.local_modules import is_users_file
from fitkit.errors import FitError, InputError
from fitkit.simulation.agent import Agent


def describe(error: Exception) -> str:
    """An error in a few words, with the last line of the user's own code that it passed through."""
    if isinstance(error, FitError):
        return str(error)
    steps = traceback.extract_tb(error.__traceback__)
    own = [f"{Path(x.filename).name}, line {x.lineno}: " for x in steps if is_users_file(Path(x.filename))]
    return f"{own[-1] if own else ''}{type(error).__name__}: {error}"


@contextmanager
def failures_named(agent: Agent) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise FitError(f"{agent.model.name} failed at these parameters: {describe(error)}.") from error
