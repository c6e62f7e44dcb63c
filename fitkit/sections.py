"""What the sections of a study file share: how values may be typed, and how a mistake is explained."""

from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic_core import ErrorDetails

from fitkit.errors import unknown

Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Texts = Annotated[tuple[Text, ...], OneOrMore]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def explained(problem: ErrorDetails, section: Any) -> str:
    path = [step for step in problem["loc"] if isinstance(step, str) and "[" not in step]
    if problem["type"] == "extra_forbidden":
        for step in path[:-1]:
            kind = section.model_fields[step].annotation
            section = (get_args(kind) or (kind,))[0]
        return unknown(f"[{'.'.join(path[:-1])}] key".removeprefix("[] "), path[-1], section.model_fields)
    given = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r})"
    return f"{'.'.join(path)}: {problem['msg'].removeprefix('Value error, ')}{given}."
