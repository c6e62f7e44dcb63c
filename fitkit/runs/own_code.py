"""Digests of the code in fitkit that can change a result, without its comments, docstrings and layout."""

import ast
import hashlib
import re
from functools import cache
from pathlib import Path

from fitkit.models.local_modules import PACKAGE

# Reading is not among these, because a fit's key covers the data as they were read. Nor are the theories,
# because it covers the one that is fitted.
SHARED = (
    "arrays.py",
    "simd/*.py",
    "measures/*.py",
    "measures/parts/*.py",
    "simulation/*.py",
    "optimize/*.py",
    "fitting/**/*.py",
)
CONTRACT = (
    "models/contract.py",
    "models/model.py",
    "models/parameter.py",
    "models/stepping.py",
    "models/kernel_steps.py",
)
WORDING = "summary", "citation", "meaning"  # keyword arguments that only describe


@cache
def _file_digest(file: Path) -> bytes:
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node, False):
            del node.body[0]
        elif isinstance(node, ast.Call):
            node.keywords = [keyword for keyword in node.keywords if keyword.arg not in WORDING]
    return hashlib.sha256(ast.dump(tree).encode()).digest()


def _digest(files: set[Path]) -> str:
    return hashlib.sha256(b"".join(sorted(map(_file_digest, files)))).hexdigest()


@cache
def shared_code() -> str:
    """What every fit depends on."""
    return _digest({file for pattern in (*SHARED, *CONTRACT) for file in PACKAGE.glob(pattern)})


@cache
def theory_code(module: str) -> str:
    """A built-in model's module, with the other models' and CLASSIT's modules that it imports."""
    files, due = set[Path](), [module]
    while due:
        file = PACKAGE.parent.joinpath(*due.pop().split(".")).with_suffix(".py")
        if file.is_file() and file not in files:
            files.add(file)
            for node in ast.parse(file.read_bytes()).body:
                if isinstance(node, ast.ImportFrom) and re.match(
                    r"fitkit\.(models|concepts)", node.module or ""
                ):
                    due += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    return _digest(files)


@cache
def all_code() -> str:
    """Every line of fitkit, which a worker must share and a report depends on."""
    texts = sorted(file.read_text("utf-8") for kind in ("py", "html") for file in PACKAGE.rglob(f"*.{kind}"))
    return hashlib.sha256("".join(texts).encode()).hexdigest()
