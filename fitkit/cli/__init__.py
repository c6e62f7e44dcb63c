"""The `fitkit` command: parse, call the library, print."""

import atexit
import gc
import io
import logging
import sys

from fitkit.errors import FitError, InputError


class _Messages(logging.Handler):
    """Looks up standard error each time, so that messages pass above a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        print("Warning: " * (record.levelno > logging.INFO) + record.getMessage(), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    from fitkit.cli.commands import app

    atexit.register(gc.freeze)  # or Python spends a second on collecting garbage as it leaves
    gc.set_threshold(100_000)  # and half a second while it imports libraries
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may be beyond the terminal's alphabet
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("fitkit"), _Messages()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="fitkit")
    except (InputError, FitError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except (MemoryError, OSError) as error:
        print(
            f"Error: {str(error) or 'Out of memory'}. Once that is mended, the same command carries on.",
            file=sys.stderr,
        )
        sys.exit(1)
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
