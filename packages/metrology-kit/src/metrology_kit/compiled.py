"""How the inner loops are compiled. A package that imports this depends on numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and run without the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A small part of a kernel. Inlining spares the reference counting that passing arrays costs."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
