"""Optimises a kernel that Python calls once, as a whole with all the functions that it calls.

Left alone, numba optimises every function and makes machine code for it, and then does both again
within each caller, up to ten levels deep here. This is the one module that overrides private names
of numba, also to load kernels sooner; tests/test_compiled.py fails when those names move.
"""

import gc
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime.nrt import rtsys
from numba.core.types.misc import unliteral
from numba.core.types.scalars import BooleanLiteral, IntegerLiteral

_NUMBERS = (IntegerLiteral, BooleanLiteral)


class _Code(JITCodeLibrary):  # type: ignore[misc]
    """A function's code. Without a wrapper for Python it is a part, only linked into callers."""

    is_part = True

    def add_ir_module(self, module: Any) -> None:
        self.is_part &= module.name != "wrapper"
        if not (self.is_part and module.name == "cfunc_wrapper"):
            super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """numba would also set up its passes for each function that is merely declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        if not self.is_part:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self.is_part:
            self._finalized = True
        else:
            super()._finalize_final_module()

    def get_pointer_to_function(self, name: str) -> Any:
        return 0 if self.is_part else super().get_pointer_to_function(name)

    @property
    def codegen(self) -> Any:
        """A part is never loaded, so there is nowhere to note its Python environment."""
        return SimpleNamespace(set_env=lambda *_: None) if self.is_part else super().codegen


class _Compiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """numba holds its global lock here, so no other program's function meets `_Code`."""
        codegen, collects = self.state.targetctx.codegen(), gc.isenabled()
        usual, codegen._library_class = codegen._library_class, _Code
        gc.disable()  # nearly all that the compiler makes stays in use
        try:
            return super().compile_extra(function)
        finally:
            codegen._library_class = usual
            if collects:
                gc.enable()


class _Part(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile the function anew for each constant that it is called with."""
        plain = [unliteral(arg) if isinstance(arg, _NUMBERS) else arg for arg in args]
        return super().get_call_template(plain, kws)


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it can compile, which takes a quarter of a second."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """A compiled function. Other kernels call a twin of it that has no wrapper for Python."""

    _cache: Any

    def __init__(
        self, function: Callable[..., Any], options: dict[str, Any], folder: Path | None = None
    ) -> None:
        """The machine code is kept in `folder`."""
        options = {**options, "nopython": True}
        self._part = _Part(function, {}, {**options, "no_cpython_wrapper": True}, _Compiler)
        super().__init__(function, {}, options, _Compiler)
        self._folder = folder

    def compile(self, signature: Any) -> Any:
        """Most kernels are never called from Python, so a cache is opened only now."""
        with global_compiler_lock:
            if self._folder and not isinstance(self._cache, _Cache):
                others, config.CACHE_DIR = config.CACHE_DIR, str(self._folder)
                try:
                    self._cache = _Cache(self.py_func)
                finally:
                    config.CACHE_DIR = others
            return super().compile(signature)

    # CPython maps and unmaps memory each time that a call crosses the end of its 16 KB block of
    # frames. The compiler's deep recursion would spend a fifth of its time on that. For a frame
    # this large, CPython takes a block that has room for all the others too.
    compile.__code__ = compile.__code__.replace(co_stacksize=1 << 17)

    @property
    def _numba_type_(self) -> Any:
        return self._part._numba_type_
