"""`fitkit init`: the command, and what it prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fitkit.cli.layout import say
from fitkit.errors import shell_words

if TYPE_CHECKING:
    from fitkit.data.drafting.draft import Draft


def init(
    files: Annotated[
        list[str],
        Argument(help="Data files, a pattern such as 'data/*.csv', or a folder.", metavar="FILES..."),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The study file to write.")] = Path("study.toml"),
    force: Annotated[bool, Option("--force", help="Replace the study file if it exists.")] = False,
) -> None:
    """Guess which column is which, and draft a study file."""
    from fitkit.data.drafting import draft_study

    _show(draft_study(files, out, force))


def _show(result: "Draft") -> None:
    print(f"Wrote {result.path}")
    lists = {"Guessed": result.guesses, "Check, or fill in": result.doubts, "Warnings": result.warnings}
    for heading, lines in lists.items():
        if lines:
            print(f"\n{heading}:")
        for line in lines:
            say(f"  - {line}", "    ")
    print()
    say(f"It does not load yet: {result.error}" if result.error else result.reading)
    print(
        f"{'Edit it, then' if result.error else 'Next'}: fitkit summarize {shell_words([str(result.path)])}"
    )
