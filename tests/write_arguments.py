"""Write fitkit/arguments.py from the options. Type checkers read source, and cannot work such things out."""

from pathlib import Path

from fitkit.options import flags_of, given_as

FILE = Path(__file__).parents[1] / "fitkit" / "arguments.py"
# Each class, the verbs that it serves, and the class whose options it has too.
CLASSES = {
    "ForSimulating": ("simulate trace predict", ""),
    "ForObjective": ("Objective", "ForSimulating"),
    "ForFit": ("fit benchmark", "ForObjective"),
    "ForCompare": ("compare", "ForFit"),
    "ForRecover": ("recover", "ForFit"),
    "ForPopulation": ("population", "ForObjective"),
    "ForSuggest": ("suggest", ""),
    "ForPerSubject": ("per_subject", ""),
}
HEAD = '''"""Each verb's options, for editors and type checkers. `tests/write_arguments.py` writes it."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict
'''


def text():
    parts = [HEAD]
    for name, (verbs, base) in CLASSES.items():
        own, *others = (flags_of(x) for x in verbs.split())
        inherited = flags_of(CLASSES[base][0].split()[0]) if base else {}
        assert all(x == own for x in others) and inherited.keys() <= own.keys()
        fields = "".join(f"    {x}: {given_as(x)} | None\n" for x in own if x not in inherited)
        parts.append(f"class {name}({base or 'TypedDict'}, total=False):\n{fields}")
    return "\n\n".join(parts)


if __name__ == "__main__":
    FILE.write_text(text())
