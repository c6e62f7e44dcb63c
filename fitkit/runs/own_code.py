"""Digests of the code in fitkit that can change a result, without its comments, docstrings and layout."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from fitkit.sources import PACKAGE, import_closure

# A fit's key covers the data as they were read, and the one theory that is fitted.
IN_EVERY_KEY = "fitkit.data", "fitkit.models"
WORDING = "summary", "citation", "title", "meaning"  # keyword arguments that only describe


@cache
def _file_digest(file: Path) -> bytes:
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node, False):
            del node.body[0]
        elif isinstance(node, ast.Call):
            node.keywords = [keyword for keyword in node.keywords if keyword.arg not in WORDING]
    return hashlib.sha256(ast.dump(tree).encode()).digest()


@cache
def code_behind(module: str) -> str:
    """A digest of a module, and of all that it imports which could change its results."""
    is_theory = module.startswith("fitkit.models")
    files = import_closure(module, () if is_theory else IN_EVERY_KEY)
    return hashlib.sha256(b"".join(map(_file_digest, files))).hexdigest()


@cache
def all_code() -> str:
    """Every line of fitkit, which a worker must share and a report depends on."""
    texts = sorted(file.read_text("utf-8") for kind in ("py", "html") for file in PACKAGE.rglob(f"*.{kind}"))
    return hashlib.sha256("".join(texts).encode()).hexdigest()
