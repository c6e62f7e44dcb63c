"""`fitkit init`: the command, and what it prints."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fitkit.errors import counted, shell_words
from fitkit.report.terminal import print_table, say

if TYPE_CHECKING:
    from fitkit.drafting import Drafted


def init(
    files: Annotated[
        list[str],
        Argument(help="Data files, a pattern such as 'data/*.csv', or a folder.", metavar="FILES..."),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The study file to write.")] = Path("study.toml"),
    force: Annotated[bool, Option("--force", help="Replace the study file if it exists.")] = False,
) -> None:
    """Draft a study file from the data, and ask about what they leave open."""
    from fitkit.drafting import draft_study

    if sys.stdin.isatty() and sys.stdout.isatty():
        from fitkit.cli.questions import ask

        _show(draft_study(files, out, force, ask))
    else:
        _show(draft_study(files, out, force))


def _show(result: "Drafted") -> None:
    from fitkit.drafting.preview import first_trials, overview

    draft, data = result.draft, result.data
    questions = [
        "[{}] {}: ".format(*name.split(".")) + x.in_full() for name, x in draft.open_questions().items()
    ]
    print(f"Wrote {draft.path}")
    lists = {
        "Read from the data": draft.described(sure=True),
        "Check": [*draft.described(sure=False), *draft.remarks],
        "Warnings": data.notes if data else (),
        "Fill in": questions,
    }
    for heading, lines in lists.items():
        if lines:
            print(f"\n{heading}:")
        for line in lines:
            say(f"  - {line}", "    ")
    if data and first_trials(data):
        print("\nThe first trials, if the guesses hold:" if questions else "\nThe first trials:")
        print_table(first_trials(data), "<", indent="  ")
    print()
    if result.unused:
        say(f"These columns vary, but are not used: {', '.join(result.unused)}.")
        say("One that describes a person can still be named in --effect.")
    if questions:
        say(
            f"It does not load yet, because {counted(len(questions), 'line is', 'lines are')} marked FILL IN."
        )
    elif result.refusal:
        say(f"It does not load yet: {result.refusal}")
    elif data:
        say(overview(data))
    step = "Edit it, then" if questions or result.refusal else "Next"
    print(f"{step}: fitkit summarize {shell_words([str(draft.path)])}")
