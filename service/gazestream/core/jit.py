"""How the engine is compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite.binding import add_symbol  # type: ignore[import-untyped]
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import _nrt_python
from numba.cpython import hashing  # noqa: F401 (it defines symbols that a cached kernel may need)
from numba.extending import intrinsic

from gazestream.core.samples import Array as Array

Record: TypeAlias = Any
"""One element of a structured array: plain bytes that a kernel changes in place."""

F = TypeVar("F", bound=Callable[..., Any])

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))))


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


def step(function: F) -> F:
    """Compile a function that kernels call. It may not allocate, so it needs no refcounts."""
    return cast(F, numba.njit(error_model="numpy", _nrt=False, no_cfunc_wrapper=True)(function))


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep its machine code on disk."""
    # Numba names its cache after the function and watches only that function's file, though the
    # code holds steps from other files. So the name covers all of them.
    function.__qualname__ += f"_{_SOURCES:08x}_{numba.config.BOUNDSCHECK or 0}"
    options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(F, numba.njit(**options)(function))
    compiled._cache = _LightCache(function)
    return cast(F, compiled)


def record(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """The layout of a step's state. All zeros is always the fresh state."""
    return np.dtype(list(fields), align=True)


def _clear(context: Any, state: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.memset(builder, arguments[0], cgutils.intp_t(state.size), 0)
        return context.get_dummy_value()

    return numba.void(state), write


clear: Callable[[Record], None] = intrinsic(_clear)
"""In a step, put a record back to its fresh state."""
