"""Completes a public function's signature and docstring from what is declared once for all of them."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast, get_args

from fitkit.errors import unknown
from fitkit.options import FLAGS, given_as

F = TypeVar("F", bound=Callable[..., Any])

# A docstring's line "{name}" stands for this entry under Parameters, and "{options}" for its options.
SHARED = {
    "source": """source : str, path, DataFrame or Dataset
    The data: a name from `fitkit datasets`, a study file, a table of trials, or what `load` gave.""",
    "model": """model : str or Model
    A name from `fitkit models`, a variant such as "alcove[c=4]", a file such as "mine.py", or a `Model`.""",
    "models": """models : list of str or Model, optional
    Names, variants such as "alcove[c=4]", files such as "mine.py", `Model`s, or "all". The default is the
    study's, or else the ALCOVE family.""",
    "traits": """pace : str, optional
    The parameter that sets the speed of learning, in which simulated people then differ.
contains : dict, optional
    The models that it becomes at certain values, as in {"alcove": {"decay": 0}}.
attends : bool, default True
    False for a model without attention, which is then not fitted to viewing.
chooses_looks : bool, default False
    Whether it gives its probability of looking at each dimension in place of attention.
settings : dict, optional
    Each setting's choices, the default first. A function for `parameters` then takes (design, settings).
lapse : str, default "lapse"
    The parameter, if it has one, by which it answers at random. A likelihood then adds no such rate.
summary, citation : str, optional
    How reports describe and cite it.
title, costly, stores : optional
    For the built-in models, as in `Model`.""",
}


def _entry(option: str) -> str:
    meaning = textwrap.indent(textwrap.fill(FLAGS[option].help, 104), "    ")
    return f"{option} : {given_as(option)}, optional\n{meaning}"


def public(function: F) -> F:
    """`help` then lists the arguments by name, with their types in the docstring and not in one long line.

    `**given: Unpack[...]` stands for the keys of that TypedDict.
    """
    name, arguments = function.__qualname__.removesuffix(".__init__"), inspect.signature(function).parameters
    own = [x.replace(annotation=x.empty) for x in arguments.values() if x.kind is not x.VAR_KEYWORD]
    unpacked = [get_args(x.annotation)[0] for x in arguments.values() if x.kind is x.VAR_KEYWORD]
    further = [key for kind in unpacked for key in kind.__annotations__]
    signature = inspect.Signature(
        [*own, *(inspect.Parameter(x, inspect.Parameter.KEYWORD_ONLY, default=None) for x in further)]
    )

    @wraps(function)
    def checked(*arguments: Any, **given: Any) -> Any:
        if strange := given.keys() - signature.parameters.keys():
            raise TypeError(f"{name}(): {unknown('argument', min(strange), signature.parameters)}")
        return function(*arguments, **given)

    entries = SHARED | {"options": "\n".join(_entry(x) for x in further if x in FLAGS)}
    lines = (inspect.getdoc(function) or "").splitlines()
    checked.__doc__ = "\n".join(entries[x[1:-1]] if x[1:-1] in entries and x[0] == "{" else x for x in lines)
    vars(checked)["__signature__"] = signature
    return cast(F, checked)
