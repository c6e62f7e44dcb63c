"""Compiles helpers only as far as the kernels that take them in need.

Numba would optimise every helper and make machine code for it, and then do both again for each function
that it is inlined into. A helper never runs alone, so once, in the kernel, is enough.
"""

from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler


class _ForLinking(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        """Keep the instructions for linking, and leave the engine nothing to make machine code from."""
        self._finalized = True
        self._get_module_for_linking()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = binding.Linkage.available_externally
        super()._finalize_specific()


class HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
