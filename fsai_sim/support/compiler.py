"""numba's compiler, without the work that a kernel's parts do not need.

numba optimises each function that a kernel calls, its own among them, together with all that this
one calls, and makes machine code of it. That code never runs: every part is inlined into the
kernel, which is optimised again. Here a part stays as LLVM's intermediate code until then.
"""

from types import SimpleNamespace
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from fsai_sim.support.compile_locks import compiling

# This overrides private methods, so any other version of numba compiles in its usual way.
CHECKED_NUMBA = 0, 68
_WRAPPERS = "_ZN7cpython", "cfunc."  # how their names begin


class KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        with compiling():
            if numba.version_info.short != CHECKED_NUMBA:
                return super().compile_extra(function)
            # numba holds its global lock, so no other thread sees the change of class.
            codegen = self.state.targetctx.codegen()
            usual, codegen._library_class = codegen._library_class, _Library
            try:
                compiled = super().compile_extra(function)
            finally:
                codegen._library_class = usual
        for environment in compiled._find_referenced_environments():  # as on loading from the cache
            codegen.set_env(environment.env_name, environment)
        return compiled


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """The code of one function. It is a part if Python has no wrapper to call it by."""

    _has_wrapper = _is_part = False

    def add_llvm_module(self, module: Any) -> None:
        if any(function.name.startswith(_WRAPPERS) for function in module.functions):
            self._has_wrapper = True
        super().add_llvm_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """numba sets up its passes anew for each function, also for one that is only declared."""
        module.data_layout = self._codegen._data_layout
        defined = [function for function in module.functions if not function.is_declaration]
        super()._optimize_functions(SimpleNamespace(functions=defined))

    def _optimize_final_module(self) -> None:
        self._is_part = not self._has_wrapper
        if self._has_wrapper:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._is_part:
            self._finalize_dynamic_globals()
            self._finalized = True
        else:
            super()._finalize_final_module()

    @property
    def codegen(self) -> Any:
        return _Unlinked(self._codegen) if self._is_part else self._codegen


class _Unlinked:
    """A part has no address at which to note its environment, until it is in a kernel."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass
