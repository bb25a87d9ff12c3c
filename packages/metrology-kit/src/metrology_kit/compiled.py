"""How the inner loops are compiled. A package that imports this depends on numba."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


class _Notice(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _say_once()

    def on_end(self, _: object) -> None: ...


@cache
def _say_once() -> None:
    logging.getLogger(__name__).info("Compiling for this machine. Later runs are quicker.")


event.register("numba:compile", _Notice())


def kernel(function: Function, *, fastmath: bool = False) -> Function:
    """Compile on first use, keep the machine code on disk, and run without the GIL."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A small part of a kernel. Inlining spares the reference counting that passing arrays costs."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
