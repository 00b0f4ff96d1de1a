"""How the engine is compiled."""

import gc
import inspect
import logging
import time
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite.binding import add_symbol  # type: ignore[import-untyped]
from numba.core import cgutils, event
from numba.core.caching import FunctionCache
from numba.core.runtime import _nrt_python
from numba.cpython import hashing  # noqa: F401 (it defines symbols that a cached kernel may need)
from numba.extending import intrinsic

from gazestream.core.samples import Array as Array

log = logging.getLogger(__name__)

PATIENCE = 2.0
"""Seconds of compiling before the user is told."""

Record: TypeAlias = Any
"""One element of a structured array: plain bytes that a kernel changes in place."""

F = TypeVar("F", bound=Callable[..., Any])


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(folder.rglob("*.py")))))


class _LightCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without the rest of the compiler, which would take 45 MB.

    This uses private parts of Numba; tests/test_footprint.py fails if they change.
    """

    def load_overload(self, types: Any, context: Any) -> Any:
        # The code brings its own copy of Numba's runtime, apart from the parts written in C.
        for name, address in _nrt_python.c_helpers.items():
            add_symbol(name if name.startswith("_") else f"NRT_{name}", address)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(types, context)


class _Compiling(event.Listener):  # type: ignore[misc]
    """Tells the user why they wait. It also holds off the garbage collector, which is quicker."""

    def __init__(self) -> None:
        self._depth, self._collected = 0, False
        self._since, self._seconds, self._tell_at = 0.0, 0.0, PATIENCE

    def notify(self, what: Any) -> None:
        if self._depth or what.data["dispatcher"].py_func.__module__.startswith("gazestream."):
            super().notify(what)

    def on_start(self, what: Any) -> None:
        if not self._depth:
            self._since, self._collected = time.monotonic(), gc.isenabled()
            gc.disable()
        self._depth += 1

    def on_end(self, what: Any) -> None:
        now = time.monotonic()
        self._seconds += now - self._since
        self._depth, self._since = self._depth - 1, now
        if not self._depth and self._collected:
            gc.enable()
        if self._seconds >= self._tell_at:
            self._tell_at = self._seconds + 2 * PATIENCE
            log.warning("compiling for this machine, on the first run only: %.0f s", self._seconds)


event.register("numba:compile", _Compiling())


def step(function: F) -> F:
    """Compile a function for kernels to call. It may not allocate, so it needs no refcounts.

    Python goes on calling the plain function, which spares the compiler a wrapper for each.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    # An array is passed as seven words or more, which costs as much as a short step does.
    options["forceinline"] = Array in function.__annotations__.values()
    compiled = numba.njit(error_model="numpy", **options)(function)
    vars(function).update(compiled=compiled, _numba_type_=numba.typeof(compiled))
    return function


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep its machine code on disk."""
    # Numba names its cache after the function and watches only that function's file, though the
    # code holds steps from other files. So the name covers the engine and the function's folder.
    sources = sum(map(_checksum, {Path(__file__).parent, Path(inspect.getfile(function)).parent}))
    function.__qualname__ += f"_{sources:08x}_{numba.config.BOUNDSCHECK or 0}"
    jit = partial(numba.njit, error_model="numpy", nogil=True, no_cfunc_wrapper=True)
    try:
        compiled = jit(cache=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(F, jit()(function))
    compiled._cache = _LightCache(function)
    return cast(F, compiled)


class HotKernel:
    """A kernel that is called for each message, where Numba's checks would cost more than its work.

    Every call must have the types of the first.
    """

    def __init__(self, function: Callable[..., int]) -> None:
        self.compiled: Any = kernel(function)
        self.run: Callable[..., int] = self._first_run

    def _first_run(self, *arguments: object) -> int:
        result = self.compiled(*arguments)
        (machine_code,) = self.compiled.overloads.values()
        self.run = machine_code.entry_point
        return result


def record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """The layout of a step's state. All zeros is always the fresh state."""
    return np.dtype(list(fields), align=True)


def address_of(array: Array) -> int:
    """For `record_at` and `pointer`. The array must outlive the kernel's use of it."""
    assert array.flags.c_contiguous
    return array.ctypes.data


def _from_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))


def _pointer(context: Any, address: Any) -> Any:
    return numba.types.voidptr(address), _from_address


def _record_at(context: Any, address: Any, layout: Any) -> Any:
    return layout.dtype(address, layout), _from_address


pointer: Callable[[int], Any] = intrinsic(_pointer)
"""In a kernel, an address as `numba.carray` takes it."""
record_at: Callable[[int, np.dtype[Any]], Record] = intrinsic(_record_at)
"""In a kernel, the record that lies at an address."""


def _clear(context: Any, state: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.memset(builder, arguments[0], cgutils.intp_t(state.size), 0)
        return context.get_dummy_value()

    return numba.void(state), write


clear: Callable[[Record], None] = intrinsic(_clear)
"""In a step, put a record back to its fresh state."""


def _scratch(context: Any, layout: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            memory = builder.alloca(context.get_data_type(layout.dtype))
        memory.align = 64
        return memory

    return layout.dtype(layout), write


scratch: Callable[[np.dtype[Any]], Record] = intrinsic(_scratch)
"""In a step, a record that lasts until the step returns. It starts with any bytes."""
