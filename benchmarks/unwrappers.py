"""Classical unwrappers as methods: ours, and the peers."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

import psi_core
from benchmarks.parts import Method
from metrology_kit.arrays import Array, Floats, Mask

COHERENCE = 0.7


class Wrapped(NamedTuple):
    phase: Floats
    valid: Mask | None = None


def ours(method: str) -> Method[Wrapped, Floats]:
    name = "psi-core" if method == "auto" else method
    return Method(name, lambda given: psi_core.unwrap(given.phase, valid=given.valid, method=method))


def scikit_image(given: Wrapped) -> Floats:
    from skimage.restoration import unwrap_phase

    masked = given.phase if given.valid is None else np.ma.array(given.phase, mask=~given.valid)
    return np.asarray(np.ma.filled(unwrap_phase(masked, rng=0), np.nan))


def _interferogram(given: Wrapped) -> tuple[Array, Floats]:
    return np.exp(1j * given.phase.astype(np.float32)), np.full(given.phase.shape, COHERENCE, np.float32)


def _whirlwind(given: Wrapped) -> Floats:
    import whirlwind

    return np.asarray(whirlwind.unwrap(*_interferogram(given), 1.0, given.valid)[0])


def _snaphu(given: Wrapped) -> Floats:
    import snaphu

    with _silenced():
        return np.asarray(snaphu.unwrap(*_interferogram(given), 1.0, mask=given.valid)[0])


@contextmanager
def _silenced() -> Iterator[None]:
    """SNAPHU is a program of its own, which logs to our standard output."""
    sys.stdout.flush()
    kept, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
        os.close(nowhere)


SCIKIT_IMAGE = Method("scikit-image", scikit_image, ("skimage",))
WHIRLWIND = Method("whirlwind", _whirlwind, ("whirlwind",))
SNAPHU = Method("SNAPHU", _snaphu, ("snaphu",))
