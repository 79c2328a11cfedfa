"""A numba compiler that optimises a kernel once, together with all the functions that it calls.

numba optimises each function that a kernel calls and generates its machine code. It then links the
function into each caller, and does both again there. Only the outermost copy is ever run.
"""

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_WRAPPER = "_ZN7cpython"  # starts the name of a function that converts Python's arguments


class KernelCompiler(Compiler):
    """Gives a `_Library` to the kernel, and to the NumPy functions that are compiled for it."""

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        previous, codegen._library_class = codegen._library_class, _Library
        try:
            return super().compile_extra(function)
        finally:
            codegen._library_class = previous


class _Library(JITCodeLibrary):
    """The LLVM module of one function."""

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if function.name.startswith(_WRAPPER):  # it is long, and does little but call Python
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        """Only tidy the new code, since the full optimisation follows after linking."""
        module.data_layout = self.codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, self.codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        """Keep the code as it is for callers, and optimise it only if Python can call it."""
        module = self._final_module
        self._shared_module = _discardable(module.clone())
        if any(function.name.startswith(_WRAPPER) for function in _definitions(module)):
            super()._optimize_final_module()
            return
        self._finalize_dynamic_globals()  # these forbid caching, so note them before they go
        passes = llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(_discardable(module), self.codegen._pass_builder())


def _definitions(module: llvm.ModuleRef) -> list[llvm.ValueRef]:
    return [function for function in module.functions if not function.is_declaration]


def _discardable(module: llvm.ModuleRef) -> llvm.ModuleRef:
    """Allow LLVM to drop any of the module's functions that nothing calls."""
    for function in _definitions(module):
        if function.linkage == llvm.Linkage.external:
            function.linkage = "linkonce_odr"
    return module
