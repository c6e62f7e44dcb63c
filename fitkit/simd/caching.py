"""Numba's cache of machine code on disk, made safe against damaged files."""

import hashlib
import pickle
from contextlib import suppress
from typing import Any

from numba.core import caching, serialize, sigutils


class _WithChecksum(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code could crash the process or give wrong numbers, so it must never be loaded."""

    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        content = serialize.dumps(super().reduce(result))
        return content, hashlib.sha256(content).digest()

    def rebuild(self, context: Any, saved: tuple[bytes, bytes]) -> Any:
        content, checksum = saved
        if hashlib.sha256(content).digest() != checksum:
            raise ValueError("The cached code is damaged.")
        return super().rebuild(context, pickle.loads(content))


class CodeCache(caching.FunctionCache):  # type: ignore[misc]
    """Whatever cannot be read counts as missing, and is compiled again."""

    _impl_class = _WithChecksum

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # unpickling a damaged file can raise almost anything
            found = super().load_overload(signature, context)
            # Two processes that save at the same moment can leave one's code under the other's signature.
            if found is None or tuple(found.signature.args) == sigutils.normalize_signature(signature)[0]:
                return found
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # code that cannot be saved can still be run
            super().save_overload(signature, result)
