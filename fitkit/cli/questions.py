"""The questions of `fitkit init`, put to someone at a terminal."""

from typing import Any

import questionary
from questionary import Choice

from fitkit.drafting.draft import Question
from fitkit.report.terminal import say

LATER = object()  # the choice that leaves a question open


def ask(question: Question) -> Any:
    """The answer, or None to leave the question open in the study file."""
    print()
    say(question.text)  # a prompt would cut a long question off at the terminal's edge
    key = question.name.partition(".")[2]
    if not question.choices:
        return _typed(key, question.guess)
    if question.items:
        answers = {}
        for item in question.items:
            answers[item] = _one_of(item, question, question.guess.get(item))
            if answers[item] is None:
                return None
        return answers
    if isinstance(question.guess, list):
        choices = [Choice(text, x, checked=x in question.guess) for text, x in question.choices.items()]
        return questionary.checkbox(f"{key}:", choices).unsafe_ask()
    return _one_of(key, question, question.guess)


def _one_of(prompt: str, question: Question, guess: Any) -> Any:
    choices = {**question.choices, "I will fill this in later": LATER}
    default = next((text for text, value in choices.items() if value == guess), None)
    answer = choices[questionary.select(f"{prompt}:", list(choices), default=default).unsafe_ask()]
    return None if answer is LATER else answer


def _typed(prompt: str, example: Any) -> Any:
    """An answer of the same kind as the example: a list of names, a count or a file's name."""

    def parsed(text: str) -> Any:
        if isinstance(example, list):
            return [name.strip() for name in text.split(",")]
        return int(text) if isinstance(example, int) else text.strip()

    def check(text: str) -> bool | str:
        if text and isinstance(example, list) and len(parsed(text)) != len(example):
            return f"Type {len(example)} names, with commas between them."
        if text and isinstance(example, int) and not (text.isdecimal() and int(text) > 0):
            return "Type a whole number from 1 up."
        return True

    answer = questionary.text(f"{prompt} (empty to fill it in later):", validate=check).unsafe_ask()
    return parsed(answer) if answer.strip() else None
