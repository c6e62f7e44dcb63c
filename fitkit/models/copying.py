"""A built-in model as one file for a user to change: its own code, and all that it takes from other files."""

import ast
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from inspect import getsource

import fitkit.kernels as kernels
from fitkit.errors import InputError, listed, unknown
from fitkit.models.registry import MODULES

PUBLIC = dict.fromkeys(kernels.__all__, "fitkit.kernels") | dict.fromkeys(
    ["InputError", "Parameter"], "fitkit"
)
WIDTH = 110


@dataclass(frozen=True, eq=False)
class Source:
    """One of fitkit's files, by the names at its top level."""

    name: str
    is_theory: bool
    lines: list[str]
    docstring: str
    defined: dict[str, ast.stmt]
    imported: dict[str, tuple[str, str]]  # the module, and the name there, which is empty for all of it


@cache
def _source(module: str) -> Source:
    text = getsource(import_module(module))
    tree, defined, imported = ast.parse(text), dict[str, ast.stmt](), dict[str, tuple[str, str]]()
    for node in tree.body:
        if isinstance(node, ast.ImportFrom):
            imported |= {x.name: (str(node.module), x.name) for x in node.names}
        elif isinstance(node, ast.Import):
            imported |= {x.asname or x.name: (x.name, "") for x in node.names}
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined[node.name] = node
        elif isinstance(node, ast.Assign):
            defined |= dict.fromkeys(_names(node.targets[0]), node)
    file = module.rpartition(".")[2] + ".py"
    return Source(
        file,
        module.startswith("fitkit.models."),
        text.splitlines(),
        ast.get_docstring(tree) or "",
        defined,
        imported,
    )


def _names(node: ast.AST) -> Iterator[str]:
    return (x.id for x in ast.walk(node) if isinstance(x, ast.Name))


def _as_users_write_it(source: Source, node: ast.stmt) -> str:
    """A statement with the comments above it, less its decorator, its annotations and a model's title."""
    first, lines = node.lineno - 1, source.lines[: node.end_lineno]
    if isinstance(node, ast.FunctionDef):
        assert node.returns
        lines[first : node.returns.end_lineno] = [
            f"def {node.name}({', '.join(x.arg for x in node.args.args)}):"
        ]
        decorators = [x for x in map(ast.unparse, node.decorator_list) if x != "inline"]
        return "\n".join([*(f"@{x}" for x in decorators), *lines[first:]])
    for x in ast.walk(node):
        if isinstance(x, ast.keyword) and x.arg == "title":
            del lines[x.lineno - 1 : x.end_lineno]
    while lines[first - 1].startswith("#"):
        first -= 1
    return "\n".join(lines[first:])


class _Copy:
    """Gathers what a name needs, so that each file comes after those that it uses."""

    def __init__(self) -> None:
        self.imports: defaultdict[str, set[str]] = defaultdict(set)
        self.statements: defaultdict[Source, dict[int, str]] = defaultdict(dict)  # by their line

    def add(self, source: Source, name: str) -> None:
        if name in source.defined:
            node = source.defined[name]
            if node.lineno not in self.statements[source]:
                self.statements[source][node.lineno] = text = _as_users_write_it(source, node)
                for used in _names(ast.parse(text)):
                    self.add(source, used)
        elif name in source.imported:
            module, there = source.imported[name]
            if not there:
                self.imports[f"import {module}" + (f" as {name}" if name != module else "")] = set()
            elif name in PUBLIC or not module.startswith("fitkit"):
                self.imports[f"from {PUBLIC.get(name, module)} import "].add(name)
            else:
                self.add(_source(module), name)

    def in_order(self, source: Source) -> list[Source]:
        used = dict.fromkeys(_source(x) for x, _ in source.imported.values() if x.startswith("fitkit"))
        earlier = (y for x in used if x in self.statements for y in self.in_order(x))
        return list(dict.fromkeys([*earlier, source]))


def _section(source: Source, statements: dict[int, str], is_main: bool) -> str:
    heading = "The model" if is_main else f"From {source.name}"
    text = f"# --- {heading} ".ljust(WIDTH, "-") + "\n"
    if source.is_theory and not is_main and any(x.startswith("def ") for x in statements.values()):
        text += "".join(f"# {x}".rstrip() + "\n" for x in source.docstring.splitlines())
    previous = ""
    for _, statement in sorted(statements.items()):
        is_apart = any(x.startswith(("def ", "class ", "@")) for x in (statement, previous))
        text, previous = text + ("\n\n" if is_apart else "") + statement + "\n", statement
    return text


def _imports(imports: dict[str, set[str]]) -> str:
    """Python's own, then other libraries, then fitkit."""
    groups: list[list[str]] = [[], [], []]
    for start, names in sorted(imports.items(), key=lambda x: (bool(x[1]), x[0])):
        package = re.split(r"[ .]", start)[1]
        group = 0 if package in sys.stdlib_module_names else 2 if package == "fitkit" else 1
        line = start + ", ".join(sorted(names))
        wrapped = f"{start}(\n{textwrap.indent(textwrap.fill(line.removeprefix(start), 100), '    ')}\n)"
        groups[group].append(line if len(line) <= WIDTH else wrapped)
    return "\n\n".join("\n".join(x) for x in groups if x)


def can_be_copied() -> list[str]:
    """The models that are written as users write theirs."""
    return [name for name, x in MODULES.items() if vars(x).get("model") is kernels.model]


def copy_of(model: str, name: str) -> str:
    """The text of a file that defines the same model under another name."""
    if model not in MODULES:
        raise InputError(unknown("model", model, MODULES))
    if model not in can_be_copied():
        raise InputError(
            f"{model} is not written in a form to copy. These are: {listed(can_be_copied(), 20)}."
        )
    main, copy = _source(MODULES[model].__name__), _Copy()
    copy.add(main, "MODEL")
    sections = (_section(x, copy.statements[x], x is main) for x in copy.in_order(main))
    text = "\n\n".join(sections).replace(
        f'model(\n    "{model}",', f"model(\n    {name!r},".replace("'", '"')
    )
    return f'"""A copy of fitkit\'s {model}.\n\n{main.docstring}\n"""\n\n{_imports(copy.imports)}\n\n{text}'
